"""Flight logs, whole and damaged, alone and together."""

import os
from dataclasses import replace

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mockingbird_ml.games.flight import FLIGHT, POSITION, SPEED, SPIN, Scale
from mockingbird_ml.problems import Problem
from mockingbird_ml.recordings import FlightWriter, folder, read_flight, write_flight
from tests.recordings.samples import PADDLE, lap, paddle, read, recording

SCALE = Scale(600, 80, 4)
HEADER = {"format": "mockingbird-flight", "version": 1, "game": "flight", "tick": 0.02, "scale": vars(SCALE)}


def chunk(frames=3):
    return {"obs": np.ones((frames, 25), "<f4").tobytes(), "controls": np.zeros((frames, 4), "<f4").tobytes()}


def log(*entries):
    return b"".join(map(msgpack.packb, entries))


@given(st.integers(1, 130), st.sampled_from(["crash", "quit", None]), st.none() | st.text(min_size=1), st.booleans())
def test_a_log_gives_back_what_was_written(tmp_path_factory, frames, ending, course, flying):
    rng, game = np.random.default_rng(frames), FLIGHT if flying else PADDLE
    obs, controls = (rng.normal(size=(frames, len(part))) for part in (game.features, game.controls))
    scale = SCALE if flying else None
    written = recording(game, obs, controls, human=rng.random(frames) < 0.9, ending=ending, course=course, scale=scale)
    path = tmp_path_factory.mktemp("log") / "a.flight"
    write_flight(path, written)
    back = read_flight(path)
    assert (back.game, back.ending, back.course, back.scale, back.flaws) == (game, ending, course, scale, ())
    for name in "obs", "controls", "human":
        np.testing.assert_array_equal(getattr(back, name), getattr(written, name))


def test_a_log_cut_off_anywhere_keeps_its_whole_chunks(tmp_path):
    start, size, path = len(log(HEADER)), len(log(chunk())), tmp_path / "a.flight"
    whole = log(HEADER, chunk(), chunk())
    for length in range(start, len(whole) + 1):
        path.write_bytes(whole[:length])
        flight, (chunks, torn) = read_flight(path), divmod(length - start, size)
        assert (len(flight.obs), flight.ending, bool(flight.flaws)) == (3 * chunks, None, bool(torn))


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\r\n\x1a\n", "not a flight log"),
        (log({"format": "other", "version": 1}), "not a flight log"),
        (log(HEADER), "no whole frames"),
        (log(HEADER | {"version": 2}, chunk()), "Update Mockingbird"),
        (log(HEADER | {"tick": 0}, chunk()), "`tick`"),
        (log(HEADER | {"scale": None}, chunk()), "`scale`"),
        (log(HEADER | {"game": "mine"}, chunk()), "`features`"),
        (log(HEADER, chunk() | {"controls": b"1234"}), "no whole frames"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_log_is_named_with_its_cause_and_spoils_no_other(tmp_path, contents, cause):
    (tmp_path / "bad.flight").write_bytes(contents)
    with pytest.raises(Problem, match=f"bad.flight.*{cause}") as refusal:
        read(tmp_path)
    assert refusal.value.code == ("newer_format" if "Update" in cause else "no_flights")
    (tmp_path / "GOOD.FLIGHT").write_bytes(log(HEADER, chunk()))
    flights, warnings = read(tmp_path)
    assert [flight.name for flight in flights] == ["GOOD.FLIGHT"]
    assert cause in warnings
    assert (tmp_path / "bad.flight").read_bytes() == contents


def test_unknown_keys_and_entries_are_ignored(tmp_path):
    entries = HEADER | {"weather": "fog"}, {"lap": 1}, chunk() | {"wind": 3}, {"end": "quit", "score": 7}
    (tmp_path / "a.flight").write_bytes(log(*entries))
    (flight,), warnings = read(tmp_path)
    assert (len(flight.obs), flight.ending, warnings) == (3, "quit", "")


def test_only_the_players_sound_frames_clear_of_a_crash_are_exemplary(tmp_path):
    obs, controls, human = np.zeros((300, 25)), np.zeros((300, 4)), np.arange(300) >= 10
    obs[20, 3], obs[21, 0], controls[22, 1] = np.nan, 1e30, -np.inf
    write_flight(tmp_path / "a.flight", recording(FLIGHT, obs, controls, human=human, ending="crash", scale=SCALE))
    (flight,), warnings = read(tmp_path)
    assert np.flatnonzero(flight.exemplary).tolist() == [*range(10, 20), *range(23, 100)]
    assert "3 of its frames" in warnings


def test_older_logs_are_converted_to_the_scale_of_the_newest(tmp_path):
    for age, (name, scale) in enumerate([("a", Scale(300, 20, 8)), ("b", SCALE)]):
        (tmp_path / f"{name}.flight").write_bytes(log(HEADER | {"scale": vars(scale)}, chunk()))
        os.utime(tmp_path / f"{name}.flight", (1000 - age, 1000 - age))
    (old, new), _ = read(tmp_path)
    assert old.scale == new.scale == Scale(300, 20, 8)
    assert [old.obs[0, part][0] for part in (POSITION, SPEED, SPIN)] == [2, 4, 0.5]
    assert (new.obs == 1).all()


def test_mixed_courses_are_refused_by_name(tmp_path):
    for course in "canyon", "bay":
        write_flight(tmp_path / f"{course}.flight", paddle(course=course))
    with pytest.raises(Problem, match=r"'bay'.*'canyon'"):
        read(tmp_path)


def test_mixed_games_are_refused_by_name(tmp_path):
    write_flight(tmp_path / "a.flight", paddle())
    with pytest.raises(Problem, match=r"'paddle' \(a.flight\) and 'flight' \(given as the game\)"):
        read(tmp_path, FLIGHT)
    write_flight(tmp_path / "b.flight", replace(lap(), course=None))
    with pytest.raises(Problem, match=r"'paddle' \(a.flight\) and 'flight' \(b.flight\)"):
        read(tmp_path)


def test_the_writer_never_replaces_a_file(tmp_path):
    (tmp_path / "a.flight").write_bytes(b"precious")
    with pytest.raises(Problem):
        FlightWriter(tmp_path / "a.flight", 0.02, SCALE)
    assert (tmp_path / "a.flight").read_bytes() == b"precious"


def test_too_many_bytes_are_refused_before_any_is_read(tmp_path):
    with (tmp_path / "a.flight").open("wb") as file:
        file.truncate(folder.MOST_BYTES + 1)
    with pytest.raises(Problem, match="exceed 1 GiB"):
        read(tmp_path)
