"""Coverage-guided fuzzing of the parsers in `parser_targets`. It needs `pip install atheris`, and Linux.

python -m benchmarks.parser_fuzz [--seconds N] [--seed N] [TARGET ...]
"""

import argparse
import multiprocessing
import os
import re
import sys
import traceback
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import atheris  # type: ignore[import-untyped, import-not-found, unused-ignore]
import django

from benchmarks.running import report

SLOWEST_S, MOST_MB = 10, 2500  # For one input. libFuzzer stops at more, and that counts as a fault.


def fuzz(target: Any, words: list[bytes], folder: Path, options: list[str]) -> None:
    """libFuzzer ends the process, so each distinct fault is written down as it is met."""
    (corpus := folder / "corpus").mkdir()
    for number, seed in enumerate(target.seeds):
        (corpus / str(number)).write_bytes(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in word[:60]) for word in words)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))
    os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_CREAT), 2)

    def run(content: bytes) -> None:
        try:
            target.run(content)
        except Exception as error:
            ours = [f for f in traceback.extract_tb(error.__traceback__) if "/lib/" not in f.filename][-1]
            fault = folder / f"fault {type(error).__name__} at {Path(ours.filename).name}:{ours.lineno}"
            if not fault.exists() or len(content) < fault.stat().st_size:
                fault.write_bytes(content)

    limits = [f"-timeout={SLOWEST_S}", f"-rss_limit_mb={MOST_MB}", f"-artifact_prefix={folder}/fault "]
    atheris.Setup(["fuzz", str(corpus), f"-dict={folder}/words", *limits, *options], run)
    atheris.Fuzz()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seconds", type=int, default=9, help="For each target.")
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    faults = 0
    with TemporaryDirectory() as scratch:
        os.environ.update(SOFFIT_DATA=scratch, DJANGO_SETTINGS_MODULE="soffit.settings")
        with atheris.instrument_imports(include=["assets", "ml"]):
            django.setup()
            from benchmarks.parser_targets import TARGETS, WORDS
        for name in asked.targets or TARGETS:
            (folder := Path(scratch, name)).mkdir()
            options = [f"-max_total_time={asked.seconds}", f"-seed={asked.seed}", "-print_final_stats=1"]
            child = multiprocessing.get_context("fork").Process(
                target=fuzz, args=(TARGETS[name], WORDS, folder, options)
            )
            child.start()
            child.join()
            log, found = (folder / "log").read_text(errors="replace"), sorted(folder.glob("fault *"))
            inputs, edges = (
                int(re.findall(each, log)[-1]) for each in (r"executed_units: (\d+)", r"cov: (\d+)")
            )
            report(name, inputs=inputs, edges=edges, faults=len(found))
            for fault in found:
                print(f"  {fault.name}: {fault.read_bytes()[:700]!r}", flush=True)
            faults += len(found)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
