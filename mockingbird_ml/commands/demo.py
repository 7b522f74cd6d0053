"""`mockingbird demo`"""

import argparse
from itertools import count
from pathlib import Path

from mockingbird_ml.commands import options
from mockingbird_ml.problems import writing_to


def add_arguments(parser: argparse.ArgumentParser) -> None:
    games = ["island", "kart", "drone", "flappy"]
    parser.add_argument("game", nargs="?", choices=games, default="island", help="default: island")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("mockingbird-demo"),
        metavar="DIR",
        help="each run gets a new folder in here (default: ./mockingbird-demo)",
    )
    parser.add_argument("--seed", type=options.seed, default=1, metavar="N", help="another seed is another run")


def run(args: argparse.Namespace) -> None:
    folder = _new_folder(args.out, args.game)
    if args.game == "flappy":
        from mockingbird_ml.sandbox.flappy import demo as flappy

        flappy.run(folder, args.seed)
    else:
        from mockingbird_ml.sandbox import demo

        demo.run(args.game, folder, args.seed)


def _new_folder(parent: Path, game: str) -> Path:
    """A folder of its own keeps the demo from replacing, or learning from, anybody else's files."""
    with writing_to(parent):
        folder = next(path for number in count(1) if not (path := parent / f"{game}-{number}").exists())
        folder.mkdir(parents=True)
    return folder
