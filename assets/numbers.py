"""Numbers as people type them."""

import math
import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from rest_framework import serializers


def parse_number(typed: Any, *, below_thousand: bool = False) -> float:
    """With a decimal point or a decimal comma. `below_thousand` rules out a thousands separator."""
    text = str(typed).strip().replace("\N{MINUS SIGN}", "-")
    if not below_thousand and re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        raise ValidationError(
            f"{text} could be {text.replace(',', '')} or {text.replace(',', '.')}. Type one of those."
        )
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValidationError("Enter a number, such as 12.5.")
    return number


class NumberInput(forms.Field):
    """A text box: given `type="number"`, Chromium drops a typed comma and so reads 0,12 as 12."""

    def __init__(self, *, below_thousand: bool = False, **options: Any) -> None:
        super().__init__(widget=forms.TextInput({"autocomplete": "off"}), **options)
        self._below_thousand = below_thousand

    def to_python(self, value: Any) -> float | None:
        return parse_number(value, below_thousand=self._below_thousand) if str(value or "").strip() else None


class NumberField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        return parse_number(data, below_thousand=self.max_value is not None and self.max_value < 1000)
