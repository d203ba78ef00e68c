"""Editing a portfolio's rules in the browser."""

import pytest

from inspection.models import RuleSet
from inspection.rating.rules import rules_of
from tests.inspection.rating import crack, labels, photograph, states, suggested, use_us_units

WIDTH_2, WIDTH_3 = "reinforced_cracking-width_2", "reinforced_cracking-width_3"


@pytest.fixture
def open_rules(cast, as_user):
    engineer, url = as_user(cast.engineer), f"/portfolios/{cast.portfolio.pk}/rules/"

    def open_page():
        shown = {field.name: field.value() for field in engineer.get(url).context["form"]}
        return lambda changed: engineer.post(url, shown | changed)

    return open_page


def test_states_follow_an_edit_and_a_reset(cast, open_rules):
    photo = photograph(cast.survey, crack(1))
    assert open_rules()({WIDTH_3: "0,9"}).status_code == 302
    assert (labels(photo), suggested()) == (["State 3"], "poor")
    assert states(photo)[0].source.endswith("1130, with the owner's values")
    assert rules_of(cast.other_portfolio.pk)["reinforced_cracking"]["width_3"] == 1.27
    open_rules()({"reset": ""})
    assert (labels(photo), suggested()) == (["State 2"], "fair")


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        (WIDTH_3, "0.2"), (WIDTH_2, "-1"), (WIDTH_2, "nan"), (WIDTH_2, ""), ("rust_staining-state", "4"),
        ("reinforced_cracking-pattern", "2.5"), ("structure-poor", "101"), ("spall-source", " "),
    ],
)  # fmt: skip
def test_a_wrong_value_is_marked_and_nothing_typed_is_lost(open_rules, name, typed):
    page = open_rules()({name: typed, "spall-across_3": "177"})
    assert (list(page.context["form"].errors), RuleSet.objects.count()) == ([name], 0)
    assert 'value="177"' in page.text


def test_two_engineers_do_not_overwrite_each_other(cast, open_rules):
    first, second = open_rules(), open_rules()
    first({WIDTH_3: "1"})
    page = second({WIDTH_2: "0.2"})
    assert "changed these rules while" in page.text and RuleSet.objects.count() == 1
    assert second({WIDTH_2: "0.2", "version": page.context["form"]["version"].value()}).status_code == 302


def test_inches_are_typed_and_an_untouched_value_does_not_drift(cast, open_rules):
    open_rules()({WIDTH_2: "0.3"})
    use_us_units()
    open_rules()({WIDTH_3: "0.04"})
    assert RuleSet.objects.last().edits == {"reinforced_cracking": {"width_2": 0.3, "width_3": 1.016}}


def test_a_viewer_reads_the_rules_and_the_design_limits(cast, as_user):
    page = as_user(cast.viewer).get(f"/portfolios/{cast.portfolio.pk}/rules/").text
    assert all(words in page for words in ("0.3048", "defect 1110", "Eurocode 2", "ACI 224R", "0.41 mm"))
    assert "Save rules" not in page
