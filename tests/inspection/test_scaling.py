"""What keeps large surveys quick gives the answers that reading everything would."""

import random
from collections import Counter
from contextlib import suppress
from datetime import date
from itertools import pairwise

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from assets import paging
from assets.models import ConditionSummary, Portfolio, Rating, Structure
from inspection import assigning, census, changes, summary
from inspection.api import paging as api_paging
from inspection.api.tracking import ChangeSerializer
from inspection.history import editing
from inspection.models import Change, Defect, Finding, FindingState, Matching, Pair, Photo, Survey, Totals
from inspection.rating import totals
from inspection.rating.quantities import table_of
from inspection.rating.upkeep import after_migrating, catch_up
from inspection.review import edits, queue, recording
from inspection.review.order import first_places
from inspection.tracking import deciding, settling
from inspection.tracking.examining import due
from inspection.tracking.reshoot import shots
from ml.errors import InputError
from ml.kinds import Kind
from tests.inspection.rating import crack, element, patch, photograph
from tests.inspection.signing import sign

WHOLE, HALF = 2**128 - 1, 2**64 - 1  # Of a finding, as the bits of a link.


def decide(cast, finding, verdict):
    finding = Finding.objects.get(pk=finding.pk)
    return recording.apply(finding.photo.survey, edits.decide([finding], verdict), cast.inspector)


def settle(cast):
    with summary.changing(cast.structure.pk):
        settling.settle(cast.structure.pk)


def pair(first, second, share, only=None):
    ours, theirs = (list(photo.findings.values_list("pk", flat=True))[:only] for photo in (first, second))
    seen = {pk: ["crack", True, 1, 900, 900, 900, 0, 0, 0, 9] for pk in ours + theirs}
    Pair.objects.create(
        first=first,
        second=second,
        stage=Pair.Stage.ALIGNED,
        links=[[a, b, share, share] for a, b in zip(ours, theirs, strict=False)],
        evidence=seen if first.survey != second.survey else {},
    )


@pytest.fixture
def follow(cast):
    """Each place has two cracks, shares one with its neighbour, and is taken again each year."""
    deck = element(cast)

    def add(places, years=(2022, 2024, 2026)):
        shelves = []
        for year in years:
            survey = Survey.objects.get_or_create(structure=cast.structure, date=date(year, 5, 4))[0]
            found = (crack(0.5 + year % 4), crack(0.2, y_mm=900))
            shelves.append([photograph(survey, *found, element=deck) for _ in range(places)])
            for neighbours in zip(shelves[-1][::2], shelves[-1][1::2], strict=False):
                pair(*neighbours, HALF, only=1)
        for before, after in pairwise(shelves):
            for both in zip(before, after, strict=True):
                pair(*both, WHOLE)
        settle(cast)
        return shelves

    return add


def derived():
    return (
        list(Finding.objects.values_list("pk", "defect", "repeated")),
        list(Defect.objects.values_list("pk", "merged_into", "is_due")),
        list(Change.objects.values()),
        list(Totals.objects.order_by("pk").values()),
    )


@pytest.mark.parametrize("seed", range(3))
def test_settling_what_is_due_leaves_nothing_for_settling_everything(cast, follow, monkeypatch, seed):
    monkeypatch.setattr(totals, "BLOCK", 2)
    follow(3)
    rng, user, undoable = random.Random(seed), cast.inspector, []

    def any_of(rows):
        return rng.choice(list(rows))

    def standing():
        return any_of(Finding.objects.standing())

    def rule():
        change = any_of(Change.objects.all())
        deciding.rule(change.survey, [change.pk], rng.choice(["repaired", "grown", ""]), user)

    def remove():
        photo = any_of(Photo.objects.live())
        assigning.remove(photo.survey, [photo.pk], user)

    def move():
        with changes.describing(survey := any_of(Survey.objects.all()), user):
            Survey.objects.filter(pk=survey.pk).update(date=date(rng.randrange(2015, 2026), 1, 1))

    def change_kind():
        finding = standing()
        with editing(finding.photo.survey):
            (other,) = recording.new_defects(cast.structure.pk, ["efflorescence"])
            Finding.objects.filter(pk=finding.pk).update(kind="efflorescence", defect=other)
            finding.photo.save()

    acts = [
        lambda: undoable.append(decide(cast, standing(), "rejected")),
        lambda: undoable and recording.undo(undoable.pop(), user),
        lambda: deciding.unlink(standing(), user),
        lambda: deciding.link(standing(), standing().defect, user),
        lambda: deciding.part_photos(any_of(Pair.objects.live()), user),
        *(rule, remove, move, change_kind),
    ]
    for number, act in enumerate(rng.sample(acts, len(acts)) + rng.sample(acts, 3)):
        with suppress(InputError):
            act()
        if number % 2:
            settle(cast)
            settled = derived()
            with summary.changing(cast.structure.pk):
                settling.settle_around(cast.structure.pk, Defect.objects.values_list("pk", flat=True))
                totals.add_up(Photo.objects.all())
            assert derived() == settled


def test_a_rejection_that_a_ruling_saw_and_that_is_then_undone_is_noticed(cast, follow):
    (_,), (last,) = follow(1, years=(2024, 2026))
    finding = last.findings.first()
    rejection = decide(cast, finding, "rejected")
    change = Change.objects.get(defect=finding.defect)
    deciding.rule(last.survey, [change.pk], "", cast.inspector)
    assert Change.objects.get(pk=change.pk).is_kept
    recording.undo(rejection, cast.inspector)
    settle(cast)
    assert not Change.objects.get(pk=change.pk).is_kept


def test_a_decision_reads_only_the_defects_that_it_bears_on(cast, follow, monkeypatch):
    *_, last = follow(4)
    read, trace = [], settling.identity.trace
    monkeypatch.setattr(settling.identity, "trace", lambda f: read.append(len(f.sightings)) or trace(f))
    finding = last[0].findings.last()
    deciding.rule(cast.survey, [Change.objects.get(finding=finding).pk], "grown", cast.inspector)
    deciding.unlink(finding, cast.inspector)
    assert (read, Finding.objects.count()) == ([3, 3, 3], 24)
    settle(cast)
    read.clear()
    decide(cast, last[3].findings.last(), "accepted")
    settle(cast)
    assert read == []


def test_totals_add_up_over_blocks_and_follow_each_change(cast, follow, monkeypatch, inspector):
    monkeypatch.setattr(totals, "BLOCK", 1)  # So that photos that share a defect are in different blocks.
    (photos,) = follow(4, years=[2026])
    photograph(cast.survey, patch(Kind.SPALLING, 200, 100), crack(3), scale=None)
    decide(cast, photos[0].findings.last(), "rejected")
    decide(cast, photos[1].findings.last(), "accepted")
    assigning.remove(cast.survey, [photos[3].pk], cast.inspector)
    settle(cast)
    found, standing = summary.summary_of(cast.survey), Finding.objects.standing()
    assert (found.kinds, found.findings, found.unreviewed) == ({"crack": 5, "spalling": 1}, 7, 6)
    assert (found.max_width_mm, found.cracks_without_mm) == (2.5, 1)
    table = table_of(cast.survey)
    deck, loose = table.assessment.elements
    states = FindingState.objects.filter(photo__in=photos[:3])
    assert deck.findings == Counter(states.values_list("state", flat=True)) == {3: 3, 1: 2}
    assert (deck.examples[3], loose.findings, deck.photos.total()) == (
        photos[0].findings.first().pk,
        {0: 2},
        3,
    )
    whole = Photo.objects.get(pk=photos[2].pk).rated.extents["m2"][2]
    assert table.rows[0].suggested[2] == pytest.approx(2.5 * whole)
    assert queue.waiting_photos(cast.survey.pk) == first_places(standing)
    assert {shot.photo_id for shot in shots(cast.structure.pk)} == {each.photo_id for each in standing}


def test_accepting_a_finding_rates_nothing_and_queues_nothing(cast, follow):
    ((photo,),) = follow(1, years=[2026])
    Matching.objects.update(state="done")
    finding = Finding.objects.select_related("photo__survey", "defect").filter(photo=photo).first()
    with CaptureQueriesContext(connection) as queries:
        recording.apply(cast.survey, edits.decide([finding], "accepted"), cast.inspector)
    assert len(queries) <= 30
    assert (summary.summary_of(cast.survey).unreviewed, Matching.objects.get().state) == (1, "done")


def test_a_large_structures_summary_is_left_to_a_worker(cast, follow, monkeypatch, work):
    ((photo, _),) = follow(2, years=[2026])
    for pk, digest in due(cast.structure.pk).items():
        Pair.objects.filter(pk=pk).update(examined=digest)
    catch_up()
    monkeypatch.setattr(summary, "LARGE", 3)
    for left, finding, worker in zip((3, 2), photo.findings.all(), (catch_up, work), strict=True):
        with CaptureQueriesContext(connection) as queries:
            decide(cast, finding, "rejected")
        assert not any("conditionsummary" in each["sql"] for each in queries)
        assert summary.summary_of(cast.survey).findings == left
        revision = Structure.objects.get().revision
        worker()
        assert (ConditionSummary.objects.get().findings, Matching.objects.get().is_summary_due) == (
            left,
            False,
        )
        assert Structure.objects.get().revision > revision


def test_a_summary_that_was_overtaken_stays_due(cast, monkeypatch):
    photo = photograph(cast.survey, crack(1), crack(2, y_mm=900))
    monkeypatch.setattr(summary, "LARGE", 0)
    summary.refresh(cast.structure.pk)
    with monkeypatch.context() as meanwhile:
        assess = summary.assess
        meanwhile.setattr(
            summary,
            "assess",
            lambda *a, **k: (decide(cast, photo.findings.first(), "rejected"), assess(*a, **k))[1],
        )
        summary.write_due_summary(cast.structure.pk)
    assert (ConditionSummary.objects.get().findings, Matching.objects.get().is_summary_due) == (2, True)
    catch_up()
    assert ConditionSummary.objects.get().findings == 1


def test_long_lists_are_counted_once_and_page_as_short_ones_do(
    cast, follow, inspector, as_user, monkeypatch, request
):
    *_, last = follow(2, years=(2024, 2026))
    other = Structure.objects.create(portfolio=cast.portfolio, reference="B-2", name="Ford")
    photograph(Survey.objects.create(structure=other), crack(1), patch(Kind.SPALLING, 200, 100))
    lists = [
        *("photos/?", "findings/?", "findings/?kind=crack&state=3", f"findings/?structure={other.pk}"),
        *(
            "defects/?",
            "defects/?status=unchanged",
            "changes/?needs_confirming=false",
            "pairs/?stage=aligned",
        ),
    ]

    def read(few, client=inspector):
        monkeypatch.setattr(census, "FEW", few)
        answers = []
        for address in lists:
            address = f"/api/v1/{address}&page_size=3"
            while address:
                answers.append(client.get(address).json())
                address = answers[-1]["next"]
        return answers

    for module in (paging, api_paging):
        monkeypatch.setattr(module, "SPAN", 2)
    request.addfinalizer(census.forget)
    assert read(0) == read(10**9)
    decide(cast, last[0].findings.first(), "rejected")
    assigning.remove(cast.survey, [last[1].pk], cast.inspector)
    Structure.objects.filter(pk=other.pk).change(archived_at="2026-06-01T00:00Z")
    assert read(10**9) == read(0)
    with CaptureQueriesContext(connection) as queries:
        assert inspector.get("/api/v1/findings/").data["count"] == 6
    assert not any("COUNT(" in each["sql"] for each in queries)
    assert {each["count"] for each in read(0, as_user(cast.outsider))} == {0}


def test_an_upgrade_adds_up_a_signed_survey(cast):
    photograph(cast.survey, crack(2), crack(0.2, y_mm=900), element=element(cast))
    sign(cast)
    before = summary.summary_of(cast.survey), table_of(cast.survey)
    Totals.objects.all().delete()
    after_migrating()
    assert (summary.summary_of(cast.survey), table_of(cast.survey)) == before and before[0].findings == 2


@pytest.mark.parametrize("elsewhere", [1, 9])
def test_ratings_are_counted_as_they_are_listed(cast, inspector, elsewhere):
    other = Portfolio.objects.create(name="Another owner")
    for number, portfolio in enumerate([cast.portfolio] * 4 + [other] * elsewhere):
        structure = Structure.objects.create(portfolio=portfolio, reference=f"R-{number}", name="Ford")
        Rating.objects.bulk_create(Rating(structure=structure, condition="fair") for _ in range(2))
    Structure.objects.filter(reference__in=["R-0", "R-4"]).change(archived_at="2026-06-01T00:00Z")
    listed = inspector.get("/api/v1/ratings/").json()
    assert listed["count"] == len(listed["results"]) == 6


def test_a_change_shows_the_fields_of_its_schema(follow, inspector):
    follow(2, years=(2024, 2026))
    assert [*inspector.get("/api/v1/changes/").json()["results"][0]] == [*ChangeSerializer().fields]
