"""A survey's quantities by state, and the health index."""

import pytest

from inspection.changes import set_scale
from inspection.models import Defect, Quantities
from inspection.rating.changes import override, save_rules
from inspection.rating.quantities import table_of
from inspection.tracking.history import defect_quantity
from ml.kinds import Kind
from ml.scale import Scale
from tests.inspection.rating import crack, element, patch, photograph, use_us_units


@pytest.fixture
def save(cast, as_user):
    def post(row, states, user=cast.inspector, **fields):
        url, fields = f"/api/v1/surveys/{cast.survey.pk}/quantities/", {"states": states, **fields}
        return as_user(user).post(url, {"element": row.pk, **fields}, format="json")

    return post


@pytest.fixture
def open_form(cast, inspector):
    url = f"/surveys/{cast.survey.pk}/quantities/"

    def open_page():
        shown = {}
        for form in inspector.get(url).context["forms"]:
            fields = {"version": form.version, "shown": form.shown, "unit": form.unit.symbol}
            fields |= {f"state_{state}": typed for state, typed in enumerate(form.typed, 1)}
            shown |= {f"{form.row.element.pk}-{name}": value for name, value in fields.items()}
        return lambda changed: inspector.post(url, shown | changed)

    return open_page


def test_the_worked_health_index_and_the_share_that_it_covers(cast, save, inspector):
    table = save(element(cast, quantity=2257), [675, 1579, 3, 0]).data
    assert (table["health_index"], table["inspected_share"]) == (76.59, 1)
    element(cast, "Pier")
    page = inspector.get(cast.survey.get_absolute_url()).text
    assert "Health index 76.59 out of 100. It covers the 50%" in page


def test_what_was_not_entered_is_not_inspected_whatever_the_photos_show(cast, save):
    deck = element(cast)
    photograph(cast.survey, element=deck)
    table = table_of(cast.survey)
    assert (table.health_index, table.rows[0].not_inspected, table.rows[0].suggested) == (None, 100, None)
    [row] = save(deck, [30, 5, 0, 0]).data["rows"]
    assert (row["states"], row["not_inspected"]) == ([30, 5, 0, 0], 65)


@pytest.mark.parametrize(
    ("unit", "expected"), [("m2", [0.4 * 0.3048, 0.08, 0.16, 0]), ("m", [0.4, 0.2, 0.4, 0])]
)
def test_overlaps_count_once_at_the_worst_state(cast, unit, expected):
    found = [patch(Kind.SPALLING, 400, 400), patch(Kind.CORROSION, 100, 100), crack(0.2, y_mm=200)]
    found.append(patch(Kind.EFFLORESCENCE, 400, 400, x_mm=200))
    photograph(cast.survey, *found, element=element(cast, unit=unit))
    assert table_of(cast.survey).rows[0].suggested == pytest.approx(expected)


def test_suggested_quantities_follow_an_override_the_scale_and_the_rules(cast):
    photo = photograph(cast.survey, crack(1), element=element(cast))
    override(photo.findings.get(), 4, "Moving", cast.engineer)
    assert table_of(cast.survey).rows[0].suggested == [0, 0, 0, 0.3048]
    set_scale(photo, Scale(0.2, "given", 0), cast.inspector)
    assert table_of(cast.survey).rows[0].suggested == [0, 0, 0, 0.6096]
    save_rules(cast.portfolio, {"quantity": {"strip": 200}}, 0, cast.engineer)
    assert table_of(cast.survey).rows[0].suggested == [0, 0, 0, 0.4]


def test_a_tilted_scale_gives_the_area_on_the_surface(cast):
    tilted = Scale(0.1, "marker", 0.01, [[0.1, 0, 0], [0, 0.1, 0], [0.0001, 0, 1]])
    photo = photograph(cast.survey, patch(Kind.SPALLING, 400, 400), element=element(cast), scale=tilted)
    area_m2 = photo.findings.get().area_mm2 / 1e6
    assert area_m2 < 0.12
    assert table_of(cast.survey).rows[0].suggested[2] == pytest.approx(area_m2, rel=0.001)


def test_photos_add_up_to_no_more_than_the_element_and_it_says_so(cast):
    deck = element(cast, quantity=1.5)
    for kind in (Kind.SPALLING, Kind.EFFLORESCENCE):
        photograph(cast.survey, patch(kind, 1000, 1000), element=deck)
    photograph(cast.survey, crack(1), element=deck, scale=None)
    [row] = table_of(cast.survey).rows
    assert row.suggested == [0, 0.5, 1, 0]
    assert all(words in " ".join(row.notes) for words in ("if they overlap", "were cut", "1 finding with no"))


@pytest.mark.parametrize(
    ("details", "states", "fields"),
    [
        ({}, [90, 11, 0, 0], {}), ({}, [-1, 0, 0, 0], {}), ({}, [1, 2, 3], {}), ({}, ["nan", 0, 0, 0], {}),
        ({}, [90, 0, 0, 0], {"not_inspected": 5}), ({"unit": "each"}, [1.5, 0, 0, 0], {}),
        ({"quantity": None}, [1, 0, 0, 0], {}),
    ],
)  # fmt: skip
def test_a_row_that_does_not_add_up_is_refused(cast, save, details, states, fields):
    assert save(element(cast, **details), states, **fields).status_code == 400
    assert not Quantities.objects.exists()


def test_state_4_is_an_engineers_alone(cast, save):
    deck = element(cast)
    assert save(deck, [0, 0, 0, 1]).status_code == 403
    assert save(deck, [0, 0, 0, 1], cast.engineer).status_code == 200
    assert save(deck, [99, 0, 0, 0], version=1).status_code == 403
    assert save(deck, [99, 0, 0, 1], version=1).status_code == 200


def test_two_people_saving_one_row(cast, save, open_form):
    deck, pier = element(cast), element(cast, "Pier")
    slow, elsewhere = open_form(), open_form()
    save(deck, [70, 0, 0, 0])
    assert save(deck, [60, 0, 0, 0]).status_code == 409
    page = slow({f"{deck.pk}-state_1": "55"})
    assert "as: 70 m² in state 1" in page.text and 'value="55"' in page.text
    assert elsewhere({f"{pier.pk}-state_2": "7,5"}).status_code == 302
    assert [row.states[:2] for row in table_of(cast.survey).rows] == [[70, 0], [0, 7.5]]
    slow({f"{deck.pk}-state_1": "55", f"{deck.pk}-version": page.context["forms"][0].version})
    assert table_of(cast.survey).rows[0].states[0] == 55


def test_one_wrong_row_saves_none_and_keeps_all(cast, open_form):
    deck, pier = element(cast), element(cast, "Pier")
    page = open_form()({f"{deck.pk}-state_1": "55", f"{pier.pk}-state_1": "101"})
    assert "add up to 101" in page.text and 'value="55"' in page.text
    assert not Quantities.objects.exists()


def test_editing_an_element_does_not_rewrite_a_survey(cast, save, open_form):
    deck = element(cast)
    save(deck, [100, 0, 0, 0])
    deck.quantity = 200
    deck.save()
    table = table_of(cast.survey)
    assert (table.rows[0].total, table.assessment.condition) == (100, "")
    open_form()({f"{deck.pk}-confirm": "on"})
    assert table_of(cast.survey).rows[0].not_inspected == 100


def test_square_feet_are_typed_and_their_rounding_leaves_nothing_uninspected(cast, open_form):
    deck = element(cast)
    use_us_units()
    open_form()({f"{deck.pk}-state_1": "976.39", f"{deck.pk}-state_2": "100"})
    [row] = table_of(cast.survey).rows
    assert (row.states[1], row.not_inspected) == (pytest.approx(9.290304), 0)


def test_a_defects_quantity(cast):
    photograph(cast.survey, crack(1, length_mm=1500), patch(Kind.SPALLING, 500, 400))
    photograph(cast.survey, crack(1), scale=None)
    assert [defect_quantity(each) for each in Defect.objects.all()] == [(1.5, "m"), (0.2, "m2"), None]
