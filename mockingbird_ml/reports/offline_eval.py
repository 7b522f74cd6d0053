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

MOST_ASKED_FRAMES, MOST_ASKED_NUMBERS = 5000, 2**21
FEWEST_SWAYED, MOST_SWAYS = 32, 256
"""Frames, and features or groups of them. Each of the latter costs another pass through the model."""


@dataclass(frozen=True)
class Answers:
    """At one obedience."""

    obedience: float
    agreement: float  # the chance that the pilot draws the player's action
    decisiveness: float  # the chance that it draws its own best


@dataclass(frozen=True)
class OfflineEval:
    answers: list[Answers]
    shares: list[Floats]  # for each control, of each of its marks, at the model's own obedience
    sway: list[tuple[str, float]]  # how much of the pilot's choice changes when a feature is shuffled, most first


def offline_eval(pilot: Pilot, flights: list[Recording], obediences: list[float]) -> OfflineEval:
    game = pilot.game
    depth = 1 + (pilot.policy.past if isinstance(pilot.policy, Window) else 0)
    count = min(MOST_ASKED_FRAMES, MOST_ASKED_NUMBERS // max(depth * len(game.features), game.action_count))
    moments, controls = _moments([flight.rescaled(pilot.scale) for flight in flights], count, depth)
    (scores, values), played = _outputs(pilot, moments), game.nearest_actions(controls)
    answers = []
    for obedience in obediences if game.branches else ():  # it does not touch analogue controls
        chances = probabilities(odds(scores, obedience))
        agreement = float(chances[np.arange(len(played)), played].mean())
        answers.append(Answers(obedience, agreement, float(chances.max(1).mean())))
    stepped = by_control(game.action_parts @ probabilities(odds(scores, pilot.obedience)).mean(0), game.branches)
    shares = dict(zip(game.stepped, stepped, strict=True))
    for column, held in zip(game.analogue, values.T, strict=True):
        shares[column] = game.controls[column].total_shares(held) / len(held)
    sway = _sway(pilot, moments[:, : max(count // 10, FEWEST_SWAYED)])
    return OfflineEval(answers, [shares[column] for column in sorted(shares)], sway)


def _moments(flights: list[Recording], count: int, depth: int) -> tuple[Floats, Floats]:
    """Some of the player's frames, shuffled: (depth, n, features) with those that led to each, and their controls."""
    obs = np.vstack([flight.obs[flight.finite] for flight in flights])
    controls = np.vstack([flight.controls[flight.finite] for flight in flights])
    sizes = np.array([flight.finite.sum() for flight in flights])
    first = np.repeat(np.cumsum(sizes) - sizes, sizes)
    own = np.flatnonzero(np.concatenate([flight.human[flight.finite] for flight in flights]))
    rows = np.random.default_rng(0).permutation(own)[:count]
    return obs[np.maximum(rows - np.arange(depth)[::-1, None], first[rows])], controls[rows]


def _outputs(pilot: Pilot, moments: Floats) -> tuple[Floats, Floats]:
    """The scores, and the analogue controls' values."""
    game = pilot.game
    memory, rng = pilot.blank_memory(moments.shape[1]), np.random.default_rng(0)
    outputs = [pilot.policy.outputs(obs, memory, rng) for obs in moments][-1]
    return outputs[:, : game.action_count], outputs[:, game.action_count :].clip(*game.limits[:, game.analogue])


def _sway(pilot: Pilot, moments: Floats) -> list[tuple[str, float]]:
    """Each frame takes one feature from another frame. Of very many features, neighbours are shuffled together."""

    game = pilot.game

    def choices(seen: Floats) -> Floats:
        """Scaled so that their changes add up to 1 when each control goes from one end to the other."""
        scores, values = _outputs(pilot, seen)
        parts = [probabilities(odds(scores, AS_LEARNED)) / 2, values / np.ptp(game.limits[:, game.analogue], axis=0)]
        return np.hstack(parts) / (bool(game.branches) + len(game.analogue))

    names, usual, sway = game.feature_names, choices(moments), []
    for columns in np.array_split(np.arange(len(names)), min(len(names), MOST_SWAYS)):
        shuffled = moments.copy()
        shuffled[:, :, columns] = np.roll(moments[:, :, columns], 1, axis=1)
        name = names[columns[0]] if len(columns) == 1 else f"{names[columns[0]]} to {names[columns[-1]]}"
        sway.append((name, float(np.abs(choices(shuffled) - usual).sum(1).mean())))
    return sorted(sway, key=lambda entry: -entry[1])
