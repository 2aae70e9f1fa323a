"""Words about a shipped spec that are not frozen with it: its question, readable names and corrections."""

import tomllib
from functools import cache
from importlib.resources import files

from pydantic import BaseModel

from forwardcheck.results.wording import readable
from forwardcheck.specs.book_ids import BENCHMARK, MATCHED
from forwardcheck.specs.catalog import SHIPPED, load_spec
from forwardcheck.specs.schema import ForecasterSpec, Spec


class Entry(BaseModel, frozen=True, extra="forbid"):
    name: str
    about: str = ""


class Note(BaseModel, frozen=True, extra="forbid"):
    question: str = ""
    front: list[str] = []  # the claims on the spec's card; the first answers the question
    correction: str = ""  # of the spec's caveat
    forecasters: dict[str, Entry] = {}
    books: dict[str, Entry] = {}

    def book_name(self, book: str) -> str:
        """`overlay/forest/next_open` is "Forest's overlay"."""
        if book.endswith(MATCHED):
            return "Matched equal weight"
        if book == BENCHMARK or book.count("/") != 2:
            return readable(book.partition("/")[0])
        name, forecaster, _ = book.split("/")
        return f"{self.books[name].name}: {self.forecasters[forecaster].name}"


def note_on(spec: Spec) -> Note:
    """Any spec gets one. A variant or a joined spec keeps the words of each part that it left as it was."""
    own = spec.name.removeprefix("demo-")
    relative = (spec.joins or spec.parent or "").removeprefix("demo-")
    shipped, note = _shipped(own) or _shipped(relative) or (spec, Note())
    forecasters = {name: Entry(name=readable(name)) for name in spec.forecasters} | {
        name: words
        for name, words in note.forecasters.items()
        if _same_recipe(spec.forecasters.get(name), shipped.forecasters[name])
    }
    books = {name: Entry(name=readable(name)) for name in spec.books} | {
        name: words for name, words in note.books.items() if spec.books.get(name) == shipped.books[name]
    }
    is_shipped = own == shipped.name and all(spec.claims.get(c) == shipped.claims[c] for c in note.front)
    front = note.front if is_shipped and note.front else _first_claim(spec)
    return Note(
        question=note.question if is_shipped else "",
        front=front,
        correction=note.correction if spec.caveat == shipped.caveat else "",
        forecasters=forecasters,
        books=books,
    )


@cache
def _shipped(name: str) -> tuple[Spec, Note] | None:
    path = files("forwardcheck.specs") / "notes" / f"{name}.toml"
    if name not in SHIPPED or not path.is_file():
        return None
    return load_spec(name), Note(**tomllib.loads(path.read_text("utf-8")))


def _same_recipe(entry: ForecasterSpec | None, shipped: ForecasterSpec) -> bool:
    return entry is not None and (entry.kind, entry.features) == (shipped.kind, shipped.features)


def _first_claim(spec: Spec) -> list[str]:
    """One with a daily value, if there is one: the others have no standing until a review."""
    return sorted(spec.claims, key=lambda name: spec.claims[name].measure == "average_precision")[:1]
