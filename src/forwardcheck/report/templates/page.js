"use strict";
// Views, staleness, search and sorting. Without this script a page reads from top to bottom.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const FIRST_ROWS = 15;

function showView() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  const views = all(".view");
  const shown = target?.closest(".view") ?? views[0];
  for (const view of views) view.classList.toggle("away", view !== shown);
  for (const link of all(".tabs a")) link.ariaCurrent = link.hash === `#${shown.id}` ? "page" : null;
  document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  if (target && target !== shown) target.scrollIntoView();
  else scrollTo(0, 0);
}

function markStale() {
  for (const part of all("[data-stale-after]")) {
    if (Date.now() > Date.parse(part.dataset.staleAfter)) part.classList.add("is-stale");
  }
}

const label = (row) => row.querySelector("th")?.textContent.trim();

// A ticker finds its own rows: C is not every row with a c in it. In small letters it may also be a word.
function matches(row, typed, tickers) {
  if (tickers.has(typed)) return label(row) === typed;
  const word = typed.toLowerCase();
  const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
  if (tickers.has(typed.toUpperCase())) return text.split(/\s+/).includes(word);
  const { first, last } = row.dataset; // a run of days also holds those between its ends
  const isWithin = /^\d{4}-\d\d(-\d\d)?$/.test(word) && first?.slice(0, word.length) <= word && word <= last;
  return isWithin || text.includes(word);
}

function showRows(table) {
  const query = table.closest(".searchable")?.querySelector("input").value ?? "";
  const words = query.split(/\s+/).filter(Boolean);
  const rows = [...table.tBodies[0].rows];
  const tickers = new Set(rows.map(label));
  const found = rows.filter((row) => words.every((word) => matches(row, word, tickers)));
  const shown = new Set(table.classList.contains("long") ? found.slice(0, FIRST_ROWS) : found);
  for (const row of rows) row.classList.toggle("away", !shown.has(row));
  const more = table.parentElement.nextElementSibling;
  more.textContent = found.length ? `Show all ${found.length.toLocaleString("en")}` : "Nothing matches";
  more.disabled = !found.length;
  more.hidden = !rows.length || (found.length > 0 && found.length === shown.size);
}

function sortBy(table, heading) {
  const key = (row) => {
    const cell = row.cells[heading.cellIndex];
    const text = cell.dataset.sort ?? cell.textContent.trim();
    const number = text.replace(/[,%]/g, "");
    return /^[–]?$/.test(text) ? null : isNaN(number) ? text : Number(number);
  };
  const keyed = [...table.tBodies[0].rows].map((row) => [key(row), row]);
  const known = keyed.filter(([value]) => value !== null);
  const numeric = known.every(([value]) => typeof value === "number");
  const falling = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
  const rising = ([a], [b]) => (numeric ? a - b : String(a).localeCompare(String(b)));
  known.sort((a, b) => (falling ? rising(b, a) : rising(a, b)));
  for (const other of all("thead th", table)) other.ariaSort = null;
  heading.ariaSort = falling ? "descending" : "ascending";
  table.tBodies[0].append(...[...known, ...keyed.filter(([value]) => value === null)].map(([, row]) => row));
  showRows(table);
}

for (const table of all("table.sortable")) {
  const more = Object.assign(document.createElement("button"), { className: "more" });
  more.onclick = () => {
    table.classList.remove("long");
    showRows(table);
  };
  table.parentElement.after(more);
  for (const heading of all("thead th", table)) {
    heading.tabIndex = 0;
    heading.onclick = () => sortBy(table, heading);
    heading.onkeydown = (event) => event.key === "Enter" && sortBy(table, heading);
  }
  showRows(table);
}

for (const box of all(".searchable input")) {
  box.hidden = false;
  box.oninput = () => all("table.sortable", box.closest(".searchable")).forEach(showRows);
}

if (all(".view").length) {
  addEventListener("hashchange", showView);
  addEventListener("load", showView);
  showView();
}
markStale();
setInterval(markStale, 60_000);
