import gzip
import json
import random
from datetime import date

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from assets import overview, ratings, schedule
from assets.index import select
from assets.index.table import fold
from assets.mapping import tiles
from assets.models import FindingCount, Membership, Rating, Structure


@pytest.fixture
def add(cast):
    def structure(reference, name="Bridge", at=(10, 20), portfolio=cast.portfolio, **fields):
        latitude, longitude = at or (None, None)
        return Structure.objects.create(
            portfolio=portfolio,
            reference=reference,
            name=name,
            latitude=latitude,
            longitude=longitude,
            **fields,
        )

    return structure


def references(client, query=""):
    response = client.get(f"/api/v1/structures/?{query}")
    assert response.status_code == 200, response.data
    return [row["reference"] for row in response.data["results"]]


def rate(structure, day, deck):
    ratings.record(Rating(structure=structure, date=day, deck=deck))


def test_each_filter(cast, add, inspector):
    today = timezone.localdate()
    add("A", "Ponte São JOÃO", condition="poor", scour="critical", inspected_on=date(2001, 4, 1))
    add("C", "Мост", kind="tunnel", condition="good", inspected_on=today, interval_months=1)
    unplaced = add("D", at=None, posting="closed", inspected_on=today)
    add("E", "Ponte", portfolio=cast.other_portfolio, condition="poor")
    FindingCount.objects.create(structure=unplaced, kind="spalling", state=2, count=1)
    for query, expected in {
        "": "A B-1 C D",
        "q=joao+PONTE": "A",
        "q=мОСТ": "C",
        "q=b-1": "B-1",
        "q=%25": "",
        "q=p+o+n+t+e+s+a+j+ao+jo": "A",
        "condition=poor&condition=not_rated": "A B-1 D",
        "kind=tunnel": "C",
        "scour=critical": "A",
        "posting=closed": "D",
        "defect=spalling": "D",
        "defect=crack": "",
        "due=overdue": "A",
        "due=soon&due=unknown": "B-1 C",
        "unplaced=true": "D",
        "bbox=19,9,21,11": "A C",
        "bbox=19,9,21,11&condition=good": "C",
        "reference=c": "C",
        f"portfolio={cast.other_portfolio.pk}": "",
        "sort=condition": "A C B-1 D",
        "sort=due": "A C D B-1",
        "sort=-reference&page_size=2&page=2": "B-1 A",
    }.items():
        assert references(inspector, query) == expected.split(), query


@pytest.mark.parametrize(
    "query", ["bbox=north", "bbox=nan,0,1,1", "bbox=2,0,1,1", "condition=bad", "q=a%00", "portfolio=x"]
)
@pytest.mark.parametrize(
    "url", ["/", "/map/markers.json", "/map/photos.json", "/dashboard/", "/worklist/", "/api/v1/structures/"]
)
def test_a_wrong_filter_is_refused_and_never_ignored(inspector, url, query):
    assert inspector.get(f"{url}?{query}").status_code == 400


def test_every_kind_of_change_reaches_the_list_at_once(cast, add, as_user):
    client, url = as_user(cast.admin), f"/api/v1/structures/{cast.structure.pk}/"
    assert references(client, "q=mill") == ["B-1"]
    add("A", "Mill Race")
    client.patch(
        url,
        {
            "name": "Ford",
            "inspected_on": timezone.localdate().replace(day=1, year=timezone.localdate().year - 1),
        },
    )
    assert references(client, "q=mill") == ["A"]
    assert references(client, "due=overdue") == []
    client.patch(f"/api/v1/portfolios/{cast.portfolio.pk}/", {"interval_months": 6})
    assert references(client, "due=overdue") == ["B-1"]
    client.post("/api/v1/ratings/", {"structure": cast.structure.pk, "date": "2020-01-01", "deck": 4})
    assert references(client, "condition=poor") == ["B-1"]
    client.delete(url)
    assert references(client) == ["A"]


def test_the_order_stays_true_as_structures_are_added_and_renamed(cast, add):
    rng, structures = random.Random(0), [cast.structure]
    Membership.objects.create(user=cast.viewer, portfolio=cast.other_portfolio, role=1)
    for number in range(40):
        name, portfolio = rng.choice("abcDÉf"), rng.choice([cast.portfolio, cast.other_portfolio])
        if number % 3:
            structures.append(add(f"{rng.random()}", name, portfolio=portfolio))
        else:
            Structure.objects.filter(pk=rng.choice(structures).pk).change(name=name)
        if rng.random() < 0.5:
            expected = sorted(Structure.objects.all(), key=lambda s: (fold(s.name), s.reference.lower()))
            assert select(cast.viewer).sorted("name")[:] == expected


def test_clusters_count_every_structure_once_with_its_condition(add, inspector):
    for number in range(200):
        add(str(number), at=(10 + number / 1000, 20), condition=["good", "poor", "", "good"][number % 4])
    answer = inspector.get("/map/markers.json?zoom=3").json()
    assert [each["name"] for each in answer["structures"]] == ["Mill Lane"]
    assert [(each["counts"], each["bbox"]) for each in answer["clusters"]] == [
        ({"good": 100, "poor": 50, "not_rated": 50}, [20, 10, 20, 10.199])
    ]
    for zoom in (0, 9, 12, 22):
        answer = inspector.get(f"/map/markers.json?zoom={zoom}&bbox=19,9,21,10.0995").json()
        assert (
            len(answer["structures"]) + sum(sum(each["counts"].values()) for each in answer["clusters"])
            == 100
        )


def test_a_line_is_drawn_where_its_pin_is_out_of_view_and_moves_with_its_pin(inspector):
    road = {"reference": "R", "name": "Road", "line": [[[0, 0], [1, 0], [4, 0]]]}
    made = inspector.post("/api/v1/structures/", road, format="json").data
    assert (made["latitude"], made["longitude"]) == (0, 2)
    answer = inspector.get("/map/markers.json?zoom=8&bbox=3,-1,5,1").json()
    assert (answer["structures"], answer["lines"][0]["parts"]) == (
        [],
        [[[0, pytest.approx(3, abs=0.01)], [0, 4]]],
    )
    assert inspector.get("/map/markers.json?zoom=8&bbox=3,0,3,0").status_code == 200
    url = f"/api/v1/structures/{made['id']}/"
    assert inspector.patch(url, {"latitude": 1}, format="json").data["line"] == [[[0, 1], [1, 1], [4, 1]]]
    for wrong in ([[[0, 0]]], [[0, 0], [1, 1]], "road", [[[0, 0], [500000, 1]]], [], {"a": 1}):
        assert inspector.patch(url, {"line": wrong}, format="json").status_code == 400


@pytest.mark.parametrize(
    "url",
    [
        "/",
        "/map/markers.json?zoom=18",
        "/dashboard/",
        "/worklist/",
        "/api/v1/structures/",
        "/api/v1/worklist/",
    ],
)
def test_queries_do_not_grow_with_the_rows(add, inspector, url):
    counts = []
    for numbers in (range(2), range(2, 30)):
        for number in numbers:
            rate(add(str(number), at=(number, number), detour_km=30), date(2020, 1, 1), 3)
        with CaptureQueriesContext(connection) as queries:
            assert inspector.get(url).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_condition_over_the_years_carries_each_rating_forward(cast, add):
    first, second = add("A"), add("C")
    for structure, year, month, deck in [
        (first, 2023, 1, 4),
        (first, 2020, 1, 8),
        (second, 2021, 9, 5),
        (second, 2021, 2, 3),
    ]:
        rate(structure, date(year, month, 1), deck)
    years, series = overview.condition_by_year(select(cast.viewer))
    assert years == ["2020", "2021", "2022", "2023"]
    assert {each.label: each.counts for each in series} == {
        "Poor": [0, 0, 0, 1],
        "Fair": [0, 1, 1, 1],
        "Good": [1, 1, 1, 0],
        "No rating yet": [2, 1, 1, 1],
    }
    assert Structure.objects.values_list("condition", "lowest_rating").get(pk=first.pk) == ("poor", 4)


def test_findings_and_due_inspections_are_charted(cast, add):
    for structure in (
        add("A", inspected_on=date(2001, 1, 1)),
        add("C", inspected_on=timezone.localdate(), interval_months=12),
    ):
        FindingCount.objects.create(structure=structure, kind="spalling", state=3, count=2)
    kinds, series = overview.findings_by_kind(select(cast.viewer))
    assert {
        each.label: dict(zip(kinds, each.counts, strict=True))["Spalling"]
        for each in series
        if any(each.counts)
    } == {"State 3": 4}
    _, (overdue, ahead) = overview.inspections_due(select(cast.viewer))
    assert (overdue.counts[0], ahead.counts) == (1, [0, 0, 0, 0, 0, 1, 0, 0, 0])


@pytest.mark.parametrize(
    ("months", "due"), [(24, date(2026, 4, 30)), (10, date(2025, 2, 28)), (8, date(2024, 12, 31))]
)
def test_an_inspection_is_due_by_the_end_of_its_month(months, due):
    assert schedule.due_on(date(2024, 4, 1), months) == due


@pytest.mark.parametrize(
    "wrong", [{"deck": 10}, {}, {"deck": 4, "condition": "good"}, {"deck": 4, "date": "2999-01-01"}]
)
def test_page_and_api_refuse_the_same_ratings(cast, as_user, wrong):
    client, fields = as_user(cast.engineer), {"structure": cast.structure.pk, "date": "2020-01-01"} | wrong
    assert client.post("/api/v1/ratings/", fields).status_code == 400
    assert client.post(f"/structures/{cast.structure.pk}/rate/", fields).status_code == 200
    assert not Rating.objects.exists()


def test_rating_one_component_keeps_the_others(cast, as_user):
    client, fields = as_user(cast.engineer), {"structure": cast.structure.pk, "date": "2024-01-01", "deck": 8}
    client.post(
        "/api/v1/ratings/", fields | {"date": "2020-01-01", "deck": 4, "substructure": 5}, format="json"
    )
    assert client.get(f"/structures/{cast.structure.pk}/rate/").context["form"].initial["substructure"] == 5
    assert client.post("/api/v1/ratings/", fields, format="json").data["condition"] == "fair"
    assert (
        client.post("/api/v1/ratings/", fields | {"substructure": None}, format="json").data["condition"]
        == "good"
    )


def test_only_an_engineer_rates(cast, inspector):
    assert (
        inspector.post(
            "/api/v1/ratings/", {"structure": cast.structure.pk, "date": "2020-01-01", "deck": 4}
        ).status_code
        == 403
    )


def test_outside_tiles_wait_for_a_click_unless_the_operator_named_them():
    assert [each["on"] for each in tiles.layers("", "", "", "")] == [False]
    assert tiles.layers("off", "", "", "") == []
    named = tiles.layers(
        "https://{s}.example.org/{z}/{x}/{y}.png", "", "https://sky.example.org/{z}/{y}/{x}", ""
    )
    assert [each["on"] for each in named] == [True, False]
    assert tiles.origins(named) == ["https://*.example.org", "https://sky.example.org"]


def test_the_basemap_needs_no_other_server(inspector):
    sent = inspector.get("/map/outlines.json").content
    layers = json.loads(gzip.decompress(sent))
    coast = np.concatenate([np.reshape(ring, (-1, 2)).cumsum(axis=0) / 100 for ring in layers["land"]])
    assert np.abs(coast - (50.07, -5.71)).max(axis=1).min() < 0.2  # Land's End.
    assert len(sent) < 300_000
    assert layers["borders"]
