"""Numbers and positions as people type them."""

import math
import re
from collections.abc import Callable
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from rest_framework import serializers

MAX_LENGTH = 100  # Of a number, date or position. On longer text, the patterns would take minutes.

_NUMBER = r"\d+(?:[.,]\d+)?"
_MARKS = "[°º'\"\u2019\u201d\u2032\u2033\\s]"  # With primes, and the curly quotes that stand in for them.
_DEGREES = re.compile(
    rf"([NSEW+-]?)\s*({_NUMBER})(?:{_MARKS}+({_NUMBER})(?:{_MARKS}+({_NUMBER}))?)?{_MARKS}*([NSEW]?)"
)


def parse_number(typed: Any, unit: str = "", *, often_thousands: bool = False) -> float:
    """With a decimal point or a decimal comma, and perhaps its unit. What could be either is refused.

    Where values are `often_thousands`, 1.250 is as doubtful as 1,250.
    """
    text = str(typed).strip().replace("\N{MINUS SIGN}", "-").lower().removesuffix(unit).strip()
    separators = ".," if often_thousands else ","
    if isinstance(typed, str) and (
        doubt := re.fullmatch(rf"([+-]?[1-9]\d{{0,2}})[{separators}](\d{{3}})", text)
    ):
        whole, rest = doubt.groups()
        raise ValidationError(f"{text} could be {whole}{rest} or {whole}.{rest}0. Type one of those.")
    if len(text) > MAX_LENGTH or not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?", text):
        raise ValidationError(f"Enter a number{unit and ' in ' + unit}, such as 12.5.")
    if not math.isfinite(number := float(text.replace(",", "."))):
        raise ValidationError("This number is too large.")
    return number


def parse_degrees(typed: Any, hemispheres: str) -> float:
    """Decimal degrees, or degrees, minutes and seconds, signed or with one of the two `hemispheres`."""
    if not isinstance(typed, str):
        return parse_number(typed)
    text = typed.strip().upper().replace("\N{MINUS SIGN}", "-")
    if len(text) <= MAX_LENGTH and (parts := _DEGREES.fullmatch(text)):
        side = parts[1] + parts[5]
        degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in parts.group(2, 3, 4))
        is_sexagesimal = max(minutes, seconds) < 60 and (degrees.is_integer() or not parts[3])
        if side in ("", "+", "-", *hemispheres) and is_sexagesimal:
            value = round(degrees + minutes / 60 + seconds / 3600, 8)
            return -value if side in ("-", hemispheres[1]) else value
    raise ValidationError(f"Enter degrees, such as -12.58 or 12°34'48\" {hemispheres[1]}.")


def parse_latitude(typed: Any) -> float:
    return parse_degrees(typed, "NS")


def parse_longitude(typed: Any) -> float:
    return parse_degrees(typed, "EW")


def parse_quantity(typed: Any) -> float:
    return parse_number(typed, often_thousands=True)


class NumberInput(forms.Field):
    """A text box: given `type="number"`, Chromium drops a typed comma and so reads 0,12 as 12."""

    def __init__(self, parse: Callable[[Any], float], **options: Any) -> None:
        super().__init__(widget=forms.TextInput({"autocomplete": "off"}), **options)
        self._parse = parse

    def to_python(self, value: Any) -> float | None:
        return self._parse(value) if str(value or "").strip() else None


class NumberField(serializers.FloatField):
    def __init__(self, parse: Callable[[Any], float] = parse_number, **options: Any) -> None:
        super().__init__(**options)
        self._parse = parse

    def to_internal_value(self, data: Any) -> float:
        return self._parse(data)
