import subprocess
import sys

import numpy as np
import pytest

from build_scripts.contents import DEVELOPERS_COMMANDS, refuse_unused_imports
from build_scripts.freeze import SYSTEM, megabytes
from mockingbird_ml.sandbox.judge import judge
from mockingbird_ml.sandbox.world import WORLDS
from tests.frozen.conftest import BUILD
from tests.processes import ROOT

pytestmark = pytest.mark.frozen

MOST_MEGABYTES = {"linux": 750, "windows": 1150, "macos": 1000}


def test_pilots_that_it_trains_and_serves_finish_the_lap(full_build, model):
    with full_build.start("serve", "--model", model, "--seed", 1) as service:
        assert service.receive()["model"] >= 1

        def pilots(obs):
            return np.frombuffer(service.act(obs, controls="sampled")["controls"], "<f4").reshape(-1, 4)

        assert judge(WORLDS["lap"], pilots, planes=16).pilots.finished >= 0.8
        assert service.close() == (0, "")


def test_it_trains_in_a_terminal_and_names_the_folder_in_utf8(full_build, saves):
    done = full_build.run("train", "--data", saves / "flights", "--model", saves / "plain é", "--method", "plain")
    assert done.returncode == 0
    assert all(line.startswith("The pilots do little better") for line in done.stderr.splitlines())
    assert "Traceback" not in done.stdout
    assert "plain é" in " ".join(done.stdout.split())


def test_it_writes_nothing_into_its_own_folder(full_build, model):
    def files(folder):
        return {path.relative_to(folder): path.stat().st_mtime for path in folder.rglob("*") if path.is_file()}

    assert files(full_build.folder) == pytest.approx(files(BUILD), abs=1e-3)


@pytest.mark.parametrize("command", DEVELOPERS_COMMANDS)
def test_a_command_that_is_left_out_says_where_to_find_it(full_build, command):
    done = full_build.run(command)
    assert done.returncode == 1
    assert command in done.stderr
    assert "pip" in done.stderr


def test_it_is_small_enough_to_ship():
    assert 0 < megabytes(BUILD) <= MOST_MEGABYTES[SYSTEM]


def test_it_carries_the_licences_of_what_it_holds():
    assert (BUILD / "LICENSE.txt").read_bytes() == (ROOT / "LICENSE").read_bytes()
    listed = [line.split()[0] for line in (BUILD / "licences/README.txt").read_text().split("\n\n")[1].splitlines()]
    assert {"python", "pyinstaller", "keras", "numpy", "scipy", "msgpack", "protobuf"} <= set(listed)
    assert not {"matplotlib", "jinja2", "onnx", "raylib"} & set(listed)
    for name in listed:
        assert max(file.stat().st_size for file in (BUILD / "licences" / name).iterdir()) > 400, name
    assert list(BUILD.glob("licences/tensorflow*/THIRD_PARTY_NOTICES.txt"))


def test_freezing_never_replaces_a_folder_that_is_not_a_build(tmp_path):
    notes = tmp_path / "mockingbird" / "notes.txt"
    notes.parent.mkdir()
    notes.write_text("mine")
    command = [sys.executable, ROOT / "build_scripts/freeze.py", "--dist", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert "not an earlier build" in done.stderr
    assert notes.read_text() == "mine"


@pytest.mark.parametrize("line", ["import scipy.stats", "from scipy import stats", "from scipy.stats import norm"])
def test_freezing_stops_if_our_code_imports_what_is_left_out(tmp_path, line):
    source = tmp_path / "module.py"
    source.write_text(f"import scipy.spatial\ndef rarely_called():\n    {line}\n")
    with pytest.raises(SystemExit, match=r"imports scipy\.stats"):
        refuse_unused_imports(source)
