"""In Chromium: from choosing a survey's photos until all have findings, beside `soffit analyze` on the same.

python -m benchmarks.uploading DATA [PHOTOS]
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks import inputs
from benchmarks.installation import installation
from benchmarks.running import report, run
from benchmarks.viewer import signed_in


def main(data: Path, count: int = 100) -> None:
    with TemporaryDirectory() as folder:
        photos = inputs.survey(data, count, inputs.TWELVE_MEGAPIXELS, Path(folder, "photos"))
        command = run("analyze", *photos, "--out", folder)
        with installation() as site, sync_playwright() as playwright:
            site.upload([])
            page = signed_in(site, playwright, "/surveys/1/")
            page.wait_for_timeout(3000)  # For the worker to start.
            started = time.perf_counter()
            page.locator("input[type=file]").first.set_input_files(photos)
            while (done := site.api.get("surveys/1/").json()["progress"])["analysed"] + done[
                "unusable"
            ] < count:
                page.wait_for_timeout(500)
            seconds = time.perf_counter() - started
            assert not done["failed"]
    report(f"{count} photos", browser_s=seconds, analyze_s=command.seconds, ratio=seconds / command.seconds)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
