"""Book ids: `book/forecaster/fill`, the same with `/matched`, `equal_weight/fill` and `benchmark`."""

BENCHMARK = "benchmark"
MATCHED = "/matched"


def book_id(book: str, forecaster: str, fill: str) -> str:
    return f"{book}/{forecaster}/{fill}"


def equal_weight_id(fill: str) -> str:
    return f"equal_weight/{fill}"


def fill_of(book: str) -> str:
    return book.removesuffix(MATCHED).rpartition("/")[2]


def is_tradable(book: str) -> bool:
    """Nobody can trade at a close that they have already read."""
    return fill_of(book) != "same_close"
