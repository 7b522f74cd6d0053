"""A model folder in the hands of one trainer."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from mockingbird_ml.games.game import Game
from mockingbird_ml.games.sameness import difference
from mockingbird_ml.problems import Problem, writing_to
from mockingbird_ml.recordings.table import UNNAMED_GAME
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.store.checkpoints import Checkpoint, numbered_files, publish
from mockingbird_ml.store.pilot_file import read_pilot
from mockingbird_ml.store.resume import ResumeFile

RESUME_FORMAT = "mockingbird-resume"


class ModelFolder:
    """`published` is what `serve` uses. A `job` names a piece of work, so that only the same work is resumed."""

    def __init__(self, folder: Path, published: Checkpoint | None, warn: Callable[[str], object]) -> None:
        self.folder, self.published, self._warn = folder, published, warn
        self._training = self.resume_file("training", RESUME_FORMAT)

    def publish(self, pilot: Pilot) -> int:
        self.published = Checkpoint(publish(self.folder, pilot), pilot)
        return self.published.number

    def resume_file(self, name: str, kind: str) -> ResumeFile:
        return ResumeFile(self.folder / f"{name}.resume", kind, self._warn)

    def save_progress(self, job: str, progress: dict[str, Any]) -> None:
        self._training.try_to_write({"job": job, "progress": progress})

    def saved_progress(self, job: str) -> dict[str, Any] | None:
        saved = self._training.read()
        return saved.get("progress") if saved and saved.get("job") == job else None

    def discard_progress(self) -> None:
        self._training.discard()


@contextmanager
def open_model_folder(
    folder: Path, game: Game, *, practising: bool, warn: Callable[[str], object]
) -> Iterator[ModelFolder]:
    """The system frees the lock when its holder ends, so a killed trainer never blocks the next."""
    lock = filelock.FileLock(folder / "training.lock", blocking=False)
    with writing_to(folder):
        if folder.is_file():
            raise Problem("cannot_write", f"{folder} is a file, and training needs a folder. Give --model a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise Problem(
                "busy", f"The model folder {folder} is busy: another training is running. Wait for it, or stop it."
            ) from None
    try:
        yield ModelFolder(folder, _published(folder, game, practising, warn), warn)
    finally:
        lock.release()


def _published(folder: Path, game: Game, practising: bool, warn: Callable[[str], object]) -> Checkpoint | None:
    """The newest that opens. Publishing in time deletes the others, so any that this work cannot remake is refused."""
    newest = None
    for number, path in numbered_files(folder):
        try:
            pilot = read_pilot(path)
        except Problem as problem:
            if problem.code == "newer_format":
                raise
            if newest is None:
                warn(f"Skipped a checkpoint. {problem}")
            continue
        _refuse_other_work(path, pilot, game, practising)
        newest = newest or Checkpoint(number, pilot)
    return newest


def _refuse_other_work(path: Path, pilot: Pilot, game: Game, practising: bool) -> None:
    advice = "Give --model a folder of its own, or move that one's files away."
    if (differs := difference(pilot.game, game)) and (practising or not _is_revised(pilot.game, game)):
        raise Problem("mixed_games", f"{path} is a pilot for another game, {pilot.game.name!r}: {differs}. {advice}")
    if pilot.record.cloned if practising else pilot.record.practised:
        made_by, this = ("train", "practice") if practising else ("practice", "train")
        raise Problem("mixed_methods", f"{path} was made by `{made_by}`, and `{this}` would replace it. {advice}")


def _is_revised(old: Game, new: Game) -> bool:
    """Whether it is one game that has gained or lost features, or whose controls its recordings now show otherwise."""
    before, now = set(old.feature_names), set(new.feature_names)
    return (old.name == new.name or UNNAMED_GAME in (old.name, new.name)) and (before <= now or now <= before)
