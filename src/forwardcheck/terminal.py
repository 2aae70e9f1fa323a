"""Keeps text from users and vendors inert on a terminal: it moves no cursor, and starts no line."""

import re
from typing import Any, TextIO

# Controls, line separators, marks that reverse the reading order, and a file name's undecodable bytes.
ACTIVE = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
LAYOUT = r"[\n\t]|\r\n"
SHORT_FORMS = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}


def printable(text: str) -> str:
    """As one line, with active characters spelled as JSON and TOML spell them."""
    return re.sub(ACTIVE, _spelled, text)


def printable_lines(text: str) -> str:
    """The same for text whose lines and tabs are our own."""
    return re.sub(f"(?!{LAYOUT}){ACTIVE}", _spelled, text)


def _spelled(found: re.Match[str]) -> str:
    return SHORT_FORMS.get(found[0], rf"\u{ord(found[0]):04x}")


class InertStream:
    """A text stream that passes on no escape sequence, whoever writes to it."""

    def __init__(self, stream: TextIO) -> None:
        self.plain = stream

    def write(self, text: str) -> int:
        self.plain.write(printable_lines(text))
        return len(text)

    def flush(self) -> None:
        self.plain.flush()

    def isatty(self) -> bool:
        return False  # so that libraries add no colours

    def __getattr__(self, name: str) -> Any:
        return getattr(self.plain, name)


def for_drawing(stream: TextIO) -> TextIO:
    """The stream itself, for a progress bar of our own, which must move the cursor."""
    return stream.plain if isinstance(stream, InertStream) else stream
