"""RFC 3161 tokens. A chain proves order; only someone else's signature proves time."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import httpx
from asn1crypto.tsp import TimeStampResp
from cryptography import x509
from rfc3161_client import (
    HashAlgorithm,
    TimestampRequestBuilder,
    VerificationError,
    VerifierBuilder,
    decode_timestamp_response,
)
from rfc3161_client.tsp import PKIStatus

from forwardcheck.errors import ForwardcheckError, InputError
from forwardcheck.record.entries import Failed, Indexed, Reported, Scored, Witnessed
from forwardcheck.settings import Settings
from forwardcheck.store.ledger import Ledger, entry_key

TOKEN = "token.tsr"
TIMEOUT_SECONDS = 20


class WitnessError(ForwardcheckError):
    """An authority gave no token, or a token does not hold."""


def needs_token(ledger: Ledger) -> bool:
    """Reports and failures claim nothing about the future, and wait for the next token."""
    waiting = {kind.kind for kind in (Scored, Reported, Indexed, Failed)}
    return bool(ledger.kinds_after(ledger.last(Witnessed)) - waiting)


def read_roots(path: Path | None) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(path.read_bytes()) if path else []
    except (OSError, ValueError):
        raise InputError(
            f"{path} is not a readable PEM certificate. Give the time-stamping authority's root."
        ) from None


def stamp(ledger: Ledger, settings: Settings) -> None:
    """The authority sees one hash: that of the ledger's last entry."""
    assert settings.timestamp_url
    head = ledger.store.get(entry_key(len(ledger.entries)))
    request = TimestampRequestBuilder().data(head).hash_algorithm(HashAlgorithm.SHA256).build()
    try:
        reply = httpx.post(
            settings.timestamp_url.get_secret_value(),
            content=request.as_bytes(),
            headers={"Content-Type": "application/timestamp-query"},
            timeout=TIMEOUT_SECONDS,
        )
        if not reply.is_success:
            raise WitnessError(f"HTTP {reply.status_code}")
        time = token_time(reply.content, ledger.head, read_roots(settings.timestamp_root))
    except (httpx.HTTPError, httpx.InvalidURL, ForwardcheckError) as error:
        reason = error if isinstance(error, ForwardcheckError) else type(error).__name__
        raise WitnessError(
            f"The authority at timestamp_url gave no usable token ({reason}). The forecasts are stored, and "
            "their times stay self-attested until a run gets one. Check timestamp_url and timestamp_root."
        ) from None
    folder = f"witness/{len(ledger.entries):08}"
    ledger.commit(Witnessed(time=time), folder=folder, objects={TOKEN: reply.content})


def token_time(token: bytes, head: str, roots: Sequence[x509.Certificate]) -> datetime:
    """When `head` existed, says the token. Without roots, nothing shows who signed it."""
    try:
        response = decode_timestamp_response(_in_der_order(token))
        if response.status != PKIStatus.GRANTED:
            raise WitnessError("it is a refusal")
        if response.tst_info.message_imprint.message.hex() != head:
            raise WitnessError("it is for another entry")
        if roots:
            VerifierBuilder(roots=list(roots)).build().verify(response, bytes.fromhex(head))
        return response.tst_info.gen_time
    except ValueError:
        raise WitnessError("it is not an RFC 3161 reply") from None
    except VerificationError:
        raise WitnessError("its signature does not lead to the given root") from None


def _in_der_order(reply: bytes) -> bytes:
    """Certificates come in any order, which no signature covers. The parser takes only one."""
    try:
        signed = TimeStampResp.load(reply)["time_stamp_token"]["content"]
        certificates = [each.dump() for each in signed["certificates"] or ()]
    except (ValueError, TypeError, KeyError):  # a refusal, or no reply at all: the parser tells which
        return reply
    return reply.replace(b"".join(certificates), b"".join(sorted(certificates)))
