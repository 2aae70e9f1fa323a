import base64
import html
import json
import traceback
from urllib.parse import quote, quote_plus

import pytest

from forwardcheck.errors import SourceError
from forwardcheck.redaction import concealed, redact

KEY = 'k3y/with+odd=signs &é"<more\\'
ENCODINGS = {
    "plain": str,
    "path": quote,
    "query": lambda key: quote(key, safe=""),
    "form": quote_plus,
    "twice": lambda key: quote(quote_plus(key), safe=""),
    "small hex": lambda key: quote(key, safe="").lower(),
    "json": lambda key: json.dumps(key)[1:-1].replace("/", r"\/"),
    "repr": lambda key: repr(key)[1:-1],
    "bytes": lambda key: repr(key.encode())[2:-1],
    "html": html.escape,
}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("VENDOR_KEY", f"{KEY}\n")


@pytest.mark.parametrize("encode", ENCODINGS.values(), ids=ENCODINGS)
def test_a_key_is_masked_however_it_is_quoted(encode):
    assert redact(f"401 for /v1/{encode(KEY)}/bars") == "401 for /v1/***/bars"


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_key_is_masked_in_base64(user):
    encoded = base64.b64encode(f"{user}:{KEY}".encode()).decode()
    assert len(redact(encoded)) <= len("***") + 12 < len(encoded)


@pytest.mark.parametrize(
    "text",
    [
        "https://host/?a=1&amp;api_token=unlisted",
        "next=https%3A%2F%2Fhost%2F%3Fapikey%3Dunlisted",
        "next=https%3A%2F%2Fme%3Aunlisted%40host%2F",
        "{'Authorization': 'Token unlisted'}",
    ],
)
def test_a_credential_from_elsewhere_is_known_by_its_place(text):
    assert "unlisted" not in redact(text) and "***" in redact(text)


def test_no_cause_or_note_carries_a_key_on():
    @concealed
    def pull():
        error = SourceError("The source failed.")
        error.add_note(quote(KEY))
        raise error from ValueError(quote(KEY))

    with pytest.raises(SourceError, match="The source failed") as raised:
        pull()
    assert "k3y" not in "".join(traceback.format_exception(raised.value))
