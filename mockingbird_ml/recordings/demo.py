"""ML-Agents `.demo` files: metadata, the agent's description, then one record a step, each behind its length."""

from __future__ import annotations

import io
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Bools, Floats, runs
from mockingbird_ml.games.agents import Agent
from mockingbird_ml.games.game import Game
from mockingbird_ml.recordings.demo_actions import as_controls, check_fit, own_game
from mockingbird_ml.recordings.recording import MOST_FLIGHTS, Ending, Recording, some, unusable

BRAIN_OFFSET = 33
DECISION_TICK = 0.1
"""A file states no time. By default an agent decides, and is recorded, on every fifth of Unity's 0.02 s steps."""
NOT_A_DEMO = "It is not an ML-Agents recording, or its start is damaged. Record it again."


class _Steps(NamedTuple):
    obs: Floats
    actions: Floats  # continuous, then discrete; NaN where a record holds none
    done: Bools
    sensors: dict[int, int]  # the size of each that is a vector, by its place among them all
    sensor_names: tuple[str, ...]  # of those
    flaws: list[str]


def read_demo(path: Path, game: Game | None = None) -> list[Recording]:
    """One Recording an episode. A `game` of the same sizes lends its names and values."""
    file = _Messages(path.read_bytes())
    metadata = file.next("Metadata")
    brain = file.next("Brain", at=BRAIN_OFFSET)
    if metadata is None or brain is None or metadata.version not in (0, 1) or metadata.steps < 0:
        raise unusable(NOT_A_DEMO)
    # Files converted from the 2018 layout keep its field, so the records have to tell them apart.
    if brain.observation_size_of_2018 and not file.next_is_step():
        raise unusable(
            "It has the 2018 layout, which ML-Agents itself no longer reads. Record it with a newer version."
        )
    continuous, branches = _action_sizes(brain)
    steps = _read_steps(file, metadata.steps, continuous, len(branches))

    name = (brain.name.partition(b"?team=")[0] or metadata.name).decode(errors="replace").strip() or "agent"
    # Files converted from the 2018 layout hold each action beside its observation. They end in an empty action.
    paired = file.ended and metadata.steps == len(steps.obs) and bool(np.isnan(steps.actions[-1]).all())
    # Otherwise a record holds the action that led to its observation, so the answer is in the next record.
    answers = steps.actions[:-1] if paired else steps.actions[1:]
    is_frame = ~steps.done[:-1]  # an episode's last record only shows how it ended
    agent = Agent(steps.sensors, continuous, branches)
    own, widened = own_game(agent, name, answers[is_frame])
    if game:
        check_fit(game, agent, own)
    if not np.nan_to_num(answers[is_frame]).any():
        raise unusable(
            "The player never pressed anything: every action is 0. Set Behavior Type to Heuristic Only, check that the "
            "agent's Heuristic method reads the input, and record again."
        )
    controls, astray, strays = as_controls(answers, is_frame, continuous, game or own)
    flaws = (*steps.flaws, *(() if game else widened), *strays)
    return _episodes(steps, controls, astray, replace(game or own, sensors=steps.sensor_names), flaws)


class _Messages:
    def __init__(self, data: bytes) -> None:
        self._size, self._stream = len(data), io.BytesIO(data)

    @property
    def ended(self) -> bool:
        return self._stream.tell() >= self._size

    def next_is_step(self) -> bool:
        start = self._stream.tell()
        step = self.next("Step")
        self._stream.seek(start)
        return step is not None and len(step.agent.observations) > 0

    def next(self, kind: str, at: int | None = None) -> Any:
        """None at the end of the file, or at damage."""
        from google.protobuf import message, proto  # loaded late, so that other recordings don't wait for it

        from mockingbird_ml.recordings.demo_messages import MESSAGES

        if at is not None:
            self._stream.seek(at)
        try:
            return proto.parse_length_prefixed(MESSAGES[kind], self._stream)
        except (message.DecodeError, ValueError, OverflowError):
            return None


def _action_sizes(brain: Any) -> tuple[int, tuple[int, ...]]:
    """The number of continuous controls, and the size of each discrete branch."""
    if brain.spec.continuous or brain.spec.branches:
        sizes = brain.spec.continuous, tuple(brain.spec.branches)
    else:
        sizes = (sum(brain.sizes), ()) if brain.is_continuous else (0, tuple(brain.sizes))
    if sizes == (0, ()):
        raise unusable("Its agent has no actions. Set them in Behavior Parameters, and record again.")
    if not 0 <= sizes[0] <= 2**12 or len(sizes[1]) > 2**12:
        raise unusable(NOT_A_DEMO)
    return sizes


def _read_steps(file: _Messages, count: int, continuous: int, discrete: int) -> _Steps:
    """Up to `count` records. A recording that was never closed says 0, and holds records all the same."""
    obs, actions = bytearray(), []
    done: list[bool] = []
    sensors: dict[int, int] = {}
    names: tuple[str, ...] = ()
    flaws = []
    while (not count or len(done) < count) and (step := file.next("Step")) is not None:
        seen = step.agent.observations
        if not done:
            sensors = {place: o.shape[0] for place, o in enumerate(seen) if len(o.shape) == 1 and o.shape[0] > 0}
            names = tuple(seen[place].name.decode(errors="replace") for place in sensors)
            others = some(_describe(observation) for observation in seen if len(observation.shape) > 1)
            if not sensors:
                raise unusable(
                    f"It holds {f'only {others}' if others else 'no observations'}, and pilots learn from vectors. "
                    "Add vector observations or ray sensors to the agent, and record again."
                )
            if others:
                flaws.append(f"Pilots learn from vectors, so these are left out: {others}.")
        vectors = [seen[place].floats.data for place in sensors if place < len(seen)]
        if [len(vector) for vector in vectors] != [4 * size for size in sensors.values()]:
            break
        obs += b"".join(vectors)
        actions.append(_action_in(step.action, continuous + discrete))
        done.append(step.agent.done)
    if len(done) < 2:
        raise unusable("It has no steps. Tick Record on the Demonstration Recorder, and play for a while.")
    if len(done) != count:
        flaws.append(f"It is cut off or was never closed; its {len(done):,} whole steps are kept.")
    rows = np.frombuffer(obs, FLOAT32).reshape(len(done), -1)
    return _Steps(rows, np.array(actions, FLOAT32), np.array(done), sensors, names, flaws)


def _describe(observation: Any) -> str:
    """A buffer sensor has a row for each thing that it sees. Cameras and grids have channels too."""
    kind = "a buffer sensor" if len(observation.shape) == 2 else "camera images or grids"
    return f"{kind} ({observation.name.decode(errors='replace')!r})" if observation.name else kind


def _action_in(action: Any, width: int) -> list[float]:
    floats = action.continuous if action.continuous or action.discrete else action.either
    values = [*np.frombuffer(floats, FLOAT32, len(floats) // 4).tolist(), *action.discrete]
    return values if len(values) == width else [np.nan] * width


def _episodes(steps: _Steps, controls: Floats, astray: Bools, game: Game, flaws: tuple[str, ...]) -> list[Recording]:
    spans = runs(~steps.done[:-1])
    if len(spans) > MOST_FLIGHTS:
        raise unusable(f"It has more than {MOST_FLIGHTS:,} episodes. Record fewer.")
    recordings = []
    for span in spans:
        ending: Ending | None = "quit" if steps.done[span.stop] else None  # `done` is a goal as often as a death
        human = np.ones(span.stop - span.start, bool)
        frames, explained = (steps.obs[span], controls[span], human), int(astray[span].sum())
        recordings.append(Recording(game, DECISION_TICK, *frames, ending, flaws=flaws, explained_gaps=explained))
    return recordings
