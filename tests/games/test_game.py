"""Game files, action numbers and soft labels."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mockingbird_ml.games import Control, Feature, Game, difference
from mockingbird_ml.games.files import load_game
from mockingbird_ml.games.flight import FLIGHT, Scale, observe
from mockingbird_ml.problems import Problem
from tests.recordings.samples import PADDLE, PADDLE_TOML

GAMES = st.lists(st.lists(st.integers(-9, 9), min_size=1, max_size=5, unique=True), min_size=1, max_size=4).map(
    lambda lists: Game("any", (Feature("x"),), tuple(Control(f"c{k}", tuple(values)) for k, values in enumerate(lists)))
)


def test_flight_actions_are_numbered_with_yaw_fastest():
    for thrust, pitch, roll, yaw in itertools.product([0, 1], *[[-1, 0, 1]] * 3):
        action = 27 * thrust + 9 * (pitch + 1) + 3 * (roll + 1) + (yaw + 1)
        assert FLIGHT.action_values[action].tolist() == [thrust, pitch, roll, yaw]
    assert FLIGHT.idle_action == 13


@given(GAMES)
def test_an_actions_values_lead_back_to_it(game):
    assert game.nearest_actions(game.action_values).tolist() == list(range(game.action_count))
    np.testing.assert_array_equal(game.soft_labels(game.action_values), game.action_parts.T)
    assert Game.from_fields(game.to_fields()) == game


@given(GAMES, st.floats(-12, 12))
def test_soft_labels_keep_the_mean_of_what_was_held(game, held):
    control = game.controls[0]
    (shares,) = control.shares(np.array([held]))
    assert (shares.sum(), np.count_nonzero(shares) <= 2) == (pytest.approx(1), True)
    assert shares @ control.values == pytest.approx(np.clip(held, min(control.values), max(control.values)), abs=1e-4)


def test_actions_count_through_the_stepped_controls_alone():
    game = replace(PADDLE, controls=(Control("steer", low=-2, high=2), *PADDLE.controls))
    assert (game.branches, game.stepped.tolist(), game.analogue.tolist()) == ((3, 2), [1, 2], [0])
    assert game.limits.tolist() == [[-2, -1, 0], [2, 1, 1]]
    assert game.nearest_actions(np.array([[2, 0, 1]])).tolist() == [3]
    assert game.soft_labels(np.array([[2, 0.5, 1]])).tolist() == [[0, 0.5, 0.5, 0, 1]]
    assert Game.from_fields(game.to_fields()) == game


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"features": tuple(replace(feature, low=0, high=1, bins=3) for feature in PADDLE.features)}, None),
        ({"features": (*PADDLE.features, Feature("wind"))}, "4 features against 3"),
        ({"features": PADDLE.features[::-1]}, "features in another order, 'paddle_x' against 'ball_x'"),
        ({"features": (Feature("puck_x"), *PADDLE.features[1:])}, "feature 'puck_x' against 'ball_x'"),
        ({"controls": PADDLE.controls[:1]}, "1 control against 2"),
        (
            {"controls": (Control("move", low=-1, high=1), PADDLE.controls[1])},
            "control 'move' with the range -1 to 1 against the values [-1, 0, 1]",
        ),
        ({"name": "pong"}, "the name 'pong' against 'paddle'"),
    ],
)
def test_the_difference_between_two_games_is_named(change, found):
    assert difference(replace(PADDLE, **change), PADDLE) == found


def test_the_flight_features_of_a_plane_heading_along_x():
    axes = np.array([[[0, 0, 1], [0, 1, 0], [-1, 0, 0]]], float)
    (obs,) = observe(
        np.array([[30.0, 40, 0]]), np.array([[8.0, 6, 0]]), axes, np.array([[0, 2.0, 0]]), Scale(100, 20, 4)
    )
    expected = [0.3, 0.4, 0, 0, -0.8, -0.6, 0.5, 0, 0.3, 0.4, 0, 0.5, 0, 0.3, 1, 0, 0, 0, 1, 0, 0, 0, -1, 0.5, 0.5]
    np.testing.assert_allclose(obs, expected, atol=1e-6)


def test_games_load_by_name_or_from_a_file_saved_on_windows(tmp_path):
    (tmp_path / "g.toml").write_bytes((PADDLE_TOML + "author = 'Zoë'").replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_game(tmp_path / "g.toml") == PADDLE
    assert (load_game("flight"), load_game("flappy").branches) == (FLIGHT, (2,))
    with pytest.raises(Problem, match="flight, flappy"):
        load_game("fligth")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('name = "paddle"', "", "must have a `name`"),
        ('"paddle"', "paddle", "line 1"),
        ("ball_y", "Ball_X", "'ball_x' is used twice"),
        ("[0, 1]", "[1, 1]", "different numbers"),
        ("[0, 1]", "[0, nan]", "different numbers"),
        ("[0, 1]", str(list(range(1366))), "more than 4,096 actions"),
        ('"ball_x"', '"ball_x", low = 2, high = 1', "less than `high`"),
        ('"ball_x"', '"ball_x", bins = 2.5', "whole number"),
        ("values = [0, 1]", "low = 0", "`low` and `high`"),
        ("values = [0, 1]", "low = 1, high = 1", "less than `high`"),
        ("controls", "control", "`controls`"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_game_file_is_refused_with_its_cause(tmp_path, old, new, cause):
    (tmp_path / "g.toml").write_text(PADDLE_TOML.replace(old, new))
    with pytest.raises(Problem, match=cause):
        load_game(tmp_path / "g.toml")
