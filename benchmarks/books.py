"""Seconds to simulate books of 500 names over 10 years: python -m benchmarks.books"""

import timeit
from functools import partial

import pandas as pd

from forwardcheck.books import run_books
from tests.books.markets import make_spec, random_market

GATE = {"rule": "gate", "fills": ["same_close", "next_open"]}
CASES = {1: {"gate": {"rule": "gate"}}, 5: {"gate": GATE, "overlay": GATE | {"halve_on": "medium"}}}

if __name__ == "__main__":
    panel, forecasts = random_market(days=2520, names=500, halts=0.001)
    one = forecasts[forecasts["forecaster"] == "model"].astype({"ticker": "category"})
    for count, books in CASES.items():
        copies = pd.concat(one.assign(forecaster=f"model_{number}") for number in range(count))
        run = partial(run_books, make_spec(books, costs={}), panel, copies.astype({"forecaster": "category"}))
        print(f"{run()['book'].nunique()} books: {min(timeit.repeat(run, number=1, repeat=5)):.2f} s")
