"""The progress of work that was stopped, for training and practice alike."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mockingbird_ml.problems import Problem
from mockingbird_ml.store.archive import Contents, read_archive, write_archive


class ResumeFile:
    """Losing one costs only time, so trouble with it need not stop the work."""

    def __init__(self, path: Path, kind: str, warn: Callable[[str], object]) -> None:
        self._path, self._kind, self._warn, self._warned = path, kind, warn, False

    def read(self) -> Contents | None:
        with suppress(Problem):
            return read_archive(self._path, self._kind)
        return None

    def write(self, contents: Contents) -> None:
        """Raises Problem."""
        write_archive(self._path, self._kind, contents)

    def try_to_write(self, contents: Contents) -> bool:
        """Whether it was written. The first failure gets a warning."""
        try:
            self.write(contents)
        except Problem as problem:
            if not self._warned:
                self._warn(f"Progress could not be saved, so a stop now would lose it. {problem}")
            self._warned = True
            return False
        return True

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()
