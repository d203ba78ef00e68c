"""The pages and lists. Most give another address every time, so that no answer can be remembered."""

from collections.abc import Callable
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.random import Generator

from benchmarks.pages.register import STREETS
from benchmarks.pages.sizes import DENSE, FINDINGS_EACH, FOLLOWED, SURVEYED, Size
from inspection.models import Defect, Finding, Photo, Survey

FILTERS = ("condition=poor", "kind=culvert", "due=overdue", "defect=crack", "condition=fair&scour=critical")
SORTS = ("condition", "-due", "name", "traffic", "reference")


def of_register(rng: Generator, size: Size) -> dict[str, Callable[[], str]]:
    def view(zooms: tuple[int, int]) -> str:
        zoom, (y, x) = rng.integers(*zooms), rng.uniform((33, -105), (41, -87))
        across, down = np.array([1100, 560]) * 360 / 256 / 2**zoom
        return f"zoom={zoom}&bbox={x - across},{y - down},{x + across},{y + down}"

    def search() -> str:
        return f"q={rng.choice(STREETS)[: rng.integers(2, 6)]}+{rng.integers(9999)}"

    return {
        "home page": lambda: "/",
        "map, whole country": lambda: f"/map/markers.json?{view((2, 6))}",
        "map, zoomed in": lambda: f"/map/markers.json?{view((6, 15))}",
        "map, filtered": lambda: f"/map/markers.json?{view((3, 9))}&{rng.choice(FILTERS)}",
        "map, photos": lambda: f"/map/photos.json?bbox={-96.01 - rng.random() / 99},36.99,-95.99,37.01",
        "list, filtered and sorted": lambda: (
            f"/map/rows/?{view((3, 9))}&{rng.choice(FILTERS)}&sort={rng.choice(SORTS)}"
        ),
        "list, any page": lambda: (
            f"/map/rows/?sort={rng.choice(SORTS)}&page={rng.integers(1, size.structures // 52)}"
        ),
        "search": lambda: f"/?{search()}",
        "dashboard": lambda: f"/dashboard/?{rng.choice(['', *FILTERS])}",
        "worklist": lambda: f"/worklist/?{rng.choice(['', *FILTERS])}&page={rng.integers(1, 9)}",
        "actions": lambda: f"/actions/?page={rng.integers(1, 2 + size.structures // 12_400)}",
        "portfolio": lambda: "/portfolios/1/",
        "alerts": lambda: "/alerts/",
        "accuracy": lambda: "/portfolios/1/accuracy/",
        "api/structures": lambda: f"/api/v1/structures/?page={rng.integers(1, size.structures // 100)}",
        "api/structures, by reference": lambda: (
            f"/api/v1/structures/?reference={rng.integers(size.structures):015}"
        ),
        "api/ratings, of a structure": lambda: (
            f"/api/v1/ratings/?structure={rng.integers(1, size.structures)}"
        ),
        **{
            f"api/{name}": f"/api/v1/{name}/".format
            for name in (
                *("worklist", "actions", "elements", "ratings", "surveys", "photos"),
                *("findings", "defects", "changes", "pairs", "observations"),
            )
        },
        "api/findings, by kind and state": lambda: f"/api/v1/findings/?kind=crack&state={rng.integers(1, 4)}",
    }


def any_of(rng: Generator, rows: QuerySet[Any]) -> Callable[[], int]:
    ids = np.array(rows.values_list("pk", flat=True))
    return lambda: int(rng.choice(ids))


def of_large_survey(rng: Generator, size: Size) -> dict[str, Callable[[], str]]:
    pk = Survey.objects.get(structure=SURVEYED).pk
    photo = any_of(rng, Photo.objects.live().filter(survey=pk))

    def page(rows: int) -> str:
        return f"page={rng.integers(1, 2 + (size.photos * FINDINGS_EACH - 1) // rows)}"

    return {
        "structure, one large survey": lambda: f"/structures/{SURVEYED}/",
        "survey": lambda: f"/surveys/{pk}/?page={rng.integers(1, 20)}",
        "survey, any page": lambda: f"/surveys/{pk}/?{page(25)}",
        "quantities": lambda: f"/surveys/{pk}/quantities/",
        "contact sheet": lambda: f"/surveys/{pk}/sheet/?page={rng.integers(1, 10)}",
        "survey's history": lambda: f"/surveys/{pk}/history/?of={rng.choice(['', 'findings'])}",
        "photo": lambda: f"/photos/{photo()}/",
        "photo, in the review queue": lambda: f"/photos/{photo()}/?queue=-{rng.integers(1, 4)},0.7",
        "api/surveys, one": lambda: f"/api/v1/surveys/{pk}/",
        "api/quantities": lambda: f"/api/v1/surveys/{pk}/quantities/",
        "api/photos, of a survey": lambda: f"/api/v1/photos/?survey={pk}&{page(100 * FINDINGS_EACH)}",
        "api/findings, of a survey": lambda: f"/api/v1/findings/?survey={pk}&{page(100)}",
    }


def of_history(rng: Generator) -> dict[str, Callable[[], str]]:
    survey = any_of(rng, Survey.objects.filter(structure=FOLLOWED))
    photo = any_of(rng, Photo.objects.filter(survey__structure=FOLLOWED))
    last = Finding.objects.standing().filter(photo__survey=Survey.objects.filter(structure=FOLLOWED)[0])
    defect = any_of(rng, Defect.objects.filter(pk__in=last.values("defect"), merged_into=None))
    dense = Photo.objects.get(survey__structure=DENSE)
    return {
        "structure, 20 surveys": lambda: f"/structures/{FOLLOWED}/",
        "survey, one of 20": lambda: f"/surveys/{survey()}/",
        "changes": lambda: f"/surveys/{survey()}/changes/",
        "defect": lambda: f"/defects/{defect()}/",
        "re-shoot list": lambda: f"/structures/{FOLLOWED}/reshoot/",
        "photo's matches": lambda: f"/photos/{photo()}/matches/",
        "photo, dense": dense.get_absolute_url,
        "api/suggestion": lambda: f"/api/v1/structures/{FOLLOWED}/suggestion/",
        **{
            f"api/{name}, of a structure": f"/api/v1/{name}/?structure={FOLLOWED}".format
            for name in ("surveys", "findings", "defects", "changes", "pairs")
        },
    }
