"""Pilots as files to swap: the player's own under a name, and those of friends."""

import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.games.sameness import difference
from mockingbird_ml.problems import Problem
from mockingbird_ml.runtime.follower import Follower
from mockingbird_ml.sandbox.window.saves import Saves
from mockingbird_ml.store.atomic import write_whole
from mockingbird_ml.store.checkpoints import require_checkpoint
from mockingbird_ml.store.pilot_file import SUFFIX, read_pilot, save_copy

MOST_FRIENDS, LONGEST_NAME = 8, 16


@dataclass(frozen=True)
class Friend:
    path: Path
    name: str


def friends_of(saves: Saves, warn: Callable[[str], None]) -> list[Friend]:
    """Those who race, oldest first."""
    friends = []
    for path in saves.friend_files():
        try:
            friends.append(_read(path))
        except Problem as problem:
            warn(str(problem))
    if len(friends) > MOST_FRIENDS:
        warn(f"Only the newest {MOST_FRIENDS} of your {len(friends)} friends race.")
    return friends[-MOST_FRIENDS:]


def add_friend(saves: Saves, path: Path) -> str:
    """Keep a copy of the file. Returns a sentence for the player."""
    try:
        name, data = _read(path).name, path.read_bytes()
        write_whole(saves.friends / f"{_stem(name)}-{zlib.crc32(data):08x}{SUFFIX}", data)
    except (Problem, OSError) as problem:
        return str(problem)
    return f"{name} joins your races."


def share(saves: Saves, name: str) -> Path:
    """Save the player's pilot under this name, in a new file."""
    path = next(path for k in count(1) if not (path := saves.shared / f"{_stem(name)}-{k}{SUFFIX}").exists())
    save_copy(require_checkpoint(saves.model).pilot, path, name)
    return path


def _read(path: Path) -> Friend:
    pilot = read_pilot(path)
    if differs := difference(pilot.game, FLIGHT):
        raise Problem("wrong_game", f"{path.name} is for another game: {differs}. Ask for one saved from Friends.")
    if not isinstance(pilot.policy, Follower):
        raise Problem("cannot_follow", f"{path.name} cannot follow a course. Ask your friend to train it again.")
    name = "".join(filter(str.isprintable, " ".join((pilot.name or path.stem)[:200].split())))
    return Friend(path, name[:LONGEST_NAME].strip() or "A friend")


def _stem(name: str) -> str:
    """No name can lead out of its folder, or hide the file."""
    return re.sub(r"\W+", "_", name[:LONGEST_NAME])
