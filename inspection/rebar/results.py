"""A specimen's cuts in their order along the bar, and what they say together."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from django.template.defaultfilters import pluralize

from inspection.rebar.models import Picture, Section, Specimen
from ml.rebar.bar import Bar, natural_key, summarise
from ml.rebar.section import Figures

# A new bar may weigh this much less than its nominal size says under ASTM A615.
ROLLING_TOLERANCE_PERCENT = 6.0


@dataclass(frozen=True)
class Cut:
    """A section, or a picture that has none and so stands for a cut that was not measured."""

    number: int
    picture: Picture
    section: Section | None
    position_mm: float | None

    @property
    def area_mm2(self) -> float | None:
        return self.section.area_mm2 if self.section else None

    @property
    def problem(self) -> str:
        if self.section:
            return self.section.problem
        if self.picture.is_waiting:
            return "Waiting to be measured."
        return self.picture.reason or "Every end in this picture was removed."


@dataclass(frozen=True)
class Result:
    specimen: Specimen
    cuts: list[Cut]

    @cached_property
    def bar(self) -> Bar:
        sections = (cut.section for cut in self.cuts if cut.section)
        areas = (Figures(0, each.area_mm2, each.area_error_mm2) for each in sections)
        return summarise(areas, self.specimen.nominal, self.specimen.steel)

    @property
    def worst(self) -> Cut | None:
        return min(
            (cut for cut in self.cuts if cut.area_mm2), key=lambda cut: cut.area_mm2 or 0, default=None
        )

    @property
    def pictures(self) -> list[Picture]:
        return list(dict.fromkeys(cut.picture for cut in self.cuts))

    @property
    def is_waiting(self) -> bool:
        return any(cut.picture.is_waiting for cut in self.cuts)

    @property
    def unmeasured(self) -> int:
        return len(self.cuts) - self.bar.cuts_measured

    @property
    def states(self) -> tuple[int, int]:
        """The best that the error allows, and the one that counts. 0 is no measurable loss."""
        loss, error = self.bar.worst_loss_percent or 0, self.bar.worst_loss_error_percent or 0
        if loss <= error:
            return 0, 0
        best, worst = (3 if each > ROLLING_TOLERANCE_PERCENT else 2 for each in (loss - error, loss))
        return best, worst

    @property
    def description(self) -> str:
        bar = self.bar
        if not self.cuts:
            return "No pictures yet."
        if bar.worst_loss_percent is None:
            return "No cut has been measured against a scale, so the loss is not known."
        loss = f"{bar.worst_loss_percent:.1f} ± {bar.worst_loss_error_percent:.1f}%"
        where = f"the worst of {bar.cuts_measured} cuts" if bar.cuts_measured > 1 else "one cut"
        found = (
            f"Section loss of {loss} at {where}."
            if self.states[1]
            else f"No measurable loss at {where}: {loss}."
        )
        if count := self.unmeasured:
            return f"{found} It could be worse: {count} cut{pluralize(count, ' was,s were')} not measured."
        return found


def results_of(specimens: Iterable[Specimen], *, with_outlines: bool = False) -> list[Result]:
    specimens = list(specimens)
    pictures, sections = defaultdict(list), defaultdict(list)
    rows = Section.objects.filter(picture__specimen__in=specimens, archived_at=None)
    for section in (
        rows.select_related("drawn_by") if with_outlines else rows.defer("found", "drawn", "figure_fields")
    ):
        sections[section.picture_id].append(section)
    for picture in sorted(Picture.objects.filter(specimen__in=specimens, archived_at=None), key=_by_name):
        pictures[picture.specimen_id].append(picture)
    return [Result(each, _cuts(each, pictures[each.pk], sections)) for each in specimens]


def result_of(specimen: Specimen) -> Result:
    return results_of([specimen], with_outlines=True)[0]


def _cuts(specimen: Specimen, pictures: list[Picture], sections: dict[int, list[Section]]) -> list[Cut]:
    cuts: list[Cut] = []
    for picture in pictures:
        picture.specimen = specimen
        own: list[Section | None] = [*sections[picture.pk]]
        for section in own or [None]:
            position_mm = (section or picture).position_mm
            if position_mm is None and specimen.spacing_mm:
                position_mm = round((cuts[-1].position_mm or 0) + specimen.spacing_mm, 6) if cuts else 0.0
            if section:
                section.picture = picture
            cuts.append(Cut(len(cuts) + 1, picture, section, position_mm))
    return cuts


def _by_name(picture: Picture) -> tuple[list[str | int], int]:
    return natural_key(picture.name), picture.pk
