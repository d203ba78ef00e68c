"""`soffit pavement` on 1080p H.264 at 50 km/h with a frame every 5 m, and the real tracks. Needs ffmpeg.

python -m benchmarks.roads DATA
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.running import report, run
from ml.pavement.journey import Journey
from ml.pavement.sources import read_track

CLIP_S = 8
ENCODING = f"-t {CLIP_S} -s 1920x1080 -r 30 -c:v libx264 -preset veryfast -b:v 12M -pix_fmt yuv420p".split()
LANE = ["--area", "0.42", "0.68", "0.58", "0.68", "0.8", "0.87", "0.2", "0.87"]


def ffmpeg(*arguments: Any) -> None:
    subprocess.run(["ffmpeg", "-loglevel", "error", *map(str, arguments)], check=True)


def measure(name: str, clip: Path, loops: int, *options: str) -> None:
    video = clip.with_stem(f"{clip.stem}-{loops}")
    ffmpeg("-stream_loop", loops - 1, "-i", clip, "-c", "copy", video)
    cost = run("pavement", video, "--speed-kmh", "50", *options)
    video_s, frames = loops * CLIP_S, json.loads(cost.printed)["frames"]
    report(
        name,
        video_s=video_s,
        frames=len(frames),
        untyped=sum(frame["kind"] is None for frame in frames),
        cracked=sum(frame["kind"] not in (None, "normal") for frame in frames),
        times_real_time=video_s / cost.seconds,
        cpu_s_per_video_s=cost.cpu_s / video_s,
        peak_mb=round(cost.peak_mb),
    )


def main(data: Path) -> None:
    for file in sorted((data / "field" / "tracks").iterdir()):
        with file.open("rb") as stream:
            track = read_track(file.name, stream)
        journey = Journey(track.rows)
        report(file.name, points=len(track.rows), length_m=journey.length_m, first=track.rows[0][1:3])
    with TemporaryDirectory() as folder:
        sound, cracked = Path(folder, "sound.mp4"), Path(folder, "cracked.mp4")
        ffmpeg("-i", next((data / "pavement" / "video").glob("*.mp4")), *ENCODING, sound)
        # The worst case: each frame that is kept is another picture of a damaged street.
        pictures = data / "pavement/frames/train/images/*.jpg"
        ffmpeg("-framerate", 3, "-pattern_type", "glob", "-i", pictures, *ENCODING, cracked)
        measure("highway", sound, 8, *LANE)
        measure("highway", sound, 24, *LANE)
        measure("damaged streets", cracked, 8, *LANE)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
