"""Every feature's time and memory, through each interface that users call.

python -m benchmarks DATA
"""

import subprocess
import sys

PARTS = (
    ("speed", True),
    ("commands", True),
    ("uploading", True),
    ("viewer", True),
    ("pages", False),
    ("report", False),
)

for name, takes_data in PARTS:
    print(f"# {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1 : 1 + takes_data]], check=True)
