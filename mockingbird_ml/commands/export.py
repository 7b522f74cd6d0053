"""`mockingbird export`"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mockingbird_ml.commands import options
from mockingbird_ml.protocol.stdio import complain, say

if TYPE_CHECKING:
    from mockingbird_ml.runtime.pilot import Pilot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, required=True, metavar="DIR", help="the model folder, or a .pilot file")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="a name that ends in .onnx, .keras or .pilot"
    )
    parser.add_argument("--name", help="what the pilot in a .pilot file is called (default: as now, or after the file)")
    parser.add_argument(
        "--obedience", type=options.obedience, metavar="B", help="of the exported sampling (default: the model's own)"
    )
    parser.add_argument(
        "--as-recorded",
        action="store_true",
        help="fit the ML-Agents agent that recorded the .demo files, with an input for each sensor",
    )


def run(args: argparse.Namespace) -> None:
    from mockingbird_ml.export import export
    from mockingbird_ml.store.checkpoints import require_checkpoint

    number, pilot = require_checkpoint(args.model, complain)
    export(pilot, args.out, args.obedience, args.as_recorded, args.name)
    say(f"Wrote model {number} to {args.out}.")
    if args.out.suffix.lower() == ".pilot":
        return
    hints = _keras_hints(pilot) if args.out.suffix.lower() == ".keras" else _onnx_hints(pilot, args.as_recorded)
    say(*hints)


def _keras_hints(pilot: Pilot) -> Iterator[str]:
    from mockingbird_ml.runtime.follower import Follower

    game = pilot.game
    gives = f"It scores {game.action_count:,} action{'s' * (game.action_count != 1)}"
    if len(game.analogue):
        gives += f", and then sets {', '.join(game.control_names[column] for column in game.analogue)},"
    if isinstance(pilot.policy, Follower):
        parts = f"the encoder's {pilot.policy.encoder.shape[1]} inputs, the trim and the game's own features"
        yield f"{gives} from {parts}. For the whole pilot, export .onnx."
    elif pilot.policy.memory_size:
        yield f"{gives} from inputs that the pilot's memory prepares. For the whole pilot, export .onnx."
    else:
        yield f"{gives} from the game's {len(game.features):,} features, as they are."


def _onnx_hints(pilot: Pilot, as_recorded: bool) -> Iterator[str]:
    from mockingbird_ml.games.agents import Agent, recorded_agent

    recorded = recorded_agent(pilot.game)
    agent = recorded if as_recorded and recorded else Agent.for_game(pilot.game)
    yield (
        f"It fits an agent with observations of {list(agent.sensors.values())} numbers, {agent.continuous} continuous "
        f"actions and discrete branches of {list(agent.branches)}."
    )
    if scale := pilot.scale:
        yield f"Divide distances by {scale.distance:g}, speeds by {scale.speed:g} and spins by {scale.spin:g}."
    if recorded and not as_recorded and (len(recorded.sensors) > 1 or recorded.continuous != agent.continuous):
        yield "The agent that recorded its lessons has other sensors or actions. To drive that one, add --as-recorded."
