"""What the Unity package costs the game's main thread. Run build_scripts/install_csharp.sh first.

It runs on Mono under Linux, with pilots trained on one lap, and counts that thread's CPU time. The core's time is that
of Send and Collect. The components run against the tests' stand-ins for Unity, and their time covers a whole frame.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.processes import PROGRAM
from tests.unity import toolchain


def main() -> None:
    cases = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        runner = toolchain.build(Path(folder))
        course = str(toolchain.train_a_course(runner, Path(folder)))
        for method in ("Benchmark.TimeTheCore", "Benchmark.TimeTheComponents"):
            for line in toolchain.run(runner, method, PROGRAM, folder, TRAINED_COURSE=course).splitlines():
                name, planes, microseconds, allocated = line.split("|")
                cases[name, int(planes)].append((float(microseconds), int(allocated)))
    print("| Case | Planes | Median | 99th percentile | Median a plane | Ticks that allocated |")
    print("|---|---|---|---|---|---|")
    for (name, count), runs in cases.items():
        times, sizes = np.transpose(runs)
        median, slow = np.percentile(times, [50, 99])
        each = f"{median / count:.1f} µs | {np.count_nonzero(sizes)} of {len(runs):,}" if count else "|"
        print(f"| {name} | {count or ''} | {median / 1000:.2f} ms | {slow / 1000:.2f} ms | {each} |")


if __name__ == "__main__":
    main()
