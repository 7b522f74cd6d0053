"""Follows a model folder or a `.pilot` file from a thread of its own, so that no request waits for the disk."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mockingbird_ml.problems import Problem
from mockingbird_ml.store.checkpoints import Checkpoint, checkpoint_files, passed_over
from mockingbird_ml.store.pilot_file import read_pilot

SECONDS_BETWEEN_LOOKS = 0.1


class Stamp(NamedTuple):
    """Tells one checkpoint's file from another. Numbers alone would miss a folder that was swapped."""

    number: int
    path: Path
    marks: tuple[int, ...]


class Watcher:
    """`checkpoint` is the newest that opens. If the folder goes away, the last good one stays."""

    def __init__(self, folder: Path, remark: Callable[[str], object]) -> None:
        self.folder, self._remark = folder, remark
        self.checkpoint: Checkpoint | None = None
        self.problems: list[Problem] = []  # with the checkpoints that were passed over
        self._remarked: list[str] = []
        self._loaded: Stamp | None = None
        stamps = self._stamps()
        self._load_newest(stamps)
        threading.Thread(target=self._keep_looking, args=[stamps], daemon=True).start()

    def _keep_looking(self, tried: list[Stamp]) -> None:
        stamps = tried
        while True:
            time.sleep(SECONDS_BETWEEN_LOOKS)
            before, stamps = stamps, self._stamps()
            # A folder is deleted file by file, and the last to go may hold a pilot that had barely begun to learn.
            if stamps != before and stamps and self._loaded and stamps[0].number < self._loaded.number:
                continue
            # A virus scanner may hold a new file for a moment, so try again even if nothing changes.
            if stamps != tried or any(problem.code == "unreadable" for problem in self.problems):
                self._load_newest(tried := stamps)

    def _load_newest(self, stamps: list[Stamp]) -> None:
        problems: list[Problem] = []
        for stamp in stamps:
            try:
                if stamp != self._loaded:
                    self.checkpoint, self._loaded = Checkpoint(stamp.number, read_pilot(stamp.path)), stamp
                break
            except Problem as problem:
                problems.append(Problem(problem.code, str(problem)))  # the original's traceback holds the file's bytes
        known, self._remarked = self._remarked, passed_over(self.folder, self.checkpoint, problems)
        for sentence in self._remarked:
            if sentence not in known:
                self._remark(sentence)
        self.problems = problems

    def _stamps(self) -> list[Stamp]:
        stamps = []
        for number, path in checkpoint_files(self.folder):
            with suppress(OSError):
                status = path.stat()
                stamps.append(Stamp(number, path, (status.st_ino, status.st_size, status.st_mtime_ns)))
        return stamps
