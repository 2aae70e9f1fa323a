"""Which lines of a holdings file are cash, and which are no shares although they bear a share's symbol."""

import numpy as np
import pandas as pd

CASH = "CASH"
SYMBOL = r"\^?[A-Z0-9]{1,12}([.=-][A-Z0-9]{1,4}){0,2}"
# Five letters ending in XX are a money market fund.
CASH_NAMES = (
    r"(?i)[\W_]*((USD?|EUR|GBP|total|free|settled|uninvested|net|futures)[\W_]+)?cash"
    r"([\W_]+(and|balance|equivalents?|cash|investments?|money|market|sweep|funds?|USD|EUR|GBP|account|total"
    r"|vehicle|ftx))*\W*"
    r"|\$|(CUR:)?(USD|EUR|GBP|CHF|CAD)\**|US dollars?|money market( funds?)?|pending activity|[A-Z]{3}XX\**"
    r"|CORE\*\*|FCASH\**|margin (balance|loan|debit)"
)
CASH_KINDS = r"(?i)(cash|money market|currency|sweep)\b(?!.*(derivative|forward|option|future)).*"
SWEEPS = r"(?i).*(sweep|money m(ar)?ke?t|deposit (prog|acc)|bank deposit|insured deposit).*"
AT_PAR = r"(?i).*\b(cash|deposits?|liquid\w*|treasury|trsy|govt|government|reserves?|money)\b.*"
# By the word under a heading such as Asset Class. A fund of bonds is a share, so that word is not enough.
CONTRACTS = {
    "option": r"(?i)(call|put)s?|opt|fop|.*\boptions?( on futures)?",
    "future": r"(?i)fut|.*\bfutures?",
    "warrant": r"(?i)war|warrants?",
    "swap": r"(?i)cfds?|.*\bswaps?",
    "forward": r"(?i)fx|.*\bforwards?",
    "bond": r"BOND|BILL",
}
NOTIONAL = ["future", "swap"]


def is_cash(table: pd.DataFrame) -> pd.Series:
    price = table["price"].fillna(table["value"] / table["shares"])
    words = table["name"] + " " + table["ticker"]
    at_par = np.isclose(price, 1, atol=0.001)
    # A fund of Treasury bills may be classed as cash, but has a price that moves.
    steady = at_par | price.isna() | words.str.contains(r"(?i)\bcash\b")
    unlisted = ~table["ticker"].str.fullmatch("[A-Z]{1,4}(-[A-Z])?")  # sweep funds have five letters
    no_symbol = ~table["ticker"].str.fullmatch("[A-Z]{1,5}(-[A-Z])?")
    return (
        table["ticker"].str.fullmatch(CASH_NAMES)
        | (table["kind"].str.fullmatch(CASH_KINDS) & steady & (no_symbol | price.notna()))
        | (words.str.fullmatch(SWEEPS) & (at_par | (price.isna() & unlisted)))
        | (words.str.fullmatch(AT_PAR) & at_par & unlisted)
    )


def contract_kinds(table: pd.DataFrame) -> pd.Series:
    """One of CONTRACTS for each line, or nothing."""
    kinds = pd.Series("", table.index, dtype="str")
    for kind, words in reversed(CONTRACTS.items()):
        kinds = kinds.mask(table["kind"].str.fullmatch(words), kind)
    kinds = kinds.mask(table["coupon"].str.contains("[1-9]"), "bond")
    kinds = kinds.mask(table["right"].str.fullmatch(r"(?i)[cp]|(call|put)s?|.*[1-9].*"), "option")
    return kinds.mask(table["cash"], "")
