"""The store on S3. Its endpoint, region and keys come from the standard AWS variables."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from shapelens_web.errors import Unavailable

CONNECTIONS = 32
PARALLEL_FILES = 8
TRANSFER = TransferConfig(max_concurrency=4)


@contextmanager
def _reaching(key: str) -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        if isinstance(error, ClientError) and error.response["Error"]["Code"] in ("404", "NoSuchKey"):
            raise FileNotFoundError(key) from error
        raise Unavailable("The server cannot reach its file storage; try again shortly.") from error


class BucketStore:
    def __init__(self, bucket: str, cache: Path) -> None:
        self.bucket = bucket
        self.cache = cache
        config = Config(
            connect_timeout=5,
            retries={"mode": "standard"},
            max_pool_connections=CONNECTIONS,
            # Many stores refuse boto3's own checksums. Without them, the signature covers the body.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        self.client = boto3.Session().client("s3", config=config)

    def put_file(self, key: str, path: Path) -> None:
        with _reaching(key):
            self.client.upload_file(str(path), self.bucket, key, Config=TRANSFER)

    def put_folder(self, key: str, folder: Path) -> None:
        with ThreadPoolExecutor(PARALLEL_FILES) as pool:
            list(pool.map(lambda path: self.put_file(f"{key}/{path.name}", path), folder.iterdir()))

    def open(self, key: str) -> tuple[IO[bytes], int]:
        with _reaching(key):
            reply = self.client.get_object(Bucket=self.bucket, Key=key)
        return reply["Body"], reply["ContentLength"]

    def local_path(self, key: str) -> Path:
        path = self.cache / key.rpartition("/")[2]
        if not path.exists():
            with _reaching(key):  # boto3 downloads beside the path and renames.
                self.client.download_file(self.bucket, key, str(path), Config=TRANSFER)
        path.touch()  # The cache drops what has not been used for a while.
        return path

    def delete(self, key: str) -> None:
        """One request an object: DeleteObjects needs such a checksum, and some stores lack it."""
        with _reaching(key), ThreadPoolExecutor(CONNECTIONS) as pool:
            for page in self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=key):
                names = [item["Key"] for item in page.get("Contents", ())]
                doomed = [name for name in names if name == key or name.startswith(f"{key}/")]
                list(pool.map(lambda name: self.client.delete_object(Bucket=self.bucket, Key=name), doomed))
