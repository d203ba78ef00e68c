"""A long run of `tests/guards/test_junk.py`, on SQLite and on the server that TEST_DATABASE_URL names.

python -m benchmarks.api_fuzz [--seconds N] [--seed N] [--only PATTERN]
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

PARTS = 4  # Schemathesis, queries, the API's fields and the forms' fields.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=100, help="Of requests, to both databases at once.")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="A regular expression for the paths to try.")
    asked = parser.parse_args()
    environment = os.environ | {"FUZZ_SECONDS": str(asked.seconds / PARTS), "FUZZ_ONLY": asked.only}
    databases = {"SQLite": ""}
    if server := os.environ.get("TEST_DATABASE_URL"):
        databases["PostgreSQL"] = server
    runs = {
        name: subprocess.Popen(
            [sys.executable, "-m", "pytest", "-qs", "--tb=short", "tests/guards/test_junk.py"],
            cwd=Path(__file__).parent.parent,
            env=environment | {"TEST_DATABASE_URL": url, "FUZZ_SEED": str(seed)},
            stdout=subprocess.PIPE,
            text=True,
        )
        for seed, (name, url) in enumerate(databases.items(), 2 * asked.seed)
    }
    for name, run in runs.items():
        print(name, run.communicate()[0], sep="\n")
    sys.exit(any(run.returncode for run in runs.values()))


if __name__ == "__main__":
    main()
