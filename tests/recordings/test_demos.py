"""ML-Agents recordings."""

import numpy as np
import pytest

from mockingbird_ml.games import Control, Feature, Game, difference
from mockingbird_ml.games.agents import recorded_agent
from mockingbird_ml.problems import Problem
from tests.recordings.samples import CAMERA, PADDLE, delimited, demo, field, floats, played, read, step, vector

STEPS, ROWS = played()
ONE = [vector([1.0])]


@pytest.fixture
def load(tmp_path):
    def read_bytes(contents, game=None):
        (tmp_path / "a.demo").write_bytes(contents)
        return read(tmp_path, game)

    return read_bytes


def rows_in(flights):
    return np.vstack([np.hstack([flight.obs, flight.controls]) for flight in flights])


def test_each_observation_gets_the_action_that_answered_it(load):
    flights, warnings = load(demo(STEPS))
    np.testing.assert_array_equal(rows_in(flights), ROWS)
    assert ([len(flight.obs) for flight in flights], warnings) == ([10, 10, 10], "")
    assert (flights[0].game.name, recorded_agent(flights[0].game)) == ("Pusher", ({0: 2, 1: 3}, 0, (3,)))


def test_a_converted_file_is_already_paired(load):
    steps = [step([vector([1])], either=[2]), step([vector([2])], either=[1]), step([vector([3])], done=True)]
    flights, _ = load(demo(steps, brain=field(1, 1) + field(3, b"\3"), trailer=False))
    assert rows_in(flights).tolist() == [[1, 2], [2, 1]]


@pytest.mark.parametrize(
    "contents", [demo(STEPS[:-1], closed=False), demo(STEPS, trailer=False)[:-5]], ids=["open", "torn"]
)
def test_an_unfinished_recording_keeps_its_whole_steps(load, contents):
    flights, warnings = load(contents)
    np.testing.assert_array_equal(rows_in(flights), ROWS[:-1])
    assert flights[-1].ending is None
    assert "32 whole steps" in warnings


def sticks(*values):
    return demo([step(ONE, continuous=row) for row in [values[0], *values]], branches=[], continuous=len(values[0]))


def test_continuous_actions_are_analogue_over_the_range_of_all_the_files(tmp_path):
    (tmp_path / "a.demo").write_bytes(sticks([-12, 0, *[0] * 6], [3, 0, *[0] * 6]))
    (tmp_path / "b.demo").write_bytes(sticks([12, 0.5, *[0] * 6], [0, 0.25, *[0] * 6]))
    (first, second), warnings = read(tmp_path)
    assert (first.game, first.game.branches, first.tick, warnings) == (second.game, (), 0.1, "")
    assert first.game.limits.tolist() == [[-12, 0, *[-1] * 6], [12, 0.5, *[1] * 6]]
    assert difference(first.game, read(tmp_path / "a.demo")[0][0].game) is None


@pytest.mark.parametrize("steer", [Control("steer", low=-1, high=1), Control("steer", (-1, 0, 1))])
def test_frames_beyond_a_given_range_are_counted(load, steer):
    _, warnings = load(sticks([-12], [1.001], [3], [0]), Game("mine", (Feature("x"),), (steer,)))
    assert "2 of its frames lie beyond" in warnings
    assert "steer goes from -12 to 3, not -1 to 1" in warnings


@pytest.mark.parametrize(("size", "picks", "wanted"), [(1, [0] * 99 + [1], 2), (1, [0, 2], 3), (2, [0, 1, 2] * 3, 3)])
def test_a_branch_that_was_declared_too_small_is_widened_in_every_file(tmp_path, size, picks, wanted):
    (tmp_path / "a.demo").write_bytes(demo([step(ONE, [pick, 1]) for pick in [0, *picks]], branches=[size, 2]))
    (tmp_path / "b.demo").write_bytes(demo([step([vector([2])], [0, 1])] * 5, branches=[size, 2]))
    flights, warnings = read(tmp_path)
    assert {flight.game.branches for flight in flights} == {(wanted, 2)}
    assert picks in [flight.controls[:, 0].tolist() for flight in flights]
    (warning,) = warnings.splitlines()
    assert f"discrete_0 from {size} to {wanted}" in warning


def test_an_older_brain_may_be_continuous(load):
    (flight,), _ = load(demo([step(ONE, either=[0.5, -1])] * 2, brain=field(3, b"\2") + field(6, 1)))
    assert (flight.game.branches, flight.controls.tolist()) == ((), [[0.5, -1]])


def test_cameras_and_empty_sensors_are_left_out(load):
    (flight,), warnings = load(demo([step([CAMERA, vector([]), vector([7, 8])], [1, 0])] * 2, branches=[2, 1]))
    assert (flight.obs.tolist(), flight.game.branches) == ([[7, 8]], (2, 1))
    assert "camera images" in warnings


def test_a_buffer_sensor_is_called_by_its_kind_and_name(load):
    _, warnings = load(demo([step([*ONE, field(1, bytes([10, 4])) + field(8, b"Enemies")], [1])] * 2))
    assert warnings.endswith("left out: a buffer sensor ('Enemies').")


def test_a_stray_action_costs_only_its_step(load):
    (flight,), warnings = load(demo([step(ONE, [9 if index == 4 else 1]) for index in range(11)]))
    assert flight.exemplary.sum() == 9
    assert "such as 9" in warnings
    assert "finite" not in warnings


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "not an ML-Agents recording"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS pointer"),
        (demo([]), "no steps"),
        (demo([step(ONE, [0])] * 9), "never pressed anything"),
        (demo([step([CAMERA], [1])] * 9), "only camera images"),
        (demo([step(ONE, [5])] * 9), "outside discrete_0's size of 3"),
        (demo([delimited(field(1, floats([0, 1])))] * 9, brain=field(1, 2) + field(3, b"\3")), "2018 layout"),
        (sticks([1] * 33), "at most 32"),
        (demo(STEPS, branches=[2**31 - 1]), "more than 4,096 actions"),
        (demo(STEPS, branches=[]), "no actions"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_recording_that_cannot_teach_is_refused_with_its_cause(load, contents, cause):
    with pytest.raises(Problem, match=cause):
        load(contents)


def test_a_game_file_of_the_same_sizes_lends_its_names_and_values(load):
    game = Game("mine", tuple(map(Feature, "abcde")), (Control("turn", (0, -5, 5)),))
    flights, _ = load(demo(STEPS), game)
    np.testing.assert_array_equal(rows_in(flights)[:, -1], np.where(ROWS[:, -1] == 1, -5, 5))
    with pytest.raises(Problem, match=r"5 features, .* 'paddle' has 3"):
        load(demo(STEPS), PADDLE)


def test_recordings_of_different_agents_are_refused_by_name(tmp_path):
    for name in "Hunter", "Prey":
        (tmp_path / f"{name}.demo").write_bytes(demo(STEPS, name=name))
    with pytest.raises(Problem, match=r"'Hunter'.*'Prey'"):
        read(tmp_path)


def named(*sensors):
    return demo([step([vector([1] * size) + field(8, name) for name, size in sensors], [1])] * 3)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (named((b"Back", 2), (b"Front", 2)), "the sensors 'Front', 'Rear' against 'Back', 'Front'"),
        (named((b"Front", 2), (b"Rear", 1)), "4 features against 3"),
        (demo([step([vector([1, 2])] * 2, [1])] * 3, branches=[4]), r"\[0, 1, 2\] against the values \[0, 1, 2, 3\]"),
    ],
    ids=["sensors", "size", "branch"],
)
def test_recordings_of_a_changed_agent_are_refused_with_the_change(tmp_path, other, cause):
    (tmp_path / "a.demo").write_bytes(named((b"Front", 2), (b"Rear", 2)))
    (tmp_path / "b.demo").write_bytes(other)
    with pytest.raises(Problem, match=cause):
        read(tmp_path)
