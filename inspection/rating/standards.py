"""The rules as shipped. They come from secondary sources, so an owner checks them and may edit them."""

from dataclasses import dataclass

from assets.models import Material

CONCRETE = (Material.REINFORCED_CONCRETE, Material.PRESTRESSED_CONCRETE)
MBEI = "AASHTO Manual for Bridge Element Inspection"
OWN = "Soffit's own convention"


@dataclass(frozen=True)
class Setting:
    label: str
    value: float
    unit: str = "mm"  # Or state, count or percent.
    above: str = ""  # The setting of the same rule that this one must exceed.


@dataclass(frozen=True)
class Rule:
    key: str
    title: str
    source: str
    settings: dict[str, Setting]
    note: str
    kind: str = ""  # With `materials`, the findings that it rates.
    materials: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> float:
        return self.settings[name].value


def _widths(state_2_mm: float, state_3_mm: float) -> dict[str, Setting]:
    return {
        "width_2": Setting("State 2 from a width of", state_2_mm),
        "width_3": Setting("State 3 over a width of", state_3_mm, above="width_2"),
    }


def _state(state: int) -> dict[str, Setting]:
    return {"state": Setting("State wherever it is found", state, "state")}


RULES = (
    Rule(
        "reinforced_cracking",
        "Cracking in reinforced concrete",
        f"{MBEI}, defect 1130",
        _widths(0.3048, 1.27)
        | {
            "spacing_2": Setting("State 2 from a spacing of", 914.4, above="spacing_3"),
            "spacing_3": Setting("State 3 under a spacing of", 304.8),
            "pattern": Setting("Lines of crack that make a pattern", 3, "count"),
        },
        "The worse of width and spacing governs. Spacing counts only in a pattern of cracks, whose least "
        "number is Soffit's own. A sealed crack of state 2 width is state 1, which an engineer enters.",
        "crack",
        (Material.REINFORCED_CONCRETE,),
    ),
    Rule(
        "prestressed_cracking",
        "Cracking in prestressed concrete",
        f"{MBEI}, defect 1110",
        _widths(0.1016, 0.2286),
        "An engineer enters the state of a sealed crack.",
        "crack",
        (Material.PRESTRESSED_CONCRETE,),
    ),
    Rule(
        "spall",
        "Spall in concrete",
        f"{MBEI}, defect 1080",
        {
            "across_3": Setting("State 3 over a distance across of", 152.4),
            "depth_3": Setting("State 3 over a depth of", 25.4),
        },
        "A smaller spall is state 2. A photo shows no depth, so an engineer enters the state of a deep one.",
        "spalling",
        CONCRETE,
    ),
    Rule(
        "exposed_rebar",
        "Exposed rebar",
        f"{MBEI}, defect 1090",
        _state(2),
        "Measurable section loss is state 3, which an engineer enters.",
        "exposed_rebar",
        CONCRETE,
    ),
    Rule(
        "efflorescence",
        "Efflorescence",
        f"{MBEI}, defect 1120",
        _state(2),
        "Heavy build-up is state 3, which an engineer enters.",
        "efflorescence",
        CONCRETE,
    ),
    Rule(
        "rust_staining",
        "Rust staining on concrete",
        f"{MBEI}, defect 1120",
        _state(3),
        "Rust on concrete is rated with efflorescence, not as corrosion of steel.",
        "corrosion",
        CONCRETE,
    ),
    Rule(
        "steel_corrosion",
        "Corrosion of steel",
        f"{MBEI}, defect 1000",
        _state(2),
        "Section loss or pack rust is state 3, which an engineer enters.",
        "corrosion",
        (Material.STEEL,),
    ),
    Rule(
        "quantity",
        "The quantity of a crack",
        OWN,
        {"strip": Setting("Width of the strip along a crack", 304.8)},
        "A crack has no area of its own, so it counts for a strip of the element.",
    ),
    Rule(
        "structure",
        "The structure's condition",
        f"{OWN}, after the National Bridge Inventory's use of the lowest rating",
        {
            "poor": Setting("Entered share in state 3 that is still fair", 0, "percent"),
            "inspected": Setting("Entered share needed for state 1", 90, "percent"),
        },
        "The worst element governs: poor in state 3 or 4, fair in state 2, and good only when an inspection "
        "puts every element in state 1.",
    ),
)

# Crack widths in mm that designers work to. They are shown beside the rules, and never rate anything.
DESIGN_LIMITS = {
    "Eurocode 2": [
        ("Mildest exposure", 0.4),
        ("Other exposure", 0.3),
        ("Prestressed, by exposure", 0.2),
    ],
    "ACI 224R": [
        ("Dry air", 0.41),
        ("Humid air or soil", 0.30),
        ("De-icing salts", 0.18),
        ("Seawater", 0.15),
        ("Water-retaining", 0.10),
    ],
}
