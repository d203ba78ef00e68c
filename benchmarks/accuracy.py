"""The shipped models on every test split, through `soffit analyze` and the yardstick.

python -m benchmarks.accuracy DATA
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.running import analyze, report, score
from ml.kinds import Kind

AREA_SOURCES = {Kind.CORROSION: ("cis-site", "cis-web", "mdmcs"), Kind.SPALLING: ("phinet", "mdmcs")}


def main(data: Path) -> None:
    for folder in [data / "photos", *sorted(data.glob("cracks/*/test"))]:
        with TemporaryDirectory() as out:
            analyze(folder / "images", "--out", out)
            report(str(folder.relative_to(data)), **score(data, folder / "masks", Path(out)))
            if folder.parent.name == "clean":
                for kind in AREA_SOURCES:
                    flagged = _pooled(data, [folder], Path(out), kind)["false_alarms"]
                    report(f"cracks/clean/test, {kind.slug}", false_alarms=flagged)
    for kind, names in AREA_SOURCES.items():
        folders = [data / "defects" / name / "test" for name in names]
        with TemporaryDirectory() as out:
            analyze(*(folder / "images" for folder in folders), "--out", out)
            for name, chosen in [*zip(names, ([each] for each in folders), strict=True), ("all", folders)]:
                figures = _pooled(data, chosen, Path(out), kind)
                report(f"{kind.slug}, {name}", images=figures["images"], iou=figures["iou"])


def _pooled(data: Path, folders: list[Path], predicted: Path, kind: Kind) -> dict[str, float]:
    """Several sources' masks scored as one folder of class numbers."""
    with TemporaryDirectory() as pool:
        Path(pool, "classes.txt").touch()
        for folder in folders:
            shutil.copytree(
                folder / "masks", Path(pool, "masks"), copy_function=shutil.copyfile, dirs_exist_ok=True
            )
            Path(pool, "masks").chmod(0o700)  # `copytree` copies a read-only folder's mode too.
        return score(data, Path(pool, "masks"), predicted, kind.value)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
