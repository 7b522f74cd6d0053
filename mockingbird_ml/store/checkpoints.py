"""The model folder: numbered checkpoints, which are all that training and serving share."""

import dataclasses
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints
from mockingbird_ml.games.flight import Scale
from mockingbird_ml.games.game import Game, is_number
from mockingbird_ml.problems import Problem
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.runtime.table import Table
from mockingbird_ml.runtime.version_1 import RouteFollower, Routes
from mockingbird_ml.runtime.window import Window
from mockingbird_ml.store.archive import damaged, read_archive, write_archive

FORMAT = "mockingbird-pilot"
KEPT = 3
PARTS: dict[str, Any] = {
    "network": Network,
    "routes": Routes,
    "route-follower": RouteFollower,
    "table": Table,
    "window": Window,
}
"""The dataclasses that a policy is made of, by their names in a file. Their fields' names are part of the format."""


class Checkpoint(NamedTuple):
    number: int
    pilot: Pilot


def checkpoint_files(folder: Path) -> list[tuple[int, Path]]:
    """Newest first. A folder that is missing has none."""
    try:
        matches = [re.fullmatch(r"([0-9]{1,15})\.pilot", path.name) for path in folder.iterdir()]
    except OSError:
        return []
    return sorted(((int(match[1]), folder / match[0]) for match in matches if match), reverse=True)


def newest_checkpoint(folder: Path, skipped: Callable[[Problem], None] = lambda problem: None) -> Checkpoint | None:
    """The newest that opens. `skipped` hears of each newer one that does not."""
    for number, path in checkpoint_files(folder):
        try:
            return Checkpoint(number, read_pilot(path))
        except Problem as problem:
            skipped(problem)
    return None


def require_checkpoint(folder: Path) -> Checkpoint:
    problems: list[Problem] = []
    if checkpoint := newest_checkpoint(folder, problems.append):
        return checkpoint
    raise no_model(folder, problems)


def no_model(folder: Path, problems: list[Problem]) -> Problem:
    reason = str(problems[0]) if problems else "Train on a recorded flight first."
    return Problem("no_model", f"There is no trained pilot in {folder}. {reason}")


def publish(folder: Path, pilot: Pilot) -> int:
    """Add a checkpoint under a new name, since Windows cannot replace a file that is being read."""
    older = checkpoint_files(folder)
    number = older[0][0] + 1 if older else 1
    contents = {
        "game": pilot.game.to_fields(),
        "mind": _part_to_fields(pilot.policy),
        "scale": pilot.scale and dataclasses.asdict(pilot.scale),
        "obedience": pilot.obedience,
        "steady": pilot.dithered,
        "about": pilot.about,
    }
    write_archive(folder / f"{number:06}.pilot", FORMAT, contents)
    for _, path in older[KEPT - 1 :]:
        with suppress(OSError):  # held by a reader or a virus scanner; it goes next time
            path.unlink()
    return number


def read_pilot(path: Path) -> Pilot:
    contents = read_archive(path, FORMAT)
    try:
        if contents["mind"]["part"] not in PARTS:
            raise Problem("newer_format", f"{path} holds a kind of pilot that is newer than this program. Update it.")
        with np.errstate(all="ignore"):
            return Pilot(
                Game.from_fields(contents["game"]),
                _part_from_fields(contents["mind"]),
                None if contents["scale"] is None else Scale.from_fields(contents["scale"]),
                contents["obedience"],
                bool(contents["steady"]),
                contents["about"],
            )
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, MemoryError, RecursionError):
        raise damaged(path) from None


def _part_to_fields(part: Any) -> Any:
    if not dataclasses.is_dataclass(part):
        return part
    name = next(name for name, kind in PARTS.items() if type(part) is kind)
    return {"part": name} | {
        field.name: _part_to_fields(getattr(part, field.name)) for field in dataclasses.fields(part)
    }


def _part_from_fields(fields: Any) -> Any:
    if not isinstance(fields, dict):
        return fields
    kind = PARTS[fields["part"]]
    names = [field.name for field in dataclasses.fields(kind) if field.name in fields]
    known = {name: _part_from_fields(fields[name]) for name in names}
    types = get_type_hints(kind)
    if not all(_is_of_type(value, types[name]) for name, value in known.items()):
        raise ValueError
    return kind(**known)


def _is_of_type(value: Any, kind: Any) -> bool:
    if kind == list[Floats]:
        return isinstance(value, list) and all(_is_of_type(item, Floats) for item in value)
    if kind in (Floats, Ints):
        # An empty array takes no room in a file, however long its other sides are.
        return isinstance(value, np.ndarray) and value.size > 0 and (value.dtype == FLOAT32) == (kind == Floats)
    return is_number(value) if kind is float else type(value) is kind
