"""How fast the player and the pilots go along the lap."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import Floats, Ints, runs
from mockingbird_ml.reports import charts
from mockingbird_ml.reports.trials import Trial
from mockingbird_ml.runtime.lines import STEP
from mockingbird_ml.training.recovery.problem import RecoveryProblem

MOST_SECTORS, WAYPOINTS_A_SECTOR = 100, 4
QUANTILES = 0.1, 0.5, 0.9
SETTLING_SECONDS = 3
"""Trials start off the line and at the wrong speed, so their opening is left out."""


@dataclass(frozen=True)
class Speeds:
    """Points are (percent of the lap, speed). Each list has an entry for each unbroken run of sectors."""

    medians: list[Floats]
    bands: list[Floats]  # outlines, from the lowest of the QUANTILES to the highest


@dataclass(frozen=True)
class Pace:
    player: Speeds
    pilots: Speeds
    chart: charts.Chart


def pace_along_the_lap(problem: RecoveryProblem, trial: Trial | None, unit: float) -> Pace:
    """The lap begins where the player did."""
    graph = problem.graph
    flown = ~graph.bridged
    sectors = int(np.clip(flown.sum() // WAYPOINTS_A_SECTOR, 2, MOST_SECTORS))
    sector = np.rint((graph.phase - graph.phase[graph.starts[0]]) * sectors).astype(int) % sectors
    player, pilots = _speeds(sector[flown], unit * graph.waypoints.speed[flown], sectors), Speeds([], [])
    if trial:
        settled = trial.shown & (STEP * np.arange(len(trial.shown)) >= SETTLING_SECONDS)[:, None]
        pilots = _speeds(sector[trial.rollout.nearest[settled]], unit * trial.rollout.speed[settled], sectors)
    fastest = np.vstack(player.bands + pilots.bands)[:, 1].max()
    return Pace(
        player, pilots, charts.Chart((0, 1), np.zeros(2), np.array([100, 1.2 * fastest]), charts.CHART_WIDTH, 260)
    )


def _speeds(sector: Ints, speed: Floats, sectors: int) -> Speeds:
    medians, bands = [], []
    for run in runs(np.isin(np.arange(sectors), sector)):
        numbers = np.arange(run.start, run.stop)
        quantiles = np.array([np.quantile(speed[sector == number], QUANTILES) for number in numbers])
        low, median, high = (np.column_stack([100 * numbers / sectors, column]) for column in quantiles.T)
        medians.append(median)
        bands.append(np.vstack([low, high[::-1]]))
    return Speeds(medians, bands)
