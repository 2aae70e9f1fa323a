"""One spelling for each ticker, whether a file, a vendor or a spec names it."""

import re
import unicodedata

INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\u200e\u200f\ufeff]")
US_LISTING = re.compile(r"^(NASDAQ|NYSE|NYSEARCA|AMEX|BATS): ?| (US|U[ANPQRW](?= EQUITY))( EQUITY)?$")
JOINED_CLASSES = {"BRKA": "BRK-A", "BRKB": "BRK-B", "BFB": "BF-B"}
# On the consolidated tape one small letter marks a preferred share, a right or a when-issued line.
SMALL_MARK = re.compile(r"([A-Z]{1,5})(p[A-Z])|([A-Z]{2,5})([prw])")
MARKS = {"r": "RT", "w": "WI"}


def visible(text: str) -> str:
    return INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).strip()


def canonical_ticker(text: str) -> str:
    """BRK.B, brk/b and BRK-B.US are BRK-B. Other suffixes name exchanges, as in VOD.L, and stay."""
    written = _with_marks_spelled(re.sub(r'^="(.*)"$|^\'', r"\1", visible(text)))
    ticker = US_LISTING.sub("", written.upper().rstrip(".").removesuffix(".US"))
    return JOINED_CLASSES.get(ticker) or re.sub(r"^([A-Z]{1,5})[./_ ]([ABC])(?=$|\.)", r"\1-\2", ticker)


def _with_marks_spelled(ticker: str) -> str:
    """ABpC is AB-PC, and must not become the common stock ABPC."""
    if not (found := SMALL_MARK.fullmatch(ticker)):
        return ticker
    root, mark = filter(None, found.groups())
    return f"{root}-{MARKS.get(mark, mark)}"
