"""What the benchmarks share: the real command in a child process, and the yardstick."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


def use_one_core() -> None:
    """For this process and its children, whose libraries then start one thread each. Linux only."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def analyze(*arguments: Path | str) -> Cost:
    """Run `soffit analyze`, from start-up to exit."""
    # A forked child's peak would start at this process's size, so a small one does the forking.
    command = [sys.executable, "-m", "soffit", "analyze", "--no-overlay", *map(str, arguments)]
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    started = time.perf_counter()
    peak_kb = subprocess.check_output([sys.executable, "-c", measure, *command])
    return Cost(time.perf_counter() - started, int(peak_kb) * 1024 / 1e6)


def score(data: Path, truth: Path, predicted: Path, class_id: int = 1) -> dict[str, Any]:
    """`tools/score_masks.py`, which lies beside the data folder."""
    tool = data.resolve().parent / "tools" / "score_masks.py"
    figures: dict[str, Any] = json.loads(
        subprocess.check_output([sys.executable, tool, truth, predicted, f"--class-id={class_id}"])
    )
    return figures


def report(name: str, **figures: Any) -> None:
    rounded = {key: round(value, 3) if isinstance(value, float) else value for key, value in figures.items()}
    print(name, json.dumps(rounded), flush=True)
