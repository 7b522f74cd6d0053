"""Wild values, such as 999999 for "no hit", which would squash the rest of their feature flat."""

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats
from mockingbird_ml.runtime.network import Network

WILD = 20
"""A value is wild this many ranges away from the others."""
APART = 1 / 8
"""Of the others' range: how far from them it is put, so that it can still be told from their ends."""
MOST_CLIPPED = 512
"""Features. Clipping them in the network takes two layers of that size squared."""


def pull_in(sample: Floats) -> Floats:
    """(n, columns), with wild values moved next to the rest. Each value counts once, so it may be in most rows."""
    sample = sample.copy()
    for column in sample.T:
        values = np.unique(column).astype(float)
        if len(values) > 2:
            few = max(min(len(values) // 4, 4), len(values) // 50, 1)
            low, high = values[few], values[-1 - few]
            span = max(high - low, np.diff(values).min(), 1e-3 * abs(high))
        else:
            low = high = values[np.abs(values).argmin()]
            span = abs(high) or 1
        usual = values[(values >= low - WILD * span) & (values <= high + WILD * span)]
        gap = APART * max(usual[-1] - usual[0], span)
        column[:] = column.clip(usual[0] - gap, usual[-1] + gap)
    return sample


def clip_rarest(obs: Floats) -> Floats:
    """Clip only the rarest wild values, in place, so that the usual ones keep their meaning without `clipping`."""
    low, lower, upper, high = np.quantile(obs[:: len(obs) // 20_000 + 1], [0.01, 0.25, 0.75, 0.99], axis=0)
    wild = (lower < upper) & (np.ptp(obs, axis=0) > WILD * (high - low))
    obs[:, wild] = obs[:, wild].clip((2 * low - high)[wild], (2 * high - low)[wild])
    return obs


def tame(obs: Floats) -> tuple[Floats, tuple[Floats, Floats] | None]:
    """The features to learn from, and the bounds for `clipping` if it is needed."""
    if obs.shape[1] > MOST_CLIPPED:
        return clip_rarest(obs), None
    if ((pulled := pull_in(obs)) == obs).all():
        return obs, None
    room, low, high = np.ptp(pulled, axis=0), pulled.min(0), pulled.max(0)
    return pulled, (low - room * (low == obs.min(0)), high + room * (high == obs.max(0)))


def clipping(network: Network, low: Floats, high: Floats) -> Network:
    """The network behind two more layers, since clip(x) = high - relu(high - low - relu(x - low)) for any x."""
    first, same = network.weights[0], np.eye(len(low))
    weights = [same, -same, -first, *network.weights[1:]]
    biases = [-low, high - low, network.biases[0] + high.astype(float) @ first, *network.biases[1:]]
    return Network([array.astype(FLOAT32) for array in weights], [array.astype(FLOAT32) for array in biases])
