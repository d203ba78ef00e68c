"""Where millimetres come from. Every scale names its source and carries its error."""

from ml.scale.scale import Scale

__all__ = ["Scale"]
