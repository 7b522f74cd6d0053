"""`mockingbird train`"""

import argparse
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mockingbird_ml.commands import options
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol import PROTOCOL
from mockingbird_ml.protocol.frames import Message, unpack
from mockingbird_ml.protocol.stdio import Pipe, complain, error_message

SECONDS_TO_SAVE = 0.5
"""After a stop. Files are written whole or not at all, so ending in the middle of anything is safe."""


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
    from mockingbird_ml.games.files import load_game
    from mockingbird_ml.recordings import usual_model_folder
    from mockingbird_ml.training.backend import lower_priority
    from mockingbird_ml.training.trainer import Training

    lower_priority()
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    model = args.model or usual_model_folder(args.data)
    speaking = threading.RLock()

    def tell(event: Message) -> None:
        with speaking:
            audience(event)

    def end(last: Message) -> None:
        """Leave at once: TensorFlow is slow to wind down, and the other thread may be deep inside it."""
        failed = last["type"] == "error"
        if stop.is_set():  # a parent that has stopped reading must not keep us
            threading.Timer(0.2, os._exit, [int(failed)]).start()
        with speaking:
            tell(last)
            if failed:
                complain(last["message"])
            os._exit(int(failed))

    def end_soon_after_stop() -> None:
        stop.wait()
        time.sleep(SECONDS_TO_SAVE)
        end(training.stopped())

    audience = _open_pipe(stop, end) if args.stdio else _open_terminal(model)
    training = Training(args.data, model, None, args.method, args.seed, tell, stop, args.name)
    threading.Thread(target=end_soon_after_stop, daemon=True).start()
    try:
        training.game = load_game(args.game) if args.game else None
        end(training.run())
    except Problem as problem:
        end(error_message(problem))
    except MemoryError:
        advice = "There is too little memory to train. Close other programs, or move some recordings away."
        end(error_message(Problem("out_of_memory", advice)))


def _open_pipe(stop: threading.Event, end: Callable[[Message], None]) -> Callable[[Message], None]:
    pipe = Pipe()
    pipe.send({"type": "ready", "protocol": PROTOCOL})

    def listen() -> None:
        try:
            for body in pipe.bodies():
                with suppress(Problem):
                    if unpack(body).get("type") == "stop":
                        break
        except Problem as problem:
            stop.set()
            end(error_message(problem))
        stop.set()

    threading.Thread(target=listen, daemon=True).start()
    return pipe.send


def _open_terminal(model: Path) -> Callable[[Message], None]:
    from mockingbird_ml.commands.terminal import Terminal

    return Terminal(model).show
