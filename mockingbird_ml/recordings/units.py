"""The scales that a flight's motion shows. A table states none, so they are all that is known of its own."""

from typing import NamedTuple

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.flight import POSITION, SPIN, VELOCITY, axes_of, is_vehicle, to_world
from mockingbird_ml.games.geometry import length, turn_between
from mockingbird_ml.problems import Problem
from mockingbird_ml.recordings.recording import USUAL_TICK, Recording

SAMPLES = 20_000
SECONDS_BETWEEN_SAMPLES = 0.1
MOST_MISFIT = 0.5
"""Of the usual change. Beyond it, the motion does not follow the stated rates, and shows nothing."""
TOLERANCE = 1.15


class Apparent(NamedTuple):
    """A unit is NaN if the motion does not follow that feature."""

    speed: float  # lengths a second, for each unit of the velocity features
    spin: float  # radians a second, for each unit of the spin features
    speeds: Floats  # (samples,), in lengths a second
    turned: bool  # whether the attitude ever changed


def refuse_mixed_units(files: list[list[Recording]]) -> None:
    """Each entry is one file's flights. Logs state their scales, and can be converted; tables cannot."""
    longest = [max(flights, key=lambda flight: len(flight.obs)) for flights in files]
    tables = [flight for flight in longest if flight.scale is None]
    if len(longest) < 2 or not tables or not is_vehicle(longest[0].game):
        return
    others = [flight for flight in longest if flight.scale] or tables
    standard = max(others, key=lambda flight: len(flight.obs))
    expected = apparent_units([standard])[:2]
    for table in tables:
        if (np.abs(np.log(np.divide(apparent_units([table])[:2], expected))) > np.log(TOLERANCE)).any():
            raise Problem(
                "mixed_scales",
                f"{table.name} moves as if its distances, speeds or spins had other scales than {standard.name}, and "
                "a table states none to convert from. Record both with the same scales, or train on them apart. "
                f"A table whose rows are not {USUAL_TICK} s apart also needs a `time` column.",
            )


def apparent_units(flights: list[Recording]) -> Apparent:
    """Compare each rate with the change that it brings about."""
    every = sum(len(flight.obs) for flight in flights) // SAMPLES + 1
    before, after, seconds = [], [], []
    for flight in flights:
        gap = max(round(SECONDS_BETWEEN_SAMPLES / flight.tick), 1)
        rows = np.flatnonzero(flight.finite[:-gap] & flight.finite[gap:])[::every]
        before.append(flight.obs[rows])
        after.append(flight.obs[rows + gap])
        seconds.append(np.full((len(rows), 1), gap * flight.tick))
    start, end, time = np.vstack(before).astype(float), np.vstack(after).astype(float), np.vstack(seconds)
    shift = (end[:, POSITION] - start[:, POSITION]) / time
    turn = turn_between(axes_of(start), axes_of(end)) / time
    speed = _ratio(shift, (world_velocity(start) + world_velocity(end)) / 2)
    return Apparent(speed, _ratio(turn, (start[:, SPIN] + end[:, SPIN]) / 2), length(shift), bool(turn.any()))


def world_velocity(obs: Floats) -> Floats:
    return to_world(axes_of(obs), obs[:, VELOCITY])


def _ratio(change: Floats, rate: Floats) -> float:
    """The factor that turns `rate` into `change`, whatever pauses and jumps there are."""
    moving = (length(change) > 0) & (length(rate) > 0)
    if moving.sum() >= 10:
        brisk = moving & (length(rate) >= np.quantile(length(rate[moving]), 0.95) / 4)
        change, rate = change[brisk], rate[brisk]
        factor = float(np.median(np.vecdot(change, rate) / np.vecdot(rate, rate)))
        if 1e-11 < factor < 1e11 and np.median(length(change - factor * rate) / length(change)) < MOST_MISFIT:
            return factor
    return np.nan
