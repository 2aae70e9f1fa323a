"""Real servers and processes on loopback, for tests of how the product is operated."""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import httpx
import psutil
import pytest

from forwardcheck.specs.catalog import to_toml
from tests.support import tiny_spec

AUTHORITY = """
[req]
distinguished_name = name
[name]
[root]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[signer]
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = stamps
[stamps]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
certs = root.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
ess_cert_id_alg = sha256
"""


@contextmanager
def web_server(answer):
    """Gives the server's host and port. `answer` turns a POST's body into a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status, body = answer(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def s3_service(monkeypatch, meddle):
    """An empty bucket on moto's server. `meddle` sees each request, and may give a status and an error."""
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    moto, name = DomainDispatcherApplication(create_backend_app), f"bucket-{os.urandom(4).hex()}"

    def application(request, start):
        if not (request["PATH_INFO"].startswith(f"/{name}/") and (refusal := meddle(request))):
            return moto(request, start)
        status, code = refusal
        start(f"{status} {code}", [("Connection", "close")])
        return [f"<Error><Code>{code}</Code></Error>".encode()]

    server = make_server("127.0.0.1", 0, application, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        boto3.Session().client("s3").create_bucket(Bucket=name)
        yield f"s3://{name}"
    finally:
        server.shutdown()


class Authority:
    """`openssl ts` with a root of its own."""

    def __init__(self, folder):
        if not shutil.which("openssl"):
            pytest.skip("openssl is not on PATH")
        self.folder, self.root = folder, folder / "root.pem"
        (folder / "openssl.cnf").write_text(AUTHORITY)
        new = "req -config openssl.cnf -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        for name, issuer in {"root": "", "signer": "-CA root.pem -CAkey root.key"}.items():
            self.openssl(
                f"{new} -subj /CN={name} -extensions {name} -keyout {name}.key -out {name}.pem {issuer}"
            )

    def openssl(self, line):
        return subprocess.run(
            ["openssl", *line.split()], cwd=self.folder, capture_output=True, check=True
        ).stdout

    def answer(self, query):
        (self.folder / "query").write_bytes(query)
        return 200, self.openssl("ts -reply -config openssl.cnf -queryfile query")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=180):
    """The first true result. The limit only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        with suppress(httpx.HTTPError):  # a server that is starting, or busy
            if found := check():
                return found
        time.sleep(0.1)
    raise TimeoutError


@contextmanager
def minio(folder, monkeypatch):
    """The address of an empty bucket on a real MinIO server."""
    if not shutil.which("minio"):
        pytest.skip("minio is not on PATH: install conda-forge's minio-server")
    address = f"127.0.0.1:{free_port()}"
    environment = os.environ | dict.fromkeys(
        ["MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"], "off"
    )
    environment["MINIO_ROOT_USER"] = os.environ["AWS_ACCESS_KEY_ID"]
    environment["MINIO_ROOT_PASSWORD"] = os.environ["AWS_SECRET_ACCESS_KEY"]
    line = ["minio", "server", folder, "--address", address]
    with subprocess.Popen(line, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: httpx.get(f"http://{address}/minio/health/cluster").is_success)
            monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{address}")
            boto3.Session().client("s3").create_bucket(Bucket="records")
            yield "s3://records"
        finally:
            server.kill()


def tiny_run(folder, store, until, source="simulated:8"):
    """The arguments of a small `forwardcheck run`."""
    (spec := folder / "tiny.toml").write_text(to_toml(tiny_spec()), "utf-8")
    where = ["--source", source, "--store", store]
    return ["run", "--spec", spec, "--register", *where, "--until", until]


@contextmanager
def started(*arguments, **options):
    """A command in a process group of its own, as in a terminal. Its output is one stream of text."""
    line = [sys.executable, "-m", "forwardcheck", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with psutil.Popen(line, start_new_session=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [*process.children(recursive=True), process]:
                    each.kill()


def read_until(process, words):
    seen = []
    for line in process.stdout:
        if words in line:
            return line
        seen.append(line)
    raise AssertionError(f"It ended without saying {words!r}:\n{''.join(seen)}")


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process.cmdline())
    return found


def listening_hosts(processes):
    sockets = [each for process in processes for each in process.net_connections()]
    return {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
