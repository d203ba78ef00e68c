"""Synthetic drives due north along a known road, and their tracks."""

import tempfile
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from ml.pavement import synthetic
from ml.pavement.journey import WGS84
from tests.pictures import surface

WIDTH, HEIGHT, RATE = 480, 320, 6
CORNERS = [[0.3, 0.6], [0.7, 0.6], [0.7, 1.0], [0.3, 1.0]]  # One window of road, so that tests are quick.
STARTED = datetime(2026, 5, 4, 10, tzinfo=UTC)
EAST, NORTH = -1.5, 53.8


def at(metres):
    """Longitude and latitude."""
    return list(WGS84.fwd(EAST, NORTH, 0, metres)[:2])


@cache
def asphalt(kind="normal", seed=0):
    rng = np.random.default_rng(seed)
    grey = cv2.GaussianBlur(rng.normal(110, 14, (160, 160)).astype(np.float32), (0, 0), 0.7)
    if kind != "normal":
        grey[synthetic.add_cracks(rng, grey, kind, forward=False)[1]] *= 0.6
    return cv2.merge([grey.astype(np.uint8)] * 3)


def view(metres, kind="normal"):
    """Red scenery above the road."""
    pixels = cv2.multiply(surface(HEIGHT, WIDTH), (1.3, 0.3, 0.3, 0))
    cv2.putText(pixels, "AB12 CDE", (20, 120), cv2.FONT_HERSHEY_SIMPLEX, 2.5, (255, 255, 255), 5)
    pixels[192:, 144:336] = cv2.resize(asphalt(kind, round(metres) % 7), (192, 128))
    return pixels


def film(frames, filmed=None, ending=".mp4"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"clip{ending}"
        codec = cv2.VideoWriter.fourcc(*("mp4v" if ending == ".mp4" else "MJPG"))
        writer = cv2.VideoWriter(str(path), codec, RATE, (WIDTH, HEIGHT))
        for pixels in frames:
            writer.write(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
        writer.release()
        content = bytearray(path.read_bytes())
    if filmed:
        place = content.rindex(b"mvhd") + 8
        content[place : place + 4] = int(
            (filmed - datetime(1904, 1, 1, tzinfo=UTC)).total_seconds()
        ).to_bytes(4)
    return bytes(content)


@cache
def drive(cracked=(100, 200), filmed=STARTED, ending=".mp4"):
    """300 m in 10 seconds, with alligator cracking between two chainages."""
    places = np.arange(10 * RATE) * 30 / RATE + 1
    frames = (view(each, "alligator" if cracked[0] <= each < cracked[1] else "normal") for each in places)
    return film(frames, filmed, ending)


def gpx(*segments, started=STARTED):
    """Each segment is pairs of seconds and metres. By default, the track of `drive`."""

    def point(seconds, metres):
        east, north = at(metres)
        moment = started + timedelta(seconds=seconds)
        return (
            f'<trkpt lat="{north:.8f}" lon="{east:.8f}"><time>{moment:%Y-%m-%dT%H:%M:%S.%fZ}</time></trkpt>\n'
        )

    segments = segments or [[(second, 1 + 30 * second) for second in range(11)]]
    body = "".join(f"<trkseg>{''.join(point(*each) for each in own)}</trkseg>" for own in segments)
    head = '<?xml version="1.0"?>\n<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">'
    return f"{head}<trk>{body}</trk></gpx>".encode()
