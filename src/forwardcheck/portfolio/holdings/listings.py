"""Where a file says that each holding is listed. On another market, a symbol is another company."""

import pandas as pd

from forwardcheck.portfolio.holdings.currencies import DOLLARS, codes

US_CALENDARS = {"XNYS", "NYSE", "XNAS", "NASDAQ", "XASE", "ARCX", "BATS", "us_futures"}
US_EXCHANGES = (
    r"(?i)(nasdaq|nyse|new york|amex|american stock|arca|bats|cboe|iex|otc|pink|non-nms|united states).*"
    r"|xn[ya]s|xngs|xnms|xncm|xase|arcx|bzx|nms|ngs|ngm|ncm|nyq|nys|nas|nsq|nsdq|ndq|nsy|ase|pcx|bts|smart|island"
    r"|usa?|us [a-z]+|u[anpqrwf]|nasd|oq|[anopqz]"
)
# Some of these belong to an American owner, whose name they bear.
OTHER_EXCHANGES = (
    r"(?i).*(euronext|omx|nordic|europe|canada|australia|stockholm|helsinki|copenhagen|iceland|dubai|xetra"
    r"|frankfurt|london|toronto|tokyo|paris|amsterdam|swiss|hong kong).*"
    r"|lse|lon|tsx|tsxv|tse|asx|nzx|nse|bse|dse|six|swx|hkex|hkg|sgx|jse|fra|etr|epa|ams|bit|bme|ibis"
)
# The countries of ISINs that companies listed in the US have.
US_DOMICILES = "US|CA|IE|GB|NL|CH|LU|IL|SG|BM|KY|JE|GG|IM|PA|LR|AN|CW|MH|VG|PR|BS"
NOT_STATED = r"(?i)[-. ]*|n/?a|none|unknown|other"


def listed_at(held: pd.DataFrame) -> pd.DataFrame:
    """`place`, in the file's words, and whether that is in the US (`american`). Empty if the file is silent.

    The exchange counts first, then the currency of the quote, then the ISIN.
    """
    known_market = held["market"].str.fullmatch(US_EXCHANGES) | held["market"].str.fullmatch(OTHER_EXCHANGES)
    exchange = held["exchange"].mask(held["exchange"].str.fullmatch(NOT_STATED))
    exchange = exchange.fillna(held["market"].where(known_market))
    currency = codes(held["quoted_in"]).replace("", None)
    for name in ("currency", "price_mark"):
        if held.loc[held[name] != "", name].nunique() > 1:  # one for all may be only the account's
            currency = currency.fillna(held[name].replace("", None))
    isin = held["isin"].where(held["isin"].str.fullmatch(rf"(?!{US_DOMICILES})[A-Z]{{2}}\w{{9}}\d"))
    in_the_us = exchange.str.fullmatch(US_EXCHANGES) & ~exchange.str.fullmatch(OTHER_EXCHANGES)
    american = in_the_us.where(exchange.notna(), currency == DOLLARS)
    place = exchange.fillna(currency.astype("str")).fillna("ISIN " + isin.str[:2]).fillna("")
    return pd.DataFrame({"place": place, "american": american.astype(bool)})


def is_abroad(rows: pd.DataFrame, calendar: str) -> pd.Series:
    """Whether the line's symbol belongs to another market than the store's. VOD.L names its own."""
    bare = ~rows["ticker"].str.contains(r"\.[A-Z]{1,3}$") & (rows["place"] != "")
    if calendar in US_CALENDARS:
        return bare & ~rows["american"]
    # Days that are only observed tell nothing of where the store's market is.
    return bare & rows["american"] & (rows["place"] != DOLLARS) & (calendar != "observed")
