"""Names for the array shapes that cross module boundaries."""

from typing import Any, TypeAlias

from numpy.typing import NDArray

# The element types are stated here rather than in the aliases because OpenCV's stubs erase them.
Rgb: TypeAlias = NDArray[Any]  # uint8, (height, width, 3), upright
Plane: TypeAlias = NDArray[Any]  # (height, width): grey levels, a mask or scores
Points: TypeAlias = NDArray[Any]  # (n, 2) as x, y; whole numbers are pixel centres
Values: TypeAlias = NDArray[Any]  # (n,)
