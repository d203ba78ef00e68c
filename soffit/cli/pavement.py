"""`soffit pavement`: a drive's video or pictures to crack types along the road, with no database."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from tqdm import tqdm

from ml.errors import InputError
from ml.video.containers import DRIVE_TRACK_SUFFIXES, VIDEO_SUFFIXES, role_of
from soffit.cli.analyze import FOLDER
from soffit.cli.batch import Failures, photo_files, say

if TYPE_CHECKING:
    from ml.pavement.alignment import Alignment
    from ml.pavement.reading import Reader, Seen
    from ml.pavement.sources import Source, Track

FILE = click.Path(dir_okay=False, path_type=Path)


class Number(click.FloatRange):
    """Click's own range lets `nan` through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        return self.fail("nan is not a number.", param, ctx) if math.isnan(number) else number


CHAINAGE = Number(0, 1e7)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--track", "track_files", type=FILE, multiple=True, help="A GPX or SRT file.")
@click.option(
    "--offset-s", type=Number(-1e10, 1e10), help="The track's time when filming starts; 0 if together."
)
@click.option("--start-m", type=CHAINAGE, help="The chainage at the start of the drive, or of the --road.")
@click.option("--end-m", type=CHAINAGE, help="With no track: the chainage at the end.")
@click.option("--speed-kmh", type=Number(1, 200), help="With no track: the steady speed.")
@click.option("--road", "road_file", type=FILE, help="The road's line as GeoJSON, to measure chainage along.")
@click.option("--spacing-m", type=Number(1, 25), default=5.0, show_default=True, help="Between frames.")
@click.option(
    "--area", "corners", type=float, nargs=8, metavar="X Y X Y X Y X Y", help="The road's corners, 0 to 1."
)
@click.option("--area-size-m", type=float, nargs=2, metavar="WIDTH LENGTH", help="Calibrates the --area.")
@click.option("--video", "film_file", type=FILE, help="Also write this annotated MP4 of the road area.")
@click.option("--model", type=FOLDER, help="A model from `soffit train pavement`.")
@click.option("--device", help="Run on PyTorch with this device (cpu, cuda) instead of ONNX Runtime.")
def pavement(
    paths: tuple[Path, ...],
    track_files: tuple[Path, ...],
    offset_s: float | None,
    start_m: float | None,
    end_m: float | None,
    speed_kmh: float | None,
    road_file: Path | None,
    spacing_m: float,
    corners: tuple[float, ...] | None,
    area_size_m: tuple[float, float] | None,
    film_file: Path | None,
    model: Path | None,
    device: str | None,
) -> None:
    """Type the cracking in pictures of a road, or along a drive's videos."""
    import numpy as np

    from ml.model import SHIPPED
    from ml.pavement import listing
    from ml.pavement.area import RoadArea
    from ml.pavement.classifier import Classifier
    from ml.pavement.drawing import Film
    from ml.pavement.planning import plan_drive
    from ml.pavement.reading import Reader
    from ml.pavement.steady import Steady
    from ml.pavement.stops import suggest_offset

    if area_size_m and not corners:
        raise click.UsageError("--area-size-m is the size of the --area, so give that too.")
    if film_file and not corners:
        raise click.UsageError(
            "--video shows only the road area, so that no face or number plate is in it. "
            "Give that too, such as --area 0.4 0.7 0.6 0.7 0.8 0.87 0.2 0.87."
        )
    area = RoadArea.checked(corners, *(area_size_m or ())) if corners else None
    is_steady = end_m is not None or speed_kmh is not None
    steady = Steady(start_m or 0, end_m, speed_kmh) if is_steady else None
    road = _read_road(road_file, 0 if is_steady else start_m or 0) if road_file else None
    files, failures = photo_files(paths, VIDEO_SUFFIXES | DRIVE_TRACK_SUFFIXES), Failures()
    if film_file and film_file.resolve() in {file.resolve() for file in files}:
        raise click.UsageError("--video would overwrite a file of the drive. Use another name.")
    sources, tracks = _describe(files, track_files, failures)
    if not (sources or failures.count):
        raise InputError("There is only a track. Give the drive's videos or pictures too.")
    plan = plan_drive(list(sources.values()), tracks, offset_s, steady)
    origin_m = 0 if road or plan.steady else start_m or 0
    classifier = Classifier(model or SHIPPED / "pavement", device)
    reader, frames = Reader(classifier, plan, area, spacing_m), []
    with ExitStack() as stack:
        film = stack.enter_context(closing(Film(film_file))) if film_file else None
        in_order = sorted(zip(plan.starts_s, sources, strict=True))
        for start_s, file in tqdm(in_order, "Reading", unit="file", disable=len(in_order) < 2):
            with failures.of(file):
                for seen in _read(reader, file, sources[file], start_s):
                    frames.append(listing.Listed.of(str(file), start_s, seen))
                    if film:
                        at_m = origin_m + plan.place(np.array([start_s + seen.time_s]), road).chainages_m[0]
                        place = file.name if math.isnan(at_m) else f"km {at_m / 1000:.3f}"
                        caption = f"{seen.kind or 'not assessed'}   {place}"
                        film.add(seen.area.only(seen.pixels), seen.area, seen.cracks, seen.kind, caption)
    result = listing.results(frames, plan, road, origin_m, area, spacing_m)
    if (better_s := suggest_offset(plan, reader.progress.stood_s)) is not None:
        result["notes"].append(f"The video's stops match the track's better with --offset-s {better_s}.")
    dropped = {"repeats": reader.progress.repeats, "unusable": reader.progress.unusable}
    for message in result["notes"] + result["problems"]:
        say(message)
    click.echo(json.dumps(result | {"dropped": dropped, "model": classifier.version}))
    sys.exit(1 if failures.count or result["problems"] else 0)


def _describe(
    files: list[Path], track_files: tuple[Path, ...], failures: Failures
) -> tuple[dict[Path, "Source"], list["Track"]]:
    """Tracks among the files count unless one is named."""
    from ml.pavement.sources import read_source, read_track

    sources, tracks = {}, []
    for file in track_files or [file for file in files if role_of(file.name) == "track"]:
        with failures.of(file), file.open("rb") as stream:
            tracks.append(read_track(file.name, stream))
    for file in files:
        if role_of(file.name) != "track":
            with failures.of(file), file.open("rb") as stream:
                sources[file] = read_source(file.name, stream)
    return sources, tracks


def _read(reader: "Reader", file: Path, source: "Source", start_s: float) -> Iterator["Seen"]:
    if source.duration_s is None:
        yield from filter(None, [reader.picture(file, start_s)])
        return
    reader.progress.at_s = 0
    with file.open("rb") as stream, tqdm(desc=file.name, total=round(source.duration_s), unit="s") as bar:
        for seen in reader.video(stream, start_s):
            bar.update(round(min(reader.progress.at_s, source.duration_s)) - bar.n)
            if seen:
                yield seen


def _read_road(file: Path, start_m: float) -> "Alignment":
    import shapely

    from ml.pavement.alignment import Alignment

    try:
        shapes = shapely.get_parts(shapely.get_parts(shapely.from_geojson(file.read_text("utf-8-sig"))))
    except (OSError, ValueError, shapely.GEOSException) as error:
        raise InputError(f"{file} is not a readable GeoJSON file: {error}") from error
    parts = [
        shapely.get_coordinates(shape) for shape in shapes if shape.geom_type == "LineString" and shape.length
    ]
    if not parts or any((abs(part) > (180, 90)).any() for part in parts):
        raise InputError(f"{file} holds no line in longitude and latitude.")
    return Alignment(Alignment.joined([part.tolist() for part in parts]), start_m)
