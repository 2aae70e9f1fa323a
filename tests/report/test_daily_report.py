import html
import io
import re
import tempfile
from datetime import datetime
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from forwardcheck.cli.reading import report
from forwardcheck.errors import InputError
from forwardcheck.record.freezing import registrations
from forwardcheck.report.artifacts import daily_artifact
from forwardcheck.report.cast import cast_of
from forwardcheck.report.figures import Gallery
from forwardcheck.report.pages import _pages
from forwardcheck.report.tables import Cell, by_subject
from forwardcheck.results.notes import note_on
from forwardcheck.results.wording import figure, metric_name
from forwardcheck.specs.catalog import default_specs, derived, load_spec, shipped_specs
from forwardcheck.store import open_store
from tests.report.summaries import rung_of
from tests.support import exported, ledger_at


class Tables(HTMLParser):
    """Each table as rows of cells, and each cell as its text and then its small print."""

    def __init__(self, page):
        super().__init__()
        self.found, self.cell = [], None
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        if tag == "table":
            self.found.append([])
        elif tag == "tr":
            self.found[-1].append([])
        elif tag in ("th", "td"):
            self.cell = [""]
            self.found[-1][-1].append(self.cell)
        elif tag == "small" and self.cell:
            self.cell.append("")

    def handle_endtag(self, tag):
        if tag in ("th", "td"):
            self.cell = None

    def handle_data(self, data):
        if self.cell:
            self.cell[-1] += data


def view(page, name):
    text = re.sub(r'"data:[^"]*"', '""', page.read_text("utf-8"))
    return re.search(rf'<section class="view" id="{name}">(.*?)</section>', text, re.DOTALL)[1]


def words(part):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", part)).split())


@pytest.mark.parametrize("name", ["first day", "long", "shipped specs"])
def test_a_page_holds_its_stored_plots_and_no_slip_of_the_pen(pages, name):
    text = pages[name].read_text("utf-8")
    inside = set(re.findall(r'src="([^"]*)"', text))
    stored = {path.read_bytes() for path in pages[name].parent.glob("plots/*.png")}
    assert all(uri.startswith("data:image/png") for uri in inside) and len(inside) == len(stored)
    assert not re.search(r"https?://|<link", text)
    body = words(text[text.index("<main>") : text.index("</main>")])
    assert not re.findall(
        r"\b(?:nan|inf|NaT)\b|(?<![\d,.])1 (?:live )?(?:days|alerts|claims|forecasts)", body
    )
    assert "<b>right" not in text and "<Brokers>" not in text


def test_a_first_day_has_no_empty_plot_and_says_that_nothing_is_known(pages):
    assert [path.name for path in pages["first day"].parent.glob("plots/*")] == ["coverage.png"]
    front = words(view(pages["first day"], "overview"))
    assert front.count("No outcome is known yet") == 3 and "This is the first report" in front


def test_forecasts_of_numbers_get_their_plots(pages):
    drawn = {path.stem for path in pages["long"].parent.glob("plots/*")}
    assert {"tails-over-time", "tails-breaches", "ranks-ic", "ranks-deciles"} <= drawn
    assert "Highest 99% value at risk" in view(pages["long"], "overview")


def test_every_metric_on_the_page_equals_the_export(pages, live_store, small_store):
    for page, store in ((pages["long"], live_store), (pages["shipped specs"], small_store)):
        metrics = exported(store, "metrics").query("scope == 'all'")
        for name, registration in registrations(ledger_at(store)).items():
            cells = {
                (header[0], row[0][0]): cell[0]
                for table in Tables(view(page, f"spec-{name}")).found
                if any(row[0][0] == "Unresolved" for row in table)
                for row in table[1:]
                for header, cell in zip(table[0][1:], row[1:], strict=True)
            }
            cast = cast_of(registration.spec)
            own = metrics[(metrics["spec"] == name) & metrics["subject"].isin(list(cast))]
            assert len(own) > 5
            for row in own.itertuples():
                assert cells[cast[row.subject].name, metric_name(row.metric)] == figure(row.value, row.metric)


def test_a_books_row_and_its_live_row_equal_the_export(pages, live_store):
    metrics = exported(live_store, "metrics").query("subject == 'gate/model/next_open'")
    values = metrics.set_index(["scope", "metric"])["value"]
    tables = [t for t in Tables(view(pages["long"], "spec-tiny")).found if ["Sharpe"] in t[0]]
    for scope, (header, row, *_) in zip(("all", "live"), tables, strict=False):
        printed = {name[0]: cell[0] for name, cell in zip(header, row, strict=True)}
        assert printed["Total return"] == f"{values[scope, 'total_return']:z.1%}"
    assert printed["Days"] == f"{values['live', 'days']:.0f}"


def test_the_interval_beside_a_standing_is_the_one_that_decides_it(pages, live_store):
    verdicts = exported(live_store, "verdicts").query("scope == 'all'").set_index("claim")
    claims = words(view(pages["long"], "claims"))
    reviewed, daily = verdicts.loc["vs_riskmetrics"], verdicts.loc["vs_historical"]
    assert f"({1e4 * reviewed.review_low:+z.2f} to {1e4 * reviewed.review_high:+z.2f})" in claims
    assert f"({1e4 * daily.so_far_low:+z.2f} to {1e4 * daily.so_far_high:+z.2f})" in claims
    assert reviewed.standing in claims and "a margin of -0.10 bp. Reviewed on 2024-10-25" in claims
    assert (verdicts["claims_in_store"] == 5).all()


def test_backfilled_days_are_named_beside_every_standing(pages):
    text = pages["shipped specs"].read_text("utf-8")
    pills = re.findall(r'<span class="(pill[^"]*)">(.*?)</span>', text)
    assert len(pills) > 28 and all("hindsight" in style and "backfilled" in said for style, said in pills)
    assert text.count("The so-far rule was chosen after") == 1
    long = pages["long"].read_text("utf-8")
    assert "partly late</span>" in long and "backfilled</span>" not in long


@pytest.mark.parametrize(
    ("backfilled", "late", "mark"),
    [(0, 0, ""), (1, 0, "partly backfilled"), (0, 1, "partly late"), (60, 40, "backfilled or late")],
)
def test_one_day_with_hindsight_is_enough_to_lose_plain_green(backfilled, late, mark):
    pill = _pages.get_template("parts.html").module.pill(rung_of(days_backfill=backfilled, days_late=late))
    assert words(pill) == " · ".join(filter(None, ["better so far", mark]))
    assert ('class="pill better"' in pill) == (not mark)


def test_the_latest_days_findings_come_first_with_effect_and_remedy(pages):
    data = view(pages["long"], "data")
    row = Tables(data).found[0][-1]
    assert (row[0][0], row[1][0]) == ("2024-10-30", "SIM0007")
    assert "Books hold the name" in row[4][0] and "Supply the bars" in row[4][1]
    assert "Survivorship bias is unknown" in data


def test_the_list_of_reports_and_the_artifact_say_what_changed(live_store, pages):
    artifact = daily_artifact(ledger_at(live_store))
    added = "Added 1 live day and 83 late days."
    for place in (artifact, (live_store / "index.html").read_text("utf-8"), view(pages["long"], "record")):
        assert added in place
    assert "## Today" in artifact and "unclear" in artifact and pages["long"].parent.name in artifact
    assert "<b>" not in artifact


def test_links_work_from_a_report_on_s3(live_store, pages, bucket, tmp_path, monkeypatch, capsys):
    remote = open_store(bucket)
    for path in [*live_store.rglob("*.json"), *live_store.glob("reports/*/*.html")]:
        remote.put_if_absent(path.relative_to(live_store).as_posix(), path.read_bytes())
    monkeypatch.setattr("forwardcheck.report.download.FETCHED", 1)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    report(bucket)
    assert Path(capsys.readouterr().out.strip()).read_bytes() == pages["long"].read_bytes()
    copies = {path.resolve() for path in tmp_path.rglob("*.html")}
    links = [(page, to) for page in copies for to in re.findall(r'href="([^#"]+)"', page.read_text("utf-8"))]
    assert {(page.parent / to).resolve() for page, to in links} == copies and len(copies) == 3

    report(bucket, through=datetime(2024, 10, 29))
    assert Path(capsys.readouterr().out.strip()).read_bytes() == pages["first day"].read_bytes()
    with pytest.raises(InputError, match="is through 2024-07-02"):
        report(bucket, through=datetime(2024, 7, 1))


def test_an_ablations_published_figure_does_not_stand_beside_the_whole_model():
    ours = {("boosting", "average_precision"): (0.5, 0.4, 0.6)}
    table = by_subject(load_spec("stress-week"), ours, {"boosting": Cell("boosting")}, ["average_precision"])
    assert [row.cells[0].text for row in table.rows] == ["0.500", "0.464"]


def test_only_simulated_plots_carry_the_mark():
    blank = [Gallery(simulated).draw("x", "", lambda figure: None).png for simulated in (False, True)]
    has_ink = [np.ptp(np.asarray(Image.open(io.BytesIO(png)).convert("L"))) > 0 for png in blank]
    assert has_ink == [False, True]


def test_a_forecaster_has_one_colour_in_every_study_and_shares_it_with_none():
    for spec in shipped_specs():
        colours = [member.colour for member in cast_of(spec).values()]
        assert len(set(colours)) == len(colours)
    assert len({cast_of(spec)["challenger"].colour for spec in default_specs()}) == 1


def test_every_shipped_spec_has_a_note_that_fits_it():
    for spec in shipped_specs():
        note = note_on(spec)
        assert note.question and all(each.about for each in (note.forecasters | note.books).values())


def test_a_variant_keeps_only_the_words_that_are_still_true():
    variant = derived(load_spec("risk-class"), "mine")
    slower = variant.forecasters["trailing_21"].model_copy(update={"features": ("volatility_126",)})
    note = note_on(variant.model_copy(update={"forecasters": variant.forecasters | {"trailing_21": slower}}))
    assert [note.forecasters[f"trailing_{days}"].name for days in (21, 63)] == [
        "Trailing 21",
        "63-day volatility",
    ]
    assert not note.question and note_on(load_spec("crash-overlay")).correction
