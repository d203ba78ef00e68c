"""A run's loss curve, as a table and as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import uniform_filter1d


def write_curve(losses: list[float], checkpoint: Path) -> None:
    """`losses.csv` and `losses.svg` beside `checkpoint.pt`; `teacher-losses.*` beside `teacher.pt`."""
    stem = checkpoint.with_name(f"{checkpoint.stem}-losses".removeprefix("checkpoint-"))
    steps = np.arange(1, len(losses) + 1)
    np.savetxt(f"{stem}.csv", np.c_[steps, losses], "%d,%.5g", header="step,loss", comments="")
    axes = Figure((6, 3.5), layout="constrained").subplots()
    every = 1 + len(losses) // 1000
    axes.plot(steps[::every], losses[::every], color="#b8c7d9", linewidth=0.7)
    axes.plot(steps[::every], uniform_filter1d(losses, 1 + len(losses) // 30)[::every], color="#1a62c0")
    axes.set(xlabel="Step", ylabel="Training loss", ylim=(0, None))
    axes.figure.savefig(f"{stem}.svg")  # type: ignore[union-attr]
