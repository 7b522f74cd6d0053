import pytest

from mockingbird_ml.games.flappy import FLAPPY
from mockingbird_ml.recordings import read_recordings
from mockingbird_ml.sandbox.flappy import player
from mockingbird_ml.store.checkpoints import require_checkpoint

pytestmark = pytest.mark.window


def test_a_life_is_recorded_and_then_the_flock_learns(game, tmp_path):
    game.press("7", then="Flappy Bird (ready)")
    game.press("space", then="crashed")
    (life,) = read_recordings(tmp_path / "flappy" / "flights", print, FLAPPY)
    assert (life.ending, life.controls[0, 0], life.controls.sum()) == ("crash", 1, 1)

    player.record(tmp_path / "flappy" / "flights", 20, seed=1)
    game.press("Return", then="checkpoint")
    assert game.children == ["practice", "serve"]
    game.press("Escape", then="Menu")
    assert game.quit() == (0, "")
    assert require_checkpoint(tmp_path / "flappy" / "model").pilot.game == FLAPPY
    assert list((tmp_path / "flappy" / "model").glob("*.resume"))
