"""The player's folder. Nothing of the player's is ever deleted or replaced, only moved aside."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import count
from pathlib import Path

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.flight import FLIGHT, POSITION
from mockingbird_ml.games.sameness import difference
from mockingbird_ml.problems import Problem, writing_to
from mockingbird_ml.recordings import read_flight
from mockingbird_ml.store.atomic import write_whole
from mockingbird_ml.store.checkpoints import checkpoint_files, newest_checkpoint

_TRAIL_SECONDS = 0.25  # between the points of a trail
_OWN_FLIGHTS_A_MODEL, _OWN_FLIGHTS_IN_ALL = 4, 8


@dataclass(frozen=True)
class Trail:
    points: Floats
    seconds: float
    crashed: bool
    by_hand: bool  # whether the player flew any of it


class Saves:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self.flights, self.model, self.flappy = self.root / "flights", self.root / "model", self.root / "flappy"
        self.pilots = self.flights / "pilots"
        self.friends, self.shared = self.root / "friends", self.root / "shared"
        self._records = self.root / "records.json"
        # Outside `flights`, because training reads everything under that.
        self.aside = self.root / "set-aside"
        with writing_to(self.root):
            self.root.mkdir(parents=True, exist_ok=True)

    def flight_files(self) -> list[Path]:
        """The player's, oldest first."""
        files = {path for path in self.flights.rglob("*.flight") if path.is_file()}
        return sorted(files - set(self.own_flight_files()), key=_age)

    def own_flight_files(self) -> list[Path]:
        """The pilots', oldest first. A log with any of the player's flying is not one, wherever it lies."""
        trails = {path: _trail(path, path.stat().st_size) for path in self.pilots.glob("*-pilot-*.flight")}
        return sorted((path for path, trail in trails.items() if trail and not trail.by_hand), key=_age)

    def room_for_own_flights(self) -> int:
        """How many more the newest pilots should record.

        Those since the player's last flight are limited too, or every training would make work for another.
        """
        checkpoint = newest_checkpoint(self.model)
        if not (checkpoint and checkpoint.pilot.record.complete):
            return 0
        own = np.array([path.stat().st_mtime_ns for path in self.own_flight_files()])
        room = _OWN_FLIGHTS_A_MODEL - np.sum(own >= self._trained), _OWN_FLIGHTS_IN_ALL - np.sum(own >= self._flown)
        return max(int(min(room)), 0)

    def new_own_flight(self, row: int) -> Path:
        return self.pilots / f"{_now()}-pilot-{row}.flight"

    def drop_old_own_flights(self) -> None:
        for path in self.own_flight_files()[:-_OWN_FLIGHTS_IN_ALL]:
            with suppress(OSError):  # held by a reader or a virus scanner; it goes next time
                path.unlink()

    def new_flight(self, kind: str) -> Path:
        return self.flights / f"{_now()}-{kind}.flight"

    def friend_files(self) -> list[Path]:
        """Oldest first."""
        return sorted((path for path in self.friends.glob("*.pilot") if path.is_file()), key=_age)

    def records(self) -> dict[str, float]:
        """The best lap of each course, and the longest game of tag, in seconds."""
        try:
            return {name: float(seconds) for name, seconds in json.loads(self._records.read_bytes()).items()}
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError, AttributeError):
            raise Problem("damaged", f"Cannot read your best times. Mend or remove {self._records}.") from None

    def keep_record(self, name: str, seconds: float) -> None:
        write_whole(self._records, json.dumps(self.records() | {name: seconds}, indent=2).encode())

    def trails(self) -> list[Trail]:
        found = (_trail(path, path.stat().st_size) for path in self.flight_files())
        return [trail for trail in found if trail]

    @property
    def has_pilots(self) -> bool:
        return bool(checkpoint_files(self.model))

    @property
    def has_new_flights(self) -> bool:
        """Whether any flight of the player's is newer than the pilots."""
        return self._flown > self._trained

    @property
    def _flown(self) -> int:
        return max((path.stat().st_mtime_ns for path in self.flight_files()), default=0)

    @property
    def _trained(self) -> int:
        return max((path.stat().st_mtime_ns for _, path in checkpoint_files(self.model)[:1]), default=0)

    def set_last_flight_aside(self) -> str:
        """Returns a sentence for the player."""
        files = self.flight_files()
        if not files:
            return "There is no flight to set aside."
        self.move_aside(files[-1:])
        return f"Moved your last flight to {self.aside.name}, out of training."

    def clean_slate(self) -> str:
        """Returns a sentence for the player."""
        folders = [folder for folder in (self.flights, self.model, self.flappy) if folder.exists()]
        if not folders:
            return "The slate is already clean."
        return f"A clean slate. Your flights and pilots are kept in {self.move_aside(folders)}."

    def move_aside(self, paths: list[Path]) -> Path:
        now = _now()
        target = next(path for k in count(1) if not (path := self.aside / f"{now}-{k}").exists())
        with writing_to(target):
            target.mkdir(parents=True)
            for path in paths:
                path.rename(target / path.name)
        return target.relative_to(self.root)


def _age(path: Path) -> tuple[int, Path]:
    return path.stat().st_mtime_ns, path


def _now() -> str:
    return f"{datetime.now():%Y-%m-%d_%H-%M-%S_%f}"[:-3]


@lru_cache(maxsize=4096)
def _trail(path: Path, size: int) -> Trail | None:
    """`size` is there for the cache, to tell a log that has grown."""
    try:
        flight = read_flight(path)
    except (Problem, OSError):
        return None  # the trainer names a bad file, and what is wrong with it
    if difference(flight.game, FLIGHT) or not flight.scale:
        return None
    points = flight.obs[flight.finite][:: max(round(_TRAIL_SECONDS / flight.tick), 1), POSITION].astype(np.float64)
    if len(points) < 2:
        return None
    return Trail(points * flight.scale.distance, flight.seconds, flight.ending == "crash", bool(flight.human.any()))
