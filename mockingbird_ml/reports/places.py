"""What goes on the map: the recorded paths, the crash sites, the gaps and the close calls.

Lengths are in the position features' units.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from mockingbird_ml.arrays import Bools, Floats, runs
from mockingbird_ml.games.flight import POSITION
from mockingbird_ml.recordings import Recording
from mockingbird_ml.routes.graph import RouteGraph
from mockingbird_ml.runtime.lines import STEP

SECONDS_APART = 0.1, 0.4
"""Between a path's points: for a little flying, and at the most."""
MOST_POINTS, POINTS_IN_A_PIECE = 10_000, 150
"""Of longer recordings an even sample of pieces is drawn, which keeps the page small."""
JUMP = 8
"""A step this many times longer than a fast one is a respawn, not flying."""
MOST_CLOSE_CALLS = 4
WORTH_MARKING = 0.05
"""The guessed chance of a crash in a gap or a close call."""


@dataclass(frozen=True)
class Site:
    kind: Literal["crash", "gap", "close call"]
    position: Floats  # (3,)
    seconds: float  # into the flight for a crash; otherwise how long it takes to fly
    file: str = ""
    path: Floats | None = None


def recorded_paths(flights: list[Recording]) -> tuple[list[Floats], list[Floats], bool]:
    """The paths that the player flew, those that a pilot flew, and whether they are only a sample."""
    apart = np.clip(sum(flight.seconds for flight in flights) / MOST_POINTS, *SECONDS_APART)
    pieces: list[tuple[Floats, bool]] = []
    for flight in flights:
        rows = np.flatnonzero(flight.finite)
        if len(rows) < 2:
            continue
        every = max(round(apart / flight.tick), 1)
        rows = np.r_[rows[:-1:every], rows[-1]]
        points = flight.obs[rows, POSITION].astype(float)
        steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
        flown = (steps <= JUMP * np.quantile(steps, 0.9)) & (np.diff(rows) <= 2 * every)
        for human in (True, False):
            for run in runs(flown & (flight.human[rows[:-1]] == human)):
                starts = range(run.start, run.stop, POINTS_IN_A_PIECE)
                pieces += [(points[start : min(start + POINTS_IN_A_PIECE, run.stop) + 1], human) for start in starts]
    every = int(sum(len(piece) for piece, _ in pieces) / (1.2 * MOST_POINTS)) + 1
    drawn = pieces[::every]
    return [path for path, human in drawn if human], [path for path, human in drawn if not human], every > 1


def crash_sites(flights: list[Recording]) -> list[Site]:
    return [
        Site("crash", flight.obs[flight.finite][-1, POSITION].astype(float), flight.seconds, flight.name)
        for flight in flights
        if flight.ending == "crash" and flight.finite.any()
    ]


def gaps(graph: RouteGraph) -> list[Site]:
    """Worst first. A bridge that stays close to the player's paths is no gap."""
    return [Site("gap", path[len(path) // 2], len(path) * STEP, path=path) for path in _risky(graph, graph.bridged)]


def close_calls(graph: RouteGraph) -> list[Site]:
    paths = _risky(graph, ~graph.bridged & (graph.hazard > 0))[:MOST_CLOSE_CALLS]
    return [Site("close call", path[len(path) // 2], len(path) * STEP) for path in paths]


def _risky(graph: RouteGraph, mask: Bools) -> list[Floats]:
    """The unbroken runs of these waypoints that are worth marking, worst first."""
    leads_on = (graph.successors == np.arange(1, len(mask) + 1)[:, None]).any(1)
    risky = [run for run in runs(mask & leads_on) if graph.hazard[run].sum() >= WORTH_MARKING]
    risky.sort(key=lambda run: -graph.hazard[run].sum())
    return [graph.waypoints.position[run.start : run.stop + 1] for run in risky]
