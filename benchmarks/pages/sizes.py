"""Each installation has ten times as much of everything as the one before."""

from dataclasses import dataclass

SURVEYS, FINDINGS_EACH = 20, 10  # Of the structure with a history, and of an ordinary photo.
SURVEYED, FOLLOWED, DENSE = 1, 2, 3  # The ids of the structures that are timed.


@dataclass(frozen=True)
class Size:
    structures: int
    photos: int  # In the one large survey.
    photos_each_year: int
    dense: int  # Findings in one photo.
    findings: int  # In the database.


SIZES = {
    name: Size(6200 * times, 50 * times, 5 * times, 5 * times, 50_000 * times)
    for name, times in (("small", 1), ("usual", 10), ("large", 100))
}
