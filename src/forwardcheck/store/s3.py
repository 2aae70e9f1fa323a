"""A store under s3://bucket/prefix. Credentials and endpoint come from boto3's usual places."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from forwardcheck.errors import StoreError
from forwardcheck.store.base import POINTER, MissingObject
from forwardcheck.store.ledger import entry_key

CONTENT_TYPES = {"html": "text/html; charset=utf-8", "png": "image/png", "json": "application/json"}
CONFLICT_TRIES = 5


class S3Store:
    def __init__(self, location: str) -> None:
        self.location = location.rstrip("/")
        self._bucket, _, prefix = self.location.removeprefix("s3://").partition("/")
        self._prefix = f"{prefix}/" if prefix else ""
        self._probed = False
        with self._explained():
            self._client = boto3.Session().client("s3", config=Config(retries={"mode": "standard"}))

    def put_if_absent(self, key: str, data: bytes) -> bool:
        self.require_writable()
        with self._explained():
            return self._put_if_absent(key, data)

    def get(self, key: str) -> bytes:
        with self._explained():
            try:
                return bytes(
                    self._client.get_object(Bucket=self._bucket, Key=self._prefix + key)["Body"].read()
                )
            except self._client.exceptions.NoSuchKey:
                raise MissingObject(self.location, key) from None

    def list(self, folder: str) -> list[str]:
        with self._explained():
            paginator = self._client.get_paginator("list_objects_v2")
            pages = paginator.paginate(Bucket=self._bucket, Prefix=f"{self._prefix}{folder}/")
            return sorted(
                item["Key"].removeprefix(self._prefix) for page in pages for item in page.get("Contents", [])
            )

    def point(self, page: bytes) -> None:
        with self._explained():
            self._put(POINTER, page)

    def require_writable(self) -> None:
        """A service that ignores If-None-Match would let two runs commit one entry. It is asked once."""
        if self._probed:
            return
        with self._explained(), self._object_to_probe() as (key, data):
            if self._probe(key, data):
                raise self._unfit("ignores")
        self._probed = True

    @contextmanager
    def _object_to_probe(self) -> Iterator[tuple[str, bytes]]:
        """A key that exists, and its bytes: written again, they change nothing."""
        try:
            first = self.get(entry_key(1))
        except MissingObject:
            first = None
        if first is not None:
            yield entry_key(1), first
            return
        key = f".drafts/{uuid.uuid4().hex}"
        try:
            if not self._probe(key, b""):
                raise self._unfit("refuses")
            yield key, b""
        finally:
            with suppress(BotoCoreError, ClientError):  # a store needs no right to delete
                self._client.delete_object(Bucket=self._bucket, Key=self._prefix + key)

    def _probe(self, key: str, data: bytes) -> bool:
        try:
            return self._put_if_absent(key, data)
        except ClientError as error:
            if _status(error) not in (HTTPStatus.BAD_REQUEST, HTTPStatus.NOT_IMPLEMENTED):
                raise
            self._put(key, data)  # if this fails too, the header was not the cause
            raise self._unfit("refuses") from None

    def _unfit(self, verb: str) -> StoreError:
        return StoreError(
            f"{self.location}: this S3 service {verb} conditional writes (If-None-Match), which keep two "
            "runs from writing one entry. Upgrade it, or keep the store on another service or in a folder."
        )

    def _put_if_absent(self, key: str, data: bytes) -> bool:
        for attempt in range(CONFLICT_TRIES):
            try:
                self._put(key, data, IfNoneMatch="*")
            except ClientError as error:
                if _code(error) == "PreconditionFailed":
                    return False
                # S3 answers so while another conditional write of the key is under way.
                if _code(error) != "ConditionalRequestConflict" or attempt == CONFLICT_TRIES - 1:
                    raise
                time.sleep(0.1 * 2**attempt)
            else:
                break
        return True

    def _put(self, key: str, data: bytes, **condition: str) -> None:
        kind = CONTENT_TYPES.get(key.rpartition(".")[2], "application/octet-stream")
        self._client.put_object(
            Bucket=self._bucket, Key=self._prefix + key, Body=data, ContentType=kind, **condition
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            # Only the error's name: its text can quote an access key or an endpoint's password.
            name = _code(error) if isinstance(error, ClientError) else type(error).__name__
            raise StoreError(
                f"{self.location}: S3 failed with {name}. "
                "Check the bucket, the AWS credentials and AWS_ENDPOINT_URL, and run again."
            ) from None


def _code(error: ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code"))


def _status(error: ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))
