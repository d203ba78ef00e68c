"""Every route, as a stranger, as a member of another portfolio, and as each role."""

import re

import numpy as np
import pytest
from django.urls import reverse

from assets.access import Role
from assets.models import Element, Rating
from inspection.models import Action, Change, Edit, Observation, Pair, RejectedFile, Track, Video
from inspection.reports.survey_report import request_report
from ml.tracking.alignment import Alignment, Window
from tests.access import check_roles, is_sent_to_sign_in, route_names
from tests.pictures import cracked

VIEWER, INSPECTOR, ENGINEER, ADMIN = Role
# Route name, the row that it is about, and the least role for each method.
ROW_ROUTES = [
    ("portfolio", "portfolio", {"get": VIEWER, "post": ADMIN}),
    ("edit-portfolio", "portfolio", {"get": ADMIN, "post": ADMIN}),
    ("structure", "structure", {"get": VIEWER}),
    ("edit-structure", "structure", {"get": INSPECTOR, "post": INSPECTOR}),
    ("archive-structure", "structure", {"post": ENGINEER}),
    ("add-element", "structure", {"post": INSPECTOR}),
    ("edit-element", "element", {"post": INSPECTOR}),
    ("add-survey", "structure", {"post": INSPECTOR}),
    ("survey", "survey", {"get": VIEWER}),
    ("survey-results", "survey", {"get": VIEWER}),
    ("edit-survey", "survey", {"post": INSPECTOR}),
    ("survey-quantities", "survey", {"get": INSPECTOR, "post": INSPECTOR}),
    ("rules", "portfolio", {"get": VIEWER, "post": ENGINEER}),
    ("archive-survey", "survey", {"post": INSPECTOR}),
    ("survey-report", "survey", {"get": VIEWER}),
    ("export-findings", "survey", {"get": VIEWER}),
    ("submit-survey", "survey", {"post": INSPECTOR}),
    ("return-survey", "survey", {"get": INSPECTOR, "post": INSPECTOR}),
    ("sign-survey", "survey", {"get": ENGINEER, "post": ENGINEER}),
    ("revise-survey", "survey", {"get": ENGINEER, "post": ENGINEER}),
    ("survey-history", "survey", {"get": VIEWER}),
    ("api-export", "survey", {"get": VIEWER}),
    ("api-signing", "survey", {"get": VIEWER, "post": ENGINEER}),
    ("api-submit", "survey", {"post": INSPECTOR}),
    ("api-return", "survey", {"post": INSPECTOR}),
    ("api-revise", "survey", {"post": ENGINEER}),
    ("api-history", "survey", {"get": VIEWER}),
    ("api-origins", "survey", {"get": VIEWER}),
    ("dismiss-file", "rejected", {"post": INSPECTOR}),
    ("report", "report", {"get": VIEWER}),
    ("photo", "photo", {"get": VIEWER}),
    ("picture", "photo", {"get": VIEWER}),
    ("api-portfolio-detail", "portfolio", {"get": VIEWER, "patch": ADMIN}),
    ("api-structure-detail", "structure", {"get": VIEWER, "patch": INSPECTOR, "delete": ENGINEER}),
    ("api-element-detail", "element", {"get": VIEWER, "patch": INSPECTOR, "delete": INSPECTOR}),
    ("api-survey-detail", "survey", {"get": VIEWER, "patch": INSPECTOR, "delete": INSPECTOR}),
    ("api-report", "survey", {"get": VIEWER}),
    ("api-photo-detail", "photo", {"get": VIEWER, "patch": INSPECTOR, "delete": INSPECTOR}),
    ("api-assign", "survey", {"post": INSPECTOR}),
    ("api-remove-photos", "survey", {"post": INSPECTOR}),
    ("api-video-detail", "video", {"get": VIEWER, "delete": INSPECTOR}),
    ("api-video-part", "video", {"post": INSPECTOR}),
    ("api-track-detail", "track", {"get": VIEWER}),
    ("api-photo-original", "photo", {"get": VIEWER}),
    ("api-photo-scale", "photo", {"post": INSPECTOR}),
    ("api-photo-retry", "photo", {"post": INSPECTOR}),
    ("api-finding-detail", "finding", {"get": VIEWER}),
    ("api-finding-decision", "finding", {"post": INSPECTOR}),
    ("api-finding-override", "finding", {"post": ENGINEER}),
    ("api-quantities", "survey", {"get": VIEWER, "post": INSPECTOR}),
    ("api-suggestion", "structure", {"get": VIEWER}),
    ("rate-structure", "structure", {"get": ENGINEER, "post": ENGINEER}),
    ("add-usual-elements", "structure", {"get": INSPECTOR, "post": INSPECTOR}),
    ("add-action", "structure", {"get": INSPECTOR, "post": INSPECTOR}),
    ("edit-action", "action", {"get": VIEWER, "post": INSPECTOR}),
    ("priorities", "portfolio", {"get": VIEWER, "post": ENGINEER}),
    ("api-priorities", "portfolio", {"get": VIEWER, "patch": ENGINEER}),
    ("api-action-detail", "action", {"get": VIEWER, "patch": INSPECTOR}),
    ("api-rating-detail", "rating", {"get": VIEWER}),
    ("edit-extra-columns", "structure", {"get": INSPECTOR, "post": INSPECTOR}),
    ("tile", "photo", {"get": VIEWER}),
    ("finding-picture", "finding", {"get": VIEWER}),
    ("finding-profile", "finding", {"get": VIEWER}),
    ("review", "survey", {"get": VIEWER}),
    ("sheet", "survey", {"get": VIEWER}),
    ("analyse-again", "survey", {"post": INSPECTOR}),
    ("api-analyse", "survey", {"post": INSPECTOR}),
    ("accuracy", "portfolio", {"get": VIEWER}),
    ("add-observation", "survey", {"get": INSPECTOR, "post": INSPECTOR}),
    ("edit-observation", "observation", {"get": INSPECTOR, "post": INSPECTOR}),
    ("acknowledge", "observation", {"post": ENGINEER}),
    ("api-observation-detail", "observation", {"get": VIEWER, "patch": INSPECTOR, "delete": INSPECTOR}),
    ("api-edit-undo", "edit", {"post": INSPECTOR}),
    ("api-defect-detail", "defect", {"get": VIEWER}),
    ("defect", "defect", {"get": VIEWER}),
    ("survey-changes", "survey", {"get": VIEWER, "post": INSPECTOR}),
    ("api-rulings", "survey", {"post": INSPECTOR}),
    ("api-change-detail", "change", {"get": VIEWER}),
    ("change-picture", "change", {"get": VIEWER}),
    ("link-finding", "finding", {"post": INSPECTOR}),
    ("api-link", "finding", {"post": INSPECTOR}),
    ("photo-pairs", "photo", {"get": VIEWER, "post": INSPECTOR}),
    ("api-pair-detail", "pair", {"get": VIEWER, "delete": INSPECTOR}),
    ("line-up", "photo", {"get": VIEWER}),
    ("reshoot", "structure", {"get": VIEWER}),
]
LISTS = [
    f"api-{name}-list"
    for name in (
        "portfolio",
        "structure",
        "element",
        "survey",
        "photo",
        "video",
        "track",
        "finding",
        "defect",
        "action",
        "rating",
        "observation",
        "change",
        "pair",
    )
]
SHOWING_STRUCTURES = [
    "map",
    "markers",
    "map-rows",
    "map-popup",
    "worklist",
    "export-worklist",
    "actions",
    "api-worklist",
    "export-structures",
    "api-export-structures",
]
PAGES = [
    *SHOWING_STRUCTURES,
    "map-photos",
    "survey-from-photos",
    "api-locate",
    "dashboard",
    "alerts",
    "change-email",
    "api-edit-list",
    "import-structures",
    "api-import-structures",
    "portfolios",
    "add-structure",
    "basemap",
    "marker-sheet",
    "portfolio-report",
    "api-portfolio-report",
    "change-password",
    "api-root",
]
UPLOADERS_OWN = ["import-preview", "import-rejected"]  # `tests/assets/register` tries each role on these.
OPEN = ["api-schema", "sign-in", "sign-out", "setup", "join"]
UNMOVED = Alignment(np.eye(3), Window(0, 0, 1, 1, 1), np.zeros((1, 1, 2)), np.ones((1, 1), bool))


@pytest.fixture
def rows(cast, upload, work):
    photo = upload(cracked())
    work()
    finding = photo.findings.get()
    report = request_report(cast.survey)
    # With itself, so that every list has one row.
    pair = Pair.objects.create(first=photo, second=photo, stage="parted", alignment=UNMOVED.as_json())
    change = {"defect": finding.defect, "survey": cast.survey, "since": cast.survey, "finding": finding}
    return vars(cast) | {
        "pair": pair,
        "change": Change.objects.create(**change, pair=pair),
        "photo": photo,
        "finding": finding,
        "defect": finding.defect,
        "element": Element.objects.create(structure=cast.structure, name="Pier"),
        "rejected": RejectedFile.objects.create(survey=cast.survey, name="a.jpg", reason="Empty."),
        "observation": Observation.objects.create(
            survey=cast.survey, subject="joint", made_by=cast.inspector
        ),
        "edit": Edit.objects.create(survey=cast.survey, before={}, made_by=cast.inspector),
        "video": Video.objects.create(survey=cast.survey, name="a.mp4", size=9, state="done"),
        "track": Track.objects.create(survey=cast.survey, name="a.srt", duration_s=1, points=[]),
        "action": Action.objects.create(structure=cast.structure, title="Seal"),
        "rating": Rating.objects.create(structure=cast.structure, condition="good"),
        "report": report,
    }


def test_no_route_is_missing_from_these_tests():
    # These packages' own tests list their routes.
    elsewhere = ("inspection.rebar", "inspection.roads", "inspection.learning", "soffit.operations")
    routes = route_names().difference(*(route_names(f"{package}.urls") for package in elsewhere))
    assert routes == {*(name for name, *_ in ROW_ROUTES), *LISTS, *PAGES, *UPLOADERS_OWN, *OPEN}


@pytest.mark.parametrize(("name", "row", "methods"), ROW_ROUTES, ids=[route[0] for route in ROW_ROUTES])
def test_a_row_needs_membership_and_the_role(rows, as_user, name, row, methods):
    url = reverse(
        name,
        args=[
            rows[row].pk,
            *{
                "picture": ["preview"],
                "tile": [0, 0, 0],
                "change-picture": ["whole", "before"],
                "export-findings": ["csv"],
                "api-export": ["csv"],
            }.get(name, []),
        ],
    )
    check_roles(url, methods, rows, as_user)


def test_lists_hold_only_ones_own_rows(rows, as_user):
    for name in LISTS:
        ours, theirs = (
            as_user(rows[who]).get(reverse(name)).data["results"] for who in ("viewer", "outsider")
        )
        assert len(ours) == 1
        assert ours[0] not in theirs
    for name in SHOWING_STRUCTURES:
        assert b"Mill Lane" in as_user(rows["viewer"]).get(reverse(name)).getvalue()
        assert b"Mill Lane" not in as_user(rows["outsider"]).get(reverse(name)).getvalue()


@pytest.mark.parametrize("name", LISTS + PAGES)
def test_a_stranger_is_sent_to_sign_in(db, as_user, name):
    assert is_sent_to_sign_in(as_user(None).get(reverse(name)))


@pytest.mark.parametrize(
    ("route", "parent"),
    [
        ("structure", "portfolio"),
        ("element", "structure"),
        ("survey", "structure"),
        ("photo", "survey"),
        ("video", "survey"),
        ("track", "survey"),
        ("action", "structure"),
        ("rating", "structure"),
    ],
)
def test_adding_needs_the_inspector_role_in_the_parent(cast, as_user, route, parent):
    url, fields = (
        reverse(f"api-{route}-list"),
        {parent: getattr(cast, parent).pk, "reference": "X", "name": "X"},
    )
    assert as_user(cast.viewer).post(url, fields).status_code == 403
    assert "does not exist" in as_user(cast.outsider).post(url, fields).data[parent][0]


def test_only_an_administrator_of_the_installation_adds_portfolios(cast, as_user):
    assert as_user(cast.admin).post("/portfolios/", {"name": "Mine"}).status_code == 403


def test_pages_allow_only_their_own_scripts(inspector):
    policy = inspector.get("/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy and "http" not in re.sub("img-src[^;]*", "", policy)
