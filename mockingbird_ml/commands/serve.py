"""`mockingbird serve`"""

import argparse
from pathlib import Path

from mockingbird_ml.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        type=Path,
        required=True,
        action="append",
        metavar="DIR",
        help="the model folder or a .pilot file; it need not exist yet. Give several to race them",
    )
    parser.add_argument(
        "--obedience",
        type=options.obedience,
        metavar="B",
        help="1 is random, 2.718 is as learned, and more is more decisive (default: the model's own)",
    )
    parser.add_argument("--seed", type=options.seed, metavar="N", help="makes the sampling repeat")


def run(args: argparse.Namespace) -> None:
    from mockingbird_ml.protocol.stdio import Pipe
    from mockingbird_ml.serving.service import serve

    serve(Pipe(), args.model, args.obedience, args.seed)
