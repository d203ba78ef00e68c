from datetime import date
from itertools import permutations

import pytest
from django.utils import timezone

from assets import index, ratings
from assets.extras import extras_of
from assets.importing import staging
from assets.models import Rating, Structure

ITEMS = {
    "STATE_CODE_001": "10",
    "STRUCTURE_NUMBER_008": "   0042 A",
    "RECORD_TYPE_005A": "1",
    "FEATURES_DESC_006A": "'MILL CREEK, EAST  '",
    "FACILITY_CARRIED_007": "'O'HARA ROAD'",
    "LAT_016": "39300000",
    "LONG_017": "075153600",
    "ADT_029": "100",
    "OPEN_CLOSED_POSTED_041": "P",
    "STRUCTURE_TYPE_043B": "02",
    "DECK_COND_058": "7",
    "CULVERT_COND_062": "N",
    "DATE_OF_INSPECT_090": "420",
    "SCOUR_CRITICAL_113": "3",
}


def inventory(*rows):
    return "\r\n".join([",".join(ITEMS), *(",".join((ITEMS | row).values()) for row in rows)])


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


def test_what_a_file_does_not_say_is_left_alone(bring, stored):
    bring("id,name,lat,lon,aadt,Owner\nä1,Mill,1,2,50,County\n")
    assert bring("ID,name,aadt,Note\nä1,,60,Wet\n").updated == 1
    assert stored("name", "latitude", "traffic") == [("Mill", 1, 60)]
    assert extras_of(Structure.objects.get()) == {"Owner": "County", "Note": "Wet"}


def test_a_dry_run_counts_the_same_and_writes_nothing(bring, stored, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", 2)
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


def test_another_files_number_one_does_not_replace_a_structure(bring, stored):
    bring("id,name,lat,lon\n1,Mill Bridge,53,-1\n")
    assert "belongs to 'Mill Bridge'" in bring("id,name,lat,lon\n1,Hill Tunnel,54,-1\n").rejections[0].reason
    assert stored("name") == ["Mill Bridge"]
