"""The player's folder. Nothing in it is ever deleted or replaced, only moved aside."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import count
from pathlib import Path

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.flight import FLIGHT, POSITION
from mockingbird_ml.problems import Problem, writing_to
from mockingbird_ml.recordings import read_flight
from mockingbird_ml.store.checkpoints import checkpoint_files

_TRAIL_SECONDS = 0.25  # between the points of a trail


@dataclass(frozen=True)
class Trail:
    points: Floats
    seconds: float
    crashed: bool


class Saves:
    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self.flights, self.model, self.flappy = self.root / "flights", self.root / "model", self.root / "flappy"
        # Outside `flights`, because training reads everything under that.
        self.aside = self.root / "set-aside"
        with writing_to(self.root):
            self.root.mkdir(parents=True, exist_ok=True)

    def flight_files(self) -> list[Path]:
        """Oldest first."""
        files = [path for path in self.flights.rglob("*.flight") if path.is_file()]
        return sorted(files, key=lambda path: (path.stat().st_mtime_ns, path))

    def new_flight(self, kind: str) -> Path:
        return self.flights / f"{_now()}-{kind}.flight"

    def trails(self) -> list[Trail]:
        found = (_trail(path, path.stat().st_size) for path in self.flight_files())
        return [trail for trail in found if trail]

    @property
    def has_pilots(self) -> bool:
        return bool(checkpoint_files(self.model))

    @property
    def has_new_flights(self) -> bool:
        """Whether any flight is newer than the pilots."""
        trained = max((path.stat().st_mtime_ns for _, path in checkpoint_files(self.model)[:1]), default=0)
        return any(path.stat().st_mtime_ns > trained for path in self.flight_files())

    def set_last_flight_aside(self) -> str:
        """Returns a sentence for the player."""
        files = self.flight_files()
        if not files:
            return "There is no flight to set aside."
        self._move_aside(files[-1:])
        return f"Moved your last flight to {self.aside.name}, out of training."

    def clean_slate(self) -> str:
        """Returns a sentence for the player."""
        folders = [folder for folder in (self.flights, self.model, self.flappy) if folder.exists()]
        if not folders:
            return "The slate is already clean."
        return f"A clean slate. Your flights and pilots are kept in {self._move_aside(folders)}."

    def _move_aside(self, paths: list[Path]) -> Path:
        now = _now()
        target = next(path for k in count(1) if not (path := self.aside / f"{now}-{k}").exists())
        with writing_to(target):
            target.mkdir(parents=True)
            for path in paths:
                path.rename(target / path.name)
        return target.relative_to(self.root)


def _now() -> str:
    return f"{datetime.now():%Y-%m-%d_%H-%M-%S_%f}"[:-3]


@lru_cache(maxsize=4096)
def _trail(path: Path, size: int) -> Trail | None:
    """`size` is there for the cache, to tell a log that has grown."""
    try:
        flight = read_flight(path)
    except (Problem, OSError):
        return None  # the trainer names a bad file, and what is wrong with it
    if flight.game != FLIGHT or not flight.scale:
        return None
    points = flight.obs[flight.finite][:: max(round(_TRAIL_SECONDS / flight.tick), 1), POSITION].astype(np.float64)
    return Trail(points * flight.scale.distance, flight.seconds, flight.ending == "crash") if len(points) > 1 else None
