"""Makes the README's animation of a race and the picture of `play`'s screens, with the scripted player at the stick.

    python docs/pictures.py [--model DIR]

It needs what build_scripts/install_window.sh installs.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from PIL import Image
from pyray import KeyboardKey as Key

from mockingbird_ml.sandbox.clients import train
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.window.friends import share
from mockingbird_ml.sandbox.world import World
from tests.window.stage import staged

IMAGES = Path(__file__).parent / "images"
FULL_THRUST = 1.21  # as a pace
FRAME, SECONDS, SIZE, LARGEST = 0.04, 4.4, (640, 360), 2_000_000


def shoot(stage):
    """The animation's frames, and the screens."""
    stage.drop(share(stage.app.saves, "Sam"))
    stage.press(Key.KEY_FOUR)
    stage.press(Key.KEY_N)
    screens = [stage.picture()]
    stage.press(Key.KEY_ENTER)
    stage.script_the_player(pace=FULL_THRUST, wander=2)
    stage.run(25)
    stage.picture()
    frames = []
    for _ in range(round(SECONDS / FRAME)):
        stage.run(FRAME)
        frames.append(stage.picture(FRAME))
    stage.run(200, until=lambda: stage.screen.standings.finished.all())
    screens += [frames[len(frames) // 2], stage.picture()]

    for key in (Key.KEY_ESCAPE, Key.KEY_FIVE, Key.KEY_ENTER):
        stage.press(key)
    stage.script_the_player(pace=FULL_THRUST, height=-20)
    stage.run(200, until=lambda: stage.screen.phase == "results")
    stage.app.frame(0)
    return frames, [*screens, stage.picture()]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", type=Path, help="a model folder to use (default: train on a scripted lap)")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if args.model:
            shutil.copytree(args.model, folder / "model")
        else:
            record(World().with_player(pace=FULL_THRUST), folder / "flights", seed=1)
            train(folder / "flights", folder / "model")
        with staged(folder) as stage:
            frames, screens = shoot(stage)

    sheet = Image.new("RGB", (1606, 906), "white")
    for k, screen in enumerate(screens):
        sheet.paste(screen.resize((800, 450), Image.LANCZOS), (k % 2 * 806, k // 2 * 456))
    sheet.save(IMAGES / "play-screens.jpg", quality=85)

    first, *rest = (frame.resize(SIZE, Image.LANCZOS) for frame in frames)
    animation = IMAGES / "race.webp"
    first.save(animation, save_all=True, append_images=rest, duration=round(1000 * FRAME), loop=0, quality=40)
    size = animation.stat().st_size
    print(f"{animation}: {size:,} bytes")
    if size >= LARGEST:
        sys.exit("That is too large for the README. Lower the quality, or shorten it.")


if __name__ == "__main__":
    main()
