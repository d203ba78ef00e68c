import ctypes
import os
import socket
import sys
import threading
from contextlib import suppress

import pytest

IN_OPEN = 0x20


class Traps:
    """A folder of canary files and a loopback listener, which tell if any process has reached them."""

    def __init__(self, folder):
        self.folder, self._calls = folder, []
        self._libc = ctypes.CDLL(None)
        self._events = self._libc.inotify_init1(os.O_NONBLOCK)
        assert self._events >= 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._listen, daemon=True).start()

    def canary(self, name, content=None):
        """Without `content`, the file is there already."""
        path = self.folder / name
        if content is not None:
            path.write_bytes(content)
        assert self._libc.inotify_add_watch(self._events, bytes(path), IN_OPEN) >= 0
        return path

    def sprung(self):
        """Since it was last asked."""
        calls, self._calls = self._calls, []
        with suppress(BlockingIOError):
            return ["A canary was opened."] * bool(os.read(self._events, 2**16)) + calls
        return calls

    def _listen(self):
        with suppress(OSError):
            while True:
                with self._listener.accept()[0] as connection:
                    self._calls.append("The listener was called.")
                    connection.sendall(b"HTTP/1.0 404 Not Found\r\n\r\n")

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        os.close(self._events)


@pytest.fixture
def traps(tmp_path, monkeypatch):
    """The test fails if one is sprung."""
    if sys.platform != "linux":
        pytest.skip("Canaries are watched with inotify")
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)  # A call must come to the listener itself.
    (folder := tmp_path / "secrets").mkdir()
    laid = Traps(folder)
    yield laid
    sprung = laid.sprung()
    laid.close()
    assert sprung == []
