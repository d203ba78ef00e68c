"""Finding and aligning photos of one surface: real pairs, impostors, speed and the shortlist.

python -m benchmarks.matching DATA
"""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np

from benchmarks.running import report
from ml import reshooting, synthetic
from ml.analysis import Analyser
from ml.arrays import Rgb
from ml.photo import Photo, read_photo, resize
from ml.scale.marker import CARD_MM
from ml.tracking.comparing import compare
from ml.tracking.features import Catalogue, Features, describe
from ml.tracking.registering import NotTheSamePlace, register

SITES = ("cs0351", "cs0402", "cs0577", "cs0595", "cs0610", "cs0646", "cs0652", "cs0660")  # All different.
GAUGE_CARD = np.s_[2270:2950, 1890:2330]  # In `10_escala.JPG`.
TILE = (600, 800)


def _again(pixels: Rgb, seed: int) -> Rgb:
    rng = np.random.default_rng(seed)
    shot = reshooting.Viewpoint.random(rng, pixels.shape[1::-1]).shoot(pixels)[0]
    return reshooting.degrade(rng, reshooting.relight(rng, reshooting.occlude(rng, shot)[0]))


def real_pairs(data: Path) -> None:
    field, photos, analyser = data / "field/cracks", data / "photos/images", Analyser()
    pairs = [(file, field / "tunnel/B" / file.name) for file in sorted(field.glob("tunnel/A/*"))]
    for both in (
        (field / "03_pig_1.JPG", field / "10_escala.JPG"),
        (photos / "cs0402.jpg", photos / "cs0432.jpg"),
        (photos / "cs0660.jpg", photos / "cs0663.jpg"),
    ):
        pairs += [both, both[::-1]]
    for files in pairs:
        before, after = map(read_photo, files)
        alignment = register(before, after, describe(before), describe(after))
        earlier, later = (analyser.analyse(photo).findings for photo in (before, after))
        started = time.process_time()
        compared = compare(before, after, earlier, later, alignment)
        statuses = Counter(each.change.status.value if each.change else "not_compared" for each in compared)
        report(f"{files[0].stem} {files[1].stem}", **statuses, cpu_s=time.process_time() - started)


def impostors(data: Path) -> None:
    """Different surfaces: bare, or with one card over 2 to 30% of each. Half are from another viewpoint."""
    surfaces = [
        read_photo(data / f"photos/images/{name}.jpg", max_side_px=1600).pixels[:1060, :1200]
        for name in SITES
    ]
    gauge = read_photo(data / "field/cracks/10_escala.JPG").pixels[GAUGE_CARD]
    rng, count = np.random.default_rng(0), Counter[str]()
    for index, both in enumerate(combinations(surfaces, 2)):
        for card in ("bare", "gauge", "marker"):
            share = rng.uniform(0.02, 0.3)
            first, second = (_with_card(rng, each, card, gauge, share) for each in both)
            count[f"{card}_pairs"] += 1
            count[f"{card}_matched"] += _match(first, _again(second, index) if index % 2 else second)
    tiles = sorted((data / "field/cracks/tunnel").glob("[AB]/*"))
    for files in (each for each in combinations(tiles, 2) if each[0].name != each[1].name):
        count["tunnel_pairs"] += 1
        count["tunnel_matched"] += _match(*(read_photo(file).pixels for file in files))
    report("different surfaces", **count)


def _with_card(rng: np.random.Generator, pixels: Rgb, card: str, gauge: Rgb, share: float) -> Rgb:
    size = np.array(gauge.shape[1::-1] if card == "gauge" else CARD_MM)
    zoom = float(np.sqrt(share * pixels[..., 0].size / size.prod()))
    left, top = rng.random(2) * (pixels.shape[1::-1] - zoom * size)
    placement = np.array([[zoom, 0, left], [0, zoom, top], [0, 0, 1]])
    if card == "gauge":
        return cv2.warpPerspective(
            gauge, placement, pixels.shape[1::-1], pixels.copy(), borderMode=cv2.BORDER_TRANSPARENT
        )
    return synthetic.with_marker_card(pixels, placement) if card == "marker" else pixels


def _match(first: Rgb, second: Rgb) -> bool:
    photos = Photo.of(first), Photo.of(second)
    try:
        register(*photos, describe(photos[0]), describe(photos[1]))
    except NotTheSamePlace:
        return False
    return True


def speed(data: Path) -> None:
    seconds = []
    for index, name in enumerate(SITES):
        pixels = read_photo(data / f"photos/images/{name}.jpg").pixels
        pixels = resize(
            pixels,
            *(np.array(pixels.shape[1::-1]) * np.sqrt(12e6 / pixels[..., 0].size)).astype(int).tolist(),
        )
        again, started = _again(pixels, index), time.process_time()
        assert _match(pixels, again)
        seconds.append(time.process_time() - started)
    report(
        "12 megapixels, landmarks and alignment",
        median_cpu_s=float(np.median(seconds)),
        most_cpu_s=max(seconds),
    )


def _tiles(data: Path) -> Iterator[Rgb]:
    for file in sorted((data / "cracks/cracksight/train/images").iterdir()):
        pixels = read_photo(file).pixels
        for row, column in np.ndindex(*np.array(pixels.shape[:2]) // TILE):
            yield pixels[row * TILE[0] :, column * TILE[1] :][: TILE[0], : TILE[1]]


def shortlist(data: Path, count: int = 500) -> None:
    stored: list[tuple[Features, Features]] = [
        (describe(Photo.of(tile)), describe(Photo.of(_again(tile, index))))
        for index, tile in zip(range(count), _tiles(data), strict=False)
    ]
    started = time.process_time()
    catalogue = Catalogue([earlier.largest for earlier, _ in stored])
    found = [index in catalogue.ranked(later)[:5] for index, (_, later) in enumerate(stored)]
    report(
        "shortlist",
        photos=len(stored),
        in_top_five=float(np.mean(found)),
        cpu_s=time.process_time() - started,
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for part in (real_pairs, impostors, speed, shortlist):
        part(Path(sys.argv[1]))
