"""The photos whose review is complete, so that what is not marked on them is not there."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet

from assets.models import Portfolio
from inspection.models import Finding, Photo, State, Survey, Verdict
from ml.kinds import Kind

BATCH = 50


@dataclass(frozen=True)
class Reviewed:
    photo: Photo  # With its survey, structure and analysis.
    kept: list[Finding]
    rejected: list[Finding]

    @property
    def kinds(self) -> frozenset[Kind]:
        """What the models looked for or a person marked. Any other kind is unknown, not absent."""
        assert self.photo.analysis
        slugs = {*self.photo.analysis.looked_for, *(finding.kind for finding in self.kept)}
        return frozenset(kind for kind in Kind if kind.slug in slugs)


def reviewed_photos(within: Portfolio | Survey) -> QuerySet[Photo]:
    """Usable close-ups with nothing left to decide. One with no findings counts once its survey is signed."""
    findings = Finding.objects.filter(photo=OuterRef("pk"), archived_at=None)
    scope = Q(survey=within) if isinstance(within, Survey) else Q(survey__structure__portfolio=within)
    return Photo.objects.live().filter(
        scope,
        Exists(findings) | Q(survey__stage=Survey.Stage.SIGNED),
        ~Exists(findings.filter(verdict=Verdict.UNREVIEWED)),
        analysis__state=State.DONE,
        analysis__usable=True,
        is_overview=False,
    )


def reviewed(within: Portfolio | Survey) -> Iterator[Reviewed]:
    """Each with its findings, read in batches: no cursor stays open while the caller works."""
    findings = Finding.objects.filter(archived_at=None).select_related("defect").defer("centre_lines")
    photos = reviewed_photos(within).select_related("survey__structure", "analysis").order_by("pk")
    last = 0
    while batch := list(photos.filter(pk__gt=last).prefetch_related(Prefetch("findings", findings))[:BATCH]):
        last = batch[-1].pk
        for photo in batch:
            kept, rejected, undecided = (
                [finding for finding in photo.findings.all() if finding.verdict == verdict]
                for verdict in (Verdict.ACCEPTED, Verdict.REJECTED, Verdict.UNREVIEWED)
            )
            if not undecided:  # Someone may have undone a decision between the two queries.
                yield Reviewed(photo, kept, rejected)
