"""`mockingbird report`"""

import argparse
from pathlib import Path

from mockingbird_ml.protocol.stdio import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="a folder of recordings, or one file (a practised agent needs none)"
    )
    parser.add_argument(
        "--model", type=Path, metavar="DIR", help="the model folder, or a .pilot file (default: DIR/model)"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="a name that ends in .html")
    parser.add_argument("--game", metavar="G", help="a built-in game or a game file (default: the recordings' own)")
    parser.set_defaults(wrong_usage=parser.error)


def run(args: argparse.Namespace) -> None:
    if args.data is None and args.model is None:
        args.wrong_usage("give --data, --model or both")

    from mockingbird_ml.reports.page import write_report
    from mockingbird_ml.store import usual_model_folder

    verdict = write_report(args.data, args.model or usual_model_folder(args.data), args.out, args.game)
    causes = [f"For the {cause.audience}: {cause.message}" for cause in verdict.causes]
    say(verdict.headline, *causes, f"Next: {verdict.steps[0]}", f"Wrote {args.out}.")
