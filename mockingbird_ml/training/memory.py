"""Whether there is memory enough to train. Native libraries that run short of it abort or hang without a word."""

import mmap
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mockingbird_ml.problems import Problem

MEMORY = 384 * 2**20
"""What loading TensorFlow and learning a lap take, beyond what the process has by then."""
ADDRESS_SPACE = 1280 * 2**20
"""The same, with its libraries' files and its threads' stacks."""


def require_memory() -> None:
    """Reserving memory without touching it costs nothing, and fails wherever the system has set a limit."""
    try:
        mmap.mmap(-1, MEMORY, access=mmap.ACCESS_COPY).close()
        if sys.platform == "linux":
            mmap.mmap(-1, ADDRESS_SPACE, mmap.MAP_PRIVATE, prot=0).close()
    except OSError:
        raise out_of_memory() from None
    if _left_on_linux() < MEMORY:
        raise out_of_memory()


@contextmanager
def minding_memory() -> Iterator[None]:
    """Turn a lack of memory, before the work or during it, into a Problem."""
    require_memory()
    try:
        yield
    except Exception as error:
        tensorflow = sys.modules.get("tensorflow")
        if isinstance(error, MemoryError) or (
            tensorflow and isinstance(error, tensorflow.errors.ResourceExhaustedError)
        ):
            raise out_of_memory() from None
        raise


def out_of_memory() -> Problem:
    return Problem(
        "out_of_memory",
        "There is too little memory to train. Close other programs, raise any limit that this one runs under, "
        "or move some recordings away.",
    )


def _left_on_linux() -> float:
    """Linux promises memory that it does not have, and kills the process that comes to use it."""
    amounts = [float("inf")]
    with suppress(OSError):
        if free := re.findall(r"(?:MemAvailable|SwapFree): +(\d+) kB", Path("/proc/meminfo").read_text()):
            amounts.append(1024 * sum(map(int, free)))
    with suppress(OSError, ValueError):  # a container's limit, or "max"
        amounts.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(amounts)
