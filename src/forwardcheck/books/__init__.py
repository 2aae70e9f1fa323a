"""Books: forecasts turned into positions, and what they earned."""

from forwardcheck.books.comparison import at_equal_exposure, defence_test, side_by_side
from forwardcheck.books.grades import shared_grades
from forwardcheck.books.performance import book_metrics
from forwardcheck.books.regimes import REGIMES, market_regime
from forwardcheck.books.rules import alerts
from forwardcheck.books.run import Books, latest_targets, run_books, simulate_books
from forwardcheck.specs.book_ids import is_tradable

__all__ = [
    "REGIMES",
    "Books",
    "alerts",
    "at_equal_exposure",
    "book_metrics",
    "defence_test",
    "is_tradable",
    "latest_targets",
    "market_regime",
    "run_books",
    "shared_grades",
    "side_by_side",
    "simulate_books",
]
