"""Every recording under a folder, made fit to be learned from together."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mockingbird_ml.games.game import Game
from mockingbird_ml.games.sameness import difference
from mockingbird_ml.problems import Problem
from mockingbird_ml.recordings.demo import read_demo
from mockingbird_ml.recordings.demo_actions import align_demos
from mockingbird_ml.recordings.flight_log import read_flight
from mockingbird_ml.recordings.ranges import beyond_range
from mockingbird_ml.recordings.recording import Recording, some, unusable
from mockingbird_ml.recordings.table import align_tables, read_table
from mockingbird_ml.recordings.units import refuse_mixed_units

MOST_BYTES = 2**30
"""Of all the recordings together: about 50 hours of flight logs at 50 ticks a second."""

READERS: dict[str, Callable[[Path, Game | None], list[Recording]]] = {
    ".flight": lambda path, game: [read_flight(path)],
    ".csv": read_table,
    ".tsv": read_table,
    ".demo": read_demo,
}
"""A reader gives each of a file's flights the same flaws."""
LFS_POINTER = b"version https://git-lfs"


class File(NamedTuple):
    name: str
    recordings: list[Recording]
    modified: int = 0
    refusal: Problem | None = None  # whose sentence calls the file "it"


def find_files(data: Path) -> list[Path]:
    """The recordings' files under a folder, or the one file, in order of name."""
    try:
        files = _sizes(data)
    except OSError as error:
        raise Problem(
            "no_flights", f"{error.filename} cannot be read ({error.strerror}). Check who may open it."
        ) from None
    if not files:
        kinds = ", ".join(READERS)
        raise Problem("no_flights", f"There are no recorded flights ({kinds}) in {data}. Record a flight first.")
    if sum(files.values()) > MOST_BYTES:
        raise Problem(
            "too_large", f"The recordings in {data} exceed {MOST_BYTES // 2**30} GiB. Move some of them away."
        )
    # Paths themselves sort without letter case on Windows, where the same seed would then give another model.
    return sorted(files, key=Path.as_posix)


def _sizes(data: Path) -> dict[Path, int]:
    if not data.exists():
        raise Problem("no_flights", f"There are no recorded flights: {data} does not exist. Record a flight first.")
    if data.is_dir():
        os.scandir(data).close()  # rglob would take a folder that it may not open for an empty one
    sizes = {}
    for path in data.rglob("*") if data.is_dir() else [data]:
        with suppress(FileNotFoundError):  # a running game may delete a log at any moment
            if path.suffix.lower() in READERS and path.is_file():
                sizes[path] = path.stat().st_size
    return sizes


def usual_model_folder(data: Path) -> Path:
    return (data.parent if os.path.isfile(data) else data) / "model"  # noqa: PTH113 - this one never raises


def read_file(path: Path, name: str, game: Game | None = None) -> File:
    """The flights in one file with their flaws noted, or why there are none."""
    try:
        modified = path.stat().st_mtime_ns
        with path.open("rb") as file:
            if file.read(len(LFS_POINTER)) == LFS_POINTER:
                raise unusable("It is a Git LFS pointer, not the recording itself. Fetch it with `git lfs pull`.")
        recordings = READERS[path.suffix.lower()](path, game)
        if not any(len(recording.obs) for recording in recordings):
            raise unusable("It holds no whole frames. Record the flight again.")
    except OSError as error:
        return File(name, [], refusal=unusable(f"It cannot be read ({error.strerror}). Check who may open it."))
    except Problem as problem:
        return File(name, [], refusal=problem)
    flaws = (*recordings[0].flaws, *_unsound(recordings), *beyond_range(recordings))
    return File(name, [replace(recording, name=name, flaws=flaws) for recording in recordings], modified)


def read_files(data: Path, game: Game | None = None) -> list[File]:
    return [
        read_file(path, path.relative_to(data).as_posix() if path != data else path.name, game)
        for path in find_files(data)
    ]


def read_recordings(data: Path, warn: Callable[[str], None], game: Game | None = None) -> list[Recording]:
    """Recordings of one game and course, all in the scale of the newest. A bad file is named and skipped."""
    files = read_files(data, game)
    hopeless = all(file.refusal for file in files)
    _warn_of(files[1:] if hopeless else files, warn)
    if hopeless:
        name, refusal = files[0].name, files[0].refusal
        code = "newer_format" if refusal and refusal.code == "newer_format" else "no_flights"
        raise Problem(code, f"No recording in {data} can be used. {name}: {refusal}")
    return bring_together(files, game)


def bring_together(files: list[File], game: Game | None = None) -> list[Recording]:
    """The files' flights in one layout and one scale. Raises Problem if they do not belong together."""
    recordings = align_demos(align_tables([recording for file in files for recording in file.recordings]))
    _refuse_mixtures(recordings, game)
    refuse_mixed_units([file.recordings for file in files if file.recordings])
    scaled = [file for file in files if file.recordings and file.recordings[0].scale]
    newest = max(scaled, key=lambda file: (file.modified, file.name)).recordings[0].scale if scaled else None
    return [recording.rescaled(newest) for recording in recordings]


def _warn_of(files: list[File], warn: Callable[[str], None]) -> None:
    for file in files:
        if file.refusal:
            warn(f"Skipped {file.name}. {file.refusal}")
        else:
            for flaw in file.recordings[0].flaws:
                warn(f"{file.name}: {flaw}")


def _unsound(recordings: list[Recording]) -> list[str]:
    count = sum(int((~recording.finite).sum()) - recording.explained_gaps for recording in recordings)
    return [f"{count:,} of its frames hold values that are not finite; those are left out."] if count else []


def _refuse_mixtures(recordings: list[Recording], asked_for: Game | None) -> None:
    games = [(recording.game, recording.name) for recording in {id(r.game): r for r in recordings}.values()]
    games += [(asked_for, "given as the game")] if asked_for else []
    # Older `.demo` files name no sensors, and so agree with any.
    first, first_name = max(games, key=lambda entry: any(entry[0].sensors))
    for game, name in games:
        if found := difference(first, game):
            raise Problem(
                "mixed_games",
                f"{first.name[:100]!r} ({first_name}) and {game.name[:100]!r} ({name}) are different games: {found}. "
                "Keep each game's recordings in a folder of its own.",
            )
    courses = {
        recording.course: f"{recording.course!r} ({recording.name})" for recording in recordings if recording.course
    }
    if len(courses) > 1:
        raise Problem(
            "mixed_courses",
            f"The flights are of different courses: {some(courses.values())}. Give each course its own folder.",
        )
