from django.urls import reverse

from assets.access import Role
from inspection.roads.models import Frame, RoadFile, RoadRun
from tests.access import check_roles, is_sent_to_sign_in, route_names

SEE, CHANGE = Role.VIEWER, Role.INSPECTOR
FORM = {"get": CHANGE, "post": CHANGE}
# Those that archive come last.
ROW_ROUTES = [
    ("add-road-run", "structure", FORM),
    ("road-chainage", "structure", FORM),
    ("api-road", "structure", {"get": SEE, "patch": CHANGE, "put": CHANGE}),
    ("road-run", "run", {"get": SEE}),
    ("edit-road-run", "run", FORM),
    ("road-area", "run", FORM),
    ("road-sheet", "run", {"get": SEE}),
    ("road-strip", "run", {"get": SEE}),
    ("road-track", "run", {"get": SEE}),
    ("api-road-export", "run", {"get": SEE}),
    ("api-road-run-units", "run", {"get": SEE}),
    ("api-road-run-decide", "run", {"post": CHANGE}),
    ("api-road-run-analyse", "run", {"post": CHANGE}),
    ("api-road-report", "run", {"get": SEE}),
    ("api-road-frame-detail", "frame", {"get": SEE}),
    ("api-road-picture", "frame", {"get": SEE}),
    ("api-road-file-part", "file", {"post": CHANGE}),
    ("api-road-file-detail", "file", {"get": SEE, "delete": CHANGE}),
    ("api-road-run-detail", "run", {"get": SEE, "patch": CHANGE, "put": CHANGE, "delete": CHANGE}),
    ("archive-road-run", "run", {"post": CHANGE}),
]
LISTS = ["api-road-run-list", "api-road-file-list", "api-road-frame-list", "map-roads"]


def test_no_route_is_missing_from_these_tests():
    assert route_names("inspection.roads.urls") == {*(name for name, *_ in ROW_ROUTES), *LISTS}


def test_every_route_needs_membership_and_the_role(cast, driven, as_user):
    driven()
    for name in LISTS:
        ours, theirs = (
            as_user(who).get(reverse(name), {"zoom": 15}).json() for who in (cast.viewer, cast.outsider)
        )
        key = "roads" if name == "map-roads" else "results"
        assert ours[key] and not theirs[key] and is_sent_to_sign_in(as_user(None).get(reverse(name)))
    rows = vars(cast) | {
        "run": RoadRun.objects.get(),
        "file": RoadFile.objects.first(),
        "frame": Frame.objects.first(),
    }
    for route, parent in (("api-road-run-list", "structure"), ("api-road-file-list", "run")):
        assert as_user(cast.viewer).post(reverse(route), {parent: rows[parent].pk}).status_code == 403
        assert (
            "does not exist"
            in as_user(cast.outsider).post(reverse(route), {parent: rows[parent].pk}).data[parent][0]
        )
    for name, row, methods in ROW_ROUTES:
        more = {"api-road-export": ["units", "csv"], "api-road-picture": ["whole"]}.get(name, [])
        check_roles(reverse(name, args=[rows[row].pk, *more]), methods, rows, as_user)
