"""Identity and growth on real photos, re-shot synthetically, with detected findings.

python -m benchmarks.tracking DATA [test|train] [ROUNDS]

The rules were chosen with `train`. Each picture is re-shot once unchanged and once for each kind of growth.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from numpy.random import Generator
from tqdm import tqdm

from benchmarks import growing
from benchmarks.running import report
from ml import reshooting
from ml.analysis import Analyser
from ml.arrays import Plane, Points, Rgb
from ml.finding import Finding
from ml.kinds import Kind
from ml.photo import Photo, read_photo
from ml.shapes import filled
from ml.tracking.changes import Status
from ml.tracking.comparing import Compared, compare
from ml.tracking.features import describe
from ml.tracking.links import samples
from ml.tracking.registering import NotTheSamePlace, register

GROWTHS: dict[Kind, list[Callable[[Generator, Rgb, Finding], growing.Grown]]] = {
    Kind.CRACK: [growing.erased, growing.extended, growing.opened, growing.stretched],
    Kind.CORROSION: [growing.spread],
}
SEEN = (Status.UNCHANGED, Status.GROWN)
CROP = (1500, 2000)
IN_VIEW = 0.5  # Of a defect, for it to count; and of its growth, 0.8.


@dataclass(frozen=True)
class Visit:
    photo: Photo
    findings: list[Finding]
    viewpoint: reshooting.Viewpoint | None
    shows: Plane  # Where the surface is in the frame and not hidden.

    def seen(self, points: Points) -> Points:
        return self.viewpoint.seen(points) if self.viewpoint else points

    def original(self, points: Points) -> Points:
        return self.viewpoint.original(points) if self.viewpoint else points

    def showing(self, points: Points) -> Plane:
        seen = self.seen(points).round().astype(int)
        clipped = seen.clip(0, np.array(self.shows.shape[::-1]) - 1)
        return (seen == clipped).all(axis=1) & self.shows[clipped[:, 1], clipped[:, 0]]


@dataclass(frozen=True)
class Case:
    kind: Kind
    growth: str
    before: Visit
    after: Visit
    target: Points | None  # The defect that grew, in the original.


def pictures(data: Path, split: str) -> Iterator[tuple[Kind, Rgb]]:
    """Whole photos of bridges in parts of 3 megapixels, close-ups of cracks, and corroded steel."""
    whole = data / "photos" if split == "test" else data / "cracks/cracksight/train"
    for file in sorted(whole.glob("images/*")):
        pixels, mask = read_photo(file).pixels, read_photo(whole / "masks" / f"{file.stem}.png").pixels
        marked = np.argwhere(mask[..., 0])
        for index in (1, 3) if split == "test" else (2,):
            middle = marked[index * len(marked) // 4] if len(marked) else np.zeros(2, int)
            top, left = np.minimum(middle - np.array(CROP) // 2, np.subtract(mask.shape[:2], CROP)).clip(0)
            yield Kind.CRACK, pixels[top:, left:][: CROP[0], : CROP[1]].copy()
    for source, kind, count in (
        ("cracks/deepcrack", Kind.CRACK, 12),
        ("cracks/uav75", Kind.CRACK, 8),
        ("cracks/crack500", Kind.CRACK, 8),
        ("defects/cis-site", Kind.CORROSION, 30),
        ("defects/cis-web", Kind.CORROSION, 30),
    ):
        files = sorted((data / source / split / "images").iterdir())
        for file in files[:: max(1, len(files) // count)][:count]:
            yield kind, read_photo(file).pixels


def cases(data: Path, split: str, rounds: int) -> Iterator[Case]:
    analyser = Analyser()

    def visit(pixels: Rgb, viewpoint: reshooting.Viewpoint | None, shows: Plane, kind: Kind) -> Visit:
        found = analyser.analyse(Photo.of(pixels)).findings
        return Visit(Photo.of(pixels), [each for each in found if each.kind == kind], viewpoint, shows)

    for index, (kind, pixels) in enumerate(tqdm(pictures(data, split), unit="picture")):
        everywhere, rng = np.ones(pixels.shape[:2], bool), np.random.default_rng([len(split), index])
        plain = visit(pixels, None, everywhere, kind)
        large = [
            f for f in plain.findings if (f.length_px or 0) >= 100 or (not f.length_px and f.area_px >= 900)
        ]
        for grow in [None, *GROWTHS[kind]] * rounds if large else []:
            viewpoint, is_later = reshooting.Viewpoint.random(rng, pixels.shape[1::-1]), rng.random() < 0.5
            finding = large[rng.integers(len(large))]
            grown = grow(rng, pixels, finding) if grow else (pixels, pixels, samples(finding))
            if grown is None:
                continue
            shot, shows = viewpoint.shoot(grown[1 if is_later else 0])
            shot, hidden = reshooting.occlude(rng, shot)
            shot = reshooting.degrade(rng, reshooting.relight(rng, shot))
            other = reshooting.degrade(rng, grown[0 if is_later else 1], most_blur_px=0.5)
            blanks = Visit(plain.photo, [], viewpoint, shows & ~hidden), plain
            in_view = blanks[0].showing(grown[2]) & blanks[1].showing(grown[2])
            if grow is None or in_view.mean() >= 0.8:
                visits = visit(other, None, everywhere, kind), visit(shot, viewpoint, shows & ~hidden, kind)
                before, after = visits if is_later else visits[::-1]
                yield Case(kind, grow.__name__ if grow else "", before, after, grow and samples(finding))


def outcome(case: Case) -> list[Compared] | None:
    before, after = case.before.photo, case.after.photo
    try:
        alignment = register(before, after, describe(before), describe(after))
    except NotTheSamePlace:
        return None
    return compare(before, after, case.before.findings, case.after.findings, alignment)


def _lying_on(points: Points, visit: Visit) -> set[int]:
    seen = shapely.points(visit.seen(points))
    shares = (shapely.dwithin(filled(each.outline), seen, 4).mean() for each in visit.findings)
    return {index for index, share in enumerate(shares) if share >= 0.3}


def score(case: Case, compared: list[Compared] | None) -> Counter[str]:
    """A refused pair loses every defect, and catches nothing."""
    count = Counter(pairs=1, refused=compared is None)
    grown = [
        each for each in compared or [] if each.change and each.change.status in (Status.GROWN, Status.NEW)
    ]
    if case.target is not None:
        ours, theirs = (_lying_on(case.target, visit) for visit in (case.before, case.after))
        count[case.growth] += 1
        count[f"{case.growth} caught"] += any(ours & {*e.before} or theirs & {*e.after} for e in grown)
        return count
    count["unchanged"] += sum(each.change is not None for each in compared or [])
    count["called grown"] += len(grown)
    for index, finding in enumerate(case.before.findings):
        points = case.before.original(samples(finding))
        in_view = case.before.showing(points) & case.after.showing(points)
        if in_view.mean() >= IN_VIEW:
            count["defects"] += 1
            defect = next((each for each in compared or [] if index in each.before), None)
            if defect and (defect.after or (defect.change and defect.change.status in SEEN)):
                count["kept"] += _lying_on(points[in_view], case.after) <= {*defect.after}
                count["detected again"] += bool(defect.after)
    return count


def summarise(counts: dict[Kind, Counter[str]]) -> None:
    for kind, count in counts.items():
        shares = {
            "refused": ("refused", "pairs"),
            "identity_kept": ("kept", "defects"),
            "detected_again": ("detected again", "defects"),
            "unchanged_called_grown_or_new": ("called grown", "unchanged"),
        } | {f"caught_{g.__name__}": (f"{g.__name__} caught", g.__name__) for g in GROWTHS[kind]}
        report(kind.slug, **{name: f"{count[a]}/{count[b]}" for name, (a, b) in shares.items()})


def main(data: Path, split: str = "test", rounds: str = "2") -> None:
    counts: dict[Kind, Counter[str]] = defaultdict(Counter)
    for case in cases(data, split, int(rounds)):
        counts[case.kind].update(score(case, outcome(case)))
    summarise(counts)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
