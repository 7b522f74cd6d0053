"""From an ML-Agents agent's actions to a game's controls. What was recorded counts for more than what was declared."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mockingbird_ml.arrays import LARGEST_VALUE, Bools, Floats
from mockingbird_ml.games.agents import Agent, recorded_agent
from mockingbird_ml.games.game import Control, Game
from mockingbird_ml.recordings.recording import Recording, some, unusable

WIDEST_BRANCH = 64
"""That a branch is widened to."""
IN_USE = 0.02
"""A value just past a branch's end that fills this share of the steps is one that the game uses, and no slip."""
MOST_STRAYS = 0.2


def own_game(agent: Agent, name: str, actions: Floats) -> tuple[Game, list[str]]:
    """The game that holds these actions, (steps, continuous + discrete), and a sentence on any branch widened."""
    picks = actions[:, agent.continuous :].T
    sizes = tuple(_size_in_use(size, column) for size, column in zip(agent.branches, picks, strict=True))
    try:
        game = agent._replace(branches=sizes).game(name)
    except ValueError as error:
        raise unusable(f"Its agent is beyond what a pilot can learn: {error}.") from None
    controls = [_over_range(game.controls[column], actions[:, column]) for column in game.analogue]
    widened = []
    for control, declared in zip(game.stepped_controls, agent.branches, strict=True):
        controls.append(replace(control, declared_size=declared))
        if len(control.values) > declared:
            widened.append(f"{control.name} from {declared} to {len(control.values)}")
    flaw = (
        f"It holds more values than its branch sizes allow, so these are widened: {some(widened)}. "
        "Set the same sizes in Behavior Parameters."
    )
    return replace(game, controls=tuple(controls)), [flaw] if widened else []


def check_fit(game: Game, agent: Agent, own: Game) -> None:
    """A given game may lend its names and values if its branches have the sizes declared, or those in use."""
    sizes = tuple(len(control.values) for control in game.controls[agent.continuous :])
    same_counts = (len(game.features), len(game.controls)) == (len(own.features), len(own.controls))
    if not same_counts or sizes not in (agent.branches, own.branches):
        raise unusable(
            f"It has {len(own.features):,} features, {agent.continuous} continuous actions and branches of "
            f"{list(own.branches)}, but the game {game.name!r} has {len(game.features):,} features, "
            f"{len(game.analogue)} analogue controls and branches of {list(game.branches)}. "
            "Leave out --game: it needs none."
        )


def as_controls(actions: Floats, is_frame: Bools, continuous: int, game: Game) -> tuple[Floats, Bools, list[str]]:
    """The controls, the steps whose action strays outside its branch, which are NaN, and sentences on those."""
    controls, astray, flaws = actions.copy(), np.zeros(len(actions), bool), []
    for column, control in list(enumerate(game.controls))[continuous:]:
        picks = actions[:, column]
        fits = np.isin(picks, np.arange(len(control.values)))
        controls[:, column] = np.where(fits, np.take(control.values, np.where(fits, picks, 0).astype(int)), np.nan)
        if (strays := is_frame & ~fits & np.isfinite(picks)).any():
            astray |= strays
            trouble = (
                f"{strays.sum():,} of its actions, such as {picks[strays][0]:g}, lie outside {control.name}'s size "
                f"of {len(control.values)}."
            )
            if strays.sum() > MOST_STRAYS * is_frame.sum():
                raise unusable(f"{trouble} Mend the branch's size or the Heuristic method.")
            flaws.append(f"{trouble} Those steps teach nothing.")
    return controls, astray, flaws


def align_demos(recordings: list[Recording]) -> list[Recording]:
    """Each file of one agent shows its own ranges and branch sizes. Give them all the union."""
    games = {id(recording.game): recording.game for recording in recordings}
    declared = {tuple((c.name, c.analogue, c.declared_size) for c in game.controls) for game in games.values()}
    if len(games) < 2 or len(declared) > 1 or not all(game.sensors and recorded_agent(game) for game in games.values()):
        return recordings
    controls = tuple(
        _over_range(own[0], np.concatenate([recording.controls[:, column] for recording in recordings]))
        if own[0].analogue
        else max(own, key=lambda control: len(control.values))
        for column, own in enumerate(zip(*(game.controls for game in games.values()), strict=True))
    )
    try:
        games = {key: replace(game, controls=controls) for key, game in games.items()}
    except ValueError:  # too many actions together; they are then refused as different games
        return recordings
    return [replace(recording, game=games[id(recording.game)]) for recording in recordings]


def _over_range(control: Control, held: Floats) -> Control:
    """One that never moved has no range of its own, and gets the usual -1 to 1 as well."""
    held = held[np.abs(held) <= LARGEST_VALUE]
    if not len(held) or not np.ptp(held):
        held = np.append(held, [-1, 1])
    return replace(control, low=float(held.min()), high=float(held.max()))


def _size_in_use(declared: int, picks: Floats) -> int:
    counts = np.bincount(picks[np.isin(picks, np.arange(WIDEST_BRANCH))].astype(int), minlength=1)
    if declared == 1:  # it offers no choice, so it cannot be what was meant
        return len(counts)
    size = declared
    while 0 < size < len(counts) and counts[size] >= max(IN_USE * len(picks), 2):
        size += 1
    return size
