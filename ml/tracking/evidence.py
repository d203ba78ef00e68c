"""What another photo's pixels show where a finding lies, whether or not anything was detected there."""

from dataclasses import dataclass, field


@dataclass
class Evidence:
    """Amounts are lengths for a crack and otherwise areas, in the pixels of the finding's own photo."""

    is_line: bool
    zoom: float  # The other photo's pixels for each of these.
    size: float
    framed: float = 0  # Inside the other photo.
    present: float = 0  # Shows there too.
    absent: float = 0  # Does not, though the surface right beside it is the same.
    gone: float = 0  # Does not, though the surface some way off is the same: it may be coated over.
    beyond: float = 0  # Outside the finding but joined to it, in the later photo alone.
    error: float = 0  # Of `absent`.
    width: float | None = None  # The mean, where it is present.
    wider_by: float = 0  # Here than there, with both at the coarser resolution and the same blur.
    width_error: float = 0
    marks: list[list[list[float]]] = field(default_factory=list)  # In the later photo: what is new.
