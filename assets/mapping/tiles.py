"""The picture layers that a map offers over its outlines. Their servers learn which places are looked at."""

from typing import Any
from urllib.parse import urlsplit

# Its tile usage policy asks for this address, visible credit and a Referer, and forbids bulk downloads.
OPENSTREETMAP = "https://tile.openstreetmap.org/{z}/{x}/{y}.png"
OPENSTREETMAP_CREDIT = (
    '&copy; <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors'
)


def layers(streets: str, streets_credit: str, satellite: str, satellite_credit: str) -> list[dict[str, Any]]:
    """Only streets that the operator named are on from the start. OpenStreetMap waits for a click."""
    offered = []
    if streets != "off":
        credit = streets_credit if streets else OPENSTREETMAP_CREDIT
        offered.append(
            {"name": "Streets", "url": streets or OPENSTREETMAP, "credit": credit, "on": bool(streets)}
        )
    if satellite:
        offered.append({"name": "Satellite", "url": satellite, "credit": satellite_credit, "on": False})
    return offered


def origins(offered: list[dict[str, Any]]) -> list[str]:
    """For the content security policy."""
    return ["{0.scheme}://{0.netloc}".format(urlsplit(each["url"])).replace("{s}", "*") for each in offered]
