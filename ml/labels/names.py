"""What the names of classes and of photos say."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from ml.kinds import IGNORE, Kind
from ml.labels.text import blaming, text_of

BACKGROUND, STEEL = 0, -1  # With `IGNORE` and the kinds, what a class can mean.

_VOCABULARY: dict[int, str] = {
    Kind.CRACK: r"((hairline|longitudinal|transverse|alligator|block|concrete|pavement) )?crack(s|ed|ing)?"
    r"|d0[01]|d1[01]|d20",
    Kind.CORROSION: r"rust(y|ed)?|corroded|corrosion|(rust|corrosion) ?stain(s|ing)?",
    Kind.SPALLING: r"(concrete )?spall(s|ed|ing|ation)?",
    Kind.EXPOSED_REBAR: r"(exposed ?)?(rebars?|reinforcement)|exposed ?bars?|rebar exposure",
    Kind.EFFLORESCENCE: r"efflorescence|leaching",
    STEEL: r"(sound )?steel|sections?|cut ?ends?",
    BACKGROUND: r"back ?ground|bg",
    IGNORE: r"ignore|void",
}
_COPY = re.compile(
    r"(_(jpe?g|png|bmp|tiff?|webp|heic))?\.rf\.[0-9a-z]{16,}$"  # Roboflow's.
    r"|[ _-]+(aug(mented)?|[hv]?flip(ped)?|rot(ated?)?|copy|tile|patch|crop)([ _-]?\d+)*$"
)
_TILE = re.compile(
    r"(.*\d.*)_\d{1,5}_\d{1,5}"  # IMG_2938_1297_485
    r"|(.*\d)-[1-9]\d?"  # 11125-3
    r"|([a-z]+_\d+)_[1-9]\d{0,2}"  # a_11_7
    r"|([a-z_]+\d{3,})[a-z]"  # DSC00555b
)


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())


def meaning(name: str) -> int | None:
    plain = re.sub(r"(?<=[a-z]{2}) ?\d+$", "", " ".join(words(name)))  # Objects may be numbered: `crack_2`.
    return next((meant for meant, pattern in _VOCABULARY.items() if re.fullmatch(pattern, plain)), None)


def original_of(stem: str) -> str:
    """The photo that this is a tile or an altered copy of, as far as its name tells."""
    name = stem.casefold()
    while (shorter := _COPY.sub("", name)) not in (name, ""):
        name = shorter
    tile = _TILE.fullmatch(name)
    return tile[tile.lastindex or 0] if tile else name


@dataclass(frozen=True)
class Classes:
    """A `classes.txt`. Each line is `[NUMBER] NAME [= WHAT IT MEANS]`."""

    names: list[str] = field(default_factory=list)
    numbers: list[int | None] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Classes":
        classes = cls()
        with blaming(path, "a list of classes"):
            lines = [line.strip() for line in text_of(path).splitlines()]
        for line in lines:
            if words(line) and not line.startswith("#"):
                entry, _, meant = (part.strip() for part in line.partition("="))
                numbered = re.fullmatch(r"(\d{1,5})(?:[\s:,;]+(.*))?", entry)
                name = (numbered[2] or numbered[1]) if numbered else entry
                classes.names.append(name)
                classes.numbers.append(int(numbered[1]) if numbered else None)
                classes.renamed[name.casefold()] = meant or name
        return classes

    def meaning(self, name: str) -> int | None:
        return meaning(self.renamed.get(name.strip().casefold(), name))
