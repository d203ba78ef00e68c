"""What the benchmarks share: the real command in a child process, and the yardstick."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_s: float
    peak_mb: float
    printed: bytes


def use_one_core() -> None:
    """For this process and its children, whose libraries then start one thread each. Linux only."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def run(*arguments: Path | str, environment: Mapping[str, str] | None = None) -> Cost:
    """A `soffit` command, from start-up to exit. Or, given `-c` first, some Python."""
    # A forked child's peak would start at this process's size, so a small one does the forking.
    measure = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True); used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print('', time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    command = [sys.executable, *([] if arguments[0] == "-c" else ["-m", "soffit"]), *map(str, arguments)]
    done = subprocess.run([sys.executable, "-c", measure, *command], capture_output=True, env=environment)
    assert not done.returncode, done.stderr.decode()[-2000:]
    printed, seconds, cpu_s, peak_kb = done.stdout.rsplit(b" ", 3)
    return Cost(float(seconds), float(cpu_s), int(peak_kb) * 1024 / 1e6, printed)


def analyze(*arguments: Path | str) -> Cost:
    return run("analyze", "--no-overlay", *arguments)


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
