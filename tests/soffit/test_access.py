"""Every route, as a stranger, as a member of another portfolio, and as each role."""

import numpy as np
import pytest
from django.db import transaction
from django.urls import reverse
from django_filters import ModelChoiceFilter, ModelMultipleChoiceFilter
from rest_framework import relations, serializers

from assets import index
from assets.access import Role
from assets.models import AuditEntry, Element, Membership, Rating
from assets.rest import Parent
from inspection.models import Action, Change, Edit, Observation, Pair, RejectedFile, Track, Video
from inspection.reports.survey_report import request_report
from ml.tracking.alignment import Alignment, Window
from soffit.accounts.models import Invitation, Token, User
from tests.access import check_policy, check_roles, is_sent_to_sign_in, route_names, routes
from tests.pictures import cracked

VIEWER, INSPECTOR, ENGINEER, ADMIN = Role
# Route name, the row that it is about, and the least role for each method.
ROW_ROUTES = [
    ("portfolio", "portfolio", {"get": VIEWER}),
    ("members", "portfolio", {"get": ADMIN, "post": ADMIN}),
    ("change-member", "member", {"post": ADMIN}),
    ("api-member-detail", "member", {"get": VIEWER, "patch": ADMIN, "delete": ADMIN}),
    ("revoke-invitation", "invitation", {"post": ADMIN}),
    ("api-invitation-detail", "invitation", {"delete": ADMIN}),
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
    "account",
    "tokens",
    "api-member-list",
    "api-invitation-list",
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
FOR_ADMINS = ["audit", "api-audit"]
FOR_THE_INSTALLATION = {"people": [], "person": [1], "api-account-list": [], "api-account-detail": [1]}
OPEN = ["api-schema", "sign-in", "setup", "forgot-password", "choose-password", "invitation", "health"]
# These packages' own tests list their routes, and try each role on them.
ELSEWHERE = [
    "inspection.labelling",
    "inspection.rebar",
    "inspection.roads",
    "inspection.learning",
    "soffit.operations",
]
MORE_ARGUMENTS = {
    "picture": ["preview"],
    "tile": [0, 0, 0],
    "change-picture": ["whole", "before"],
    "export-findings": ["csv"],
    "api-export": ["csv"],
}
# Serializers that only answer. Those that read a request must take ids through `Parent`.
ANSWERS = (
    "Change",
    "Defect",
    "DefectWithHistory",
    "Event",
    "Finding",
    "FindingWithGeometry",
    "Pair",
    "RoadFrame",
)
METHODS = ("get", "post", "put", "patch", "delete")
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
        "member": Membership.objects.get(user=cast.viewer),
        "invitation": Invitation.objects.create(portfolio=cast.portfolio, invitee="Noor", made_by=cast.admin),
    }


def test_no_route_is_missing_from_these_tests():
    known = {*(name for name, *_ in ROW_ROUTES), *LISTS, *PAGES, *UPLOADERS_OWN, *OPEN, "sign-out"}
    known |= {*FOR_ADMINS, *FOR_THE_INSTALLATION, "revoke-token"}
    assert route_names() == known.union(*(route_names(f"{package}.urls") for package in ELSEWHERE))


def test_every_route_but_the_open_ones_turns_a_stranger_away(db, as_user):
    stranger = as_user(None)
    for route, arguments in routes():
        url = reverse(route.name, kwargs=dict.fromkeys(arguments, 1))
        check_policy(response := stranger.get(url))
        if route.name not in OPEN:
            assert is_sent_to_sign_in(response) and is_sent_to_sign_in(stranger.post(url)), url


def test_a_row_needs_membership_and_the_role(rows, as_user, subtests):
    clients = {user: as_user(user) for user in (None, *User.objects.all())}
    for name, row, methods in ROW_ROUTES:
        with subtests.test(name), transaction.atomic():
            check_roles(
                reverse(name, args=[rows[row].pk, *MORE_ARGUMENTS.get(name, [])]), methods, rows, clients.get
            )
            transaction.set_rollback(True)
        index.forget()


def test_no_method_shows_an_outsider_that_a_row_exists_or_lets_a_viewer_change_it(rows, as_user):
    outsider, viewer = as_user(rows["outsider"]), as_user(rows["viewer"])
    changes = AuditEntry.objects.exclude(kind="download")
    before = changes.count()
    for name, row, _ in ROW_ROUTES:
        url, missing = (
            reverse(name, args=[pk, *MORE_ARGUMENTS.get(name, [])]) for pk in (rows[row].pk, 10**9)
        )
        for method in METHODS if name.startswith("api-") else METHODS[:2]:
            ours, nobodys = (getattr(outsider, method)(each) for each in (url, missing))
            assert ours.status_code == nobodys.status_code in (404, 405), (method, url)
            assert getattr(ours, "data", None) == getattr(nobodys, "data", None), (method, url)
            if method != "get" and name not in ("survey-report", "report"):  # Viewers may have one built.
                getattr(viewer, method)(url, {"remove": "", "restore": "", "reset": ""})
                assert changes.count() == before, (method, url)


def test_every_page_holds_to_the_policy_and_shows_an_outsider_nothing_of_ours(rows, as_user):
    Observation.objects.update(is_critical=True, text="Mill Lane is undermined")
    ours = {"q": "Mill", "portfolio": rows["portfolio"].pk, "survey": rows["survey"].pk}
    ours |= {"id": rows["structure"].pk, "structure": rows["structure"].pk, "sha256": rows["photo"].sha256}
    clients = {name: as_user(rows[name]) for name in ("viewer", "inspector", "engineer", "admin", "outsider")}
    outsider = clients.pop("outsider")
    for name in {*LISTS, *PAGES, *FOR_ADMINS} - {
        "basemap",
        "marker-sheet",
        "portfolio-report",
        "api-portfolio-report",
    }:
        for client in clients.values():
            check_policy(response := client.get(reverse(name)))
            assert response.status_code in (200, 403, 405), name
        for query in ({}, *({key: value} for key, value in ours.items())):
            shown = outsider.get(reverse(name), query).getvalue()
            assert not [word for word in (b"Mill Lane", b"County", b"pier.jpg", b"Noor") if word in shown], (
                name
            )


def test_the_api_takes_ids_only_of_rows_that_the_caller_may_see():
    """The framework's own fields for a relation accept, and so confirm, any portfolio's ids."""

    def family(base):
        return {base}.union(*map(family, base.__subclasses__()))

    views = {route.callback.cls for route, _ in routes() if hasattr(route.callback, "cls")}
    ours = [
        each for each in family(serializers.Serializer) if not each.__module__.startswith(("rest_", "drf_"))
    ]
    fields = [
        field
        for each in ours
        if each.__name__.removesuffix("Serializer") not in ANSWERS
        if hasattr(each, "Meta") or not issubclass(each, serializers.ModelSerializer)
        for field in each().fields.values()
        if isinstance(field, relations.RelatedField | relations.ManyRelatedField) and not field.read_only
    ]
    assert len(fields) > 15
    assert not [field for field in fields if not isinstance(getattr(field, "child_relation", field), Parent)]
    for filters in (
        view.filterset_class.base_filters for view in views if getattr(view, "filterset_class", None)
    ):
        assert not any(
            isinstance(each, ModelChoiceFilter | ModelMultipleChoiceFilter) for each in filters.values()
        )


def test_accounts_are_for_the_installations_administrators_and_the_trail_for_admins(cast, as_user):
    root = as_user(User.objects.create_superuser("root"))
    for name, arguments in FOR_THE_INSTALLATION.items():
        url = reverse(name, args=[cast.viewer.pk] * len(arguments))
        check_policy(response := root.get(url))
        assert response.status_code == 200
        for method in METHODS:
            answer = getattr(as_user(cast.admin), method)(url, {"do": "promote", "is_superuser": True})
            assert answer.status_code in (403, 405)
    for url in map(reverse, FOR_ADMINS):
        answers = [as_user(user).get(url).status_code for user in (cast.viewer, cast.engineer, cast.admin)]
        assert answers == [403, 403, 200]


def test_no_shared_cache_keeps_a_picture_and_a_browser_keeps_it_for_one_session(upload, inspector):
    photo = upload()
    for url in (reverse("picture", args=[photo.pk, "thumbnail"]), reverse("tile", args=[photo.pk, 0, 0, 0])):
        headers = inspector.get(url).headers
        assert "private" in headers["Cache-Control"] and "Cookie" in headers["Vary"]


def test_only_its_owner_revokes_a_token(cast, as_user):
    Token.issue(cast.viewer)
    url = reverse("revoke-token", args=[Token.objects.get().pk])
    assert [as_user(user).post(url).status_code for user in (cast.admin, cast.viewer)] == [404, 302]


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
