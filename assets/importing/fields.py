"""The fields that a column can fill, and the headers that they go by."""

import re
from dataclasses import dataclass

from assets.importing.options import Refusal
from assets.index.table import fold
from assets.models.conditions import COMPONENTS

RATINGS = tuple(f"{name}_rating" for name in COMPONENTS)
ENDS = ("start_longitude", "start_latitude", "end_longitude", "end_latitude")
COORDINATES = ("longitude", "latitude", *ENDS)
PLACE = ("geometry", "position", *COORDINATES)
# Those of a `Structure` that a cell fills by itself.
PLAIN = (
    *("name", "kind", "material", "year_built", "length_m", "area_m2", "scour", "posting", "traffic"),
    *("detour_km", "inspected_on", "interval_months"),
)
# A cell of one of these that cannot be read is no reason to lose the structure.
MINOR = ("year_built", "length_m", "area_m2", "traffic", "detour_km", "interval_months")
# An export's columns. A file that has them all is one, and its other headers are not matched.
EXPORTED = ("reference", *PLAIN, "rated_on", "condition", *RATINGS)
DERIVED = ("due_on", "suggested_condition")  # An export has these too, and an import passes over them.
RESERVED = (*EXPORTED, *DERIVED, "latitude", "longitude", "geometry", "portfolio")
OWN_PREFIX = "own: "  # In an export, before an owner's column whose name is reserved.
CONTINUATION = re.compile(r"geometry \d+")  # The rest of a line that is too long for a cell.
ROW_NUMBERS = ("fid", "objectid", "oid", "ogcfid", "gid", "no", "row", "index", "column1")

_LENGTHS = {
    **dict.fromkeys(("m", "metres", "meters", "metros", "meter", "metri", "米"), 1.0),
    **dict.fromkeys(("km", "kilometres", "kilometers"), 1000.0),
    **dict.fromkeys(("ft", "feet", "foot"), 0.3048),
    **dict.fromkeys(("mi", "mile", "miles"), 1609.344),
    **dict.fromkeys(("yd", "yards"), 0.9144),
}
_AREAS = {
    spelling: size**2
    for name, size in _LENGTHS.items()
    for spelling in (f"{name}2", f"sq{name}", f"square{name}")
}
# For each field, the size of each unit in the one that is stored.
UNITS = {
    "length_m": _LENGTHS,
    "area_m2": _AREAS | {"sf": 0.3048**2},
    "detour_km": {name: size / 1000 for name, size in _LENGTHS.items()},
    "interval_months": {
        **dict.fromkeys(("months", "month", "mo", "mos", "mths"), 1.0),
        **dict.fromkeys(("years", "year", "yrs", "yr"), 12.0),
    },
}


@dataclass(frozen=True)
class Field:
    label: str
    headers: str  # Separated by commas, the surest first.


def _end(axis: str, words: str) -> str:
    return ",".join(f"{a} {w},{w} {a}" for a in axis.split() for w in words.split())


_START, _END = "start from begin inicial inicio debut anfang von 1", "end to final fim fin ende bis 2"
_Y, _X = "latitude lat latitud y northing", "longitude lon long lng longitud x easting"
_VAGUE = "id,ref,ref no,identifier,codigo,codice,kennung,code,number,nummer,numero"

FIELDS = {
    "reference": Field(
        "Reference",
        "structure number,structure no,structure id,structure ref,structure reference,bridge id,"
        "bridge number,bridge no,bridge ref,asset id,asset number,asset no,asset ref,asset code,local id,"
        "tunnel id,culvert id,section id,segment id,referencia,riferimento,identifiant,identificador,"
        "bauwerksnummer,bauwerksnr,bw nr,objectnummer,桥梁编号,桥梁编码,编号," + _VAGUE,
    ),
    "name": Field(
        "Name",
        "structure name,bridge name,asset name,tunnel name,nome,nombre,nom,naam,nazwa,bauwerksname,"
        "bezeichnung,denominacion,denominazione,桥梁名称,名称,full name,road name,street name,title,"
        "rodovia,rodovia uf,carretera",
    ),
    "kind": Field("Type", "structure type,asset type,type,tipo,typ,bauwerksart,art,soort,类型"),
    "latitude": Field(
        "Latitude or northing",
        "lat,latitud,latitudine,breitengrad,breedtegraad,纬度,lat dd,gps lat,gps latitude,northing,hochwert,"
        "nordwert,y,point y,y coord,y coordinate,coord y",
    ),
    "longitude": Field(
        "Longitude or easting",
        "lon,long,lng,longitud,longitudine,langengrad,laengengrad,lengtegraad,经度,long dd,lon dd,gps lon,"
        "gps longitude,easting,rechtswert,ostwert,x,point x,x coord,x coordinate,coord x",
    ),
    "position": Field(
        "Latitude, longitude in one cell", "lat lon,lat long,lat lng,coordinates,coordenadas,gps"
    ),
    "geometry": Field("Geometry", "wkt,geom,the geom,wkt geom,geometria,geometrie"),
    "start_latitude": Field("Start latitude", _end(_Y, _START)),
    "start_longitude": Field("Start longitude", _end(_X, _START)),
    "end_latitude": Field("End latitude", _end(_Y, _END)),
    "end_longitude": Field("End longitude", _end(_X, _END)),
    "condition": Field(
        "Condition",
        "overall condition,bridge condition,condition class,condicao,condicion,estado de conservacao,"
        "estado de conservacion,zustand,etat,condizione,toestand,estado",
    ),
    **{
        f"{name}_rating": Field(f"{name.capitalize()} (0\N{EN DASH}9)", f"{name} cond,{name} condition")
        for name in COMPONENTS
    },
    "inspected_on": Field(
        "Last inspection",
        "last inspection,last inspected,last inspection date,inspection date,date of inspection,inspected,"
        "date inspected,insp date,data da inspecao,data inspecao,ultima inspecao,fecha de inspeccion,"
        "fecha inspeccion,ultima inspeccion,date d inspection,date inspection,derniere inspection,"
        "prufdatum,letzte prufung,data ispezione,inspectiedatum,检查日期",
    ),
    "rated_on": Field("Date of the rating", "rating date"),
    "interval_months": Field(
        "Inspection interval",
        "inspection interval,interval,inspection frequency,inspection freq,inspection cycle,"
        "months between inspections,years between inspections",
    ),
    "material": Field("Material", "main material,materiau,materiale,materiaal,baustoff,材料"),
    "year_built": Field(
        "Year built",
        "built,yr built,construction year,year of construction,ano de construcao,ano construcao,"
        "ano de construccion,ano construccion,annee de construction,baujahr,anno di costruzione,bouwjaar,"
        "建成年份",
    ),
    "length_m": Field(
        "Length",
        "length,structure length,total length,comprimento,extensao,longueur,lange,laenge,gesamtlange,"
        "lunghezza,lengte,largo,longitud total,桥梁全长,长度",
    ),
    "area_m2": Field("Area", "deck area,area,superficie,flache,flaeche,oppervlakte,面积"),
    "scour": Field("Scour", "scour status,scour risk"),
    "posting": Field("Posting", "posting status,load posting"),
    "traffic": Field("Vehicles a day", "aadt,adt,daily traffic,vmd,vdm,imd,tmja,dtv,trafego,trafico,交通量"),
    "detour_km": Field("Detour", "detour,detour length,desvio,umleitung"),
}


def squeezed(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return re.sub(r"[\W_]", "", fold(text))


_KNOWN = {
    squeezed(header): (name, rank)
    for name, field in FIELDS.items()
    for rank, header in enumerate([name, *field.headers.split(",")])
}
for _name in ("length_m", "area_m2", "detour_km", "interval_months"):
    _KNOWN |= {
        squeezed(header + joint + unit): (_name, rank)
        for rank, header in enumerate(FIELDS[_name].headers.split(","))
        for unit in UNITS[_name]
        for joint in ("", "in")
    }
_KNOWN["longitudm"] = ("length_m", 0)  # Spanish has one word for length and longitude.


def recognise(header: str) -> tuple[str, int] | None:
    """The field that a header names, and how sure that is: the lower the surer."""
    if len(header) > 100:
        return None
    if found := _KNOWN.get(squeezed(header)):
        return found
    found = _KNOWN.get(squeezed(re.sub(r"[(\[].*", "", header)))
    # For these, what is in the brackets may be a unit that Soffit does not know.
    return None if found and found[0] in UNITS else found


def is_vague(header: str) -> bool:
    return squeezed(header) in map(squeezed, _VAGUE.split(","))


def unit_in(header: str, name: str) -> float | None:
    words = re.findall(r"[^\W_]+", fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", header)))
    endings = ["".join(words[-2:]), "".join(words[-1:])]
    endings += [squeezed(header).removeprefix(squeezed(known)) for known in FIELDS[name].headers.split(",")]
    endings += words if name == "interval_months" else []
    return next((UNITS[name][ending] for ending in endings if ending in UNITS[name]), None)


def is_export(header: list[str]) -> bool:
    return set(EXPORTED) <= set(header)


def match(header: list[str]) -> dict[str, str]:
    """Each field's header, by name alone."""
    if is_export(header):
        return {name: name for name in FIELDS if name in RESERVED and name in header}
    found = sorted((known[1], at, known[0]) for at, title in enumerate(header) if (known := recognise(title)))
    columns = {name: header[at] for _, at, name in reversed(found)}
    if not columns.keys() >= set(ENDS):
        columns = {name: title for name, title in columns.items() if name not in ENDS}
    if "latitude" not in columns and squeezed(columns.get("longitude", "")) == "longitud":
        columns.setdefault("length_m", columns.pop("longitude"))
    return columns


def corrected(columns: dict[str, str], header: list[str], corrections: dict[str, str]) -> dict[str, str]:
    spellings = {squeezed(title): title for title in header} | {title: title for title in header}
    chosen = {}
    for name, title in corrections.items():
        if name not in FIELDS:
            raise Refusal(f"There is no field {name!r}. The fields are: {', '.join(FIELDS)}.", "columns")
        chosen[name] = title and (spellings.get(title) or spellings.get(squeezed(title), ""))
        if title and not chosen[name]:
            raise Refusal(f"There is no column {title!r}. The columns are: {', '.join(header)}.", "columns")
    kept = {name: title for name, title in columns.items() if title not in chosen.values()} | chosen
    return {name: kept[name] for name in FIELDS if kept.get(name)}
