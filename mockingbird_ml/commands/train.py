"""`mockingbird train`"""

import argparse
from collections.abc import Callable
from pathlib import Path

from mockingbird_ml.commands import options
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol import PROTOCOL
from mockingbird_ml.protocol.frames import Message
from mockingbird_ml.protocol.stdio import Pipe
from mockingbird_ml.protocol.supervisor import Supervisor
from mockingbird_ml.store import usual_model_folder
from mockingbird_ml.training.memory import minding_memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="a folder of recordings, or one file")
    parser.add_argument("--model", type=Path, metavar="DIR", help="the model folder (default: DIR/model)")
    parser.add_argument("--game", metavar="G", help="a built-in game or a game file (default: the recordings' own)")
    parser.add_argument(
        "--method",
        choices=["plain", "recovery"],
        help="plain clones the recorded frames alone (default: the best that the game allows)",
    )
    parser.add_argument("--seed", type=options.seed, default=0, metavar="N", help="the same seed gives the same model")
    parser.add_argument("--name", help="what the pilot is called, such as the player's name")
    parser.add_argument("--stdio", action="store_true", help="send events to stdout, and take `stop` from stdin")


def run(args: argparse.Namespace) -> None:
    model = args.model or usual_model_folder(args.data)
    pipe = Pipe() if args.stdio else None
    supervisor = Supervisor(pipe.send if pipe else _open_terminal(model))
    if pipe:
        pipe.send({"type": "ready", "protocol": PROTOCOL})
    try:
        with minding_memory():  # before NumPy loads, which is already too much for some limits
            from mockingbird_ml.games.files import load_game
            from mockingbird_ml.training.backend import lower_priority
            from mockingbird_ml.training.trainer import Training

            lower_priority()
            game = load_game(args.game) if args.game else None
            training = Training(
                args.data, model, game, args.method, args.seed, supervisor.tell, supervisor.stop, args.name
            )
            supervisor.run(training.run, training.stopped, pipe)
    except Problem as problem:
        supervisor.fail(problem)


def _open_terminal(model: Path) -> Callable[[Message], None]:
    from mockingbird_ml.commands.terminal import Terminal

    return Terminal(model).show
