import csv
import io
import re
from decimal import Decimal

import pytest
from django.core.exceptions import ValidationError

from assets.models import Element, Portfolio, Structure
from inspection.models import Action, Defect, Priorities, Survey
from inspection.worklist.amounts import parse_amount
from ml.scale import Scale
from tests.pictures import blurred, surface


@pytest.fixture
def register(cast):
    rows = {
        "poor": {"condition": "poor", "lowest_rating": 4, "traffic": 1000, "area_m2": 100},
        "scour": {"condition": "good", "scour": "critical", "traffic": 100_000, "detour_km": 25},
        "posted": {"condition": "fair", "posting": "restricted", "area_m2": 50},
        "busy": {"condition": "fair", "traffic": 100_000},
    }
    return {
        name: Structure.objects.create(portfolio=cast.portfolio, reference=name, name=f"={name}", **fields)
        for name, fields in rows.items()
    }


@pytest.fixture
def engineer(cast, as_user):
    return as_user(cast.engineer)


def listed(client, *fields, query=""):
    items = client.get(f"/api/v1/worklist/?{query}").json()["results"]
    return [(item["structure"]["reference"], *(item[field] for field in fields)) for item in items]


def test_a_good_bridge_that_is_scour_critical_is_not_missed(register, inspector):
    assert listed(inspector, "points") == [("scour", 59), ("poor", 45), ("posted", 30)]
    assert [(each["text"], each["points"]) for each in listed(inspector, "reasons")[0][1]] == [
        ("Scour-critical", 40),
        ("100,000 vehicles a day", 15),
        ("25 km detour", 4),
    ]


def test_the_points_can_be_changed_and_put_back(cast, register, engineer):
    url = f"/api/v1/portfolios/{cast.portfolio.pk}/priorities/"
    engineer.patch(url, {"points": {"poor": 100}}, format="json")
    engineer.patch(url, {"points": {"posted": 0}}, format="json")
    assert listed(engineer, "points") == [("poor", 105), ("scour", 59)]
    assert engineer.patch(url, {"points": {"luck": 1}}, format="json").status_code == 400
    engineer.post(
        f"/portfolios/{cast.portfolio.pk}/priorities/", engineer.get(url).data["points"] | {"reset": ""}
    )
    assert listed(engineer, "points")[1] == ("poor", 45)


def test_the_page_saves_only_what_was_changed_on_it(cast, engineer):
    Portfolio.objects.update(units="us")
    url = f"/portfolios/{cast.portfolio.pk}/priorities/"
    shown = {field.name: field.value() or "" for field in engineer.get(url).context["form"]}
    form = shown | {f"initial-{name}": value for name, value in shown.items()}
    for change in ({"budget": "$600,000", "poor": 70}, {"estimate_per_m2": "100", "closed": 5}):
        assert engineer.post(url, form | change).status_code == 302
    saved = Priorities.objects.get()
    assert (saved.budget, saved.points) == (600_000, {"poor": 70, "closed": 5})
    assert saved.estimate_per_m2 == pytest.approx(1076.39, abs=0.01)


def test_the_budget_line_falls_where_the_money_runs_out(cast, register, inspector):
    Priorities.objects.create(
        portfolio=cast.portfolio, budget=Decimal("1000.30"), estimate_per_m2=10, currency="$"
    )
    for fields in ({"quantity": 3, "rate": "0,1"}, {}, {"quantity": 1, "rate": 99, "status": "done"}):
        made = inspector.post(
            "/api/v1/actions/", {"structure": register["scour"].pk, "title": "Riprap"} | fields
        )
        assert made.status_code == 201
    assert listed(inspector, "cost", "cost_basis", "running_cost", "within_budget") == [
        ("scour", 0.3, "some_actions", 0.3, True),
        ("poor", 1000, "estimate", 1000.3, True),
        ("posted", 500, "estimate", 1500.3, False),
    ]
    page = inspector.get("/worklist/").text
    assert page.index("=poor") < page.index("Budget line · $1,000.30") < page.index("=posted")
    assert listed(inspector, "rank", "within_budget", query="condition=fair") == [("posted", 3, False)]


def test_an_unfinished_action_lists_its_structure_until_it_is_done(cast, inspector):
    form = {
        "title": "Clear the drains",
        "priority": "urgent",
        "status": "open",
        "unit": "h",
        "quantity": "2,5",
        "rate": "1,200.50",
    }
    assert inspector.post(f"/structures/{cast.structure.pk}/actions/new/", form).status_code == 302
    assert listed(inspector, "points", "cost") == [("B-1", 80, 3001.25)]
    assert "Clear the drains" in inspector.get("/actions/").text
    inspector.patch(f"/api/v1/actions/{Action.objects.get().pk}/", {"status": "done"})
    assert listed(inspector) == []
    assert "Clear the drains" not in inspector.get("/actions/").text


def test_an_action_for_a_defect_starts_with_its_measured_length(cast, upload, work, inspector):
    photo = upload(scale=Scale(2, "given", 0.01))
    work()
    finding = photo.findings.get()
    Portfolio.objects.update(units="us")
    form = inspector.get(f"/structures/{cast.structure.pk}/actions/new/?defect={finding.defect_id}").context[
        "form"
    ]
    assert (form.initial["unit"], float(form.initial["quantity"])) == (
        "ft",
        pytest.approx(finding.length_mm / 304.8, abs=0.01),
    )


def test_neither_a_good_record_nor_a_spot_visit_hides_a_wide_crack(cast, upload, work, inspector):
    Structure.objects.change(condition="good")
    upload(scale=Scale(2, "given", 0.01))
    spot_visit = Survey.objects.create(structure=cast.structure, date="2026-06-01", is_inspection=False)
    upload(surface(), survey=spot_visit)
    work()
    assert [each["factor"] for each in listed(inspector, "reasons")[0][1]][:2] == ["survey_poor", "state_3"]


@pytest.mark.parametrize(
    "wrong",
    [
        {"rate": 5},
        {"quantity": -1},
        {"quantity": "1,250"},
        {"quantity": 1e10, "rate": 1e10},
        {"quantity": 1e40},
        {"quantity": -1e30, "rate": 5},
        {"title": ""},
    ],
)
def test_page_and_api_refuse_the_same_actions(cast, inspector, wrong):
    fields = {
        "structure": cast.structure.pk,
        "title": "Seal",
        "priority": "low",
        "status": "open",
        "unit": "m",
    } | wrong
    assert inspector.post("/api/v1/actions/", fields).status_code == 400
    assert inspector.post(f"/structures/{cast.structure.pk}/actions/new/", fields).status_code == 200
    assert not Action.objects.exists()


def test_an_action_cannot_name_another_structures_defect(cast, register, inspector):
    defect = Defect.objects.create(structure=register["poor"], kind="crack", number=1)
    fields = {"structure": cast.structure.pk, "title": "Seal", "defect": defect.pk}
    assert inspector.post("/api/v1/actions/", fields).status_code == 400


def test_the_export_holds_the_list_and_keeps_text_as_text(register, inspector):
    content = inspector.get("/worklist/export/?format=csv").getvalue().decode("utf-8-sig")
    first, *others = csv.DictReader(io.StringIO(content))
    assert (first["name"], first["points"], first["cost"], len(others)) == ("'=scour", "59", "", 2)
    assert first["reasons"].startswith("Scour-critical +40; ")


def test_another_portfolios_worklist_stays_its_own(cast, register, as_user):
    outsider = as_user(cast.outsider)
    assert listed(outsider) == []
    for url in ("/worklist/", "/worklist/export/", "/api/v1/worklist/"):
        assert outsider.get(f"{url}?portfolio={cast.portfolio.pk}").status_code == 404


@pytest.mark.parametrize(
    "typed", ["2,500,000.5", "2.500.000,5", "2 500 000,50", "$2500000.50", "2'500'000.5", 2500000.5]
)
def test_an_amount_in_any_usual_spelling(typed):
    assert parse_amount(typed) == Decimal("2500000.5")


@pytest.mark.parametrize("typed", ["250,000", "250.000", "1,250,5", "12,34,56", "lots"])
def test_a_doubtful_amount_is_refused(typed):
    with pytest.raises(ValidationError):
        parse_amount(typed)


def test_a_severe_element_stays_listed_until_a_survey_looks_at_it_again(cast, upload, work, engineer):
    engineer.post("/api/v1/ratings/", {"structure": cast.structure.pk, "date": "2020-01-01", "deck": 8})
    girder = Element.objects.create(structure=cast.structure, name="Girder", quantity=100, unit="m")

    def enter(survey, states):
        fields = {"element": girder.pk, "states": states, "version": 0}
        assert (
            engineer.post(f"/api/v1/surveys/{survey.pk}/quantities/", fields, format="json").status_code < 300
        )

    def standing():
        work()
        poor = engineer.get("/api/v1/structures/?condition=poor").data["count"]
        reasons = [each["factor"] for _, given in listed(engineer, "reasons") for each in given]
        return str(Structure.objects.get().last_inspected_on), poor, reasons[:2]

    enter(cast.survey, [20, 0, 0, 80])
    later = Survey.objects.create(structure=cast.structure, date="2026-09-01")
    upload(blurred(), survey=later)
    assert standing() == ("2026-05-04", 1, ["state_4", "survey_poor"])
    upload(surface(), survey=later)
    assert standing() == ("2026-09-01", 1, ["state_4", "survey_poor"])
    enter(later, [100, 0, 0, 0])
    assert standing() == ("2026-09-01", 0, [])
    assert engineer.delete(f"/api/v1/elements/{girder.pk}/").status_code == 400
    unused = Element.objects.create(structure=cast.structure, name="Kerb")
    assert engineer.post(f"/elements/{unused.pk}/edit/", {"remove": ""}).status_code == 302
    assert list(Element.objects.all()) == [girder]


def test_a_stale_page_never_pairs_its_rate_with_anothers_quantity(cast, inspector):
    action = Action.objects.create(structure=cast.structure, title="Seal", quantity=328, unit="ft", rate=9)
    seen = {
        "title": "Seal",
        "priority": "normal",
        "status": "open",
        "quantity": "100",
        "unit": "m",
        "rate": "30",
    }
    form = seen | {f"initial-{name}": value for name, value in seen.items()} | {"rate": "33"}
    refused = inspector.post(action.get_absolute_url(), form)
    assert "changed this to: quantity 328, unit ft, rate 9." in refused.text
    assert Action.objects.get().cost == 328 * 9
    again = form | dict(re.findall(r'name="(initial-\w+)" value="([^"]*)"', refused.text))
    assert inspector.post(action.get_absolute_url(), again).status_code == 302
    assert (Action.objects.get().cost, Action.objects.get().unit) == (3300, "m")
