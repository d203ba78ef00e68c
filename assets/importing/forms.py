from typing import Any

from django import forms

from assets.access import ScopedQuerySet
from assets.importing.fields import FIELDS
from assets.importing.options import DATE_ORDERS, DECIMAL_MARKS, Options, Outcome
from assets.models import Portfolio, StructureKind

COLUMN = "column_"  # Before a field's name, in a preview's query.
CHOICES = ("layer", "encoding", "crs", "dates", "decimal", "kind")
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp850": "Western European (DOS)",
    "mac_roman": "Western European (Mac)",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
}


class UploadForm(forms.Form):
    portfolio = forms.ModelChoiceField(Portfolio.objects.none())
    file = forms.FileField(label="Register file", max_length=255)

    def __init__(self, data: Any, files: Any, portfolios: ScopedQuerySet[Portfolio]) -> None:
        super().__init__(data, files)
        choice = self.fields["portfolio"] = forms.ModelChoiceField(portfolios)
        if len(portfolios) == 1:
            choice.initial, choice.disabled, choice.widget = portfolios[0], True, forms.HiddenInput()


def options_in(query: Any) -> Options:
    columns = {name: query[COLUMN + name] for name in FIELDS if COLUMN + name in query}
    return Options(columns, **{name: query.get(name, "") for name in CHOICES})


class ReadingForm(forms.Form):
    """Shows how a file was read. The page sends each change as a query for `options_in`."""

    def __init__(self, options: Options, outcome: Outcome) -> None:
        super().__init__(initial={name: getattr(options, name) for name in CHOICES})
        if outcome.layers:
            self._choose("layer", "Sheet or layer", "Choose one", {name: name for name in outcome.layers})
        if outcome.encoding:
            detected = _ENCODINGS.get(outcome.encoding.removesuffix("-sig"), outcome.encoding)
            self._choose(
                "encoding", "Encoding", "Detect" if options.encoding else f"{detected} (detected)", _ENCODINGS
            )
        if not outcome.header:
            return
        self.fields["crs"] = forms.CharField(
            label="Coordinate system",
            required=False,
            help_text=outcome.crs,
            widget=forms.TextInput({"placeholder": "Such as EPSG:27700"}),
        )
        self._choose("kind", "Type, if a row gives none", "By its shape", dict(StructureKind.choices))
        self._choose("dates", "Dates", "From the file", DATE_ORDERS)
        self._choose("decimal", "Decimal mark", "From the file", DECIMAL_MARKS)

    def _choose(self, name: str, label: str, blank: str, choices: dict[str, Any]) -> None:
        self.fields[name] = forms.ChoiceField(label=label, required=False, choices={"": blank, **choices})


class ColumnsForm(forms.Form):
    """Each field's column, with a value from it."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__()
        choices = {"": "None", **{title: title for title in outcome.header}}
        for name, field in FIELDS.items():
            title = outcome.columns.get(name, "")
            self.fields[COLUMN + name] = forms.ChoiceField(
                label=field.label,
                required=False,
                choices=choices,
                initial=title,
                help_text=outcome.examples.get(title, ""),
            )
