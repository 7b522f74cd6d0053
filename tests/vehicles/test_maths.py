import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mockingbird_ml.games import Control, Feature, Game
from mockingbird_ml.games.geometry import rotation, turn_between
from mockingbird_ml.routes.dubins import DubinsPaths
from mockingbird_ml.runtime.hands import LEAST_SHARE, Ladder

seeds = st.integers(0, 2**32)


@given(seeds)
def test_turns_agree_with_scipy_and_can_be_read_back(seed):
    rng = np.random.default_rng(seed)
    turns = rng.uniform(-1.7, 1.7, (20, 3)) * 10.0 ** rng.integers(-8, 1, (20, 1))
    start = rotation(rng.normal(size=(20, 3)))
    assert rotation(turns) == pytest.approx(Rotation.from_rotvec(turns).as_matrix(), abs=1e-9)
    assert turn_between(start, start @ rotation(turns)) == pytest.approx(turns, abs=1e-9)


@given(seeds)
def test_a_dubins_path_joins_its_ends_at_an_even_pace_and_never_turns_too_tightly(seed):
    rng = np.random.default_rng(seed)
    start, end = rng.normal(0, 3, (2, 10)) + 1j * rng.normal(0, 3, (2, 10))
    heading, end_heading = np.exp(1j * rng.uniform(0, 7, (2, 10)))
    radius = rng.uniform(0.5, 2, 10)
    curves = DubinsPaths.shortest(start, heading, end, end_heading, radius)
    points = curves.at(np.linspace(0, 1, 2001))
    steps = np.diff(points, axis=0) / (curves.length / 2000)
    assert points[[0, -1]] == pytest.approx(np.array([start, end]), abs=1e-6)
    assert steps[[0, -1]] == pytest.approx(np.array([heading, end_heading]), abs=0.02)
    assert np.abs(steps) == pytest.approx(1, abs=1e-3)
    assert (np.abs(np.angle(steps[1:] / steps[:-1])) <= 1.001 * curves.length / 2000 / radius).all()


@given(seeds)
def test_the_scores_of_a_mean_give_that_mean_back_whatever_the_values(seed):
    rng = np.random.default_rng(seed)
    stepped = [Control(f"c{k}", tuple(rng.permutation(9)[: rng.integers(1, 5)] / 2 - 2)) for k in range(3)]
    game = Game("any", (Feature("x"),), (*stepped, Control("stick", (), -1, 1)))
    means = rng.uniform(*game.limits, (20, 4)).astype("f4")
    outputs = Ladder(game).outputs(means)
    chances = np.exp(outputs[:, :-1]) / np.exp(outputs[:, :-1]).sum(1, keepdims=True)
    assert np.c_[chances @ game.action_values, outputs[:, -1]] == pytest.approx(means, abs=20 * LEAST_SHARE)
