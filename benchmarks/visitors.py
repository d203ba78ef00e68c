"""People at the site: each sends the requests that a browser does for those clicks, and pauses to think."""

import asyncio
import html
import itertools
import json
import math
import random
import re
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

BROWSING_THINK_S, REVIEWING_THINK_S = (5, 25), (5, 15)  # For each page, and for each finding.
ALERTS_EVERY_S, PROGRESS_EVERY_S, UPLOADS_AT_ONCE = 15, 1, 3  # As the pages' scripts have them.
SLOW_S = 0.5
VIEWER_PX, PICTURES_IN_VIEW = (900, 700), 12


@dataclass
class Timings:
    seconds: dict[str, list[float]] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)


class Visitor:
    def __init__(
        self, url: str, cookies: dict[str, str], timings: Timings, seed: int, pace: float = 1
    ) -> None:
        self.timings, self.random, self.cached = timings, random.Random(seed), set[str]()
        self.pace = pace
        self.http = httpx.AsyncClient(
            base_url=url,
            cookies=cookies,
            headers={"X-CSRFToken": cookies["soffit_csrf"]},
            limits=httpx.Limits(max_connections=6),
            timeout=60,
            verify=False,  # It is plain HTTP, and loading the certificates fifty times takes seconds.
        )

    async def ask(self, kind: str, address: str, method: str = "GET", **body: Any) -> httpx.Response | None:
        """None after an error. A redirect to the sign-in page is one."""
        started = time.perf_counter()
        try:
            response = await self.http.request(method, address, follow_redirects=True, **body)
            is_fine = response.is_success and "next" not in response.url.params
            problem = "" if is_fine else f"{response.status_code} at {response.url.path}"
        except httpx.TransportError as error:
            problem = repr(error)
        except asyncio.CancelledError:  # The test is over, but a slow answer must still count.
            if (waited_s := time.perf_counter() - started) > SLOW_S:
                self.timings.seconds.setdefault(kind, []).append(waited_s)
            raise
        self.timings.seconds.setdefault(kind, []).append(time.perf_counter() - started)
        if problem:
            self.timings.errors.append(f"{method} {address}: {problem}")
        return None if problem else response

    async def pictures(self, kind: str, addresses: list[str]) -> None:
        new = [each for each in addresses if each not in self.cached]
        self.cached.update(new)
        await asyncio.gather(*(self.ask(kind, each) for each in new))

    async def page(self, kind: str, address: str) -> str:
        response = await self.ask(kind, address)
        text = response.text if response else ""
        shown = re.findall(r'<img src="(/(?:photos|findings)/[^"]+)"', text)[:PICTURES_IN_VIEW]
        await asyncio.gather(self.ask("alerts", "/alerts/"), self.pictures("thumbnail", shown))
        return text

    async def think(self, bounds_s: tuple[int, int]) -> None:
        await asyncio.sleep(self.random.uniform(*bounds_s) / self.pace)

    async def watch_alerts(self) -> None:
        await self.think((0, ALERTS_EVERY_S))
        while True:
            await asyncio.gather(self.ask("alerts", "/alerts/"), asyncio.sleep(ALERTS_EVERY_S))

    async def browse(self, surveys: dict[int, int]) -> None:
        """`surveys` are by structure."""
        while True:
            structure, survey = self.random.choice(list(surveys.items()))
            steps = [
                ("home", "/"),
                *[("map", "")] * 2,
                ("search", f"/?q=Road+{self.random.randrange(9999)}"),
                ("structure", f"/structures/{structure}/"),
                ("survey", f"/surveys/{survey}/"),
                ("photo", f"/surveys/{survey}/review/"),
                ("worklist", "/worklist/"),
                ("dashboard", "/dashboard/"),
            ]
            for kind, address in self.random.sample(steps, len(steps)):
                if address:
                    text = await self.page(kind, address)
                if kind in ("home", "map", "search"):
                    await self._move_map()
                if kind == "photo" and (photo := _photo_in(text)):
                    await self.pictures("preview", [_preview(photo)])
                await self.think(BROWSING_THINK_S)

    async def review(self, survey: int) -> None:
        """Through the queue, zooming to each finding. The viewer fetches the next photo ahead."""
        response = await self.ask("photo", f"/surveys/{survey}/review/")
        while response and (photo := _photo_in(response.text)):
            here, following = str(response.url), re.search(r'id="next" href="([^"]+)"', response.text)
            await self.pictures("preview", [_preview(photo)])
            response = await self.ask("photo", html.unescape(following[1])) if following else None
            if response and (ahead := _photo_in(response.text)):
                await self.pictures("preview", [_preview(ahead)])
            for finding in photo["findings"]:
                await asyncio.gather(
                    self.ask("width profile", f"/findings/{finding['id']}/profile.json"),
                    self.pictures("tile", _tiles_around(photo, finding["box"])),
                )
                await self.think(REVIEWING_THINK_S)
                verdict = self.random.choice(["accepted", "accepted", "rejected"])
                edit = {"action": "decide", "key": uuid.uuid4().hex, "verdict": verdict}
                seen = [{"id": finding["id"], "version": finding["version"]}]
                await self.ask("decision", "/api/v1/edits/", "POST", json=edit | {"findings": seen})
                await self.ask("photo", here)
        self.timings.errors.append(f"The reviewer of survey {survey} has stopped early.")

    async def upload(self, survey: int, photos: list[Path], megabits_per_s: float) -> None:
        """Without end, as fast as the line allows, while the survey's page shows the progress."""
        numbers = itertools.count()

        async def send() -> None:
            for number in numbers:
                content = photos[number % len(photos)].read_bytes() + f"upload {number}".encode()
                await asyncio.sleep(8 * len(content) * UPLOADS_AT_ONCE / (megabits_per_s * 1e6))
                fields, file = {"survey": survey, "mm_per_px": 0.2}, {"file": (f"{number}.jpg", content)}
                await self.ask("upload", "/api/v1/photos/", "POST", data=fields, files=file)

        async def watch() -> None:
            while True:
                await asyncio.sleep(PROGRESS_EVERY_S)
                await self.ask("upload's progress", f"/surveys/{survey}/results/")

        await asyncio.gather(watch(), *(send() for _ in range(UPLOADS_AT_ONCE)))

    async def _move_map(self) -> None:
        zoom, y, x = self.random.randint(6, 13), self.random.uniform(37, 41), self.random.uniform(-100, -94)
        across, down = (side_px * 360 / 256 / 2**zoom for side_px in (550, 280))
        view = f"zoom={zoom}&bbox={x - across},{y - down},{x + across},{y + down}"
        await asyncio.gather(
            self.ask("map", f"/map/markers.json?{view}"), self.ask("list", f"/map/rows/?{view}")
        )


def _photo_in(page: str) -> Any:
    found = re.search(r'<script id="shown"[^>]*>(.*?)</script>', page, re.DOTALL)
    return found and json.loads(found[1])


def _preview(photo: dict[str, Any]) -> str:
    return f"/photos/{photo['id']}/preview.jpg"


def _tiles_around(photo: dict[str, Any], box: list[float]) -> list[str]:
    """Those that fill the viewer when the box does."""
    shrunk = max(0.5, *((box[axis + 2] - box[axis]) / (VIEWER_PX[axis] - 140) for axis in (0, 1)))
    if (level := max(0, round(math.log2(shrunk)))) >= photo["levels"]:
        return []
    spans = []
    for axis, size_px in enumerate((photo["width"], photo["height"])):
        middle, reach = (box[axis] + box[axis + 2]) / 2, VIEWER_PX[axis] * shrunk / 2
        ends = (max(middle - reach, 0), min(middle + reach, size_px - 1))
        first, last = (int(each // (photo["tileSide"] * 2**level)) for each in ends)
        spans.append(range(first, last + 1))
    return [f"/photos/{photo['id']}/tiles/{level}/{x}/{y}.jpg" for x, y in itertools.product(*spans)]
