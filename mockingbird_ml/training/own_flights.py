"""The pilots' own flights sharpen the physics. They outnumber the player's, so they must never be what spoils it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from mockingbird_ml.dynamics.motion import Unfit
from mockingbird_ml.recordings.recording import Recording, some
from mockingbird_ml.recordings.units import TOLERANCE, apparent_units
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.training.recovery.method import Recovery

MOST_LOSS = 0.25
"""The share of the next second's change by which they may make the fit predict worse."""
FEWEST_MOVES = 10
"""Frames in motion. A flight with fewer shows no units, and teaches nothing."""


def recovery_from(
    recordings: list[Recording], seed: int, warn: Callable[[str], object], earlier: Pilot | None = None
) -> Recovery:
    """Without any of the pilots' own flights that would do harm, which are named. Raises Unfit."""
    recovery = partial(Recovery, seed=seed, earlier=earlier)
    players = [recording for recording in recordings if recording.human.any()]
    if strays := _in_other_units(recordings, players):
        warn(
            f"Left out {some(flight.name for flight in strays)}, where the pilots' positions do not follow their "
            "velocities as the player's do. Check the tick and the scale that the game records."
        )
    kept = [recording for recording in recordings if recording not in strays]
    if len(kept) == len(players):
        return recovery(kept)

    try:
        method = recovery(kept)
    except Unfit:
        method = recovery(players)
    else:
        if not (better := _clearly_better(method, partial(recovery, players))):
            return method
        method = better
    warn(
        f"Left out {some(flight.name for flight in kept if not flight.human.any())}, where the pilots' controls do not "
        "act as the player's do. If the game's handling has changed, record a new lap. Otherwise check what the game "
        "records."
    )
    return method


def _in_other_units(recordings: list[Recording], players: list[Recording]) -> list[Recording]:
    own = [recording for recording in recordings if not recording.human.any()]
    with np.errstate(all="ignore"):
        if not own or np.isnan(speed := apparent_units(players).speed):
            return []
        return [
            flight
            for flight in own
            if np.count_nonzero((units := apparent_units([flight])).speeds) >= FEWEST_MOVES
            and not 1 / TOLERANCE < units.speed / speed < TOLERANCE
        ]


def _clearly_better(method: Recovery, from_the_player: Callable[[], Recovery]) -> Recovery | None:
    """The method that the player's flights give by themselves, if its physics is."""
    if _unexplained(method) > MOST_LOSS:
        with suppress(Unfit):
            if _unexplained(alone := from_the_player()) < _unexplained(method) - MOST_LOSS:
                return alone
    return None


def _unexplained(method: Recovery) -> float:
    fit = method.problem.fit
    return float((fit.error / fit.spread).sum() / (fit.error_if_steady / fit.spread).sum())
