"""Finds a follower's gains by differential evolution, in the game's true physics."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from followers import Follower, Gains, bodies_of
from likeness import Progress
from scipy.optimize import differential_evolution
from scipy.stats import qmc

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.geometry import length
from mockingbird_ml.recordings import Recording
from mockingbird_ml.sandbox.judge import piloted
from mockingbird_ml.sandbox.world import World

POPULATION, GENERATIONS = 48, 30
STRETCHES = 5  # of the lap, flown side by side
EVERY = 10  # ticks between the states that are scored
# Each of these costs as much as straying as far from the line as the player did.
SPEED_GAP, TILT_GAP, EXTRA_TURNING = 0.05, 15.0, 0.5
CRASH = 100.0  # the cost of a stretch spent crashed


@dataclass(frozen=True)
class Tuned:
    gains: Gains
    simulated: float  # seconds, summed over every vehicle flown


def tune(kind: type[Follower], world: World, gates: Floats, lap: Recording, generations: int = GENERATIONS) -> Tuned:
    """The gains that keep nearest to the line and to the player's `lap`."""
    flown = bodies_of(lap.obs[round(world.player.idle / world.tick) :], world.scale)
    player = Progress.of(world, flown.position[:, None], flown.velocity[:, None], flown.axes[:, None, :, 1])[0]
    ticks = len(flown) // STRETCHES
    # Each stretch begins where the player was, so there is a standing start and always an error to mend.
    start = flown[np.tile(np.arange(STRETCHES) * ticks, POPULATION)]

    def gains_of(logarithms: Floats) -> Gains:
        return dict(zip(kind.ranges, np.exp(logarithms), strict=True))

    def costs(population: Floats) -> Floats:
        """gains x candidates -> candidates"""
        follower = kind(world, gates, gains_of(population.repeat(STRETCHES, axis=1)))
        flight = islice(world.fly(start, piloted(world, follower, len(start))), 0, ticks, EVERY)
        states = [(now.position, now.velocity, now.axes[:, :, 1], now.spin, aloft) for now, _, aloft in flight]
        position, velocity, up, spin, aloft = map(np.array, zip(*states, strict=True))
        ours = Progress.of(world, position, velocity, up)

        def mean(values: Floats) -> Floats:
            return values.reshape(-1, POPULATION, STRETCHES).mean(axis=(0, 2))

        cost = mean(ours.off_line) / player.off_line.mean() + CRASH * mean(~aloft)
        cost += np.maximum(mean(length(spin)) / length(flown.spin).mean() - 1, 0) / EXTRA_TURNING
        speed_gap, tilt_gap = ours.gaps(player)
        return cost + mean(speed_gap) / SPEED_GAP + mean(tilt_gap) / TILT_GAP

    bounds = np.log(list(kind.ranges.values()))
    first = qmc.scale(qmc.LatinHypercube(len(bounds), seed=0).random(POPULATION), *bounds.T)
    best = differential_evolution(
        costs, bounds, init=first, maxiter=generations - 1, mutation=(0.4, 0.8), recombination=0.9, tol=0,
        polish=False, vectorized=True, updating="deferred", seed=0,
    )  # fmt: skip
    return Tuned(gains_of(best.x), (best.nit + 1) * len(start) * ticks * world.tick)
