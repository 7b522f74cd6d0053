"""Inject each fault at full size, and print the counts. The first broken promise ends the run.

    python benchmarks/faults.py [FAULT ...] [--size N] [--seed N]

The faults are in tests/faults, whose tests run them small. They need Linux, and `csharp_files` the C# toolchain.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.faults.catalogue import FAULTS
from tests.faults.rig import Stock


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=f"of {', '.join(FAULTS)} (default: all)")
    parser.add_argument("--size", type=int, metavar="N", help="instead of the full size")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    args = parser.parse_args()
    if unknown := set(args.faults) - set(FAULTS):
        parser.error(f"there is no fault called {unknown.pop()}")

    with tempfile.TemporaryDirectory() as folder:
        stock = Stock(Path(folder))
        for name in args.faults or FAULTS:
            fault, began = FAULTS[name], time.monotonic()
            with tempfile.TemporaryDirectory() as place:
                counts = fault.inject(stock, Path(place), args.size or fault.full_size, args.seed)
            print(f"{name} ({time.monotonic() - began:,.0f} s)")
            for label, count in counts.items():
                print(f"  {count:>12,}  {label}", flush=True)


if __name__ == "__main__":
    main()
