"""In Chromium: from asking for the next photo until it is painted with its findings.

python -m benchmarks.viewer DATA
"""

import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import Page, Playwright, sync_playwright

from benchmarks.installation import SOFFIT, Installation, installation
from benchmarks.running import report

LOOKING_MS = 1500  # Spent on each photo, during which the next is fetched.
PASSWORD = "bearing-shelf-7"
NEXT = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const [started, address] = [performance.now(), location.href];
  document.getElementById("next").click();
  while (location.href === address || !document.querySelector("img.preview").complete) await frame();
  await frame();
  await frame();
  return performance.now() - started;
}"""


def signed_in(site: Installation, playwright: Playwright, path: str) -> Page:
    script = f"user = User.objects.get(); user.set_password({PASSWORD!r}); user.save()"
    subprocess.run([*SOFFIT, "shell", "-v0", "-c", script], env=site.environment, check=True)
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.goto(site.url + path)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    return page


def main(data: Path) -> None:
    photos = sorted((data / "photos" / "images").iterdir())
    with installation() as site, sync_playwright() as playwright:
        site.upload(photos)
        site.wait()
        page = signed_in(site, playwright, "/photos/1/")
        times = []
        for _ in photos[1:]:
            page.wait_for_timeout(LOOKING_MS)
            times.append(page.evaluate(NEXT))
    report("next photo", median_ms=round(statistics.median(times)), slowest_ms=round(max(times)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
