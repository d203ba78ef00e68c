"""What stands in for a track."""

from dataclasses import dataclass

from ml.errors import InputError

MAX_SPEED_KMH = 200
MAX_DRIVE_KM = 1000


@dataclass(frozen=True)
class Steady:
    """With no speed, the drive reaches its end as the video does."""

    start_m: float
    end_m: float | None = None
    speed_kmh: float | None = None

    def __post_init__(self) -> None:
        if self.speed_kmh is None and self.end_m in (None, self.start_m):
            raise InputError("With no track, give an end that differs from the start, or a speed.")
        if self.end_m is not None and abs(self.end_m - self.start_m) > 1000 * MAX_DRIVE_KM:
            raise InputError(f"The start and the end are over {MAX_DRIVE_KM:,} km apart. Check their units.")
