"""What a portfolio chooses about the look of its reports, and the parts that they all share."""

import math
from datetime import date, datetime
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage

from assets.models import Portfolio
from assets.units import unit_for
from ml.errors import InputError

BAR_SHARE = 0.3  # The most of a picture's width that its scale bar takes.


def style_of(portfolio: Portfolio) -> dict[str, Any]:
    return {
        "paper": portfolio.paper,
        "logo": portfolio.logo,
        "units": portfolio.units,
        "synthetic": portfolio.is_demo,
    }


def fetch_logo(style: dict[str, Any], folder: Path) -> None:
    if not style["logo"]:
        return
    try:
        with default_storage.open(style["logo"]) as file:
            (folder / "logo.png").write_bytes(file.read())
    except FileNotFoundError as error:
        raise InputError(
            "The stored logo is missing. Upload it again in the portfolio's settings."
        ) from error


def day(when: date) -> str:
    return f"{when.day} {when:%B %Y}"


def moment(when: datetime) -> str:
    return f"{day(when)}, {when:%H:%M} UTC"


def scale_bar(across: float, stored: str, units: str) -> dict[str, Any]:
    """A round length, and its share of a picture that is so many mm, m, km or px across."""
    unit = unit_for(stored, units)
    most = BAR_SHARE * across / unit.size
    power = 10.0 ** math.floor(math.log10(most))
    length = max(step * power for step in (1, 2, 5) if step == 1 or step * power <= most)
    return {"share": length * unit.size / across, "label": f"{length:,g} {unit.symbol}"}
