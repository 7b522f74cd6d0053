import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mockingbird_ml.games import Control, Feature, Game
from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.runtime.dither import Dither
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.obedience import BEST_ACTION, draw, odds, probabilities

seeds = st.integers(0, 2**32)


@given(seeds, st.floats(1, 50))
def test_probabilities_are_obedience_to_the_power_of_the_score(seed, obedience):
    scores = np.random.default_rng(seed).normal(0, 3, (5, 54)).astype("f4")
    powers = obedience ** scores.astype(float)
    expected = powers / powers.sum(1, keepdims=True)
    assert probabilities(odds(scores, obedience)) == pytest.approx(expected, abs=1e-5)
    assert probabilities(odds(scores, np.full(5, obedience))) == pytest.approx(expected, abs=1e-5)


def test_extreme_scores_and_obedience_do_not_overflow():
    scores = np.array([[1e6, -1e6, 999_990]], "f4")
    for obedience in (1e300, BEST_ACTION):
        assert probabilities(odds(scores, obedience)).tolist() == [[1, 0, 0]]


def test_draws_follow_the_odds():
    drawn = draw(np.tile(np.array([0, 1, 0, 3, 0], "f4"), (20_000, 1)), np.random.default_rng(0))
    assert set(drawn) == {1, 3}
    assert (drawn == 3).mean() == pytest.approx(0.75, abs=0.01)


@pytest.mark.parametrize("branches", [FLIGHT.branches, (1, 5), (2,)])
def test_dithered_draws_keep_their_probabilities_across_planes_and_over_time(branches):
    game = Game("g", (Feature("f"),), tuple(Control(f"c{k}", tuple(range(size))) for k, size in enumerate(branches)))
    rng, dither = np.random.default_rng(0), Dither(game)
    chances = probabilities(odds((rng.normal(size=(1, sum(branches))) @ game.action_parts).astype("f4"), np.e))
    across = dither.draw(np.tile(chances, (50_000, 1)), dither.first_marks(50_000, rng))
    marks = dither.first_marks(1, rng)
    over_time = [dither.draw(chances, marks)[0] for _ in range(5000)]
    for drawn in (across, over_time):
        assert np.bincount(drawn, minlength=game.action_count) / len(drawn) == pytest.approx(chances[0], abs=0.01)


def test_dither_never_strays_far_from_the_held_stick():
    held, dither = np.array([[0.6, 0.3, -0.1, 0.05]]), Dither(FLIGHT)
    chances = np.exp(np.log(FLIGHT.soft_labels(held) + 1e-9) @ FLIGHT.action_parts)
    marks = dither.first_marks(1, np.random.default_rng(0))
    flown = FLIGHT.action_values[[dither.draw(chances, marks)[0] for _ in range(1000)]]
    # Independent draws would drift by some 15 ticks' worth.
    assert np.abs((flown - held).cumsum(0)).max() < 4


@given(seeds, st.lists(st.integers(1, 9), min_size=2, max_size=5))
def test_the_network_is_dense_layers_with_relu_between(seed, sizes):
    rng = np.random.default_rng(seed)
    weights = [rng.normal(size=sizes[k : k + 2]).astype("f4") for k in range(len(sizes) - 1)]
    biases = [rng.normal(size=size).astype("f4") for size in sizes[1:]]
    inputs = rng.normal(size=(3, sizes[0])).astype("f4")
    expected = inputs @ weights[0] + biases[0]
    for layer, bias in zip(weights[1:], biases[1:], strict=True):
        expected = np.maximum(expected, 0) @ layer + bias
    assert Network(weights, biases)(inputs) == pytest.approx(expected, abs=1e-3)
