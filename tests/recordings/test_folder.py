"""A folder that has gathered weeks of flights, patches and copies."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from mockingbird_ml.games.flight import FLIGHT, Scale
from mockingbird_ml.recordings import fingerprint, read_recordings, too_little, unknown_times, write_flight
from mockingbird_ml.store.checkpoints import require_checkpoint
from tests.processes import run
from tests.recordings.samples import csv_text, demo, paddle, played, read, recording, rows_of

OLD, NEW = Scale(300, 20, 8), Scale(500, 60, 3)


def save(path, seed, modified=None, scale=NEW, **fields):
    rng = np.random.default_rng(seed)
    write_flight(path, recording(FLIGHT, rng.random((300, 25)), rng.random((300, 4)), scale=scale, **fields))
    if modified:
        os.utime(path, (modified, modified))


def names(recordings):
    return [recording.name.removesuffix(".flight") for recording in recordings]


def test_a_stated_time_counts_over_a_name_and_a_name_over_the_files_time(tmp_path):
    order = ["z", "y", "2026-03-01_09-00-00_500-lap", "20260301-090001-000-9f3a", "b", "20200101-000000-000-a"]
    for place, name in enumerate(order):
        save(tmp_path / f"{name}.flight", place, [8000, 9000, 4, 3, 2, 1][place], recorded={4: 5.0, 5: 5.5}.get(place))
    found, warnings = read(tmp_path)
    assert names(found) == order and not warnings
    assert [flight.recorded for flight in found] == [8000, 9000, 1772355600.5, 1772355601, 5, 5.5]


def test_files_that_are_counted_keep_their_order_whatever_is_touched(tmp_path):
    save(tmp_path / "lap-9.flight", 0, 2000, OLD)
    save(tmp_path / "lap-10.flight", 1, 1000, NEW)
    assert [(flight.name, flight.scale) for flight in read(tmp_path)[0]] == [
        ("lap-9.flight", NEW),
        ("lap-10.flight", NEW),
    ]


def test_a_log_that_training_has_met_keeps_the_time_that_it_had_then(tmp_path):
    save(tmp_path / "old.flight", 0, 1000, OLD)
    seen = unknown_times(read(tmp_path)[0])
    save(tmp_path / "new.flight", 1, 2000, NEW)
    (tmp_path / "old.flight").touch()
    heard = []
    assert read_recordings(tmp_path, heard.append, None, seen)[0].scale == NEW
    assert "new.flight is taken as the newest" in heard[0]


def test_touching_an_old_log_never_changes_the_scale_that_is_served(tmp_path):
    save(tmp_path / "old.flight", 0, 1000, OLD)
    save(tmp_path / "new.flight", 1, 2000, NEW)
    assert run("train", "--data", tmp_path, "--method", "plain").returncode == 0
    (tmp_path / "old.flight").touch()
    assert "nothing new" in run("train", "--data", tmp_path, "--method", "plain").stdout
    assert "Learned" in run("train", "--data", tmp_path, "--method", "plain", "--seed", 1).stdout
    assert require_checkpoint(tmp_path / "model").pilot.scale == NEW


def test_the_fingerprint_follows_known_times_and_revisions_but_not_touches_or_copies(tmp_path):
    def of(name, first, second):
        save(tmp_path / name / "a.flight", 0, scale=OLD, **first)
        save(tmp_path / name / "b.flight", 1, **second)
        shutil.copy(tmp_path / name / "a.flight", tmp_path / name / ("a (1).flight" if "copy" in name else "a.bak"))
        return fingerprint(read(tmp_path / name)[0])

    assert of("one", {"modified": 1}, {"modified": 2}) == of("touched copy", {"modified": 3}, {"modified": 2})
    dated = of("dated", {"recorded": 1}, {"recorded": 2})
    assert dated == of("dated copy", {"recorded": 1}, {"recorded": 2})
    assert dated != of("turned", {"recorded": 2}, {"recorded": 1})
    assert dated != of("revised", {"recorded": 1}, {"recorded": 2, "revision": 2})


def test_only_the_revision_of_the_players_newest_flight_teaches_routes(tmp_path):
    for time, revision in enumerate([None, 1, "2", 2]):
        save(tmp_path / f"{'abcd'[time]}.flight", time, recorded=time, revision=revision)
    save(tmp_path / "pilot.flight", 9, recorded=9, revision=3, human=np.zeros(300, bool))
    found, warnings = read(tmp_path)
    assert [flight.exemplary.any() for flight in found] == [False, False, True, True, False]
    assert all(flight.finite.all() for flight in found)
    assert "\n" not in warnings and "physics but no routes: a.flight, b.flight, pilot.flight." in warnings
    assert "since the course was revised" in str(too_little(found[:2]))
    assert "2 of 5 files can be used, with 600 frames" in run("inspect", "--data", tmp_path).stdout


def test_a_time_or_a_revision_of_the_wrong_kind_is_named_and_the_frames_kept(tmp_path):
    save(tmp_path / "a.flight", 0, 1000, recorded=1.8e12, revision=[1])
    (flight,), warnings = read(tmp_path)
    assert (len(flight.obs), flight.recorded, flight.revision) == (300, 1000, None)
    assert "`recorded`" in warnings and "`revision`" in warnings


@pytest.mark.parametrize("suffix", [".flight", ".csv", ".demo"])
def test_copies_and_cut_off_copies_are_left_out_by_name(tmp_path, suffix):
    for name, seed in [("run", 0), ("other", 1)]:
        path = tmp_path / f"{name}{suffix}"
        if suffix == ".flight":
            write_flight(path, paddle(300, seed, ending="crash"))
        else:
            text = csv_text(rows_of(paddle(300, seed))).replace("serve", "action")
            path.write_bytes(text.encode() if suffix == ".csv" else demo(played(length=100, seed=seed)[0]))
    clean, whole = read(tmp_path)[0], (tmp_path / f"run{suffix}").read_bytes()
    (tmp_path / f"run (1){suffix}").write_bytes(whole)
    (tmp_path / f"a{suffix}").write_bytes(whole[: len(whole) // 2])
    found, warnings = read(tmp_path)
    assert (names(found), fingerprint(found)) == (names(clean), fingerprint(clean))
    assert f"left out: a{suffix} (as run{suffix}), run (1){suffix} (as run{suffix})." in warnings


def test_a_crash_and_a_short_repeat_are_not_copies(tmp_path):
    whole = paddle(200, ending="quit")
    write_flight(tmp_path / "logs/a.flight", whole)
    start = {part: getattr(whole, part)[:100] for part in ("obs", "controls", "human")}
    write_flight(tmp_path / "logs/b.flight", replace(whole, **start, ending="crash"))
    (tmp_path / "a.demo").write_bytes(demo(played(episodes=1)[0] * 3))
    assert [len(read(tmp_path / name)[0]) for name in ("logs", "a.demo")] == [2, 3]


def test_the_side_files_of_macos_are_passed_over(tmp_path):
    write_flight(tmp_path / "a.flight", paddle())
    (tmp_path / "__MACOSX").mkdir()
    for name in ("._a.flight", "._b.demo", "__MACOSX/._a.csv"):
        (tmp_path / name).write_bytes(b"\0\5\26\7\0\2\0\0Mac OS X")
    found, warnings = read(tmp_path)
    assert (names(found), warnings) == (["a"], "")


def test_a_file_that_is_named_outright_is_read_whatever_it_is_called(tmp_path):
    write_flight(tmp_path / "lap.bak", paddle())
    (tmp_path / "lap.txt").write_text(csv_text(rows_of(paddle())).replace("serve", "action"))
    assert [len(read(tmp_path / name)[0][0].obs) for name in ("lap.bak", "lap.txt")] == [40, 40]
