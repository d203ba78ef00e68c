"""An agency's portfolio for the load test. Import it once Django is set up on the installation."""

import hashlib
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import Client

from assets.access import Role
from assets.models import Condition, Element, Membership, Portfolio, Structure
from inspection.calibrating import calibrate
from inspection.models import Finding, Photo, Survey
from inspection.pictures import original_name
from inspection.rating.photos import expire
from inspection.review.reanalysis import merge_in
from inspection.summary import changing
from soffit.accounts.models import User

STRUCTURES = 20_000  # About the bridges of a large US state.


def fill_register() -> None:
    rng, portfolio = np.random.default_rng(0), Portfolio.objects.get()
    Structure.objects.bulk_create(
        Structure(
            portfolio=portfolio,
            reference=f"S-{number}",
            name=f"Road {number} over Mill Creek",
            latitude=rng.uniform(37, 41),
            longitude=rng.uniform(-100, -94),
            condition=Condition.of(lowest := int(rng.integers(4, 9))),
            lowest_rating=lowest,
            traffic=int(10 ** rng.uniform(1, 5)),
            inspected_on=date.today() - timedelta(days=int(rng.integers(800))),
        )
        for number in range(STRUCTURES)
    )


def copy_survey(structure_id: int, photos: Sequence[Photo]) -> int:
    """As the worker leaves it. The bytes differ, so that nothing made for one viewer serves another."""
    survey = Survey.objects.create(structure_id=structure_id, date=date.today())
    element = Element.objects.create(
        structure_id=structure_id, name="Deck", material="reinforced_concrete", quantity=400, unit="m2"
    )
    hashes = [_copy_files(source.sha256, str(survey.pk).encode()) for source in photos]
    with changing(structure_id):
        for source, sha256 in zip(photos, hashes, strict=True):
            photo = Photo.objects.create(
                **{
                    name: getattr(source, name)
                    for name in ("name", "width", "height", "matching", "was_matched")
                },
                **{"survey": survey, "element": element, "sha256": sha256, "file": original_name(sha256)},
            )
            analysis = source.analyses.get()
            analysis.pk, analysis.photo = None, photo
            analysis.save()
            photo.analysis = analysis
            photo.save()
            calibrate(photo, source.scale, None)
            found = [each.in_pixels() for each in Finding.objects.filter(photo=source)]
            Finding.objects.bulk_create(merge_in(photo, found, np.zeros((0, 0, 3), np.uint8)))
            expire(photo=photo)
    return survey.pk


def sign_in(name: str) -> dict[str, str]:
    """The cookies of a new engineer's session."""
    user, client = User.objects.create_user(name), Client()
    Membership.objects.create(user=user, portfolio=Portfolio.objects.get(), role=Role.ENGINEER)
    client.force_login(user)
    return {
        settings.SESSION_COOKIE_NAME: client.session.session_key or "",
        settings.CSRF_COOKIE_NAME: 32 * "a",
    }


def _copy_files(old: str, ending: bytes) -> str:
    with default_storage.open(original_name(old)) as file:
        content = file.read() + ending
    new = hashlib.sha256(content).hexdigest()
    default_storage.save(original_name(new), ContentFile(content))
    for name in default_storage.listdir(f"copies/{old[:2]}")[1]:
        if name.startswith(old):
            with default_storage.open(f"copies/{old[:2]}/{name}") as file:
                default_storage.save(f"copies/{new[:2]}/{name.replace(old, new)}", file)
    return new
