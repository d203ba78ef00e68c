"""Which characters a report can print. Typst draws an empty box for the others, and says nothing."""

import json
import unicodedata
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

import typst

Font: TypeAlias = tuple[Path, int]  # A file, and the font's place in it.

_BUNDLED = {
    "fontpkg_noto_sans": "files/NotoSans[wdth,wght].ttf",
    "fontpkg_noto_sans_arabic": "files/NotoSansArabic[wdth,wght].ttf",
    "noto_cjk_sans_jp_regular": "NotoSansCJKjp-Regular.otf",
}


def bundled() -> list[Font]:
    return [(Path(str(files(package)), name), 0) for package, name in _BUNDLED.items()]


def installed() -> list[Font]:
    """The machine's own."""
    return sorted({(Path(font.path), font.index) for font in typst.Fonts().fonts() if font.path})


def characters_in(data: Any) -> set[str]:
    """Those that need a glyph: not line breaks, nor the marks that steer joining and direction."""
    everything = set(json.dumps(data, ensure_ascii=False))
    return {each for each in everything if not each.isascii() and unicodedata.category(each) != "Cf"}


def lacking(characters: set[str], fonts: Iterable[Font]) -> set[str]:
    from fontTools.ttLib import TTFont

    for path, index in fonts:
        if not characters:
            break
        with TTFont(path, fontNumber=index, lazy=True) as font:
            glyphs = font.getBestCmap() or {}
        characters = {each for each in characters if ord(each) not in glyphs}
    return characters


def with_codes(data: Any, unprintable: set[str]) -> Any:
    """The same data, with such as [U+0E01] in place of each of these characters and each control code."""
    codes = {code: f"[U+{code:04X}]" for code in (*map(ord, unprintable), *range(32), 127)}
    codes |= {ord("\n"): "\n", ord("\r"): "", ord("\t"): " "}

    def coded(part: Any) -> Any:
        if isinstance(part, dict):
            return {name: coded(value) for name, value in part.items()}
        if isinstance(part, list):
            return [coded(each) for each in part]
        return part.translate(codes) if isinstance(part, str) else part

    return coded(data)
