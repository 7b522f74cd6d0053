"""`mockingbird inspect`"""

import json
import os

import numpy as np
import pytest

from mockingbird_ml.recordings import write_flight
from tests.processes import run
from tests.recordings.samples import PADDLE, PADDLE_TOML, csv_text, demo, lap, paddle, played, recording, rows_of


@pytest.fixture
def data(tmp_path):
    controls = np.c_[[0.5, 0.5, -1, 0, 1] * 20, np.zeros(100)]
    flight = recording(PADDLE, np.zeros((100, 3)), controls, human=np.arange(100) % 5 < 4, ending="crash")
    write_flight(tmp_path / "Zoë.flight", flight)
    (tmp_path / "broken.flight").write_bytes(b"")
    return tmp_path


def test_it_lists_length_ending_controls_and_problems(data):
    done = run("inspect", "--data", data)
    assert done.returncode == 0
    for words in [
        "Zoë.flight (paddle): 0:02.0, 100 frames, ended in a crash",
        "A pilot flew 20",
        "move -1: 25.0% 0: 50.0% 1: 25.0%",
        "broken.flight: cannot be used ! It is empty.",
        "1 of 2 files can be used, with 80 frames",
        "never moved serve",
    ]:
        assert words in " ".join(done.stdout.split())


def test_it_says_where_a_control_was_held_and_that_there_is_too_little_to_train_on(tmp_path):
    write_flight(tmp_path / "a.flight", recording(PADDLE, np.zeros((10, 3)), np.tile([0.5, 0], (10, 1))))
    said = run("inspect", "--data", tmp_path).stdout
    assert "(never moved from 0.5)" in said and "too little to learn from: 10 frames" in said


def test_json_holds_the_same(data):
    found = json.loads(run("inspect", "--data", data, "--json").stdout)
    good, bad = found["recordings"]
    assert (good["seconds"], good["endings"]["crash"], good["controls"][0]["shares"]) == (2, 1, [0.25, 0.5, 0.25])
    assert (bad["usable"], found["game"]) == (False, PADDLE.to_fields())


def test_a_folder_that_cannot_be_trained_on_is_still_listed(data):
    (data / "other.demo").write_bytes(demo(played()[0]))
    done = run("inspect", "--data", data)
    assert done.returncode == 1
    assert "3 flights (3 ended safely)" in done.stdout
    assert "different games" in done.stderr


def test_a_game_file_names_a_tables_columns(tmp_path):
    (tmp_path / "a.csv").write_text(csv_text(rows_of(paddle())))
    (tmp_path / "paddle.toml").write_text(PADDLE_TOML)
    assert "--game" in run("inspect", "--data", tmp_path).stdout
    assert "3 features, 6 actions" in run("inspect", "--data", tmp_path, "--game", tmp_path / "paddle.toml").stdout


def test_a_game_with_only_analogue_controls_counts_those(kart):
    assert "25 features, 3 analogue controls." in run("inspect", "--data", kart).stdout


def test_names_from_a_file_cannot_steer_the_terminal(tmp_path):
    write_flight(tmp_path / "a.flight", paddle(course="\x1b[2Jbay"))
    assert "course ?[2Jbay" in run("inspect", "--data", tmp_path).stdout


def test_it_loads_nothing_heavy(tmp_path):
    write_flight(tmp_path / "a.flight", lap())
    imports = run("inspect", "--data", tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "numpy" in imports
    assert not any(heavy in imports for heavy in ("tensorflow", "scipy", "protobuf", "onnx"))
