"""Files in an S3-compatible bucket. They reach a browser only through Soffit, which checks who asks."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Self

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

from inspection.outages import StorageUnavailable

IN_MEMORY_BYTES = 32 * 2**20
RANGE_BYTES = 2**17


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        config = Config(
            connect_timeout=5,
            read_timeout=30,
            retries={"mode": "standard"},
            max_pool_connections=64,
            request_checksum_calculation="when_required",  # Not every compatible server knows the others.
            response_checksum_validation="when_required",
        )
        super().__init__(client_config=config, transfer_config=TransferConfig(use_threads=False), **options)

    @cached_property
    def connection(self) -> Any:
        """One for all threads, rather than a session for each: the client beneath it is thread-safe."""
        return super().connection

    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        return _Copy(self._object(name), name)

    def open_in_place(self, name: str) -> IO[bytes]:
        """For reading a little of a large file."""
        with _plain_errors(name):
            return io.BufferedReader(_Ranges(self._object(name)), RANGE_BYTES)

    def _save(self, name: str, content: "File[bytes]") -> str:
        with _plain_errors(name):
            return super()._save(name, content)

    def exists(self, name: str) -> bool:
        with _plain_errors(name):
            return super().exists(name)

    def delete(self, name: str) -> None:
        with _plain_errors(name):
            super().delete(name)

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with _plain_errors(name):
            return super().listdir(name)

    def check(self) -> None:
        """A missing bucket would otherwise look like one missing file after another."""
        with _plain_errors(self.bucket_name):
            self.connection.meta.client.list_objects_v2(
                Bucket=self.bucket_name, Prefix=f"{self.location}/".lstrip("/"), MaxKeys=1
            )

    def _object(self, name: str) -> Any:
        return self.bucket.Object(self._normalize_name(name))


class _Copy(File):  # type: ignore[type-arg]
    """Fetched in one request, where the library makes three, and with a large file kept out of memory."""

    def __init__(self, stored: Any, name: str) -> None:
        super().__init__(None, name)
        self._stored = stored
        self.open()

    def open(self, mode: str | None = None, *args: Any, **options: Any) -> Self:
        if self.closed:
            self.file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
            with _plain_errors(self._stored.key):
                shutil.copyfileobj(self._stored.get()["Body"], self.file, 2**20)
            self.size = self.file.tell()
        self.seek(0)
        return self


class _Ranges(io.RawIOBase):
    def __init__(self, stored: Any) -> None:
        self._stored, self._size, self._at = stored, stored.content_length, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(offset + (0, self._at, self._size)[whence], 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        end = min(self._at + len(buffer), self._size)
        if end <= self._at:
            return 0
        with _plain_errors(self._stored.key):
            content = self._stored.get(Range=f"bytes={self._at}-{end - 1}")["Body"].read()
        buffer[: len(content)] = content
        self._at += len(content)
        return len(content)


@contextmanager
def _plain_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if error.response["Error"].get("Code") in ("NoSuchKey", "404"):
            raise FileNotFoundError(name) from error
        raise StorageUnavailable(str(error)) from error
    except BotoCoreError as error:
        raise StorageUnavailable(str(error)) from error
