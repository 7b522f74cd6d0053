"""What a model would do at the moments that the player saw. It needs no physics, so it serves any game."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.game import by_control
from mockingbird_ml.recordings import Recording
from mockingbird_ml.runtime.obedience import AS_LEARNED, odds, probabilities
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.runtime.window import Window

MOST_FRAMES, MOST_NUMBERS = 5000, 2**21
FEWEST_SWAYED, MOST_SWAYS = 32, 256
"""Frames, and features or groups of them. Each of the latter costs another pass through the model."""


@dataclass(frozen=True)
class Answers:
    """At one obedience."""

    obedience: float
    agreement: float  # the chance that the pilot draws the player's action
    decisiveness: float  # the chance that it draws its own best


@dataclass(frozen=True)
class Quiz:
    answers: list[Answers]
    shares: list[Floats]  # for each control, of each value, at the model's own obedience
    sway: list[tuple[str, float]]  # how much of the pilot's choice changes when a feature is shuffled, most first


def quiz(pilot: Pilot, flights: list[Recording], obediences: list[float]) -> Quiz:
    game = pilot.game
    depth = 1 + (pilot.policy.past if isinstance(pilot.policy, Window) else 0)
    count = min(MOST_FRAMES, MOST_NUMBERS // max(depth * len(game.features), game.action_count))
    moments, controls = _moments([flight.rescaled(pilot.scale) for flight in flights], count, depth)
    scores, played = _scores(pilot, moments), game.nearest_actions(controls)
    answers = []
    for obedience in obediences:
        chances = probabilities(odds(scores, obedience))
        agreement = float(chances[np.arange(len(played)), played].mean())
        answers.append(Answers(obedience, agreement, float(chances.max(1).mean())))
    shares = game.action_parts @ probabilities(odds(scores, pilot.obedience)).mean(0)
    sway = _sway(pilot, moments[:, : max(count // 10, FEWEST_SWAYED)])
    return Quiz(answers, by_control(shares, game.branches), sway)


def _moments(flights: list[Recording], count: int, depth: int) -> tuple[Floats, Floats]:
    """Some of the player's frames, shuffled: (depth, n, features) with those that led to each, and their controls."""
    obs = np.vstack([flight.obs[flight.finite] for flight in flights])
    controls = np.vstack([flight.controls[flight.finite] for flight in flights])
    sizes = np.array([flight.finite.sum() for flight in flights])
    first = np.repeat(np.cumsum(sizes) - sizes, sizes)
    own = np.flatnonzero(np.concatenate([flight.human[flight.finite] for flight in flights]))
    rows = np.random.default_rng(0).permutation(own)[:count]
    return obs[np.maximum(rows - np.arange(depth)[::-1, None], first[rows])], controls[rows]


def _scores(pilot: Pilot, moments: Floats) -> Floats:
    memory, rng = pilot.blank_memory(moments.shape[1]), np.random.default_rng(0)
    return [pilot.policy.outputs(obs, memory, rng) for obs in moments][-1]


def _sway(pilot: Pilot, moments: Floats) -> list[tuple[str, float]]:
    """Each frame takes one feature from another frame. Of very many features, neighbours are shuffled together."""

    def chances(seen: Floats) -> Floats:
        return probabilities(odds(_scores(pilot, seen), AS_LEARNED))

    names, usual, sway = pilot.game.feature_names, chances(moments), []
    for columns in np.array_split(np.arange(len(names)), min(len(names), MOST_SWAYS)):
        shuffled = moments.copy()
        shuffled[:, :, columns] = np.roll(moments[:, :, columns], 1, axis=1)
        name = names[columns[0]] if len(columns) == 1 else f"{names[columns[0]]} to {names[columns[-1]]}"
        sway.append((name, float(np.abs(chances(shuffled) - usual).sum(1).mean() / 2)))
    return sorted(sway, key=lambda entry: -entry[1])
