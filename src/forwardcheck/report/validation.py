"""The files that `validate` writes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from forwardcheck.errors import InputError
from forwardcheck.market.calendar import OBSERVED
from forwardcheck.market.market import Market
from forwardcheck.market.sources.base import BAR_COLUMNS
from forwardcheck.report.data import data_section
from forwardcheck.report.figures import Gallery
from forwardcheck.report.files import marked, write_csv
from forwardcheck.report.output import adding, require_output_folder, write_output
from forwardcheck.report.pages import render


def require_apart(source: str, out: Path) -> None:
    """The output has a bars.csv, which must neither replace the user's nor be read as more of their bars."""
    given, folder = Path(source).expanduser().resolve(), out.resolve()
    if given == folder or given in (folder / "bars.csv", folder / "findings.csv") or given / "bars" == folder:
        raise InputError(
            f"{out} holds the bars being validated, and writing there could replace them. "
            "Choose another --out."
        )
    require_output_folder(out, ["bars.csv", "findings.csv"])


@contextmanager
def writing_bars(as_read: pd.DataFrame, simulated: bool, out: Path) -> Iterator[None]:
    """Writes bars.csv on another core while the block runs, and keeps it only if the block succeeds."""
    bars = as_read[[*BAR_COLUMNS, *as_read.columns.drop(BAR_COLUMNS)]]
    with adding(out, "bars.csv") as file, ThreadPoolExecutor(1) as pool:
        written = pool.submit(
            lambda: write_csv(marked(bars.sort_values(["date", "ticker"]), simulated), file)
        )
        yield
        written.result()


def write_validation(source: str, bars: pd.DataFrame, market: Market, out: Path) -> str:
    """Returns what to tell the user."""
    actions = market.findings["action"].value_counts().reindex(["quarantine", "note"], fill_value=0)
    outline = (
        f"{len(bars):,} bars of {bars['ticker'].nunique():,} tickers, {bars['date'].min():%Y-%m-%d} to "
        f"{bars['date'].max():%Y-%m-%d}. Findings: {actions['quarantine']:,} quarantined, "
        f"{actions['note']:,} noted. Calendar: {market.calendar.name}."
    )
    if market.calendar.name == OBSERVED:
        outline += (
            " Only absences of a week or more can be found without an exchange's calendar: "
            "name one with --calendar."
        )
    data = data_section(Gallery(market.simulated), market, all_years=True)
    page = render(
        "validation.html",
        source=source,
        name=Path(source).name or source,
        outline=outline,
        data=data,
        simulated=market.simulated,
    )
    write_output(out, page, {"findings.csv": marked(market.findings, market.simulated)})
    return f"{outline}\nReport: {out / 'index.html'}"
