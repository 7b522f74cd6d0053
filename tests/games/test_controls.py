"""Analogue controls and action masks, as a game meets them."""

from dataclasses import replace

import numpy as np
import pytest

import mockingbird_ml
from mockingbird_ml.games import Control, Feature, Game
from mockingbird_ml.recordings.flight_log import FlightWriter, read_flight
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.store.checkpoints import publish
from tests.processes import Child

STEER, GAS = Control("steer", low=-1, high=1), Control("gas", low=0.25, high=2)
KART = Game("kart", (Feature("x"),), (STEER, Control("gear", (-1, 0, 1)), GAS, Control("horn", (0, 1))))


def publish_echo(folder, game, dithered=False):
    """A pilot that prefers later actions, and sets each analogue control to the feature."""
    weights = np.r_[np.zeros(game.action_count), np.ones(len(game.analogue))].astype("f4")[None]
    biases = np.r_[np.arange(game.action_count), np.zeros(len(game.analogue))].astype("f4")
    publish(folder, Pilot(game, Network([weights], [biases]), dithered=dithered))


def test_a_log_states_its_analogue_controls(tmp_path):
    writer = FlightWriter(tmp_path / "a.flight", 0.02, None, KART)
    writer.add([[1]], [[0.5, 1, 2, 0]])
    writer.close("quit")
    assert read_flight(writer.path).game == KART


def test_the_reply_always_has_the_controls_within_their_ranges(tmp_path):
    publish_echo(tmp_path, KART)
    with Child("serve", "--model", tmp_path) as serve:
        assert serve.receive()["branches"] == [3, 2]
        reply = serve.act([[0.5], [-9], [np.nan]] * 300, obedience=1e30)
        assert reply["actions"] == [5, 5, 2] * 300
        expected = [0.5, 1, 0.5, 1, -1, 1, 0.25, 1, 0, 0, 0.25, 0] * 300
        assert np.frombuffer(reply["controls"], "<f4").tolist() == expected
        mean = serve.act([[0.5]], obedience=1, controls="mean")["controls"]
        assert np.frombuffer(mean, "<f4") == pytest.approx([0.5, 0, 0.5, 0.5], abs=1e-6)
        assert serve.act([[0]], obedience=1e30, mask=np.array([1, 0, 0, 1, 1], "<f4").tobytes())["actions"] == [1]
        for wrong in [[1, 1]], b"123", "all", [[1, 1, 1, 1, 2]], [[1, 1, 1, 1, None]], [[1], []], {"a": 1}:
            assert "5 values" in serve.act([[0]], mask=wrong)["message"]
        assert "no value of 'horn'" in serve.act([[0]], mask=[[1, 1, 1, 0, 0]])["message"]


@pytest.mark.parametrize("dithered", [False, True])
def test_a_game_without_stepped_controls_has_one_action(tmp_path, dithered):
    publish_echo(tmp_path, replace(KART, controls=(STEER, GAS)), dithered)
    done = mockingbird_ml.load_pilot(tmp_path).act([[1.5], [np.inf]], mask=[[], []])
    assert (done.actions.tolist(), done.probabilities.tolist()) == ([0, 0], [[1], [1]])
    assert done.controls.tolist() == done.mean_controls.tolist() == [[1, 1.5], [0, 0.25]]


@pytest.mark.parametrize("dithered", [False, True])
@pytest.mark.parametrize(("obedience", "drawn"), [(1, {1, 3}), (2, {1, 3}), (np.inf, {3})])
def test_masked_values_are_never_drawn(tmp_path, obedience, drawn, dithered):
    publish_echo(tmp_path, KART, dithered)
    pilot = mockingbird_ml.load_pilot(tmp_path, obedience=obedience, seed=1)
    done = pilot.act([[np.nan]] + [[0]] * 999, mask=[[1, 1, 0, 0, 1]] * 1000)
    assert done.actions[0] == 3
    assert set(done.actions[1:]) == set(np.flatnonzero(done.probabilities[1])) == drawn
