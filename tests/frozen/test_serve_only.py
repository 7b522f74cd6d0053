import shutil
import subprocess
import sys

import numpy as np
import pytest

from build_scripts.freeze import megabytes
from tests.frozen.conftest import AWKWARD, install
from tests.processes import ROOT

pytestmark = pytest.mark.frozen


@pytest.fixture(scope="module")
def small_build(computer, tmp_path_factory):
    """Taken from its archive, as from a release."""
    dist = tmp_path_factory.mktemp("dist")
    command = [sys.executable, ROOT / "build_scripts/freeze.py", "--serve-only", "--archive", "--dist", dist]
    subprocess.run(command, check=True)
    [archive] = dist.glob("mockingbird-serve-only-*")
    game = computer / f"Small game of {AWKWARD}"
    shutil.unpack_archive(archive, game)
    assert [path.name for path in game.iterdir()] == ["mockingbird"]
    return install(game / "mockingbird")


def test_it_is_at_most_60_megabytes(small_build):
    assert megabytes(small_build.folder) <= 60


def test_it_answers_just_as_the_full_build_does(small_build, full_build, model):
    obs = np.random.default_rng(0).uniform(-1, 1, (32, 25))
    replies = []
    for build in (small_build, full_build):
        with build.start("serve", "--model", model, "--seed", 1) as service:
            replies.append([service.receive(), service.act(obs, probabilities=True)])
            assert service.close() == (0, "")
    assert len(replies[0][1]["actions"]) == 32
    assert replies[0] == replies[1]


def test_asking_it_to_train_says_that_the_full_build_can(small_build, saves):
    done = small_build.run("train", "--data", saves / "flights")
    assert done.returncode == 1
    assert "full" in done.stderr
