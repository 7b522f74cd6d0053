"""The frames that plain cloning learns from: choosing them, weighing them, and dealing them into folds."""

import itertools

import numpy as np

from mockingbird_ml.arrays import Floats, Ints
from mockingbird_ml.games.game import by_control
from mockingbird_ml.recordings import Recording

COMMON, HOARDED = 0.05, 0.9
"""Stretches are cut shorter while one fold has this much of a value that fills this share of the frames."""
TOGETHER = 0.2
"""Two controls go together if one tells this share of all there is to know about the other."""
DOUBTED_FRAMES = 3
"""For a control with three values, that is Laplace's one frame for each."""


def gather(recordings: list[Recording], most: int, rng: np.random.Generator) -> tuple[Floats, Floats, list[int]]:
    """The observations and controls of up to about `most` exemplary frames, and how many each episode gave."""
    share = most / sum(int(recording.exemplary.sum()) for recording in recordings)
    obs, controls = [], []
    for recording in recordings:
        kept = recording.exemplary & (rng.random(len(recording.obs)) < share)
        obs.append(recording.obs[kept])
        controls.append(recording.controls[kept])
    return np.vstack(obs), np.vstack(controls), [len(rows) for rows in obs if len(rows)]


def deal(episodes: list[int], folds: int, longest: float) -> Ints:
    """A fold for each frame: whole episodes, cut into unbroken stretches if they are well over `longest`.

    Neighbouring frames are nearly alike, so holding out single frames would reward learning them by heart.
    """
    filled, dealt = np.zeros(folds, int), []
    for length in episodes:
        for stretch in np.array_split(np.arange(length), max(round(length / longest), 1)):
            dealt.append(np.full(len(stretch), filled.argmin()))
            filled[filled.argmin()] += len(stretch)
    return np.concatenate(dealt)


def deal_fairly(episodes: list[int], folds: int, shares: Floats) -> Ints:
    """In the longest stretches that leave no fold alone with a common value, which the others could never teach."""
    totals = shares.sum(0)
    for stretches in folds * 2 ** np.arange(5):
        dealt = deal(episodes, folds, max(len(shares) / stretches, 1))
        held = np.max([shares[dealt == fold].sum(0) for fold in range(folds)], axis=0)
        if not ((totals > COMMON * len(shares)) & (held > HOARDED * totals)).any():
            break
    return dealt


def go_together(shares: Floats, branches: tuple[int, ...]) -> bool:
    """Whether any two controls are mostly moved together, or never are. `shares` is (n, sum of branches)."""

    def entropy(chances: Floats) -> float:
        return float(-np.vdot(chances, np.log(chances + 1e-30)))

    controls = filter(_moved, by_control(shares, branches))
    for one, other in itertools.combinations(controls, 2):
        both = (one.T @ other).astype(float) / len(shares)
        apart = entropy(both.sum(0)), entropy(both.sum(1))
        if sum(apart) - entropy(both) > TOGETHER * min(apart):
            return True
    return False


def with_doubt(shares: Floats, branches: tuple[int, ...]) -> Floats:
    """Spread a few frames' worth of each control evenly over its values: n frames cannot show odds far beyond n to 1.

    A control that the player never moved stays as it is, so that pilots leave it alone too.
    """
    doubt = DOUBTED_FRAMES / (len(shares) + DOUBTED_FRAMES)
    controls = by_control(shares, branches)
    doubted = [part + doubt * (1 / part.shape[1] - part) if _moved(part) else part for part in controls]
    return np.hstack(doubted) if doubted else shares


def copies_for_rarity(shares: Floats, branches: tuple[int, ...], most: int) -> Ints:
    """(n, sum of branches) -> (n,): how often to teach each frame, so that every batch meets the rare actions.

    Each copy weighs that much less, which leaves the learned probabilities true.
    """
    if not branches:
        return np.ones(len(shares), int)
    totals = by_control(shares.sum(0), branches)
    rarity = np.concatenate([np.sqrt(total.max() / np.maximum(total, 1)) for total in totals])
    return (shares * rarity).max(1).clip(1, most).astype(int)


def _moved(shares: Floats) -> bool:
    return bool(np.ptp(shares, axis=0).any())
