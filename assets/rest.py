"""What every portfolio-scoped API route is built from."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.db.models import QuerySet
from django_filters import rest_framework as filters
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers, viewsets
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from assets.access import Role, Scoped
from assets.index.filters import Filters

MAX_ID = 2**63 - 1


class IdFilter(filters.NumberFilter):
    field_class = forms.IntegerField

    def __init__(self, field_name: str | None = None, method: str | None = None) -> None:
        super().__init__(field_name, method=method, min_value=0, max_value=MAX_ID)


class ScopedViewSet(viewsets.GenericViewSet):  # type: ignore[type-arg]
    """Reading needs membership of the portfolio, and changing needs the inspector role."""

    lookup_value_regex = r"\d+"
    role_to_change = role_to_delete = Role.INSPECTOR

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().visible_to(self.request.user)  # type: ignore[attr-defined]

    def check_object_permissions(self, request: Request, obj: Scoped) -> None:
        if request.method not in SAFE_METHODS:
            obj.require(
                request.user, self.role_to_delete if request.method == "DELETE" else self.role_to_change
            )


class Parent(serializers.PrimaryKeyRelatedField):  # type: ignore[type-arg]
    """The id of a row that the caller may add to. Another portfolio's row simply does not exist."""

    def __init__(self, model: type[Scoped], role: Role = Role.INSPECTOR, **options: Any) -> None:
        self._role = role
        super().__init__(
            queryset=model.objects.all(),
            pk_field=serializers.IntegerField(min_value=0, max_value=MAX_ID),
            **options,
        )

    def get_queryset(self) -> QuerySet[Any]:
        return super().get_queryset().visible_to(self.context["request"].user)  # type: ignore[union-attr]

    def to_internal_value(self, data: Any) -> Scoped:
        parent: Scoped = super().to_internal_value(data)
        parent.require(self.context["request"].user, self._role)
        return parent


class ShortList(serializers.ListField):
    """Checks `max_length` first. The framework would go through every item, and keep an error for each."""

    def run_child_validation(self, data: Any) -> list[Any]:
        if self.max_length is not None and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return super().run_child_validation(data)


def filter_parameters() -> list[OpenApiParameter]:
    """The map's filters, for the schema of a route that takes them."""
    types = {forms.IntegerField: int, forms.BooleanField: bool}
    return [
        OpenApiParameter(
            name,
            types.get(type(field), str),
            description=str(field.help_text),
            enum=[value for value, _ in getattr(field, "choices", [])] or None,
            many=hasattr(field, "choices"),
        )
        for name, field in Filters.base_fields.items()
    ]


def once_per_page(serializer: Any, row: Any, compute: Callable[[Any], Any]) -> Any:
    """`compute` on all the rows being serialised, run once, so that queries do not grow with a list."""
    if compute not in serializer.context:
        serializer.context[compute] = compute(serializer.parent.instance if serializer.parent else [row])
    return serializer.context[compute]


class FixedParentSerializer(serializers.ModelSerializer):  # type: ignore[type-arg]
    """A row stays with the parent that it was created under."""

    parent_field: str

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        current = getattr(self.instance, self.parent_field, None)
        if current and attrs.get(self.parent_field, current) != current:
            raise serializers.ValidationError({self.parent_field: "This cannot be changed."})
        return attrs
