import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image

from forwardcheck.record.entries import Reported
from forwardcheck.report.claims import _lead
from forwardcheck.report.figures import Gallery
from forwardcheck.report.tables import Cell, by_subject
from forwardcheck.specs.catalog import load_spec
from forwardcheck.specs.claims import ClaimSpec
from tests.support import exported, ledger_at


@pytest.fixture
def page(small_store):
    return small_store / ledger_at(small_store).last(Reported).key("index.html")


def test_the_page_leads_with_the_grades_and_has_every_plot_inside_it(page, small_store):
    html = page.read_text("utf-8")
    front = html[html.index("<body>") : html.index("<nav>")]
    assert "Simulated market" in front and "52 days backfilled, none matured live" in front
    assert "Probabilities worse than a constant" in front
    assert front.count('data-label="Verdict"') == exported(small_store, "verdicts")["scope"].eq("all").sum()
    assert (
        html.count('src="data:image/png') == html.count("src=") == len(list(page.parent.glob("plots/*.png")))
    )
    assert not re.search(r"https?://|<link|\bnan\b|\bNone\b", re.sub(r'"data:[^"]*"', "", html))
    assert page.relative_to(small_store).as_posix() in (small_store / "index.html").read_text("utf-8")


def test_the_planted_defects_are_listed(small_store):
    findings = exported(small_store, "findings").groupby("ticker")["action"].agg(set)
    assert findings[["SIM0001", "SIM0002"]].tolist() == [{"quarantine"}, {"note"}]


def test_an_ablations_published_figure_does_not_stand_beside_the_whole_model():
    ours = {("boosting", "average_precision"): (0.5, 0.4, 0.6)}
    table = by_subject(load_spec("stress-week"), ours, {"boosting": Cell("boosting")}, ["average_precision"])
    assert [row.cells[0].text for row in table.rows] == ["0.500", "0.464"]


def test_only_simulated_plots_carry_the_mark():
    blank = [Gallery(simulated).draw("x", "", lambda figure: None).png for simulated in (False, True)]
    assert [np.ptp(np.asarray(Image.open(io.BytesIO(png)).convert("L"))) > 0 for png in blank] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("measure", "values", "estimate", "bounds", "expected"),
    [
        (
            "accuracy",
            (0.6, 0.55),
            0.05,
            (0.01, 0.08),
            ("model", "by 5.0 points (1.0 to 8.0)", "accuracy 60.0% against 55.0%", True),
        ),
        (
            "brier",
            (0.12, 0.1),
            -0.02,
            (-0.03, 0.01),
            ("rule", "by 0.0200 (-0.0100 to 0.0300)", "Brier 0.1000 against 0.1200", False),
        ),
        (
            "variance",
            (0.01 / 252, 0.04 / 252),
            0.03 / 252,
            (np.nan,) * 2,
            ("model", "by 10.00 points", "volatility 10.0% against 20.0%", True),
        ),
    ],
)
def test_a_lead_is_worded_from_the_leaders_side(measure, values, estimate, bounds, expected):
    claim = ClaimSpec(text="", measure=measure, subject="model", against="rule", source_says="yes")
    names = ["estimate", "subject_value", "against_value", "so_far_low", "so_far_high"]
    lead = _lead(claim, dict(zip(names, [estimate, *values, *bounds], strict=True)), ["model", "rule"])
    assert (lead["ahead"], lead["lead"], lead["values"], lead["agrees"]) == expected


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_in_a_browser_the_page_loads_nothing_and_fits_a_laptop_and_a_phone(page):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        tab, requested = browser.new_page(viewport={"width": 1440, "height": 900}), []
        tab.on("request", lambda request: requested.append(request.url))
        tab.goto(page.as_uri())
        assert [url for url in requested if not url.startswith("data:")] == [page.as_uri()]
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert tab.evaluate("document.querySelector('.claims').getBoundingClientRect().bottom") <= 900
        tab.set_viewport_size({"width": 390, "height": 800})
        tab.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
        browser.close()
