"""Races, tag, friends and the gamepad, in the real window with the game's time in the test's hands."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from pyray import GamepadButton as Button
from pyray import KeyboardKey as Key

from mockingbird_ml.games.geometry import length
from mockingbird_ml.problems import Problem
from mockingbird_ml.recordings import read_flight, read_recordings
from mockingbird_ml.sandbox.window.contest import PLAYER
from mockingbird_ml.sandbox.window.hud import GOLD, GREEN
from mockingbird_ml.sandbox.window.saves import Saves
from mockingbird_ml.store.checkpoints import require_checkpoint
from mockingbird_ml.store.pilot_file import read_pilot, save_copy
from tests.window.driver import Game
from tests.window.stage import perform

pytestmark = pytest.mark.window

STORED = Path(__file__).parent.parent / "stored" / "v1"


@pytest.fixture
def folder(one_lap, lap_model, tmp_path):
    shutil.copytree(one_lap, tmp_path / "saves" / "flights")
    shutil.copytree(lap_model, tmp_path / "saves" / "model")
    return tmp_path / "saves"


def pixels(picture, colour, box):
    return (np.abs(np.asarray(picture.crop(box), dtype=int) - colour[:3]).max(axis=2) < 25).sum()


def race_a_friend(stage, files):
    stage.press(Key.KEY_FOUR)
    stage.press(Key.KEY_N)
    stage.press(Key.KEY_LEFT)
    between_the_panels = (260, 130, 800, 480)
    assert not pixels(stage.picture(), GREEN, between_the_panels)
    stage.drop(*files)
    race = stage.screen
    assert race.title == "Race (ready, course 2, easy)"
    assert race.labels == {PLAYER - 1: "Zoë %s%n ../x"}
    stage.run(0.1)
    stage.picture()
    stage.app.hud.say("")
    assert pixels(stage.picture(), GREEN, between_the_panels) > 30, "the name is over the plane"

    grid = race.air.planes.position.copy()
    stage.press(Key.KEY_ENTER)
    stage.run(2.9)
    assert race.phase == "countdown"
    assert (race.air.planes.position == grid).all()

    # With hands off, the player misses a hoop, and is put back before it.
    stage.run(30, until=lambda: not race.air.flying[PLAYER])
    passed = race.standings.passed[PLAYER]
    stage.run(2, until=lambda: race.air.flying[PLAYER])
    assert race.air.flying[PLAYER]
    assert race.standings.passed[PLAYER] == passed

    stage.script_the_player(pace=1.2)
    stage.run(300, until=lambda: race.standings.finished.all())
    assert race.title == "Race (results, course 2, easy)"
    assert pixels(stage.picture(), GOLD, (30, 25, 300, 65)) > 300, "the results are shown"
    standings = race.standings
    stage.press(Key.KEY_N)
    assert race.title == "Race (ready, course 3, easy)"
    return standings


def test_a_friends_pilot_joins_a_race_on_a_new_course_which_runs_to_the_results(folder, tmp_path):
    files = [tmp_path / name for name in ("друг.pilot", "notes.txt", "old.pilot")]
    save_copy(require_checkpoint(folder / "model").pilot, files[0], "Zoë\n%s%n\0 ../x")
    files[1].write_text("not a pilot")
    shutil.copy(STORED / "table" / "000001.pilot", files[2])

    standings = perform(race_a_friend, folder, files)

    assert standings.finished.all()
    assert (np.diff(standings.times[standings.order]) >= 0).all()
    assert standings.best_laps[PLAYER - 1] < np.median(standings.best_laps[:-2]), "only one's own pilots go easy"
    saves = Saves(folder)
    assert saves.records() == {"course 2": standings.best_laps[PLAYER]}
    assert [path.read_bytes() for path in saves.friend_files()] == [files[0].read_bytes()]
    assert len(saves.flight_files()) == 1


def play_tag_with_a_gamepad(stage):
    down, a = Button.GAMEPAD_BUTTON_LEFT_FACE_DOWN, Button.GAMEPAD_BUTTON_RIGHT_FACE_DOWN
    for button in (down, a, a):
        stage.pad()
        stage.pad(button)
    tag = stage.screen
    assert tag.title == "Tag (countdown)"
    stage.run(3.1)
    stage.pad(Button.GAMEPAD_BUTTON_RIGHT_TRIGGER_2, axes=(-1, 1, 1))
    assert tag.stick.controls == pytest.approx([1, 1, -0.6, 1])
    stage.pad(axes=(0.05, -0.05, 0))
    assert not tag.stick.controls.any()

    stage.script_the_player(height=90)
    stage.run(8)
    assert 0 < tag.score < tag.seconds - 2, "the clock stops high up"
    stage.script_the_player(height=-20)
    stage.run(200, until=lambda: tag.phase == "results")
    assert tag.air.flying[PLAYER], "tagged, and not crashed"
    assert length(tag.air.planes.position[:PLAYER] - tag.air.planes.position[PLAYER]).min() < 10
    stage.pad(Button.GAMEPAD_BUTTON_RIGHT_FACE_RIGHT)
    assert stage.screen.title == "Menu"
    return tag.score


def test_a_gamepad_plays_tag_until_a_pilot_catches_up(folder):
    score = perform(play_tag_with_a_gamepad, folder)
    assert Saves(folder).records() == {"tag": score}


def join_the_flock(stage):
    stage.press(Key.KEY_THREE)
    stage.run(16)
    stage.press(Key.KEY_W)
    position = stage.screen.air.planes.position
    return np.sort(length(position[stage.screen.aloft] - position[-1]))


def test_joining_the_flock_puts_you_among_it_and_its_flights_are_recorded(folder):
    gaps = perform(join_the_flock, folder)
    assert len(gaps) > 12
    assert gaps[2] < 50
    own = [read_flight(path) for path in Saves(folder).own_flight_files()]
    assert 1 <= len(own) <= 4
    assert all(one.ending and not one.human.any() and np.ptp(one.controls) for one in own)
    assert len(read_recordings(folder / "flights", pytest.fail)) == 1 + len(own)


def fly_and_race_old_pilots(stage):
    stage.press(Key.KEY_THREE)
    stage.run(3)
    assert stage.screen.autopilot.model == 3
    stage.press(Key.KEY_ESCAPE)
    stage.press(Key.KEY_FOUR)
    try:
        stage.press(Key.KEY_ENTER)
        stage.run(4)
    except Problem as problem:
        return str(problem)


def test_pilots_that_cannot_follow_orders_still_fly_and_a_race_says_to_train_again(tmp_path):
    shutil.copytree(STORED / "recovery", tmp_path / "model")
    assert "Train again" in perform(fly_and_race_old_pilots, tmp_path)


def test_a_pilot_is_saved_under_a_typed_name(screen, folder):
    with Game(screen, "--data", folder) as game:
        game.press("6", then="Friends (0 friends)")
        game.xdotool("type", "../Sam Q")
        game.press("Return")
        game.wait_until(lambda: list(folder.glob("shared/*.pilot")))
        game.press("Escape", then="Menu")
        assert game.quit() == (0, "")
    (path,) = folder.glob("shared/*")
    assert (path.name, read_pilot(path).name) == ("_Sam_Q-1.pilot", "../Sam Q")
