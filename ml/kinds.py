"""The kinds of defect. A kind's number is its value in a mask."""

from enum import IntEnum

IGNORE = 255  # In a mask of class numbers: nobody labelled this pixel.


class Kind(IntEnum):
    CRACK = 1
    CORROSION = 2
    SPALLING = 3
    EXPOSED_REBAR = 4
    EFFLORESCENCE = 5

    @property
    def slug(self) -> str:
        """The name in JSON and in the database."""
        return self.name.lower()

    @property
    def label(self) -> str:
        return self.name.replace("_", " ").capitalize()

    @property
    def colour(self) -> str:
        """From Okabe and Ito's colour-blind-safe set, but for the brighter crack red."""
        return ("#ff2d55", "#f0e442", "#56b4e9", "#cc79a7", "#009e73")[self - 1]


# In a mask, the later shows: a bar lies within its spall, and a crack runs across anything.
LAYERS = (Kind.EFFLORESCENCE, Kind.SPALLING, Kind.CORROSION, Kind.EXPOSED_REBAR, Kind.CRACK)
# What each network's output channels score, in order.
NETWORK_KINDS = {"cracks": (Kind.CRACK,), "areas": (Kind.CORROSION, Kind.SPALLING)}
