"""Widths and lengths against gauge readings, a gauge card, and synthetic cracks on real concrete.

python -m benchmarks.widths DATA
"""

import csv
import io
import json
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from scipy.spatial import KDTree

from benchmarks.running import analyze, report
from ml import synthetic
from ml.analysis import Analyser
from ml.arrays import Points, Values
from ml.finding import Finding
from ml.measuring.widths import WIDTH_MODEL, WidthModel, profile_widths
from ml.photo import read_photo, to_jpeg
from ml.quality import judge

CARD_BARS = {2766: 0.3, 2816: 0.2, 2867: 0.1}  # Row in the upright photo, and the printed width.
CARD_COLUMN, CARD_MM_PER_PX = 1901, 0.12
WIDTHS_PX = (1, 1.5, 2, 3, 4, 6, 9, 14, 20, 30, 40)
BACKGROUNDS = ("cs0455", "cs0585", "cs0638", "cs0661")  # Validation photos: never trained on.


def gauge_readings(data: Path) -> None:
    """Every constant is chosen again without the site that it is then scored on."""
    with (data / "widths" / "profiles.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    profiles = np.array([row["grey_levels"].split()[:31] for row in rows], np.float64)
    truth = np.array([row["width_px"] for row in rows], np.float64)
    sites = np.array([row["site"] for row in rows])

    def widths(model: WidthModel) -> Values:
        return np.nan_to_num(profile_widths(profiles, 3, model)[0])

    grid = product((1.0, 1.5, 2.2), (0.1, 0.25, 0.4), np.arange(0.7, 1.4, 0.02))
    estimates = {model: widths(model) for model in (WidthModel(*values) for values in grid)}
    errors, covered = np.zeros(len(rows)), np.zeros(len(rows), bool)
    for site in np.unique(sites):
        here, others = sites == site, [sites == other for other in np.unique(sites) if other != site]
        # Sites count alike, or the one with three quarters of the readings would choose for all.
        model = min(
            estimates, key=lambda m: np.mean([np.abs(estimates[m] - truth)[o].mean() for o in others])
        )
        error = np.abs(estimates[model] - truth)
        floor_px = max(
            np.percentile((error - model.error_share * estimates[model])[o], 90, method="higher")
            for o in others
        )
        errors[here] = error[here]
        covered[here] = (error <= replace(model, error_px=floor_px).error_of(estimates[model]))[here]
        report(
            f"gauge, {site} left out",
            readings=int(here.sum()),
            mean_error_px=errors[here].mean(),
            covered=covered[here].mean(),
        )
    report("gauge, each site left out", mean_error_px=errors.mean(), covered=covered.mean())
    error = np.abs(widths(WIDTH_MODEL) - truth)
    report(
        "gauge, shipped constants",
        mean_error_px=error.mean(),
        covered=(error <= WIDTH_MODEL.error_of(widths(WIDTH_MODEL))).mean(),
    )


def gauge_card(data: Path) -> None:
    path = data / "field" / "cracks" / "10_escala.JPG"
    mask = np.zeros(read_photo(path).pixels.shape[:2], np.uint8)
    for row in CARD_BARS:
        cv2.line(mask, (CARD_COLUMN - 40, row), (CARD_COLUMN + 40, row), 255, 7)
    with TemporaryDirectory() as folder:
        cv2.imwrite(f"{folder}/{path.stem}.png", mask)
        analyze(path, "--out", folder, "--masks", folder, "--mm-per-px", str(CARD_MM_PER_PX))
        findings = json.loads(Path(folder, f"{path.stem}.json").read_text())["findings"]
    for finding, printed in zip(sorted(findings, key=lambda f: f["box"][1]), CARD_BARS.values(), strict=True):
        report(
            f"card, {printed} mm bar",
            **{key: finding[key] for key in ("mean_width_mm", "max_width_mm", "width_error_mm")},
        )


def synthetic_cracks(data: Path) -> None:
    """Drawn at any angle and darkness on real photos, saved as JPEG, then detected and measured."""
    analyser, rng = Analyser(), np.random.default_rng(0)
    folder = data / "cracks" / "cracksight" / "train"
    scenes = [
        (read_photo(folder / "images" / f"{name}.jpg").pixels, cv2.imread(f"{folder}/masks/{name}.png", 0))
        for name in BACKGROUNDS
    ]
    for width_px in (*WIDTHS_PX, None):  # None: the finest crack that the photo claims it could show.
        width_errors, length_errors, trials = [], [], 0
        for pixels, real_cracks in scenes * 3:
            width = width_px or judge(pixels).finest_crack_px
            assert width is not None and real_cracks is not None
            path = _clear_path(rng, real_cracks, width)
            covered = synthetic.coverage(real_cracks.shape, path, width)
            cracked = synthetic.darken(pixels, covered, rng.uniform(0.65, 0.95), rng.uniform(0.6, 1.0))
            saved = read_photo(io.BytesIO(to_jpeg(cracked, 92)))
            finding = _on_path(analyser.analyse(saved).findings, path)
            trials += 1
            if finding and finding.mean_width_px and finding.length_px:
                width_errors.append(finding.mean_width_px - width)
                length_errors.append(finding.length_px / (len(path) * synthetic.PATH_STEP_PX) - 1)
        report(
            f"synthetic, {width_px or 'finest'} px",
            found=f"{len(width_errors)} of {trials}",
            width_error_px=float(np.abs(width_errors).mean()),
            width_bias_px=float(np.mean(width_errors)),
            length_error=float(np.abs(length_errors).mean()),
            median_length_bias=float(np.median(length_errors)),
        )


def _clear_path(rng: np.random.Generator, real_cracks: Values, width_px: float) -> Points:
    """A crack 800 pixels from end to end that keeps away from the photo's real ones."""
    clearance = cv2.distanceTransform((real_cracks == 0).astype(np.uint8), cv2.DIST_L2, 3)
    extent = np.array(real_cracks.shape[::-1])
    while True:
        angle, middle = rng.uniform(0, np.pi), rng.uniform(0, 1, 2) * extent
        reach = 400 * np.array([np.cos(angle), np.sin(angle)])
        path = synthetic.crack_path(rng, tuple(middle - reach), tuple(middle + reach), width_px=width_px)
        if ((path > 40) & (path < extent - 40)).all() and clearance[*path.astype(int).T[::-1]].min() > 90:
            return path


def _on_path(findings: list[Finding], path: Points) -> Finding | None:
    """The largest crack that passes through the path's middle half."""
    middle = KDTree(path[len(path) // 4 : -len(path) // 4])
    for finding in findings:
        stations = [station[:2] for line in finding.centre_lines for station in line]
        if stations and (middle.query(stations)[0] < 8).sum() > 40:
            return finding
    return None


if __name__ == "__main__":
    for part in (gauge_readings, gauge_card, synthetic_cracks):
        part(Path(sys.argv[1]))
