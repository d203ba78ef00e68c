"""Every route of the feature, as a stranger, as a member of another portfolio, and as each role."""

from django.urls import reverse

from assets.access import Role
from assets.models import Element, Structure
from tests.access import check_roles, is_sent_to_sign_in, route_names

VIEWER, INSPECTOR = Role.VIEWER, Role.INSPECTOR
READ, CHANGE = {"get": VIEWER}, {"post": INSPECTOR}
# In an order in which no route has archived what a later one needs.
ROW_ROUTES = {
    "add-specimen": ("structure", {"get": INSPECTOR, "post": INSPECTOR}),
    "specimen": ("specimen", READ),
    "edit-specimen": ("specimen", {"get": INSPECTOR, "post": INSPECTOR}),
    "api-specimen-export": ("specimen", READ, "csv"),
    "specimen-picture": ("picture", READ),
    "specimen-preview": ("picture", READ),
    "specimen-tile": ("picture", READ, 0, 0, 0),
    "api-rebar-picture-original": ("picture", READ),
    "api-rebar-picture-scale": ("picture", CHANGE),
    "api-rebar-picture-retry": ("picture", CHANGE),
    "section-close-up": ("section", READ),
    "api-section-detail": ("section", READ | {"patch": INSPECTOR, "delete": INSPECTOR}),
    "api-section-restore": ("section", CHANGE),
    "api-rebar-picture-detail": ("picture", READ | {"delete": INSPECTOR}),
    "api-specimen-detail": ("specimen", READ | {"put": INSPECTOR, "patch": INSPECTOR, "delete": INSPECTOR}),
    "archive-specimen": ("specimen", CHANGE),
}
LISTS = {"api-specimen-list": "element", "api-rebar-picture-list": "specimen", "api-section-list": "picture"}


def test_no_route_is_missing_from_these_tests():
    assert route_names("inspection.rebar.urls") == {*ROW_ROUTES, *LISTS}


def ids_of(lab, cast):
    section = lab.cut(170)
    ids = {"structure": cast.structure.pk, "element": lab.element.pk, "specimen": lab.pk}
    return ids | {"picture": section["picture"], "section": section["id"]}


def test_a_row_needs_membership_and_the_role(lab, cast, as_user):
    ids = ids_of(lab, cast)
    for name, (row, methods, *rest) in ROW_ROUTES.items():
        check_roles(reverse(name, args=[ids[row], *rest]), methods, vars(cast), as_user)


def test_lists_hold_only_ones_own_rows_and_adding_needs_the_inspector_role(lab, cast, as_user):
    ids = ids_of(lab, cast)
    for name, parent in LISTS.items():
        url, fields = reverse(name), {parent: ids[parent]}
        assert is_sent_to_sign_in(as_user(None).get(url))
        assert [as_user(user).get(url).data["count"] for user in (cast.viewer, cast.outsider)] == [1, 0]
        assert as_user(cast.viewer).post(url, fields).status_code == 403
        assert "does not exist" in as_user(cast.outsider).post(url, fields).data[parent][0]


def test_a_specimen_stays_with_its_structure(lab, cast):
    other = Structure.objects.create(portfolio=cast.portfolio, reference="B-2", name="Kiln Road")
    assert (
        "same structure"
        in lab.change(400, element=Element.objects.create(structure=other, name="Deck").pk)["element"][0]
    )
