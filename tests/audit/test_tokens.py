"""Real authorities do not sort the certificates in their replies, as DER would."""

import hashlib
import ssl
from itertools import permutations

import pytest

from forwardcheck.audit.witness import WitnessError, read_roots, token_time
from forwardcheck.cache import sha256
from tests.services import Authority

HEAD = sha256(b"an entry")


def test_a_token_holds_whatever_the_order_of_its_certificates(tmp_path):
    authority = Authority(tmp_path)
    _, reply = authority.answer(authority.openssl(f"ts -query -cert -sha256 -digest {HEAD}"))
    pair = [ssl.PEM_cert_to_DER_cert((tmp_path / name).read_text()) for name in ("root.pem", "signer.pem")]
    orders = [b"".join(order) for order in permutations(pair)]
    [given] = [order for order in orders if order in reply]
    for order in orders:
        token = reply.replace(given, order)
        assert token_time(token, HEAD, read_roots(authority.root))
        with pytest.raises(WitnessError, match="signature"):
            token_time(token[:-1] + bytes([token[-1] ^ 1]), HEAD, read_roots(authority.root))


def test_recorded_replies_are_read(real_data):
    recorded = real_data / "recorded"
    root = read_roots(recorded / "timestamp_globalsign_root.crt")
    head = "8326f4709d401dfabfa78302fb1cdea0f18048a44040c212bd8e28da6bc651c7"
    assert token_time((recorded / "timestamp_globalsign.tsr").read_bytes(), head, root)
    freetsa, head = (recorded / "timestamp_freetsa.tsr").read_bytes(), hashlib.sha512(b"test").hexdigest()
    assert token_time(freetsa, head, [])
    with pytest.raises(WitnessError, match="does not lead to the given root"):
        token_time(freetsa, head, root)
