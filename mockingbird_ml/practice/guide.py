"""Learning from good play. Recordings hold no rewards, so they only say which actions to prefer at first."""

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints, runs
from mockingbird_ml.practice.q_function import Lesson, QFunction
from mockingbird_ml.problems import Problem
from mockingbird_ml.recordings import Recording
from mockingbird_ml.recordings.amount import LEAST_FRAMES
from mockingbird_ml.runtime.pilot import Policy

LESSONS, FRAMES_IN_A_LESSON = 60, 4096
SHARPNESS = 10.0


def examples(recordings: list[Recording], past: int) -> tuple[Floats, Ints]:
    """The frames that are fit to copy, each with its past as in `slide`, and the player's actions."""
    inputs, actions = [], []
    for recording in recordings:
        for run in runs(recording.exemplary):
            frames = np.maximum(np.arange(run.start, run.stop)[:, None] - np.arange(past + 1), run.start)
            inputs.append(recording.obs[frames].reshape(len(frames), -1))
            actions.append(recording.game.nearest_actions(recording.controls[run]))
    if (count := sum(map(len, actions))) < LEAST_FRAMES:
        raise Problem(
            "too_little", f"There is too little to learn from: {count} frames of the player's own. Record more."
        )
    return np.concatenate(inputs, dtype=FLOAT32), np.concatenate(actions)


def imitate(
    q_function: QFunction, inputs: Floats, actions: Ints, action_count: int, rng: np.random.Generator
) -> Policy:
    """An agent that prefers what the player did.

    The learner is shown the player's actions as worth 1 and others as worth 0, and then forgets those values.
    """
    q_function.forget_values()
    for _ in range(LESSONS):
        frames = rng.integers(len(actions), size=FRAMES_IN_A_LESSON)
        played = actions[frames]
        tried = np.where(rng.random(len(frames)) < 0.5, played, rng.integers(action_count, size=len(frames)))
        worth = (tried == played).astype(FLOAT32)
        q_function.learn(Lesson(inputs[frames], tried, worth, np.ones_like(worth)), steps=0)
    guide = q_function.policy(SHARPNESS)
    q_function.forget_values()
    return guide
