"""The command line. Each command is a module with `add_arguments` and `run`, imported only when it is asked for."""

import argparse
import importlib
import os
import sys

from mockingbird_ml import __version__
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.stdio import complain, use_utf8

COMMANDS = {
    "demo": "record a scripted lap, train on it, and fly the pilots",
    "play": "fly, train and fly with the AI in a window",
    "train": "learn from recorded flights",
    "serve": "answer a game's requests for actions on stdin and stdout",
    "practice": "learn from a game's rewards on stdin and stdout",
    "inspect": "list the recordings and any problems with them, or describe a pilot",
    "report": "write an HTML page on what was recorded and learned",
    "export": "write the pilot as ONNX, .keras or a .pilot file to share",
}


def main() -> int:
    """Exit status: 0 done or asked to stop, 1 a problem that the user can fix, 2 wrong usage."""
    use_utf8()
    # The matrices are small, so more threads would only take cores from the game. NumPy reads these as it loads.
    os.environ.update(OPENBLAS_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    try:
        args = _parser(sys.argv[1:2]).parse_args()
        args.run(args)
    except Problem as problem:
        complain(str(problem))
        return 1
    except MemoryError:
        complain(f"There is too little memory for `{sys.argv[1]}`. Close other programs, and try again.")
        return 1
    except ModuleNotFoundError:
        if not getattr(sys, "frozen", False):
            raise
        complain(
            f"This frozen build leaves out `{sys.argv[1]}`. The pip package has every command, "
            "and the full frozen build has train, serve, practice and inspect."
        )
        return 1
    except (KeyboardInterrupt, BrokenPipeError):
        pass
    return 0


def _parser(chosen: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mockingbird", description="Fly one lap, and seconds later AI pilots fly like you."
    )
    parser.add_argument("--version", action="version", version=f"mockingbird {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, job in COMMANDS.items():
        command = commands.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}.")
        if name in chosen:
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
