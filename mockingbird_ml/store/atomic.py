"""The one way in which a file is written whole."""

import os
import time
from contextlib import suppress
from pathlib import Path

from mockingbird_ml.problems import writing_to

SECONDS_HELD = 3.0
"""On Windows, a virus scanner holds a new file for a moment, and until it lets go the file cannot be renamed."""


def write_whole(path: Path, data: bytes) -> None:
    """Whole or not at all: the file gets its name only when it is on the disk."""
    partial = path.with_name(f"{path.name}.partial")
    with writing_to(path):
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            _rename_when_free(partial, path)
        finally:
            with suppress(OSError):
                partial.unlink()


def _rename_when_free(partial: Path, path: Path) -> None:
    deadline = time.monotonic() + SECONDS_HELD
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            partial.replace(path)
            return
        time.sleep(0.05)
    partial.replace(path)
