"""The page for a structure's extra columns."""

from hashlib import sha256
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from assets.access import Role
from assets.extras import extras_of, set_extras
from assets.models import Structure
from assets.spreadsheets import MAX_CELL_LENGTH


class _Cell(forms.CharField):
    def __init__(self, label: str, value: str = "") -> None:
        widget = forms.Textarea({"rows": 3}) if "\n" in value or "\r" in value else forms.TextInput()
        super().__init__(
            label=label, initial=value, required=False, max_length=MAX_CELL_LENGTH, widget=widget
        )

    def to_python(self, value: Any) -> str:
        return "\n".join((super().to_python(value) or "").splitlines())

    def has_changed(self, initial: Any, data: Any) -> bool:
        return self.to_python(initial) != self.to_python(data)


class ExtrasForm(forms.Form):
    """Gives only what this user changed, so that it undoes nobody else's edit."""

    def __init__(self, data: Any, values: dict[str, str]) -> None:
        super().__init__(data)
        # By name, not by place: an import may add columns while the page is open.
        self._names = {sha256(name.encode()).hexdigest()[:16]: name for name in values}
        for key, name in self._names.items():
            self.fields[key] = _Cell(name, values[name])
            self.fields[key].show_hidden_initial = True
        self.fields["new_name"] = forms.CharField(label="New column", required=False, max_length=190)
        self.fields["new_value"] = _Cell("Its value")

    def clean_new_name(self) -> str:
        name = " ".join(self.cleaned_data["new_name"].split())
        if name.casefold() in map(str.casefold, self._names.values()):
            raise forms.ValidationError("The structure already has this column.")
        if not name and self.data.get("new_value", "").strip():
            raise forms.ValidationError("Give the new column a name.")
        return name

    def changes(self) -> dict[str, str]:
        data = self.cleaned_data
        changed = {self._names[key]: data[key] for key in self.changed_data if key in self._names}
        return changed | ({data["new_name"]: data["new_value"]} if data["new_name"] else {})


def edit(request: HttpRequest, pk: int) -> HttpResponse:
    structure = Structure.objects.get_for(request.user, pk, Role.INSPECTOR)
    form = ExtrasForm(request.POST or None, extras_of(structure))
    if form.is_valid():
        if changes := form.changes():
            set_extras(structure, changes)
        return redirect(structure)
    return render(request, "assets/extra_columns_form.html", {"form": form, "parent": structure})
