"""An ML-Agents agent as a game. Its sensors and kinds of action live on in the names, so a model carries them."""

from __future__ import annotations

import math
import re
from collections import Counter
from typing import NamedTuple

from mockingbird_ml.games.game import MOST_ACTIONS, MOST_FEATURES, Control, Feature, Game


class Agent(NamedTuple):
    sensors: dict[int, int]  # the size of each vector sensor, by its place among all the agent's sensors
    continuous: int
    branches: tuple[int, ...]

    @classmethod
    def for_game(cls, game: Game) -> Agent:
        """The simplest that can play it: one sensor, and an action or a branch for each control."""
        return cls({0: len(game.features)}, len(game.analogue), game.branches)

    def game(self, name: str) -> Game:
        """With ML-Agents' usual range for continuous actions. Raises ValueError."""
        # The sizes come from a file, so they are checked before anything of that size is built.
        if sum(self.sensors.values()) > MOST_FEATURES:
            raise ValueError(f"it observes more than {MOST_FEATURES:,} numbers")
        if min(self.branches, default=1) < 1:
            raise ValueError("one of its branches has no values")
        if math.prod(self.branches) > MOST_ACTIONS:
            raise ValueError(f"its branches make more than {MOST_ACTIONS:,} actions together")
        features = [Feature(f"sensor{place}_{index}") for place, size in self.sensors.items() for index in range(size)]
        controls = [Control(f"continuous_{index}", low=-1.0, high=1.0) for index in range(self.continuous)]
        controls += [Control(f"discrete_{index}", tuple(range(size))) for index, size in enumerate(self.branches)]
        return Game(name, tuple(features), tuple(controls))


def recorded_agent(game: Game) -> Agent | None:
    """The agent whose `.demo` files the game was inferred from, if it was.

    In a checkpoint of version 1, its continuous actions are stepped controls.
    """
    matches = [re.fullmatch(r"sensor([0-9]{1,5})_[0-9]+", name) for name in game.feature_names]
    count = sum(name.startswith("continuous_") for name in game.control_names)
    branches = tuple(len(control.values) for control in game.controls[count:])
    agent = Agent(Counter(int(match[1]) for match in matches if match), count, branches)
    try:
        own = agent.game(game.name)
    except ValueError:
        return None
    layouts = [(each.features, each.control_names, each.controls[count:]) for each in (own, game)]
    return agent if layouts[0] == layouts[1] and len(game.analogue) in (0, count) else None
