from datetime import date
from itertools import permutations

import pytest
from django.utils import timezone

from assets import index, ratings
from assets.extras import extras_of
from assets.importing import staging
from assets.models import Portfolio, Rating, Structure
from tests.assets.register.files import exported, inventory


def test_an_inventory_row(bring, stored):
    culvert = {"STRUCTURE_NUMBER_008": "C", "STRUCTURE_TYPE_043B": "19", "DECK_COND_058": "N"}
    culvert |= {"CULVERT_COND_062": "0", "LAT_016": "00000000", "DATE_OF_INSPECT_090": "1191"}
    guam = {"STRUCTURE_NUMBER_008": "G", "STATE_CODE_001": "66", "LONG_017": "144450000"}
    outcome = bring(inventory({}, {"RECORD_TYPE_005A": "2"}, culvert, guam))
    assert (outcome.created, outcome.rejected, outcome.unplaced) == (3, 0, 1)
    assert stored("reference", "kind", "longitude", "condition", "inspected_on") == [
        ("0042 A", "bridge", -75.26, "good", date(2020, 4, 1)),
        ("C", "culvert", None, "poor", date(1991, 11, 1)),
        ("G", "bridge", 144.75, "good", date(2020, 4, 1)),
    ]
    assert stored("name", "scour", "posting")[0] == (
        "O'HARA ROAD over MILL CREEK, EAST",
        "critical",
        "restricted",
    )


def test_an_inventory_that_has_been_through_a_spreadsheet(bring, stored):
    bring(inventory({"RECORD_TYPE_005A": "1.0", "SCOUR_CRITICAL_113": "3.0", "LAT_016": '"39,300,000"'}))
    assert stored("scour", "latitude") == [("critical", 39.5)]


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_years_in_any_order_give_one_history(bring, stored, order):
    other = {"STRUCTURE_NUMBER_008": "Z", "DATE_OF_INSPECT_090": "124"}
    years = [
        inventory({}),
        inventory({"DATE_OF_INSPECT_090": "522", "DECK_COND_058": "3", "ADT_029": "200"}),
        inventory({"DATE_OF_INSPECT_090": "522", "DECK_COND_058": "4", "ADT_029": "300"}, other),
    ]
    for year in order:
        bring(years[year])
    structure = Structure.objects.get(reference="0042 A")
    assert (structure.traffic, structure.condition, structure.lowest_rating) == (300, "poor", 4)
    assert extras_of(structure)["ADT_029"] == "300"
    assert [(r.date.year, r.deck) for r in structure.ratings.all()] == [(2022, 4), (2022, 3), (2020, 7)]
    revisions = stored("revision")
    assert [bring(year).updated for year in years] == [0, 0, 0]
    assert stored("revision") == revisions


def test_two_states_may_use_one_number(bring, stored):
    bring(inventory({}))
    both = inventory({"STATE_CODE_001": "24", "ADT_029": "5"}, {})
    assert (bring(both).created, bring(both).unchanged) == (1, 2)
    assert stored("reference", "traffic") == [("0042 A", 100), ("0042 A (state 24)", 5)]


def test_two_states_stay_apart_after_moving_by_export(bring, portfolio):
    bring(both := inventory({"STATE_CODE_001": "24"}, {}).replace("0042 A", "1"))
    bring(exported(portfolio), into=(other := Portfolio.objects.create(name="Other")))
    assert bring(both, into=other).unchanged == 2


def test_what_a_file_does_not_say_is_left_alone(bring, stored):
    bring("id,name,lat,lon,aadt,Owner\nä1,Mill,1,2,50,County\n")
    assert bring("ID,name,aadt,Note\nä1,,60,Wet\n").updated == 1
    assert stored("name", "latitude", "traffic") == [("Mill", 1, 60)]
    assert extras_of(Structure.objects.get()) == {"Owner": "County", "Note": "Wet"}


def test_a_dry_run_counts_the_same_and_writes_nothing(bring, stored, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 2)
    monkeypatch.setattr(staging, "ROWS_IN_MEMORY", 2)
    bring("id,aadt\nA,1\nB,1\n")
    content = "id,aadt,condition,inspected\nC,1,good,2019\nA,1,,\nb,2,,\nD,1,,\nD,2,,\nC,2,poor,2021\n"
    expected = {"created": 2, "updated": 2, "unchanged": 1, "rejected": 1}
    assert bring(content, dry_run=True).counts == expected
    assert stored("traffic") == [1, 1]
    assert bring(content).counts == expected
    assert stored("traffic", "condition") == [(1, ""), (2, ""), (2, "poor"), (1, "")]
    assert Rating.objects.count() == 2


def test_the_map_sees_an_import(bring, cast):
    assert len(index.select(cast.viewer, {"condition": ["poor"]})) == 0
    bring("id,condition\nB-1,poor\nB-2,poor\n", into=cast.portfolio)
    assert len(index.select(cast.viewer, {"condition": ["poor"]})) == 2


def test_another_portfolio_is_untouched(bring, cast):
    assert bring("id,name\nB-1,Ours\n").created == 1
    assert Structure.objects.get(portfolio=cast.portfolio).name == "Mill Lane"


def test_an_archived_structure_stays_archived(bring, stored):
    bring("id,name\nA,Old\n")
    Structure.objects.all().change(archived_at=timezone.now())
    assert "archived" in bring("id,name\nA,New\n").rejections[0].reason
    assert stored("name") == ["Old"]


def test_an_engineers_rating_outlives_an_import(bring, stored, cast, portfolio):
    content = "id,condition,inspected\nA,good,2020-01-05\n"
    bring(content)
    structure = portfolio.structure_set.get()
    ratings.record(Rating(structure=structure, date=date(2020, 1, 5), deck=3, made_by=cast.engineer))
    assert bring(content).unchanged == bring(content.replace("good", "fair")).unchanged == 1
    assert stored("condition") == ["poor"]


def test_made_up_references_last_and_merge_nothing(bring, stored):
    header, rows = "lat,lon,code,condition\n", ["1,2,x,good\n", "1,2,x,good\n", "1,2,y,good\n"]
    rows += [f"{n},4,x,good\n" for n in range(5)]
    assert bring(header + "".join(rows)).created == 8
    assert bring(header + "".join(reversed(rows))).unchanged == 8
    assert bring(header + "".join(rows).replace("good", "poor")).updated == 8
    assert bring("lat,lon,sign\n3,4,stop\n").created == 1


@pytest.mark.parametrize(
    ("row", "is_rejected"),
    [
        ("Church wall,51.51,-1.21,wall", True),
        ("Church wall,51.5,-1.2,wall", True),
        ("Church wall,,,wall", True),
        ("Church Bridge,51.502,-1.2,bridge", True),
        ("Old Mill Bridge,51.5005,-1.2,bridge", False),
        ("Mill Bridge,51.51,-1.21,culvert", False),
    ],
)
def test_another_files_number_one_does_not_replace_a_structure(bring, stored, row, is_rejected):
    bring("id,name,lat,lon,type\n1,Mill Bridge,51.5,-1.2,bridge\n")
    outcome = bring(f"id,name,lat,lon,type\n1,{row}\n")
    assert ["belongs to 'Mill Bridge'" in each.reason for each in outcome.rejections] == [True] * is_rejected
    assert stored("name") == ["Mill Bridge" if is_rejected else row.split(",")[0]]


@pytest.mark.parametrize(("day", "posting"), [("04/2024", "closed"), ("2024", "closed"), ("03/2024", "open")])
def test_a_month_is_compared_as_a_month(bring, stored, day, posting):
    bring("id,name,inspected,posting\nA,Mill,2024-04-15,open\n")
    outcome = bring(f"id,inspected,posting\nA,{day},closed\n")
    assert stored("posting", "inspected_on") == [(posting, date(2024, 4, 15))]
    assert outcome.withheld == [("A", "Mill", "posting", "open", "closed")] * (posting == "open")


def test_a_typed_date_does_not_block_a_newer_edition(bring, stored):
    bring(inventory({"SCOUR_CRITICAL_113": "8"}))
    Structure.objects.all().change(inspected_on=date(2025, 6, 1), posting="closed")
    bring(inventory({"DATE_OF_INSPECT_090": "424", "ADT_029": "900", "OPEN_CLOSED_POSTED_041": "A"}))
    assert stored("scour", "traffic", "posting", "inspected_on") == [
        ("critical", 900, "closed", date(2025, 6, 1))
    ]


@pytest.mark.parametrize("numbers", [("0001496", "1496"), ("1496", "0001496")])
def test_dropped_zeros_make_no_twin(bring, stored, numbers):
    bring(inventory({"STRUCTURE_NUMBER_008": numbers[0]}))
    assert bring(inventory({"STRUCTURE_NUMBER_008": numbers[1], "ADT_029": "7"})).updated == 1
    assert stored("reference", "traffic") == [(numbers[0], 7)]
    assert bring(inventory(*({"STRUCTURE_NUMBER_008": each} for each in numbers))).created == 1
    assert bring(inventory({"STRUCTURE_NUMBER_008": "1.496E+14"})).rejected == 1


def test_what_a_newer_edition_leaves_out_is_counted(bring):
    gone = {"STRUCTURE_NUMBER_008": "GONE"}
    bring(inventory({}, gone, {"STRUCTURE_NUMBER_008": "MD", "STATE_CODE_001": "24"}))
    assert bring(inventory({"DATE_OF_INSPECT_090": "424"})).notes == [
        "1 structure is in an earlier edition and missing from this one. Nothing is removed. See GONE."
    ]
    assert not any("missing from" in note for note in bring(inventory(gone)).notes)


def test_a_new_row_that_looks_like_a_structure_is_named(bring):
    bring("id,name,lat,lon\nA,Mill,51.5,-1.2\n")
    (note,) = bring("id,name,lat,lon\nB,MILL,51.5,-1.2\nC,Mill,52,-1.2\n").notes
    assert note.startswith("1 row: new, but with the name and position") and note.endswith("See B.")


@pytest.mark.parametrize("place", ["51.5,-1.2", ","])
def test_namesakes_with_no_references_keep_their_own_rows(bring, portfolio, place):
    def register(*rows):
        outcome = bring("name,lat,lon,Side,Note\n" + "".join(f"Mill,{place},{row}\n" for row in rows))
        return outcome.created, [tuple(extras_of(s).values()) for s in portfolio.structure_set.order_by("pk")]

    register("west,old")
    assert register("west,new") == (0, [("west", "new")])
    assert register("east,a", "west,new") == (1, [("west", "new"), ("east", "a")])
    assert register("west,b", "north,c", "east,d") == (1, [("west", "b"), ("east", "d"), ("north", "c")])
    assert register("north,e") == (0, [("west", "b"), ("east", "d"), ("north", "e")])


def test_references_with_quotes_and_braces_are_found_again(bring):
    content = 'id,name\n"a""b",x\nc\\,y\n"{d,e}",z\nNULL,w\n'
    assert (bring(content).created, bring(content).unchanged) == (4, 4)
