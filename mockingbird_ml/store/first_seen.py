"""The modification times that recordings had when training first met them, so that touching one changes nothing."""

from contextlib import suppress
from pathlib import Path

from mockingbird_ml.games.game import is_number
from mockingbird_ml.problems import Problem
from mockingbird_ml.store.archive import read_archive, write_archive

FORMAT, NAME = "mockingbird-first-seen", "recordings.seen"


def read_first_seen(model: Path) -> dict[str, float]:
    """By the recordings' digests."""
    with suppress(Problem):
        return {digest: time for digest, time in read_archive(model / NAME, FORMAT).items() if is_number(time)}
    return {}


def add_first_seen(model: Path, times: dict[str, float]) -> None:
    known = read_first_seen(model)
    if times.keys() - known.keys():
        write_archive(model / NAME, FORMAT, times | known)
