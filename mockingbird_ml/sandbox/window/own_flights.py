"""Records a few of the pilots' own flights, which show the next training more of the physics than a person's do."""

from collections.abc import Callable

import numpy as np

from mockingbird_ml.arrays import Bools, Floats
from mockingbird_ml.problems import Problem
from mockingbird_ml.recordings.recording import Ending
from mockingbird_ml.sandbox.window.air import WORLD
from mockingbird_ml.sandbox.window.cockpit import Frame, Tape
from mockingbird_ml.sandbox.window.saves import Saves

_LONGEST = 90.0  # seconds
_SHORTEST = 10.0  # seconds; less is not worth a place, unless it shows a crash


class OwnFlights:
    """Flights of the newest pilots, as many as there is room for. Each is written when it ends."""

    def __init__(self, saves: Saves, warn: Callable[[str], None]) -> None:
        self._saves, self._warn = saves, warn
        self._room = saves.room_for_own_flights()
        self._frames: dict[int, list[Frame]] = {}

    def add(self, piloted: Bools, obs: Floats, controls: Floats, grounded: Bools) -> None:
        """One tick: the rows that pilots flew, what they saw and did, and which then hit the ground."""
        for row in [row for row in self._frames if not piloted[row]]:
            self._end(row, "quit")
        free = [row for row in np.flatnonzero(piloted).tolist() if row not in self._frames]
        self._frames |= {row: [] for row in free[: max(self._room - len(self._frames), 0)]}
        for row, frames in list(self._frames.items()):
            frames.append((obs[row].copy(), controls[row].copy(), False))
            if grounded[row] or len(frames) * WORLD.tick >= _LONGEST:
                self._end(row, "crash" if grounded[row] else "quit")

    def close(self) -> None:
        for row in list(self._frames):
            self._end(row, "quit")

    def _end(self, row: int, ending: Ending) -> None:
        frames = self._frames.pop(row)
        if ending == "quit" and len(frames) * WORLD.tick < _SHORTEST:
            return
        try:
            tape = Tape(self._saves.new_own_flight(row))
            for frame in frames:
                tape.add(frame)
            self._room -= tape.close(ending)
            self._saves.drop_old_own_flights()
        except Problem as problem:
            self._room = 0
            self._warn(f"A pilot's flight was not saved. {problem}")
