from functools import partial
from typing import Any

from django.core.exceptions import ValidationError
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from assets.models import Element
from assets.numbers import NumberField, parse_number
from assets.rest import Parent, ShortList, once_per_page
from assets.units import parse_length
from inspection.models import State
from inspection.rebar import changes
from inspection.rebar.forms import parse_grade, parse_percent, parse_size
from inspection.rebar.models import Picture, Section, Specimen
from inspection.rebar.outlines import MAX_POINTS
from inspection.rebar.results import Cut, Result, results_of
from ml.errors import InputError
from ml.photo import MAX_SIDE_PX
from ml.rebar import scales
from ml.rebar.section import FIGURE_NAMES
from ml.scale import Scale

_millimetres = partial(parse_length, stored="mm")


def _optional(parse: Any, model: Any, name: str) -> NumberField:
    field = model._meta.get_field(name)
    return NumberField(
        parse, required=False, allow_null=True, validators=field.validators, help_text=field.help_text
    )


def _figure(source: str, help_text: str = "") -> serializers.FloatField:
    return serializers.FloatField(source=source, read_only=True, allow_null=True, help_text=help_text)


def _results(specimens: Any) -> dict[int, Result]:
    return {each.specimen.pk: each for each in results_of(specimens)}


class BarResultSerializer(serializers.Serializer[Result]):
    description = serializers.CharField()
    condition_state = serializers.SerializerMethodField()
    is_waiting = serializers.BooleanField()
    cuts_measured = serializers.IntegerField(source="bar.cuts_measured")
    cuts_not_measured = serializers.IntegerField(source="unmeasured")
    worst_section = serializers.IntegerField(source="worst.section.pk", allow_null=True)
    worst_loss_percent = _figure("bar.worst_loss_percent")
    worst_loss_error_percent = _figure("bar.worst_loss_error_percent")
    mean_loss_percent = _figure("bar.mean_loss_percent")
    least_area_mm2 = _figure("bar.least_area_mm2")
    mean_area_mm2 = _figure("bar.mean_area_mm2")
    non_uniformity = _figure("bar.non_uniformity", "The mean area over the least.")
    yield_force_kn = _figure("bar.yield_force_kn")
    yield_force_error_kn = _figure("bar.yield_force_error_kn")
    nominal_yield_force_kn = _figure("bar.nominal_yield_force_kn")

    def get_condition_state(self, result: Result) -> int | None:
        return result.states[1] or None


class SpecimenSerializer(serializers.ModelSerializer[Specimen]):
    element = Parent(Element)
    structure = serializers.IntegerField(source="element.structure_id", read_only=True)
    spacing_mm = _optional(_millimetres, Specimen, "spacing_mm")
    face_height_mm = _optional(_millimetres, Specimen, "face_height_mm")
    mass_loss_percent = _optional(parse_percent, Specimen, "mass_loss_percent")
    nominal_mm = _figure("nominal.diameter_mm")
    nominal_area_mm2 = _figure("nominal.area_mm2")
    yield_mpa = _figure("steel.yield_mpa")
    result = serializers.SerializerMethodField()

    class Meta:
        model = Specimen
        fields = [
            "id",
            "structure",
            *changes.FIELDS,
            "version",
            "nominal_mm",
            "nominal_area_mm2",
            "yield_mpa",
            "result",
        ]

    def validate_grade(self, typed: str) -> str:
        return parse_grade(typed)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "size" in attrs:
            element = attrs.get("element") or self.instance.element  # type: ignore[union-attr]
            try:
                attrs["size"] = parse_size(attrs["size"], element.structure.portfolio.units)
            except ValidationError as error:
                raise serializers.ValidationError({"size": error.messages}) from error
        return attrs

    def create(self, validated_data: dict[str, Any]) -> Specimen:
        return self.update(Specimen(), validated_data | {"version": 0})

    def update(self, instance: Specimen, validated_data: dict[str, Any]) -> Specimen:
        for name, value in validated_data.items():
            setattr(instance, name, value)
        return changes.save(instance, self.context["request"].user)

    @extend_schema_field(BarResultSerializer)
    def get_result(self, specimen: Specimen) -> Any:
        return BarResultSerializer(once_per_page(self, specimen, _results)[specimen.pk]).data


class RebarPictureSerializer(serializers.ModelSerializer[Picture]):
    state = serializers.ChoiceField(State.choices, read_only=True)
    scale = serializers.JSONField(source="scale_fields", read_only=True)

    class Meta:
        model = Picture
        fields = [
            "id",
            "specimen",
            "name",
            "sha256",
            "width",
            "height",
            "state",
            "reason",
            "note",
            "model",
            "stated_dpi",
            "scale",
        ]
        read_only_fields = fields


class RebarUploadSerializer(serializers.Serializer[Any]):
    specimen = Parent(Specimen)
    file = serializers.FileField(allow_empty_file=True, max_length=255)
    position_mm = _optional(_millimetres, Section, "position_mm")
    mm_per_px = NumberField(_millimetres, required=False, allow_null=True)
    dpi = NumberField(
        partial(parse_number, unit="dpi", often_thousands=True), required=False, allow_null=True
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        mm_per_px, dpi = attrs.get("mm_per_px"), attrs.get("dpi")
        if len(self.context["request"].FILES.getlist("file")) > 1:
            raise serializers.ValidationError({"file": ["Send one file in each request."]})
        if mm_per_px is not None and dpi is not None:
            raise InputError("Give only one of mm_per_px and dpi.")
        if dpi is not None:
            return attrs | {"scale": scales.from_scanner(dpi)}
        return attrs | {"scale": None if mm_per_px is None else scales.given(mm_per_px)}


class RebarScaleSerializer(serializers.Serializer[Any]):
    NEEDS = {
        "given": ["mm_per_px"],
        "two_points": ["points", "length_mm"],
        "scanner": ["dpi"],
        "marker": [],
        "none": [],
    }

    source = serializers.ChoiceField(list(NEEDS))  # type: ignore[assignment]
    mm_per_px = NumberField(_millimetres, required=False)
    points = ShortList(
        child=NumberField(), min_length=4, max_length=4, required=False, help_text="x1, y1, x2, y2"
    )
    length_mm = NumberField(_millimetres, required=False)
    dpi = NumberField(partial(parse_number, unit="dpi", often_thousands=True), required=False)
    for_same_size = serializers.BooleanField(
        default=False,
        help_text="Also for the specimen's pictures of the same size, unless they show a marker.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if missing := [name for name in self.NEEDS[attrs["source"]] if name not in attrs]:
            raise serializers.ValidationError({name: ["This field is required."] for name in missing})
        return attrs

    def scales_for(self, picture: Picture) -> dict[Picture, Scale | None]:
        self.is_valid(raise_exception=True)
        pictures = [picture]
        if self.validated_data["for_same_size"] and self.validated_data["source"] != "marker":
            others = picture.specimen.pictures.filter(archived_at=None).exclude(pk=picture.pk)
            size = sorted((picture.width, picture.height))
            pictures += [
                each for each in others if sorted((each.width, each.height)) == size and not each.marker
            ]
        return dict.fromkeys(pictures, self._scale(picture))

    def _scale(self, picture: Picture) -> Scale | None:
        values = self.validated_data
        match values["source"]:
            case "given":
                return scales.given(values["mm_per_px"])
            case "two_points":
                return scales.from_ruler(
                    values["points"], values["length_mm"], (picture.width, picture.height)
                )
            case "scanner":
                return scales.from_scanner(values["dpi"])
            case "marker" if not picture.marker:
                raise InputError("No marker sheet was found in this picture.")
        return picture.marker if values["source"] == "marker" else None


def _ring(**options: Any) -> serializers.ListField:
    coordinate = NumberField(min_value=-MAX_SIDE_PX, max_value=2 * MAX_SIDE_PX)
    point = ShortList(child=coordinate, min_length=2, max_length=2)
    return ShortList(child=point, min_length=3, max_length=MAX_POINTS, **options)


def _cuts(sections: Any) -> dict[int, Cut]:
    specimens = Specimen.objects.filter(pictures__in={each.picture_id for each in sections}).distinct()
    return {cut.section.pk: cut for each in results_of(specimens) for cut in each.cuts if cut.section}


class SectionSerializer(serializers.ModelSerializer[Section]):
    specimen = serializers.IntegerField(source="picture.specimen_id", read_only=True)
    photo = serializers.CharField(source="picture.name", read_only=True)
    number = serializers.SerializerMethodField()
    position_mm = serializers.SerializerMethodField(help_text="Its own, or else from the specimen's spacing.")
    outline = serializers.JSONField(read_only=True, help_text="Rings of x, y. One inside another is a hole.")
    drawn_by = serializers.CharField(source="drawn_by.username", read_only=True, allow_null=True)
    loss_percent = _figure("figures.loss_percent")
    loss_error_percent = _figure("figures.loss_error_percent")
    equivalent_diameter_mm = _figure("figures.equivalent_diameter_mm")
    least_diameter_mm = _figure("figures.least_diameter_mm")
    deepest_pit_mm = _figure("figures.deepest_pit_mm")
    deepest_pit_degrees = _figure("figures.deepest_pit_degrees", "Clockwise from the top of the picture.")
    radial_loss_mm = serializers.ListField(
        source="figures.radial_loss_mm",
        child=serializers.FloatField(),
        read_only=True,
        allow_null=True,
        help_text="At even angles, clockwise from the top of the picture.",
    )

    class Meta:
        model = Section
        fields = [
            *("id", "specimen", "picture", "photo", "number", "position_mm", "problem"),
            *FIGURE_NAMES,
            *("radial_loss_mm", "outline", "drawn_by", "version"),
        ]
        read_only_fields = fields

    def get_number(self, section: Section) -> int:
        return once_per_page(self, section, _cuts)[section.pk].number

    def get_position_mm(self, section: Section) -> float | None:
        return once_per_page(self, section, _cuts)[section.pk].position_mm


class _OutlineField(serializers.ListField):
    def __init__(self, **options: Any) -> None:
        super().__init__(child=_ring(), min_length=1, **options)

    def to_internal_value(self, data: Any) -> list[Any]:
        if (
            isinstance(data, list)
            and sum(len(ring) if isinstance(ring, list) else 1 for ring in data) > MAX_POINTS
        ):
            raise serializers.ValidationError(f"An outline has at most {MAX_POINTS:,} points.")
        return super().to_internal_value(data)


class DrawSectionSerializer(serializers.Serializer[Any]):
    picture = Parent(Picture)
    outline = _OutlineField()
    position_mm = _optional(_millimetres, Section, "position_mm")


class ChangeSectionSerializer(serializers.Serializer[Any]):
    position_mm = _optional(_millimetres, Section, "position_mm")
    outline = _OutlineField(required=False, allow_null=True, help_text="Null goes back to the network's.")
    add = _ring(required=False, help_text="A polygon to count as steel.")
    take_away = _ring(required=False, help_text="A polygon to count as lost.")
    version = serializers.IntegerField(required=False, help_text="409 if the outline has changed since.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs.keys() & {"outline", "add", "take_away"}) > 1:
            raise serializers.ValidationError("Give only one of outline, add and take_away.")
        return attrs
