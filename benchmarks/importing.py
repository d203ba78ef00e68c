"""`soffit import-structures` on synthetic registers, from start-up to exit. Linux only.

python -m benchmarks.importing [ROWS]

It uses a temporary SQLite database, or the one that DATABASE_URL names, to which it adds two portfolios.
"""

import json
import os
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.running import report, run
from soffit.cli.serve import start_django

INVENTORY_COLUMNS = 123


def register(rows: int, year: int) -> Iterator[str]:
    place, state = random.Random(0), random.Random(year)
    yield "Bridge no,Name,Type,Latitude,Longitude,Length (ft),AADT,Condition,Last inspection,Owner,District"
    for number in range(rows):
        position = f"{place.uniform(25, 49):.6f},{place.uniform(-125, -67):.6f}"
        inspected = f"{year}-{state.randint(1, 12):02}-{state.randint(1, 28):02}"
        yield (
            f"B-{number:07},Bridge {number},bridge,{position},{place.uniform(20, 900):.1f},"
            f"{state.randrange(90_000)},{state.choice(['Good', 'Fair', 'Poor'])},{inspected},"
            f"County {number % 70},{number % 12}"
        )


def inventory(rows: int, year: int) -> Iterator[str]:
    """With as many columns, and lines as long, as the National Bridge Inventory's."""
    place, state = random.Random(0), random.Random(year)

    def angle(least: int, most: int) -> str:
        return f"{place.randint(least, most)}{place.randrange(60):02}{place.randrange(6000):04}"

    for number in range(rows):
        items = {
            "STATE_CODE_001": f"{1 + number * 50 // rows:02}",
            "STRUCTURE_NUMBER_008": f"{place.randrange(1000):03}{number:012}",
            "RECORD_TYPE_005A": 1,
            "FEATURES_DESC_006A": f"'O'NEAL CREEK {number % 999}'",
            "FACILITY_CARRIED_007": f"'COUNTY ROAD {number % 4000}'",
            "LOCATION_009": "'3 MI NE OF THE CHURCH'",
            "LAT_016": angle(25, 48),
            "LONG_017": angle(67, 124),
            "DETOUR_KILOS_019": place.randrange(199),
            "YEAR_BUILT_027": place.randint(1900, 2015),
            "ADT_029": state.randrange(90_000),
            "OPEN_CLOSED_POSTED_041": state.choice("AAAPK"),
            "STRUCTURE_KIND_043A": place.randrange(10),
            "STRUCTURE_TYPE_043B": place.choice(["01", "02", "19"]),
            "STRUCTURE_LEN_MT_049": round(place.uniform(6, 400), 1),
            "DECK_COND_058": state.randint(3, 9),
            "SUPERSTRUCTURE_COND_059": state.randint(3, 9),
            "SUBSTRUCTURE_COND_060": state.randint(3, 9),
            "CULVERT_COND_062": "N",
            "DATE_OF_INSPECT_090": f"{state.randint(1, 12)}{year % 100:02}",
            "INSPECT_FREQ_MONTHS_091": 24,
            "SCOUR_CRITICAL_113": state.choice("N8853U"),
            "DECK_AREA": round(place.uniform(30, 9000), 2),
        }
        others = INVENTORY_COLUMNS - len(items)
        if not number:
            yield ",".join([*items, *(f"OTHER_ITEM_{each}" for each in range(others))])
        yield ",".join([*map(str, items.values()), *place.choices(["0", "N", "", "12.5", "2042"], k=others)])


def measure(name: str, file: Path, portfolio: int) -> None:
    cost = run("import-structures", file, f"--portfolio={portfolio}")
    report(
        name, seconds=cost.seconds, cpu_s=cost.cpu_s, peak_mb=round(cost.peak_mb), **json.loads(cost.printed)
    )


def main() -> None:
    rows = int(sys.argv[1]) if sys.argv[1:] else 50_000
    with TemporaryDirectory() as folder:
        os.environ["SOFFIT_DATA"] = folder
        start_django(migrate=True)
        from assets.models import Portfolio

        for lines in (register, inventory):
            portfolio = Portfolio.objects.create(name=f"Synthetic {lines.__name__}")
            for step, year in (("new", 2022), ("again", 2022), ("newer", 2024)):
                if not (path := Path(folder, f"{lines.__name__}-{year}.csv")).exists():
                    with path.open("w") as file:
                        file.writelines(f"{line}\n" for line in lines(rows, year))
                measure(f"{lines.__name__}, {step}", path, portfolio.pk)


if __name__ == "__main__":
    main()
