"""The elements that each kind of structure usually has."""

from assets.models import Element, Material, Structure

AREA, LENGTH, EACH = Element.Unit.SQUARE_METRE, Element.Unit.METRE, Element.Unit.EACH
CONCRETE = Material.REINFORCED_CONCRETE

# Name, material (None for the structure's own), unit, and the structure's field that gives the quantity.
_USUAL: dict[str, list[tuple[str, Material | None, str, str]]] = {
    "bridge": [
        ("Deck", CONCRETE, AREA, "area_m2"),
        ("Girders", None, LENGTH, ""),
        ("Bearings", Material.OTHER, EACH, ""),
        ("Piers", CONCRETE, EACH, ""),
        ("Abutments", CONCRETE, LENGTH, ""),
        ("Joints", Material.OTHER, LENGTH, ""),
        ("Railings", CONCRETE, LENGTH, ""),
    ],
    "tunnel": [
        ("Lining", None, AREA, ""),
        ("Portals", CONCRETE, AREA, ""),
        ("Roadway", Material.ASPHALT, AREA, "area_m2"),
    ],
    "road": [("Pavement", Material.ASPHALT, AREA, "area_m2"), ("Kerbs", CONCRETE, LENGTH, "")],
    "culvert": [
        ("Barrel", None, LENGTH, ""),
        ("Headwalls", CONCRETE, LENGTH, ""),
        ("Wingwalls", CONCRETE, LENGTH, ""),
    ],
    "wall": [("Wall face", None, AREA, "area_m2"), ("Coping", CONCRETE, LENGTH, "length_m")],
    "building": [
        ("Walls", None, AREA, ""),
        ("Columns", None, EACH, ""),
        ("Beams", None, LENGTH, ""),
        ("Slabs", CONCRETE, AREA, ""),
    ],
}


def usual_elements(structure: Structure) -> list[Element]:
    """Unsaved, and without those that it has. A quantity that the register does not give stays unknown."""
    has = {element.name.casefold() for element in structure.elements.all()}
    return [
        Element(
            structure=structure,
            name=name,
            material=material or structure.material or CONCRETE,
            unit=unit,
            quantity=getattr(structure, source, None),
        )
        for name, material, unit, source in _USUAL.get(structure.kind, [])
        if name.casefold() not in has
    ]
