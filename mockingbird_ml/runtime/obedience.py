"""From scores to actions: action i is drawn with probability B^x_i / sum_j B^x_j, where B is the obedience."""

import math

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints

AS_LEARNED = math.e
BEST_ACTION = math.inf


def odds(scores: Floats, obedience: float | Floats) -> Floats:
    """(n, actions) -> (n, actions), in proportion to each row's probabilities. Obedience is one number, or (n,)."""
    if isinstance(obedience, np.ndarray):
        best = obedience == BEST_ACTION
        sharpness = np.log(np.where(best, 1, obedience)).astype(FLOAT32)
        return np.where(best[:, None], odds(scores, BEST_ACTION), odds(scores * sharpness[:, None], AS_LEARNED))
    if obedience == BEST_ACTION:
        return (scores.argmax(1)[:, None] == np.arange(scores.shape[1])).astype(FLOAT32)
    behind = scores - np.maximum.reduce(scores, 1, keepdims=True)
    if obedience != AS_LEARNED:
        behind *= math.log(obedience)
    return np.exp(behind, out=behind)


def probabilities(odds: Floats) -> Floats:
    return odds / odds.sum(1, keepdims=True)


def draw(odds: Floats, rng: np.random.Generator) -> Ints:
    """(n, actions) -> (n,)"""
    running = odds.cumsum(1)
    mark = rng.random((len(odds), 1), np.float32) * running[:, -1:]
    return (running > mark).argmax(1)
