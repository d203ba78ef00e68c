import pytest
from django.core.exceptions import ValidationError

from assets.access import Role
from assets.models import Membership, Portfolio, Structure
from assets.numbers import parse_latitude, parse_number, parse_quantity
from soffit.accounts.models import User

NEW = {"reference": "B-2", "name": "Ford Road", "latitude": 51.5, "longitude": -0.1}


def test_four_fields_make_a_structure_in_the_users_portfolio(cast, inspector):
    response = inspector.post("/api/v1/structures/", NEW, format="json")
    assert response.status_code == 201
    assert Structure.objects.get(pk=response.data["id"]).portfolio == cast.portfolio


def test_an_administrators_first_structure_makes_a_portfolio(db, as_user):
    client = as_user(User.objects.create_superuser("root"))
    assert client.post("/api/v1/structures/", NEW).status_code == 201
    assert client.get("/api/v1/portfolios/").data["count"] == 1


def test_a_portfolio_is_never_guessed(cast, inspector):
    Membership.objects.create(portfolio=cast.other_portfolio, user=cast.inspector, role=Role.INSPECTOR)
    assert "portfolio" in inspector.post("/api/v1/structures/", NEW).data
    assert inspector.post("/api/v1/structures/", NEW | {"portfolio": cast.portfolio.pk}).status_code == 201


@pytest.mark.parametrize(
    "change",
    [
        {"reference": "b-1"},
        {"latitude": 91},
        {"latitude": "nan"},
        {"longitude": ""},
        {"name": ""},
    ],
)
@pytest.mark.parametrize(("url", "status"), [("/api/v1/structures/", 400), ("/structures/new/", 200)])
def test_page_and_api_refuse_the_same_mistakes(inspector, url, status, change):
    assert inspector.post(url, NEW | {"kind": "bridge"} | change).status_code == status
    assert Structure.objects.count() == 1


@pytest.mark.parametrize("url", ["/api/v1/structures/", "/structures/new/"])
def test_a_name_that_cannot_be_stored_is_refused(inspector, url):
    assert inspector.post(url, NEW | {"kind": "bridge", "name": "a\0"}).status_code == 400
    assert Structure.objects.count() == 1


def test_a_position_may_have_decimal_commas(inspector):
    inspector.post(
        "/structures/new/", NEW | {"kind": "road", "latitude": " 45,123", "longitude": "\N{MINUS SIGN}7,5"}
    )
    assert Structure.objects.values_list("latitude", "longitude").get(reference="B-2") == (45.123, -7.5)


@pytest.mark.parametrize(
    "typed", ["-12.58", "12,58 s", "S 12.58°", "12°34'48\"S", "-12 34 48", "12° 34.8' S", -12.58]
)
def test_a_latitude_in_any_usual_spelling(typed):
    assert parse_latitude(typed) == pytest.approx(-12.58)


@pytest.mark.parametrize("typed", ["12.58 W", "-12.58 S", "12 61", "53.8 1.5", "5_3", "53.8, -1.5"])
def test_a_doubtful_latitude_is_refused(typed):
    with pytest.raises(ValidationError):
        parse_latitude(typed)


def test_a_separator_that_could_mean_thousands_is_not_guessed():
    assert [parse_number(typed, "mm") for typed in ("0,125", "1.250", "100 MM")] == [0.125, 1.25, 100]
    for typed in ("1,250", "1.250"):
        with pytest.raises(ValidationError, match=r"1250 or 1\.2500"):
            parse_quantity(typed)


def test_an_edit_from_a_stale_page_keeps_another_persons_change(cast, inspector):
    seen = {"reference": "B-1", "name": "Mill Lane", "kind": "bridge", "latitude": 53.8, "longitude": -1.5}
    form = seen | {f"initial-{name}": value for name, value in seen.items()}
    for change in ({"latitude": 54}, {"name": "Mill Road"}):
        assert inspector.post(f"/structures/{cast.structure.pk}/edit/", form | change).status_code == 302
    assert Structure.objects.values_list("name", "latitude").get() == ("Mill Road", 54)


def test_an_impossible_id_is_the_callers_error(inspector):
    assert inspector.get(f"/api/v1/structures/?portfolio={10**30}").status_code == 400
    assert inspector.post("/api/v1/structures/", NEW | {"portfolio": 10**30}).status_code == 400


def test_deleting_archives_and_can_be_undone(cast, as_user):
    engineer, url = as_user(cast.engineer), f"/api/v1/structures/{cast.structure.pk}/"
    assert engineer.delete(url).status_code == 204
    assert engineer.get(url).status_code == engineer.get(cast.survey.get_absolute_url()).status_code == 404
    assert "archived" in str(engineer.post("/api/v1/structures/", NEW | {"reference": "B-1"}).data)
    engineer.post(f"/structures/{cast.structure.pk}/archive/", {"restore": ""})
    assert engineer.get(cast.survey.get_absolute_url()).status_code == 200


def test_us_units_are_typed_and_shown_but_never_stored(cast, inspector):
    Portfolio.objects.update(units="us")
    inspector.post("/structures/new/", NEW | {"kind": "bridge", "length_m": "100", "detour_km": "0"})
    made = Structure.objects.get(reference="B-2")
    inspector.post(
        f"/structures/{made.pk}/elements/new/",
        {"name": "Deck", "material": "steel", "quantity": "1000", "unit": "m2"},
    )
    assert (made.length_m, made.detour_km, made.elements.get().quantity) == pytest.approx(
        (30.48, 0, 92.90304)
    )
    page = inspector.get(made.get_absolute_url()).text
    assert "100 ft" in page and "1,000 ft²" in page


def test_a_form_saved_as_it_was_shown_changes_nothing(cast, inspector):
    Portfolio.objects.update(units="us")
    cast.structure.set_line([[[0, 0], [1.23456789, 1]]])
    cast.structure.length_m, cast.structure.area_m2 = 0.3048 * 1.234, 322.26
    cast.structure.save()
    url, before = f"/structures/{cast.structure.pk}/edit/", Structure.objects.values().get()
    shown = {
        field.name: "" if field.value() is None else field.value()
        for field in inspector.get(url).context["form"]
    }
    assert (
        inspector.post(url, shown | {f"initial-{name}": value for name, value in shown.items()}).status_code
        == 302
    )
    assert Structure.objects.values().get() | {"revision": before["revision"]} == before


def test_the_usual_elements_take_what_the_register_knows(cast, inspector):
    Structure.objects.change(area_m2=320, material="steel")
    url = f"/structures/{cast.structure.pk}/elements/usual/"
    shown = {
        field.html_name: field.value() or ""
        for form, _ in inspector.get(url).context["rows"]
        for field in form
    }
    for _ in range(2):
        assert inspector.post(url, shown | {"add": ["deck", "girders"]}).status_code == 302
    assert list(cast.structure.elements.values_list("name", "material", "quantity")) == [
        ("Deck", "reinforced_concrete", 320),
        ("Girders", "steel", None),
    ]


def test_a_position_typed_after_a_line_was_drawn_moves_the_line(inspector):
    drawn = {"line": "[[[0, 10], [2, 10]]]", "line_pin": "[1, 10]", "latitude": "10", "longitude": "3°30' W"}
    assert inspector.post("/structures/new/", NEW | {"kind": "road"} | drawn).status_code == 302
    assert Structure.objects.get(reference="B-2").line == [[[-4.5, 10], [-2.5, 10]]]
