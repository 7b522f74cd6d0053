"""A model folder in the hands of one trainer."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from mockingbird_ml.problems import Problem, writing_to
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.store.archive import read_archive, write_archive
from mockingbird_ml.store.checkpoints import Checkpoint, newest_checkpoint, publish

RESUME_FORMAT = "mockingbird-resume"


class ModelFolder:
    """`published` is what `serve` uses. A `job` names a piece of work, so that only the same work is resumed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.published = newest_checkpoint(folder, _refuse_newer)
        self._resume_file = folder / "training.resume"

    def publish(self, pilot: Pilot) -> int:
        self.published = Checkpoint(publish(self.folder, pilot), pilot)
        return self.published.number

    def save_progress(self, job: str, progress: dict[str, Any]) -> None:
        write_archive(self._resume_file, RESUME_FORMAT, {"job": job, "progress": progress})

    def saved_progress(self, job: str) -> dict[str, Any] | None:
        with suppress(Problem):  # starting over loses nothing but time
            saved = read_archive(self._resume_file, RESUME_FORMAT)
            if saved.get("job") == job:
                return saved.get("progress")
        return None

    def discard_progress(self) -> None:
        with suppress(OSError):
            self._resume_file.unlink()


@contextmanager
def open_model_folder(folder: Path) -> Iterator[ModelFolder]:
    """The system frees the lock when its holder ends, so a killed trainer never blocks the next."""
    lock = filelock.FileLock(folder / "training.lock", blocking=False)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise Problem(
                "busy", f"The model folder {folder} is busy: another training is running. Wait for it, or stop it."
            ) from None
    try:
        yield ModelFolder(folder)
    finally:
        lock.release()


def _refuse_newer(problem: Problem) -> None:
    """Publishing would in time delete checkpoints that a newer program can open."""
    if problem.code == "newer_format":
        raise problem
