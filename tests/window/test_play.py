"""`mockingbird play`, worked as a player would work it."""

import os
import re
import shutil
import time

import numpy as np
import pytest
from pyray import KeyboardKey as Key

from mockingbird_ml.arrays import runs
from mockingbird_ml.problems import Problem
from mockingbird_ml.recordings import read_flight
from tests.processes import run
from tests.window.driver import Game
from tests.window.stage import perform

pytestmark = pytest.mark.window

THRUST, PITCH, ROLL, YAW = range(4)


def flights(folder, pattern="*.flight"):
    """Those that can be read so far, oldest first."""
    try:
        return [read_flight(path) for path in sorted((folder / "flights").glob(pattern))]
    except Problem:
        return []


def wait_for_controls(game, folder, condition, pattern="*.flight"):
    """Until the newest log has a frame of the player's whose controls meet the condition."""
    game.wait_until(lambda: any(condition(one.controls[one.human].T).any() for one in flights(folder, pattern)[-1:]))


def shows_the_island(picture):
    red, green, blue = np.asarray(picture, dtype=int).reshape(-1, 3).T
    return np.mean(blue > red + 40) > 0.1 and np.mean((green > red + 20) & (green > blue + 20)) > 0.02


def test_modes_that_cannot_work_yet_stay_shut(game, tmp_path):
    game.wait_until(lambda: shows_the_island(game.screenshot()))
    for key in "23456":
        game.press(key)
    # The sentence that says what to do first appears on a white card.
    game.wait_until(lambda: np.mean(np.asarray(game.screenshot())[440:470, 440:520] == 255) > 0.5)
    assert (game.title, game.children) == ("Mockingbird: Menu", [])
    assert game.quit() == (0, "")
    assert list(tmp_path.iterdir()) == []


def test_keys_and_mouse_fly_the_plane_and_each_flight_is_saved(game, tmp_path):
    game.click(200, 125, then="Record a Flight (ready)")
    with game.holding("w"):
        wait_for_controls(game, tmp_path, lambda controls: controls[THRUST] == 1)
        game.move_mouse(120, -60)
        wait_for_controls(game, tmp_path, lambda controls: (controls[PITCH] > 0.1) & (controls[YAW] > 0.1))
        for key, side in (("a", -1), ("d", 1)):
            with game.holding(key):
                wait_for_controls(game, tmp_path, lambda controls, side=side: side * controls[ROLL] > 0.4)
    # With no thrust it comes down in the end, and pushing the nose about hurries that.
    game.wait_until(lambda: game.move_mouse(0, 4) or "crashed" in game.title)

    with game.holding("w"):
        game.wait_until(lambda: len(flights(tmp_path)) == 2)
        game.press("Escape", then="Menu")
    assert [one.ending for one in flights(tmp_path)] == ["crash", "quit"]
    assert all(one.human.all() and one.tick == 0.02 for one in flights(tmp_path))

    last = max((tmp_path / "flights").iterdir())
    logged = last.read_bytes()
    game.press("x")
    game.wait_until(lambda: not last.exists())
    assert [path.read_bytes() for path in (tmp_path / "set-aside").rglob("*.flight")] == [logged]
    assert game.quit() == (0, "")


def train_and_fly(stage):
    # Leaving and coming straight back must not meet the last trainer's lock.
    for key in (Key.KEY_TWO, Key.KEY_ESCAPE, Key.KEY_TWO):
        stage.press(key)
    while "done, checkpoint" not in stage.screen.title:
        assert stage.screen.title.startswith("Train AI")
        stage.app.frame(0.1)
        time.sleep(0.5)  # drawing in software would take the trainer's cores
    stage.run(6)
    assert shows_the_island(stage.picture())
    stage.press(Key.KEY_ENTER)
    return stage.screen.title


def test_a_lap_is_trained_on_and_then_flown_with(one_lap, tmp_path):
    shutil.copytree(one_lap, tmp_path / "flights")
    assert perform(train_and_fly, tmp_path).startswith("Fly with AI")


def test_pilots_are_flown_with_and_corrected(screen, one_lap, lap_model, tmp_path):
    shutil.copytree(one_lap, tmp_path / "flights")
    shutil.copytree(lap_model, tmp_path / "model")
    checkpoints = sorted((tmp_path / "model").glob("*.pilot"))
    with Game(screen, "--data", tmp_path) as game:
        game.press("3", then="Fly with AI (watching, 16 pilots")
        game.wait_until(lambda: game.children == ["serve"])
        game.press("Up", then="20 pilots")
        for size in ("16 pilots", "12 pilots", "8 pilots", "4 pilots", "1 pilot,"):
            game.press("Down", then=size)
        usual = obedience(game)
        game.press("Left")
        game.wait_until(lambda: obedience(game) < usual)
        game.press("Right")
        game.wait_until(lambda: obedience(game) >= usual)
        game.press("w", then="flying")
        game.press("Tab", then="watching")
        assert len(flights(tmp_path)) == 1

        game.press("t", then="correcting")
        with game.holding("w"):
            wait_for_controls(game, tmp_path, lambda controls: controls[THRUST] == 1, "*correction*")
        game.press("t")
        game.wait_until(lambda: flights(tmp_path, "*correction*")[0].ending)
        (correction,) = flights(tmp_path, "*correction*")
        (by_hand,) = runs(correction.human)
        assert 0 < by_hand.start < by_hand.stop < len(correction.human)
        assert set(np.unique(correction.controls[~correction.human])) <= {-1, 0, 1}

        game.press("Escape", then="Menu")
        game.wait_until(lambda: game.children == [])
        assert sorted((tmp_path / "model").glob("*.pilot")) == checkpoints

        def slate_is_clean():
            game.xdotool("key", "--delay", 300, "c", "y")
            return not (tmp_path / "model").exists()

        game.wait_until(slate_is_clean)
        (kept,) = (tmp_path / "set-aside").iterdir()
        assert len(flights(kept)) == 2
        assert (kept / "model" / checkpoints[-1].name).exists()
        assert game.quit() == (0, "")


def obedience(game):
    return float(re.search(r"obedience ([^)]+)", game.title)[1])


def test_flights_that_cannot_be_learned_from_lead_back_to_the_menu(screen, tmp_path):
    folder = tmp_path / "data" / "mockingbird" / "flights"
    folder.mkdir(parents=True)
    (folder / "пустой.flight").write_bytes(b"not a log")
    with Game(screen, XDG_DATA_HOME=str(tmp_path / "data")) as game:
        game.press("2")
        game.wait_until(lambda: np.mean(np.asarray(game.screenshot())[466:470, 400:560] == 255) > 0.9)
        game.wait_until(lambda: game.children == [])
        assert game.title == "Mockingbird: Menu"
        assert game.quit() == (0, "")


def test_without_a_desktop_play_says_so(tmp_path):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    done = run("play", "--data", tmp_path, env=environment)
    assert done.returncode == 1
    assert "needs a desktop" in done.stderr
