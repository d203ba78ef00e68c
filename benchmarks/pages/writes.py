"""The common writes. Each is a generator that prepares, and then yields the part that is timed."""

from collections import abc
from functools import partial
from itertools import cycle
from typing import Any, TypeAlias

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction
from django.test import Client
from numpy.random import Generator

from benchmarks.pages.addresses import any_of
from benchmarks.pages.sizes import DENSE, FOLLOWED, SURVEYED
from benchmarks.pages.surveys import finish_work, picture
from inspection import assigning, signing
from inspection.history import editing
from inspection.models import Change, Finding, Photo, Survey
from inspection.rating.photos import expire
from inspection.tasks import analyse_photo

Steps: TypeAlias = abc.Generator[abc.Callable[[], Any], None, None]


class Writes:
    """They leave the installation as good as they found it, so that it can be used again."""

    def __init__(self, client: Client, rng: Generator, user: Any) -> None:
        self.client, self.rng, self.user = client, rng, user
        self.large = Survey.objects.get(structure=SURVEYED)
        self.latest = Survey.objects.filter(structure=FOLLOWED)[0]

    def all(self) -> dict[str, Steps]:
        dense = Survey.objects.get(structure=DENSE)
        return {
            "review a finding": self.review(self.large),
            "review a finding, dense photo": self.review(dense),
            "set a scale": self.scale(self.large),
            "set a scale, dense photo": self.scale(dense),
            "assign 48 photos": self.assign(),
            "survey, just changed": self.look_after_a_change(),
            "receive a photo": self.upload(is_analysed=False),
            "analyse and record a thumbnail": self.upload(is_analysed=True),
            "rule on a change": self.rule(),
            "unlink or link": self.link(),
            "worker, after a rejection": self.catch_up(),
            "submit or return": self.submit(),
            "sign": self.sign(),
        }

    def post(self, path: str, **values: Any) -> Any:
        return self.client.post(f"/api/v1/{path}/", values, "application/json")

    def review(self, survey: Survey) -> Steps:
        for pk in iter(any_of(self.rng, Finding.objects.standing().filter(photo__survey=survey)), None):
            for verdict in ("accepted", "rejected", "unreviewed"):
                yield partial(self.post, "edits", action="decide", findings=[{"id": pk}], verdict=verdict)

    def scale(self, survey: Survey) -> Steps:
        for pk in iter(any_of(self.rng, survey.photos.filter(archived_at=None)), None):
            yield partial(self.post, f"photos/{pk}/scale", source="given", mm_per_px=0.1)

    def assign(self) -> Steps:
        ids = list(self.large.photos.filter(archived_at=None).values_list("pk", flat=True)[:48])
        while True:  # It alters nothing, but has them rated again as a new element would.
            yield partial(self.post, f"surveys/{self.large.pk}/assign", photos=ids, is_overview=False)

    def look_after_a_change(self) -> Steps:
        """Before a worker has caught up, as during an upload or a review."""
        for change in self.review(self.large):
            change()
            yield partial(self.client.get, f"/surveys/{self.large.pk}/results/")

    def upload(self, *, is_analysed: bool) -> Steps:
        rng, added = np.random.default_rng(), []  # Photos that no earlier run has sent.

        def send(jpeg: bytes) -> Any:
            form = {"survey": self.large.pk, "file": ContentFile(jpeg, "thumbnail.jpg")}
            answer = self.client.post("/api/v1/photos/", form)
            added.append(answer.json()["id"])
            return answer

        try:
            while True:
                step = partial(send, picture(rng, 227))
                if is_analysed:
                    step()
                    step = partial(analyse_photo, Photo.objects.get(pk=added[-1]).analysis_id)
                yield step
        finally:
            assigning.remove(self.large, added, self.user)

    def rule(self) -> Steps:
        for pk in iter(any_of(self.rng, Change.objects.filter(survey=self.latest)), None):
            yield partial(self.post, f"surveys/{self.latest.pk}/rulings", changes=[pk], status="grown")

    def link(self) -> Steps:
        for pk in iter(any_of(self.rng, Finding.objects.standing().filter(photo__survey=self.latest)), None):
            own = Finding.objects.get(pk=pk).defect_id
            for defect in (None, own) if Finding.objects.standing().filter(defect=own).count() > 1 else ():
                yield partial(self.post, f"findings/{pk}/link", defect=defect)

    def catch_up(self) -> Steps:
        for change in self.review(self.latest):
            change()
            yield partial(finish_work, FOLLOWED)

    def submit(self) -> Steps:
        for step in cycle(("submit", "return")):
            yield partial(self.post, f"surveys/{self.latest.pk}/{step}", reason="Synthetic")

    def sign(self) -> Steps:
        """Once, and rolled back."""
        finish_work(FOLLOWED)
        with transaction.atomic():
            with editing(self.latest):
                Finding.objects.standing().filter(photo__survey=self.latest).update(verdict="accepted")
                expire(photo__survey=self.latest)
            signing.submit(self.latest, self.user)
            seen = signing.proof_of(self.latest).content_sha256
            yield partial(
                self.post, f"surveys/{self.latest.pk}/signing", content_sha256=seen, name="Synthetic"
            )
            transaction.set_rollback(True)
