"""What needs signals, a pseudo-terminal or a process's priority and limits."""

import os
import pty
import resource
import shutil
import signal
import subprocess

import pytest

from tests.processes import PATIENCE, PROGRAM, Child, run


def test_a_terminal_shows_a_bar_and_ctrl_c_saves_and_ends(one_lap, tmp_path):
    ours, theirs = pty.openpty()
    command = [*PROGRAM, "train", "--data", one_lap, "--model", tmp_path]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        screen = b""
        while not (tmp_path / "training.resume").exists():
            screen += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        while b"next time" not in screen:
            screen += os.read(ours, 4096)
        assert process.wait(PATIENCE) == 0
    os.close(ours)
    os.close(theirs)
    assert b"Starting the trainer" in screen
    assert b"%" in screen
    assert b"Traceback" not in screen
    assert (tmp_path / "training.resume").exists()


def test_training_gives_way_to_the_game(one_lap, tmp_path):
    with Child("train", "--data", one_lap, "--model", tmp_path, "--stdio") as child:
        child.until("progress")
        assert os.getpriority(os.PRIO_PROCESS, child.process.pid) == min(os.getpriority(os.PRIO_PROCESS, 0) + 5, 19)


def test_no_command_lets_a_files_name_steer_the_terminal(lap_model, tmp_path):
    folder = shutil.copytree(lap_model, tmp_path / "\x1b]0;title\x07\x1b[2J\x9b\r飛")
    for name in [*(f"\x1b[31m{number}.flight" for number in range(40)), "999.pilot"]:
        (folder / name).write_bytes(b"rot")
    for command in [
        ["train", "--data", folder],
        ["inspect", "--data", folder, "--model", folder],
        ["export", "--model", folder, "--out", folder / "a.pilot"],
        ["report", "--model", folder, "--out", folder / "a.html"],
    ]:
        done = run(*command)
        assert "飛" in done.stdout + done.stderr
        assert not set("\x1b\x07\x9b") & set(done.stdout + done.stderr)


@pytest.mark.parametrize(("limit", "megabytes"), [("AS", 100), ("AS", 200), ("AS", 1000), ("DATA", 300)])
def test_too_little_memory_is_named_as_the_cause(one_lap, tmp_path, limit, megabytes):
    def set_limit():
        resource.setrlimit(getattr(resource, f"RLIMIT_{limit}"), (megabytes * 2**20,) * 2)

    with Child("train", "--data", one_lap, "--model", tmp_path, "--stdio", preexec_fn=set_limit) as child:
        assert child.until("error")[-1]["code"] == "out_of_memory"
        status, stderr = child.wait()
    assert status == 1 and "too little memory" in stderr
