"""A bar's nominal size and its steel's grade, as engineers write them."""

import math
import re
from dataclasses import dataclass

from ml.errors import InputError

MM_PER_INCH, MPA_PER_KSI = 25.4, 6.894757
DIAMETER_RANGE_MM = (3, 80)
YIELD_RANGE_MPA = (150, 2000)

# ASTM A615's bar numbers, with the nominal diameter in inches and the nominal area in square inches.
US_BARS = {
    2: (0.250, 0.05),
    3: (0.375, 0.11),
    4: (0.500, 0.20),
    5: (0.625, 0.31),
    6: (0.750, 0.44),
    7: (0.875, 0.60),
    8: (1.000, 0.79),
    9: (1.128, 1.00),
    10: (1.270, 1.27),
    11: (1.410, 1.56),
    14: (1.693, 2.25),
    18: (2.257, 4.00),
}
_US_GRADES = (33, 40, 50, 60, 75, 80, 100, 120)  # Each is its yield strength in ksi.
_ASTM = r"(?:astm )?a ?\d{3}m?"
_NUMBER = r"(\d{1,4}(?:[.,]\d{1,4})?|[.,]\d{1,4})"


@dataclass(frozen=True)
class Size:
    name: str
    diameter_mm: float
    area_mm2: float

    @classmethod
    def round(cls, diameter_mm: float, name: str = "") -> "Size":
        least, most = DIAMETER_RANGE_MM
        if not least <= diameter_mm <= most:
            raise InputError(f"A bar's diameter must be from {least} to {most} mm, not {diameter_mm:g} mm.")
        return cls(name or f"{diameter_mm:g} mm", diameter_mm, math.pi * diameter_mm**2 / 4)

    @classmethod
    def parse(cls, typed: str, *, bare_is_mm: bool = True) -> "Size":
        """Such as 16, 16 mm, Ø16, T16, #5, No. 5, 0.625 in or 5/8". Its `name` reads back the same."""
        text = " ".join(typed.lower().split())
        if found := re.fullmatch(r"(?:#|no\.?|number|nr\.?) ?(\d{1,3})", text):
            if (number := int(found[1])) not in US_BARS:
                raise InputError(
                    f"#{number} is not an inch-pound bar number: those are #2 to #11, #14 and #18. "
                    "For a metric size, type its diameter in mm."
                )
            inches, square_inches = US_BARS[number]
            return cls(f"#{number}", inches * MM_PER_INCH, square_inches * MM_PER_INCH**2)
        inch = ' ?(?:in\\.?|inch|inches|["\u201d\u2033])'
        if found := re.fullmatch(rf"(?:(\d)[ -])?(\d\d?)/([1-9]\d?){inch}", text):
            inches = round(int(found[1] or 0) + int(found[2]) / int(found[3]), 4)
            return cls.round(inches * MM_PER_INCH, f"{inches:g} in")
        if found := re.fullmatch(_NUMBER + inch, text):
            return cls.round(_number(found[1]) * MM_PER_INCH, f"{_number(found[1]):g} in")
        if found := re.fullmatch(rf"([\u00f8\u2300\u2205\u03c6\u03d5thyrnbd])? ?{_NUMBER} ?(mm)?", text):
            if not (bare_is_mm or found[1] or found[3]):
                raise InputError(f"{text} could be a bar number or a diameter. Type #5, 0.625 in or 16 mm.")
            return cls.round(_number(found[2]))
        raise InputError("Enter a diameter, such as 16 mm or 0.625 in, or a US bar number, such as #5.")


@dataclass(frozen=True)
class Grade:
    name: str
    yield_mpa: float

    @classmethod
    def parse(cls, typed: str) -> "Grade":
        """Such as B500B, HRB400, Grade 60, 460 MPa or 60 ksi. Its `name` reads back as the same grade."""
        text = " ".join(typed.lower().split())
        if found := re.fullmatch(
            rf"(?:(?:{_ASTM},? )?(?:grade|gr\.?) ?|{_ASTM}-)(\d{{2,3}}) ?([a-z]?)", text
        ):
            number = int(found[1])
            mpa = number * (MPA_PER_KSI if number in _US_GRADES else 1)
            grade = cls(f"Grade {number}{found[2].upper()}", mpa)
        elif found := re.fullmatch(
            r"(?:bst|b|hrbf?|hpb|sd|s|fe|d)[ -]?(\d{3}) ?[a-z]{0,2}|(\d{3})[a-z]", text
        ):
            grade = cls(text.upper(), int(found[1] or found[2]))
        elif found := re.fullmatch(r"(\d{2,3})[,. ]?000 ?psi", text):
            grade = cls(f"{found[1]} ksi", int(found[1]) * MPA_PER_KSI)
        elif found := re.fullmatch(rf"{_NUMBER} ?ksi", text):
            grade = cls(f"{_number(found[1]):g} ksi", _number(found[1]) * MPA_PER_KSI)
        elif found := re.fullmatch(rf"{_NUMBER} ?(?:mpa|n/mm[2²])?", text):
            grade = cls(f"{_number(found[1]):g} MPa", _number(found[1]))
        else:
            grade = cls("", 0)
        if not YIELD_RANGE_MPA[0] <= grade.yield_mpa <= YIELD_RANGE_MPA[1]:
            raise InputError(
                "Enter a grade, such as B500B, HRB400 or Grade 60, or a yield strength with its unit, "
                "such as 460 MPa or 60 ksi."
            )
        return grade

    def force_kn(self, area_mm2: float) -> float:
        return area_mm2 * self.yield_mpa / 1000


def _number(text: str) -> float:
    return float(text.replace(",", "."))
