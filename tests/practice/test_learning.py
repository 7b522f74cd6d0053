from dataclasses import asdict

import numpy as np
import pytest

from mockingbird_ml.games.files import load_game
from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.recordings import Recording, write_flight
from mockingbird_ml.store.checkpoints import require_checkpoint
from tests.practice.games import Drifter, Seeker, practise, served_pace, start, step
from tests.processes import Child
from tests.recordings.samples import lap


def best_pace():
    game = Seeker(seed=9)
    return np.mean([game.step(game.best_actions())[0] for _ in range(120)])


@pytest.mark.parametrize(("method", "ticks"), [("table", 2000), ("network", 1200)])
def test_both_methods_find_a_rare_prize_with_two_controls(tmp_path, method, ticks):
    with start(tmp_path, Seeker, method) as practice:
        assert practice.receive()["branches"] == [3, 3]
        practise(practice, Seeker(), ticks)
        assert practice.close() == (0, "")
    assert served_pace(tmp_path, Seeker(seed=9)) > 0.85 * best_pace()


def test_the_window_shows_the_network_what_one_frame_cannot_and_it_resumes(tmp_path):
    for session in range(2):
        with start(tmp_path, Drifter, "network", "--discount", 0.5) as practice:
            assert practice.receive()["steps"] == session * 32 * 449
            practise(practice, Drifter(seed=session), 450)
            practice.close()
    assert served_pace(tmp_path, Drifter(seed=9)) > 0.9e-4


def test_a_single_agent_learns_and_sits_exams(tmp_path):
    with start(
        tmp_path, Seeker, "table", "--burn-in", 1000, "--learn-from", 0, "--widths", 1, "--replay", 8
    ) as practice:
        practice.receive()
        assert practise(practice, Seeker(agents=1), 13_000)[-1]["model"] > 1
        practice.close()
    assert served_pace(tmp_path, Seeker(seed=9)) > 0.6 * best_pace()


def test_a_seed_repeats_whatever_the_size_of_the_rewards(tmp_path):
    def actions(name, seed, prize):
        (tmp_path / name).mkdir()
        with start(tmp_path / name, Seeker, "table", "--seed", seed) as practice:
            practice.receive()
            return [reply["actions"] for reply in practise(practice, Seeker(prize=prize), 400)]

    assert actions("large", 1, 2.0**12) == actions("small", 1, 2.0**-12) != actions("other", 2, 2.0**12)


def test_practice_that_goes_wrong_never_replaces_a_better_agent(tmp_path):
    with start(tmp_path, Seeker, "table") as practice:
        practice.receive()
        practise(practice, Seeker(), 2000)
        practice.close()
    good = require_checkpoint(tmp_path / "model").number
    # Cells as wide as the whole field cannot tell where the prize is.
    with start(tmp_path, Seeker, "table", "--widths", 100, "--grids", 1) as practice:
        assert practice.receive()["model"] == good
        practise(practice, Seeker(), 1500)
        practice.close()
    assert require_checkpoint(tmp_path / "model").number == good
    with start(tmp_path, Seeker, "table") as practice:
        assert practice.receive()["steps"] == 32 * 1999


def test_a_running_serve_picks_up_what_practice_publishes(tmp_path):
    with Child("serve", "--model", tmp_path / "model") as service, start(tmp_path, Seeker, "table") as practice:
        assert service.receive()["model"] is None
        assert practice.receive()["model"] is None
        model = practise(practice, Seeker(), 500)[-1]["model"]
        while service.act(Seeker().observe()).get("model") != model:
            assert service.process.poll() is None
        usual, obeying = (service.act(Seeker().observe(), probabilities=True, obedience=b) for b in (None, 2))
    assert set(np.frombuffer(usual["probabilities"], "<f4")) == {0, 1}
    assert 0 < np.median(np.frombuffer(obeying["probabilities"], "<f4")) < 0.5


@pytest.mark.parametrize("method", ["table", "network"])
def test_recordings_of_good_play_give_a_good_agent_before_any_reward(tmp_path, method):
    (tmp_path / "game.toml").write_text(Seeker.FILE)
    game, player, frames = load_game(tmp_path / "game.toml"), Seeker(agents=1), []
    for _ in range(1000):
        frames.append((player.observe()[0], game.action_values[player.best_actions()[0]]))
        player.step(player.best_actions())
    obs, controls = map(np.array, zip(*frames, strict=True))
    write_flight(tmp_path / "play" / "a.flight", Recording(game, 0.02, obs, controls, np.ones(1000, bool)))

    with start(tmp_path, Seeker, method, "--data", tmp_path / "play") as practice:
        practice.receive()
        assert practise(practice, Seeker(), 2)[-1]["model"] == 1
    assert served_pace(tmp_path, Seeker(seed=9)) > 0.85 * best_pace()


class Glitchy(Seeker):
    """Its sensors sometimes say "no hit", and once each a feature and a reward are absurd."""

    ticks = 0

    def observe(self):
        obs = np.where(self.rng.random((len(self.age), 3)) < 0.01, 999999, super().observe())
        obs[0, 1] = -1e9 if self.ticks == 40 else obs[0, 1]
        return obs

    def step(self, actions):
        rewards, ended = super().step(actions)
        self.ticks += 1
        rewards[0] += 1e9 * (self.ticks == 300)
        return rewards, ended


def test_wild_values_spoil_neither_the_network_nor_its_saved_progress(tmp_path):
    for game, remarks in (Glitchy(), 1), (Seeker(seed=1), 0):
        with start(tmp_path, Seeker, "network") as practice:
            practice.receive()
            practise(practice, game, 700)
            status, stderr = practice.close()
        assert (status, stderr.count("A reward of 1e+09 counts as 0")) == (0, remarks)
    assert served_pace(tmp_path, Seeker(seed=9)) > 0.85 * best_pace()


@pytest.mark.parametrize("source", ["data", "step"])
def test_a_practised_pilot_keeps_the_games_scale(tmp_path, source):
    write_flight(tmp_path / "play" / "a.flight", lap())
    data, stated = (["--data", tmp_path / "play"], None) if source == "data" else ([], asdict(lap().scale))
    features = [
        f'{{name = "{name}"{", low = -1, high = 1, bins = 4" * (name == "climb")}}}' for name in FLIGHT.feature_names
    ]
    controls = [f'{{name = "{control.name}", values = {list(control.values)}}}' for control in FLIGHT.controls]
    game = tmp_path / "game.toml"
    game.write_text(f'name = "flight"\nfeatures = [{",".join(features)}]\ncontrols = [{",".join(controls)}]')
    with Child("practice", "--game", game, "--model", tmp_path / "model", "--method", "table", *data) as practice:
        practice.receive()
        for _ in range(2):
            step(practice, lap().obs[:2], scale=stated)
        assert practice.close() == (0, "")
    assert require_checkpoint(tmp_path / "model").pilot.scale == lap().scale
