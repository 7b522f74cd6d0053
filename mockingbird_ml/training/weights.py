"""A network's first weights, from a seed."""

import itertools

import numpy as np

from mockingbird_ml.arrays import Floats


def first_weights(sizes: list[int], rng: np.random.Generator) -> list[Floats]:
    arrays: list[Floats] = []
    for inputs, outputs in itertools.pairwise(sizes):
        arrays += [rng.normal(0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)]
    return arrays
