import pytest

from forwardcheck.tickers import canonical_ticker

SPELLINGS = {"ABpC": "AB-PC", "TpC": "T-PC", "ABCp": "ABC-P", "ABCr": "ABC-RT", "ABCw": "ABC-WI"}
TYPED = {"Bp": "BP", "Kr": "KR", "aapl": "AAPL", "Aapl": "AAPL", "ABPC": "ABPC", "ACME-W1": "ACME-W1"}


@pytest.mark.parametrize(("written", "ticker"), (SPELLINGS | TYPED).items())
def test_one_small_letter_marks_another_security(written, ticker):
    assert canonical_ticker(written) == canonical_ticker(ticker) == ticker
