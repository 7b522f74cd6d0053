"""How a game's logger turns a flight into a file: every tick exactly, or as home-made loggers do."""

import json
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games import Game
from mockingbird_ml.games.flight import POSITION, axes_of, observe
from mockingbird_ml.games.geometry import turn_between
from mockingbird_ml.recordings import Recording, write_flight

_STAMP_ERROR = 0.002  # seconds, of a jittery clock


@dataclass(frozen=True)
class Logger:
    every: float = 0.0  # seconds between rows, if that is more than a tick
    from_poses: bool = False  # velocity and spin are the change since the row before
    jitter: float = 0.0  # the share by which the time between rows varies. Only a table can hold such rows

    def save(self, flight: Recording, folder: Path, name: str, rng: np.random.Generator) -> Recording:
        """Write the flight under a new number, and return the rows that were written.

        A table names no game, so `game.toml` is put beside it, for `--game`.
        """
        ticks = max(round(self.every / flight.tick), 1)
        steps = np.round(ticks * (1 + self.jitter * rng.uniform(-1, 1, len(flight.obs)))).clip(1).astype(int)
        rows = np.cumsum(steps) - steps[0]
        rows = rows[rows < len(flight.obs)]
        time = rows * flight.tick + bool(self.jitter) * _STAMP_ERROR * rng.random(len(rows))

        suffix = "csv" if self.jitter else "flight"
        path = next(path for k in count(1) if not (path := folder / f"{name}-{k:03}.{suffix}").exists())
        kept = {field: getattr(flight, field)[rows] for field in ("obs", "controls", "human")}
        logged = replace(flight, tick=ticks * flight.tick, name=path.name, **kept)
        if self.from_poses:
            _work_out_rates(logged, time)
        if self.jitter:
            _write_table(path, logged, time)
        else:
            write_flight(path, logged)
        return logged


EXACT = Logger()
SLOW = Logger(every=0.1)
FROM_POSES = Logger(every=0.1, from_poses=True)
JITTERY = Logger(every=0.1, from_poses=True, jitter=0.4)
LOGGERS = {"exact": EXACT, "slow": SLOW, "from poses": FROM_POSES, "jittery": JITTERY}


def _work_out_rates(flight: Recording, time: Floats) -> None:
    assert flight.scale
    position, axes = flight.obs[:, POSITION] * flight.scale.distance, axes_of(flight.obs)
    seconds = np.diff(time)[:, None]
    velocity, spin = np.diff(position, axis=0) / seconds, turn_between(axes[:-1], axes[1:]) / seconds
    obs = observe(position[1:], velocity, axes[1:], spin, flight.scale)
    flight.obs[1:, : obs.shape[1]] = obs


def _write_table(path: Path, flight: Recording, time: Floats) -> None:
    crashed = (time == time[-1]) & (flight.ending == "crash")
    header = ",".join(["time", *flight.game.feature_names, *flight.game.control_names, "crashed"])
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = np.column_stack([time, flight.obs, flight.controls, crashed])
    np.savetxt(path, cells, fmt="%.7g", delimiter=",", header=header, comments="")
    path.with_name("game.toml").write_text(game_file(flight.game), "utf-8")


def game_file(game: Game) -> str:
    fields, lines = game.to_fields(), [f"name = {json.dumps(game.name)}"]
    for kind in ("features", "controls"):
        for entry in fields[kind]:
            lines += ["", f"[[{kind}]]", *(f"{key} = {json.dumps(value)}" for key, value in entry.items())]
    return "\n".join(lines) + "\n"
