import csv
import io
from datetime import date
from itertools import permutations

import pytest

from assets import ratings
from assets.models import Rating
from tests.assets.register.files import exported


def history():
    return [(str(each.date), each.condition) for each in Rating.objects.all()]


def edited_export(portfolio, **cells):
    (row,) = csv.DictReader(io.StringIO(exported(portfolio).decode("utf-8-sig")))
    return f"{','.join(row)}\n{','.join((row | cells).values())}\n"


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_component_that_is_left_out_carries_forward(bring, stored, order):
    files = [
        "id,inspected,deck rating,substructure rating\nA,2022-05-01,6,3\n",
        "id,inspected,deck rating\nA,2023-05-01,8\n",
        "id,inspected,deck rating,substructure rating\nA,2024-05-01,7,\n",
    ]
    for at in order:
        bring(files[at])
    assert list(Rating.objects.values_list("deck", "substructure")) == [(7, 3), (8, 3), (6, 3)]
    assert stored("condition", "lowest_rating") == [("poor", 3)]
    assert [bring(each).unchanged for each in files] == [1, 1, 1]


@pytest.mark.parametrize(("row", "condition"), [("8,N,", "good"), ("8,7,", "good"), ("8,,poor", "poor")])
def test_a_component_that_is_given_does_not(bring, stored, row, condition):
    header = "id,inspected,deck rating,substructure rating,condition\n"
    bring(f"{header}A,2022-05-01,6,3,\n")
    assert bring(f"{header}A,2024-05-01,{row}\n").updated == 1
    assert stored("condition") == [condition]


@pytest.mark.parametrize("deck", ["", "8"])
@pytest.mark.parametrize("cleared", [{}, {"rated_on": ""}])
@pytest.mark.parametrize("is_an_engineers", [False, True])
def test_an_edited_export_adds_a_rating(bring, stored, portfolio, cast, deck, cleared, is_an_engineers):
    bring(f"id,inspected,condition,deck rating\nA,2020-05-01,good,{deck}\n")
    if is_an_engineers:
        structure = portfolio.structure_set.get()
        ratings.record(Rating(structure=structure, date=date(2021, 1, 4), deck=7, made_by=cast.engineer))
    before, unedited = history(), exported(portfolio)
    assert bring(unedited).unchanged == 1
    content = edited_export(portfolio, inspected_on="2024-05-01", condition="poor", **cleared)
    assert (bring(content).updated, bring(content).unchanged, bring(unedited).unchanged) == (1, 1, 1)
    assert history() == [("2024-05-01", "poor"), *before]
    assert stored("condition", "inspected_on") == [("poor", date(2024, 5, 1))]


@pytest.mark.parametrize("first", ["A,,", "A,good,"])
def test_an_edited_export_dates_a_first_dated_rating(bring, portfolio, first):
    bring(f"id,condition,inspected\n{first}\n")
    bring(edited_export(portfolio, inspected_on="2024-05-01", condition="poor"))
    assert history()[0] == ("2024-05-01", "poor")


@pytest.mark.parametrize("cells", [{"deck_rating": "3"}, {"condition": "poor"}])
def test_the_edited_cell_of_an_export_decides(bring, portfolio, cells):
    bring("id,inspected,deck rating\nA,2020-05-01,8\n")
    content = edited_export(portfolio, **cells)
    assert (bring(content).updated, bring(content).unchanged) == (1, 1)
    assert history() == [("2020-05-01", "poor")]
