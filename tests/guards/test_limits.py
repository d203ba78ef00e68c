"""Input past each stated limit, sent to a real server that has little memory to spare."""

import io
import socket
import struct
import sys
import zipfile
import zlib

import psutil
import pytest

from tests.assets.register.files import zipped
from tests.pictures import encode, surface

SPARE_BYTES = 300 * 2**20
MB = 2**20


def png_of(width, height):
    """Only its header says so."""
    content = bytearray(encode(surface(16, 16), "PNG"))
    content[16:24] = struct.pack(">II", width, height)
    content[29:33] = zlib.crc32(content[12:29]).to_bytes(4)
    return bytes(content)


def zip_listing(count):
    """One empty file, listed again and again."""
    one = zipped({"a": ""})
    start, end = one.index(b"PK\1\2"), one.index(b"PK\5\6")
    size = struct.pack("<I", count * (end - start))
    return one[:start] + one[start:end] * count + one[end : end + 12] + size + one[end + 16 :]


def zip_declaring(size):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", "id\nA")
        archive.getinfo("a.csv").file_size = size
    return content.getvalue()


def files():
    """The route, the file, and words of its refusal."""
    yield "photos", png_of(60_000, 60_000), "250 megapixels"
    yield "rebar-pictures", png_of(70_000, 10), "65000 pixels a side"
    yield "tracks", b"0:00:00,0-->\n" * 3_000_000, "500,000 points"
    yield "structures/import", zip_declaring(2**40), "1,024 MB"
    yield "structures/import", zip_listing(1_200_000), "1,000 files"
    yield "structures/import", b"id\n" + b"A\n" * 1_000_001, "1,000,000 rows"
    yield "structures/import", b"id" + b",a" * 1000 + b"\nA", "1,000 columns"
    yield "structures/import", b"id\n" + b"a" * 20 * MB, "16,777,216 characters"
    yield "structures/import", b"id,a\n" + b'"aa\n",' * 8_000_000, "16,777,216 characters"


def bodies():
    """The route, the JSON, and words of its refusal."""
    yield "structures/", {"name": "a" * 10 * MB}, "10 MiB"
    yield "structures/", {"line": [[]] * 2_000_000}, "1,000,000 values"
    yield (
        "structures/",
        {"reference": "A", "name": "A", "line": [[[-123.1234567, -12.1234567]] * 200_001]},
        "200,000 points",
    )
    yield "structures/", {"latitude": "1" * MB + "x", "length_m": "1" * MB + "x"}, "Enter a number"
    yield "edits/", {"action": "draw", "points": [0] * 900_000}, "no more than 2000"
    yield "videos/", {"survey": 1, "name": "a.mp4", "size": 2**40, "sha256": "0" * 64}, "16 GiB"


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux caps another process's memory")
def test_each_limit_is_refused_under_a_memory_cap(site):
    api = site.start().api()
    for route, body in (
        ("structures", {"reference": "B-1", "name": "Mill"}),
        ("surveys", {"structure": 1}),
        ("elements", {"structure": 1, "name": "Pier"}),
        ("rebar-specimens", {"element": 1, "name": "S1", "size": "16"}),
    ):
        api.post(f"{route}/", json=body).raise_for_status()
    server = psutil.Process(site.server.pid)
    server.rlimit(psutil.RLIMIT_DATA, (server.memory_info().data + SPARE_BYTES,) * 2)

    def check(answer, words):
        assert answer.status_code in (400, 413) and words in answer.text, (answer.text[:500], site.log)

    for route, content, words in files():
        check(api.post(f"{route}/", data={"survey": 1, "specimen": 1}, files={"file": content}), words)
    for route, body, words in bodies():
        check(api.post(route, json=body), words)
    check(api.patch("portfolios/1/", files={"logo": png_of(9000, 9000)}), "25 megapixels")
    check(api.post("locate/", files=[("file", b"a")] * 101), "100 files")
    check(api.post("surveys/", data={"a": ["1"] * 20_001}), "20,000 fields")
    with socket.create_connection(
        ("127.0.0.1", site.port)
    ) as connection:  # Answered before any of it is sent.
        connection.sendall(
            b"POST /api/v1/photos/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % (2**30 + 1)
        )
        assert b" 413 " in connection.recv(100)
    assert api.get("structures/").json()["count"] == 1
    assert "MemoryError" not in site.log
