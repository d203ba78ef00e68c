"""python -m benchmarks.pages [--keep FOLDER] [--postgresql URL] [--size NAME]... [--only WORDS]"""

from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.pages.installing import measure_in
from benchmarks.pages.sizes import SIZES
from benchmarks.running import report


@click.command()
@click.option("--keep", type=Path, help="Build them here, or reuse them. The large one is 11 GB.")
@click.option("--postgresql", default="", help="The URL of a server on which to create their databases.")
@click.option("--size", "sizes", type=click.Choice(list(SIZES)), multiple=True, default=list(SIZES))
@click.option("--only", default="", help="Time only the requests with this in their name.")
def main(keep: Path | None, postgresql: str, sizes: tuple[str, ...], only: str) -> None:
    """Each figure is a list, with a value for each size. `growth` is a median over the one before."""
    measured = []
    with TemporaryDirectory() as scratch:
        for size in sizes:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                task = process.submit(
                    measure_in, keep or Path(scratch), postgresql, size, only, keep=bool(keep)
                )
                measured.append(task.result())
    report("sizes", names=sizes)
    for name, first in measured[0].items():
        figures = {key: [each[name][key] for each in measured] for key, value in first.items() if value}
        figures["growth"] = [after / before for before, after in pairwise(figures.get("median_ms", []))]
        report(name, **{key: [round(each, 1) for each in row] for key, row in figures.items() if row})


if __name__ == "__main__":
    main()
