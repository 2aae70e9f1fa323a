"""A file of holdings as brokers export it and people type it, and the weights that it comes to."""

from forwardcheck.portfolio.holdings.kinds import CASH, SYMBOL
from forwardcheck.portfolio.holdings.reading import Holdings, read_holdings
from forwardcheck.portfolio.holdings.weights import weigh

__all__ = ["CASH", "SYMBOL", "Holdings", "read_holdings", "weigh"]
