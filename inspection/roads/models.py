import datetime
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from assets.access import Scoped, through
from assets.models import Structure
from inspection.models import Job, State
from inspection.models.surveys import validate_survey_date
from ml.errors import InputError
from ml.pavement.area import RoadArea
from ml.pavement.kinds import KINDS, SEVERITIES
from ml.pavement.steady import Steady
from ml.pavement.units import LEVELS, Length

NOT_READ = "It has not been analysed yet."
LEFT_OUT = "left_out"  # An inspector's word that a frame does not show the road's surface.
DIRECTIONS = {"increasing": "With the chainage", "decreasing": "Against the chainage"}


def _between(least: float, most: float) -> list[Any]:
    return [MinValueValidator(least), MaxValueValidator(most)]


def _optional(least: float, most: float, help_text: str) -> "models.FloatField[float | None, float | None]":
    return models.FloatField(null=True, blank=True, validators=_between(least, most), help_text=help_text)


class Road(Scoped):
    """What a structure's drives share: the line that gives their chainage, and their latest results."""

    structure = models.OneToOneField(Structure, models.PROTECT, primary_key=True, related_name="+")
    start_m = models.FloatField(
        default=0, validators=_between(0, 1e7), help_text="The chainage where it begins."
    )
    line = models.JSONField(null=True)
    follows_drives = models.BooleanField(default=False, help_text="The register has no line for it.")
    south, west = models.FloatField(null=True), models.FloatField(null=True)
    north, east = models.FloatField(null=True), models.FloatField(null=True)
    heavy = models.JSONField(default=list, help_text="Stretches, from and to, in any lane.")
    heavy_m = models.FloatField(default=0)
    surveyed_m = models.FloatField(default=0)
    drawn = models.JSONField(default=dict, help_text="For each level, its parts of the line.")

    portfolio_path, archive_paths = through("structure", Structure)

    def __str__(self) -> str:
        return str(self.structure)


class RoadRun(Job):
    """One drive along one lane, and the job of reading it. Until that is asked for, it counts as failed."""

    task, queue = "inspection.roads.tasks.read_run", "analysis"

    structure = models.ForeignKey(Structure, models.PROTECT, related_name="+")
    date = models.DateField(default=timezone.localdate, validators=[validate_survey_date])
    lane = models.PositiveSmallIntegerField(
        default=1, validators=_between(1, 20), help_text="1 is beside the kerb."
    )
    camera = models.CharField(max_length=100, blank=True, help_text="Drives with one name share a road area.")
    corners = models.JSONField(null=True, blank=True, help_text="Of the road area: four [x, y] from 0 to 1.")
    width_m = models.FloatField(null=True, blank=True, help_text="Of the road area, to calibrate it.")
    length_m = models.FloatField(null=True, blank=True, help_text="Of the road area, to calibrate it.")
    spacing_m = models.FloatField(default=5, validators=_between(1, 25), help_text="Between frames.")
    offset_s = _optional(-1e10, 1e10, "The track's time when filming starts. Empty: from the clocks.")
    start_m = _optional(0, 1e7, "With no track: the chainage at the start.")
    end_m = _optional(0, 1e7, "With no track: the chainage at the end.")
    speed_kmh = _optional(1, 200, "With no track: the steady speed.")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    archived_at = models.DateTimeField(null=True)

    reading = models.PositiveIntegerField(default=0, help_text="How many times it was asked to be read.")
    plan = models.JSONField(default=dict)
    bookmark = models.JSONField(default=dict)
    read_share = models.FloatField(default=0, help_text="How far the worker has come, from 0 to 1.")
    outcome = models.JSONField(default=dict, help_text="What the last reading used, assumed and dropped.")

    PLACING = ("corners", "spacing_m", "offset_s", "start_m", "end_m", "speed_kmh")  # They choose the frames.
    SETTINGS = (*PLACING, "date", "lane", "camera", "width_m", "length_m")

    portfolio_path, archive_paths = through("structure", Structure, archivable=True)

    class Meta:
        ordering = ["-date", "-pk"]

    def __str__(self) -> str:
        day: datetime.date = self.date
        return f"Lane {self.lane}, {day.day} {day:%B %Y}"

    def get_absolute_url(self) -> str:
        return reverse("road-run", args=[self.pk])

    @property
    def area(self) -> RoadArea | None:
        return RoadArea(self.corners, self.width_m, self.length_m) if self.corners else None

    @property
    def steady(self) -> Steady | None:
        is_given = any(value is not None for value in (self.start_m, self.end_m, self.speed_kmh))
        return Steady(self.start_m or 0, self.end_m, self.speed_kmh) if is_given else None

    @property
    def is_read(self) -> bool:
        return self.state == State.DONE

    @property
    def other_date(self) -> datetime.date | None:
        """What its files say, unless a time zone could explain the difference."""
        filmed = self.outcome.get("filmed_on") and datetime.date.fromisoformat(self.outcome["filmed_on"])
        return filmed if filmed and abs(filmed - self.date).days > 1 else None

    def clean(self) -> None:
        try:
            self.steady  # noqa: B018  It checks itself.
            if self.corners is not None:
                self.corners = RoadArea.checked(self.corners, self.width_m, self.length_m).corners
            elif self.width_m is not None or self.length_m is not None:
                raise InputError("A width and a length are those of the road area, so mark that too.")
        except InputError as error:
            raise ValidationError(str(error)) from error


class RoadFile(Scoped):
    """A video, picture or track, stored as the parts in which it arrived."""

    run = models.ForeignKey(RoadRun, models.PROTECT, related_name="files")
    name = models.CharField(max_length=255)
    role = models.CharField(max_length=10, help_text="video, picture or track")
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    received = models.PositiveBigIntegerField(default=0, help_text="Bytes. The next part starts here.")
    facts = models.JSONField(null=True)
    start_s = models.FloatField(null=True, help_text="On the drive's timeline, once it has been read.")
    problem = models.TextField(blank=True)
    archived_at = models.DateTimeField(null=True)

    portfolio_path, archive_paths = through("run", RoadRun, archivable=True)

    class Meta:
        ordering = ["name", "pk"]
        constraints = [models.UniqueConstraint(fields=["run", "sha256", "size"], name="road_file_once")]

    def __str__(self) -> str:
        return self.name

    @property
    def is_whole(self) -> bool:
        return self.received == self.size


class Frame(Scoped):
    run = models.ForeignKey(RoadRun, models.PROTECT, related_name="frames")
    file = models.ForeignKey(RoadFile, models.PROTECT, related_name="frames")
    file_time_s = models.FloatField()
    time_s = models.FloatField(help_text="From the start of the drive.")
    reading = models.PositiveIntegerField()
    corners = models.JSONField(help_text="Of the road area that was typed.")
    found = models.CharField(max_length=20, blank=True, help_text="The model's kind.")
    confidence = models.FloatField(null=True)
    problem = models.CharField(max_length=20, blank=True, help_text="Why the model gave no kind.")
    cracks = models.JSONField(default=list, help_text="Lines, as shares of the picture's width and height.")

    chainage_m = models.FloatField(null=True)
    direction = models.CharField(max_length=10, choices=DIRECTIONS, default="increasing")
    latitude = models.FloatField(null=True)
    longitude = models.FloatField(null=True)
    traced_m = models.FloatField(default=0)
    traced_m2 = models.FloatField(default=0)

    corrected = models.CharField(
        max_length=20, blank=True, choices={each: each for each in (*KINDS, LEFT_OUT)}
    )
    severity = models.CharField(max_length=10, blank=True, choices={each: each for each in SEVERITIES})
    pothole_m2 = models.FloatField(default=0, validators=_between(0, 100))
    patch_m2 = models.FloatField(default=0, validators=_between(0, 500))
    rutting = models.BooleanField(default=False)
    is_checked = models.BooleanField(default=False, help_text="For potholes, patches and rutting too.")
    is_decided = models.BooleanField(default=False)

    FOUND = ("time_s", "reading", "corners", "found", "confidence", "problem", "cracks")
    PLACED = ("time_s", "chainage_m", "direction", "latitude", "longitude", "traced_m", "traced_m2")
    DECIDED = ("corrected", "severity", "pothole_m2", "patch_m2", "rutting", "is_checked")

    portfolio_path, archive_paths = through("file", RoadFile)

    class Meta:
        ordering = ["time_s", "pk"]
        indexes = [models.Index(fields=["run", "time_s"]), models.Index(fields=["run", "chainage_m"])]
        constraints = [models.UniqueConstraint(fields=["file", "file_time_s"], name="road_frame_once")]

    def __str__(self) -> str:
        return f"{self.file} at {self.file_time_s} s"

    @property
    def kind(self) -> str | None:
        return kind_of(self.corrected, self.found)


class FrameDecision(models.Model):
    """What a person said of a frame. Append-only."""

    frame = models.ForeignKey(Frame, models.PROTECT, related_name="decisions")
    values = models.JSONField()
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Decision on {self.frame}"


class Unit(Scoped):
    """100 m of a drive, in one direction. Derived from its frames."""

    run = models.ForeignKey(RoadRun, models.PROTECT, related_name="units")
    direction = models.CharField(max_length=10, choices=DIRECTIONS)
    number = models.IntegerField(help_text="Its chainage in hundreds of metres.")
    start_m = models.FloatField()
    end_m = models.FloatField()
    surveyed = models.JSONField()
    sums = models.JSONField()
    parts = models.JSONField(help_text="Of the road's line, where it was surveyed.")
    # From the above, so that drives compare without reading all of it.
    level = models.CharField(max_length=10, choices=LEVELS)
    cracked_share = models.FloatField(null=True, help_text="Null with under half of it surveyed.")
    pci = models.FloatField(null=True)

    portfolio_path, archive_paths = through("run", RoadRun)

    class Meta:
        ordering = ["-direction", "number"]
        constraints = [models.UniqueConstraint(fields=["run", "direction", "number"], name="road_unit_once")]

    def __str__(self) -> str:
        return f"{self.start_m:.0f} to {self.end_m:.0f} m"

    @property
    def length(self) -> Length:
        return Length(self.direction, self.start_m, self.end_m, self.surveyed, self.sums)


def kind_of(corrected: str, found: str) -> str | None:
    return None if corrected == LEFT_OUT else corrected or found or None
