"""A finding's state: the rules, overrides, and following every change."""

import pytest

from assets.models import Element, FindingCount, Structure
from inspection import changes, jobs
from inspection.models import Analysis, Finding, Override
from inspection.review import edits, recording
from ml.kinds import Kind
from ml.scale import Scale
from tests.inspection.rating import crack, element, labels, patch, photograph, states, suggested


@pytest.mark.parametrize(
    ("material", "widths_mm"),
    [
        ("reinforced_concrete", (0.304, 0.305, 1.27, 1.271)),
        ("prestressed_concrete", (0.101, 0.102, 0.228, 0.229)),
    ],
)
def test_the_width_thresholds(cast, material, widths_mm):
    photo = photograph(cast.survey, *map(crack, widths_mm), element=element(cast, material=material))
    assert labels(photo) == ["State 1", "State 2", "State 2", "State 3"]


@pytest.mark.parametrize(("spacing_mm", "state"), [(914.5, 1), (914.4, 2), (304.8, 2), (304.7, 3)])
def test_spacing_counts_in_a_pattern_only(cast, spacing_mm, state):
    hairline = crack(0.2, spacing_mm=spacing_mm)
    assert labels(photograph(cast.survey, *[hairline] * 3)) == [f"State {state}"] * 3
    assert labels(photograph(cast.survey, *[hairline] * 2)) == ["State 1"] * 2


def test_spacing_to_what_may_be_a_rejected_crack_is_not_certain(cast):
    photo = photograph(cast.survey, *[crack(0.2, spacing_mm=100)] * 4)
    recording.apply(cast.survey, edits.decide([photo.findings.last()], "rejected"), cast.inspector)
    assert labels(photo) == ["State 1 to 3"] * 3 + ["No state"]


def test_a_spall_is_rated_by_its_greatest_distance_across(cast):
    sizes = [(150, 10), (152.4, 1), (110, 110)]
    photo = photograph(cast.survey, *(patch(Kind.SPALLING, *size) for size in sizes))
    assert labels(photo) == ["State 2", "State 2 or 3", "State 3"]
    assert "depth over 25.4 mm" in states(photo)[0].reason


@pytest.mark.parametrize(
    ("found", "material", "state", "defect"),
    [
        (patch(Kind.CORROSION, 9, 9), "reinforced_concrete", 3, "1120"),
        (patch(Kind.CORROSION, 9, 9), "steel", 2, "1000"),
        (patch(Kind.EXPOSED_REBAR, 9, 9), "prestressed_concrete", 2, "1090"),
        (patch(Kind.EFFLORESCENCE, 9, 9), "reinforced_concrete", 2, "1120"),
        (crack(5), "steel", None, ""),
        (crack(5), "masonry", None, ""),
    ],
)
def test_the_material_picks_the_rule(cast, found, material, state, defect):
    [rated] = states(photograph(cast.survey, found, element=element(cast, material=material)))
    assert (rated.state, rated.source[-4:], rated.assumption) == (state, defect, "")


def test_with_no_scale_only_presence_is_rated(cast):
    found = crack(5), patch(Kind.SPALLING, 500, 500), patch(Kind.EXPOSED_REBAR, 9, 9)
    assert labels(photograph(cast.survey, *found, scale=None)) == ["No state", "No state", "State 2"]


def test_a_straddle_shows_both_states_and_counts_at_the_worse(cast, inspector):
    photo = photograph(cast.survey, crack(1.2, 0.1), crack(0.2))
    photograph(cast.survey, crack(1), scale=None)
    for url in (photo.get_absolute_url(), cast.survey.get_absolute_url()):
        page = inspector.get(url).text
        assert all(words in page for words in ("State 2 or 3", "1.20 ± 0.10 mm", "1.27 mm", "defect 1130"))
    assert set(FindingCount.objects.values_list("state", "count")) == {(0, 1), (1, 1), (3, 1)}
    counts = [inspector.get(f"/api/v1/findings/?state={state}").data["count"] for state in range(5)]
    assert (counts, suggested()) == ([1, 1, 0, 1, 0], "poor")
    assert inspector.get("/api/v1/findings/?state=7").status_code == 400


@pytest.mark.parametrize("quality", [{"finest_mm": 0.4}, {"usable": False}])
def test_a_photo_that_cannot_resolve_the_limit_never_gives_state_1(cast, quality):
    photo = photograph(cast.survey, crack(0.1), crack(0.3, 0.1), crack(2), **quality)
    assert labels(photo) == ["No state", "State 2", "State 3"]


def test_states_follow_the_scale_the_element_its_material_and_the_verdict(cast, inspector):
    photo, girder = photograph(cast.survey, crack(0.25)), element(cast, material="prestressed_concrete")
    assert (labels(photo), suggested()) == (["State 1"], "")
    assert "assumed: reinforced concrete" in states(photo)[0].assumption
    inspector.patch(f"/api/v1/photos/{photo.pk}/", {"element": girder.pk})
    assert (labels(photo), suggested()) == (["State 3"], "poor")
    inspector.patch(f"/api/v1/elements/{girder.pk}/", {"material": "reinforced_concrete"})
    assert (labels(photo), suggested()) == (["State 1"], "good")
    changes.set_scale(photo, Scale(0.2, "given", 0), cast.inspector)
    assert (labels(photo), suggested()) == (["State 2"], "fair")
    answer = inspector.post(f"/api/v1/findings/{Finding.objects.get().pk}/decision/", {"verdict": "rejected"})
    assert (answer.data["condition"]["state"], suggested(), FindingCount.objects.count()) == (None, "good", 0)


def test_a_photo_with_no_element_follows_the_structures_material(cast):
    photo = photograph(cast.survey, crack(0.25))
    cast.structure.material = "prestressed_concrete"
    cast.structure.save()
    assert labels(photo) == ["State 3"]
    Structure.objects.change(material="", kind="road")
    jobs.sweep(Analysis)
    assert labels(photo) == ["No state"]


def test_an_override_needs_a_reason_outlives_changes_and_can_be_withdrawn(cast, as_user):
    photo, engineer = photograph(cast.survey, crack(0.5), element=element(cast)), as_user(cast.engineer)
    url = f"/api/v1/findings/{Finding.objects.get().pk}/"

    def post(**fields):
        return engineer.post(f"{url}override/", fields, format="json")

    for wrong in ({"state": 4, "reason": " "}, {"state": 5, "reason": "x"}, {"state": None}, {"reason": "x"}):
        assert post(**wrong).status_code == 400
    condition = post(state=4, reason="<b>Bar</b> {1.5} broken").data["condition"]
    assert (condition["state"], "suggested state 2" in condition["reason"]) == (4, True)
    Element.objects.get().save()
    changes.set_scale(photo, None, cast.inspector)
    assert (labels(photo), suggested()) == (["State 4"], "poor")
    assert "&lt;b&gt;Bar&lt;/b&gt; {1.5} broken" in engineer.get(photo.get_absolute_url()).text
    assert post(state=None).data["condition"]["state"] is None
    history = [(each["state"], each["made_by"]) for each in engineer.get(url).data["overrides"]]
    assert (history, Override.objects.count()) == ([(4, "engineer"), (None, "engineer")], 2)
