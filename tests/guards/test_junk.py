"""No request may end in a server error. `benchmarks/api_fuzz.py` runs these tests for much longer."""

import logging
import os
import random
import re
import time
from datetime import date
from unittest import mock
from urllib.parse import urlencode

import hypothesis
import pytest
import requests
import schemathesis
from django.apps import apps
from django.core.cache import cache
from django.core.files.base import ContentFile
from django.core.management.color import no_style
from django.db import connection

from assets.api import StructureViewSet
from assets.importing import uploads
from assets.models import Element, Rating
from inspection.learning import models as learning
from inspection.models import Action, Observation, Pair, RejectedFile, Report, Survey
from inspection.reports import survey_report
from inspection.videos import placing, receiving
from ml.scale.sources import given
from soffit.accounts.models import Invitation, Token
from tests.guards import fuzzing
from tests.guards.fuzzing import EXTREMES, FILES, JSON_ONLY, TEXTS
from tests.inspection.rebar.conftest import lab  # noqa: F401
from tests.inspection.roads.conftest import driven, read_all, road  # noqa: F401
from tests.pictures import cracked, encode, surface
from tests.videos import subtitles

SECONDS = float(os.environ.get("FUZZ_SECONDS", 0))  # For each part. With none, a fixed few requests.
SEED = int(os.environ.get("FUZZ_SEED", 0))
ONLY = os.environ.get("FUZZ_ONLY", "")  # A pattern for the paths to try.

IDS = ("portfolio", "structure", "element", "survey", "photo", "defect", "specimen", "picture", "run", "id")
RING = [[100, 60], [220, 60], [220, 180], [100, 180]]
# A sound value for a field of the API, by its name. Any other gets 1, or its first choice.
SOUND = {
    **dict.fromkeys(("date", "taken_on", "due_on", "inspected_on", "repaired_on"), "2026-05-04"),
    **dict.fromkeys(("sha256", "content_sha256"), "0" * 64),
    "photos": [1],
    "changes": [1],
    **dict.fromkeys(("add", "take_away"), RING),
    "file": ("a.jpg", None),
    "logo": ("a.jpg", None),
    "findings": [{"id": 1}],
    "states": [1, 0, 0, 0],
    "outline": [RING],
    "line": [[[1, 2], [1, 2.01]]],
    "corners": [[0.3, 0.6], [0.7, 0.6], [0.7, 1], [0.3, 1]],
    "scale": {"source": "given", "mm_per_px": 0.2},
    "second": 2,
}
# What a route needs beyond its required fields, for each thing that it does.
EDIT = {"findings": [{"id": 1, "version": 1}], "points": RING}
BODIES = {
    "edits/": [
        *(EDIT | {"action": action} for action in ("extend", "cut", "split", "merge")),
        {"action": "draw", "photo": 1, "kind": "spalling", "points": RING},
        EDIT | {"action": "reading", "reading_mm": 1},
    ],
    "photos/1/scale/": [
        {"source": "two_points", "points": [0, 0, 90, 90], "length_mm": 20},
        {"source": "given", "mm_per_px": 1},
    ],
    "rebar-pictures/1/scale/": [{"source": "two_points", "points": [0, 0, 90, 90], "length_mm": 12}],
    "rebar-specimens/": [{"size": "16", "name": "S2"}],
    "pairs/": [{"points": [[*point, *point] for point in RING]}],
    "surveys/1/assign/": [{"photos": [1], "span": "2"}],
    "surveys/1/remove-photos/": [{"photos": [1]}],
    "videos/": [{"name": "b.mp4", "size": 9, "sha256": "1" * 64}],
    "videos/1/part/": [{"offset": 0, "file": ("a", b"\0\0\0\x09ftyp0")}],
    "tracks/": [{"file": ("b.srt", subtitles())}],
    "road-files/": [{"name": "b.mp4", "size": 9, "sha256": "1" * 64}],
    "structures/": [{"portfolio": 1}],
    "rebar-sections/": [{"outline": [[[5, 5], [40, 5], [40, 40]]]}],
    "road-runs/": [{"corners": SOUND["corners"], "date": "2026-05-04", "width_m": 3, "length_m": 5}],
    "road-runs/1/decide/": [{"changes": [{"frame": 1, "corrected": "normal"}]}],
    "ratings/": [{"deck": 5, "reason": "Seen"}],
    "findings/1/override/": [{"reason": "Seen"}],
    "structures/import/": [
        {"file": ("a.csv", "id,name,x,y\nA,Élan,1,2".encode()), "columns": {"name": "name"}, "portfolio": 1}
    ],
    "portfolios/1/priorities/": [{"points": {"poor": 50}}],
}


@pytest.fixture
def _ids_from_one(db):
    """PostgreSQL's sequences are not rolled back with the tests before."""
    with connection.cursor() as cursor:
        for sql in connection.ops.sequence_reset_sql(no_style(), apps.get_models()):
            cursor.execute(sql)


@pytest.fixture
def fuzzer(_ids_from_one, cast, as_user, upload, work, lab, driven, settings, monkeypatch, caplog):  # noqa: F811
    settings.USER_REQUESTS_PER_MINUTE = settings.STRANGER_REQUESTS_PER_MINUTE = 0
    user, survey = cast.admin, cast.survey
    upload(cracked(), scale=given(0.2))
    upload(
        cracked(), "again.jpg", survey=Survey.objects.create(structure=cast.structure, date=date(2026, 6, 1))
    )
    work()
    lab.cut(170)
    driven()
    Element.objects.update(quantity=10, unit="m2")
    work()
    user.is_superuser = True
    user.save()
    receiving.announce(survey, "a.mp4", 9, "0" * 64, user)
    placing.add_track(survey, ContentFile(subtitles(), "a.srt"), user)
    uploads.keep(ContentFile(b"id,name,x,y\nA,Mill,1,2", "a.csv"), cast.portfolio, user)
    RejectedFile.objects.create(survey=survey, name="a.jpg", reason="Empty.")
    Observation.objects.create(survey=survey, subject="joint", text="Leaks", made_by=user)
    Action.objects.create(structure=cast.structure, title="Seal", quantity=2, unit="m", rate=3)
    Rating.objects.create(structure=cast.structure, condition="poor")
    Invitation.objects.create(portfolio=cast.portfolio, invitee="Ana", digest="0", made_by=user)
    Token.issue(user)
    learning.TrainedModel.objects.create(portfolio=cast.portfolio, finds="cracks", version="a", state="done")
    learning.FineTuning.objects.create(portfolio=cast.portfolio, finds="cracks", steps=1)
    survey_report.request_report(survey)
    monkeypatch.setattr(survey_report, "wait_for", lambda report, seconds: None)
    client = as_user(user)
    client.post(
        "/api/v1/edits/", {"action": "comment", "findings": [{"id": 1}], "text": "Wet"}, format="json"
    )
    assert Pair.objects.filter(pk=1) and Report.objects.filter(pk=1)
    for logger in ("django.request", "axes"):
        caplog.set_level(logging.CRITICAL, logger)
    yield fuzzing.Fuzzer(client, encode(surface(64, 64)))
    cache.clear()


def some(cases, count):
    """In a seeded order: `count` of them, or as many as there is time for."""
    cases, started = list(cases), time.monotonic()
    random.Random(SEED).shuffle(cases)
    for number, case in enumerate(cases):
        if time.monotonic() - started > SECONDS if SECONDS else number == count:
            print(f"\n{number:,} of {len(cases):,} cases")
            return
        yield case


def is_tried(path):
    """Not a PDF, which is typeset in a process of its own."""
    return not path.endswith((".pdf", "/schema/")) and re.search(ONLY, path)


def generated(fuzzer, schema):
    """Schemathesis makes the requests. Most of their ids are then replaced with those of real rows."""
    operations = [result.ok() for result in schemathesis.openapi.from_dict(schema).get_all_operations()]
    modes = [
        (each, mode) for each in operations for mode in schemathesis.GenerationMode if is_tried(each.path)
    ]
    for operation, mode in some(modes, 6):

        @hypothesis.seed(SEED)
        @hypothesis.settings(
            max_examples=max(3, int(SECONDS / 6)),
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(generation_mode=mode))
        def send(case):
            for fields in (case.query, case.body):
                for name in set(IDS).intersection(fields if isinstance(fields, dict) else ()):
                    fields[name] = 1 if isinstance(fields[name], int) else fields[name]
            made = case.as_transport_kwargs(base_url="http://testserver")
            made |= {"url": "http://testserver" + fuzzing.filled(case.path)}
            request = requests.Request(**made).prepare()
            body = request.body.encode() if isinstance(request.body, str) else request.body or b""
            fuzzer.send(request.method, request.path_url, body, request.headers.get("Content-Type", ""))

        try:
            send()
        except (hypothesis.errors.Unsatisfiable, schemathesis.core.control.SkipTest):
            assert mode.is_negative  # It takes nothing that could be wrong.


def api_bodies(schema):
    """Each route that takes a body, with a sound one and a sound value for each of its fields."""

    def resolved(part):
        part = (part.get("allOf") or part.get("oneOf") or [part])[0]
        return schema["components"]["schemas"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part

    for template, methods in schema["paths"].items():
        for method in sorted(methods.keys() & {"post", "patch"}):
            path, content = (
                fuzzing.filled(template),
                methods[method].get("requestBody", {}).get("content", {}),
            )
            body = resolved(next(iter(content.values()), {}).get("schema", {}))
            fields = {
                name: SOUND.get(name, resolved(field).get("enum", [1])[0])
                for name, field in body.get("properties", {}).items()
            }
            for more in BODIES.get(path.removeprefix("/api/v1/"), [{}]):
                yield (
                    method.upper(),
                    path,
                    {name: fields[name] for name in body.get("required", [])} | more,
                    fields,
                )


def spoilt(bodies, junk):
    for method, path, sound, fields in bodies:
        for name, value in (fields | sound).items():
            for each in FILES if isinstance(value, tuple) else junk:
                for varied in fuzzing.variations(value, each):
                    yield method, path, sound | {name: varied}, each in (*EXTREMES, *FILES)


def test_no_request_ends_in_a_server_error(fuzzer):
    schema = fuzzer.client.get("/api/v1/schema/?format=json").json()
    tried = [*filter(is_tried, map(fuzzing.filled, fuzzing.routes()))]
    pages = {path: fuzzer.look(path) for path in (tried if SECONDS else some(tried, 30))}
    missed = [path for path, (page, _) in pages.items() if page.status_code == 404]
    assert len(missed) < len(pages) / 4, missed
    forms = {
        (action, *fields): ("POST", action, fields, fields)
        for path, (page, _) in pages.items()
        if page.get("Content-Type", "").startswith("text/html")
        for action, fields in fuzzing.Forms(path, page.text).found
    }
    queries = [
        f"{path}?{urlencode({name: junk})}"
        for path, (_, names) in pages.items()
        for name in names
        for junk in (*EXTREMES, *TEXTS, "1,2,3,nan", "-1e308,-1e308,1e308,1e308")
    ]
    paths = [
        fuzzing.filled(route.replace(part, junk))
        for route in filter(is_tried, fuzzing.routes())
        for part in route.replace(".", "/").split("/")
        if part.startswith("%(")
        for junk in ("0", str(2**63), "9" * 400, "%D9%A3", "%00")
    ]
    bodies = [each for each in api_bodies(schema) if is_tried(each[1])]
    if SECONDS:
        refused = [
            (m, p, r.content[:150])
            for m, p, sound, _ in bodies
            if (r := fuzzer.post(m, p, sound)).status_code >= 400
        ]
        print("\nMissed:", missed, "\nRefused though sound:", *refused, sep="\n")

    generated(fuzzer, schema)
    for path in some(queries + paths, 40):
        fuzzer.send("GET", path)
    for cases in (
        spoilt(bodies, [*EXTREMES, *TEXTS, *JSON_ONLY]),
        spoilt(forms.values(), [*EXTREMES, *TEXTS]),
    ):
        for method, path, fields, is_extreme in some(cases, 20):
            fuzzer.post(method, path, fields, then_look=is_extreme)

    print("\nStatuses:", dict(sorted(fuzzer.statuses.items())))
    assert not fuzzer.failures, fuzzer.report()
    assert fuzzer.statuses[200] > 10 and fuzzer.statuses[400] > 10
    with mock.patch.object(StructureViewSet, "list", side_effect=ZeroDivisionError):
        fuzzer.send("GET", "/api/v1/structures/")
    assert "ZeroDivisionError" in fuzzer.report()  # So a fault would have shown.
