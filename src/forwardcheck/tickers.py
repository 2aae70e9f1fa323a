"""One spelling for each ticker, whether a file, a vendor or a spec names it."""

import re
import unicodedata

INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\u200e\u200f\ufeff]")
US_LISTING = re.compile(r"^(NASDAQ|NYSE|NYSEARCA|AMEX|BATS): ?| (US|U[ANPQRW](?= EQUITY))( EQUITY)?$")
JOINED_CLASSES = {"BRKA": "BRK-A", "BRKB": "BRK-B", "BFB": "BF-B"}


def visible(text: str) -> str:
    return INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).strip()


def canonical_ticker(text: str) -> str:
    """BRK.B, brk/b and BRK-B.US are BRK-B. Other suffixes name exchanges, as in VOD.L, and stay."""
    ticker = re.sub(r'^="(.*)"$|^\'', r"\1", visible(text)).upper().rstrip(".").removesuffix(".US")
    ticker = US_LISTING.sub("", ticker)
    return JOINED_CLASSES.get(ticker) or re.sub(r"^([A-Z]{1,5})[./_ ]([ABC])(?=$|\.)", r"\1-\2", ticker)
