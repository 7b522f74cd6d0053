"""The whole product in one go: record a lap, train on it, and judge the pilots through the pipe."""

import sys
import time
from pathlib import Path

from rich.progress import BarColumn, Progress, TextColumn

from mockingbird_ml.games.flight import POSITION
from mockingbird_ml.problems import writing_to
from mockingbird_ml.protocol.frames import Message
from mockingbird_ml.protocol.stdio import say
from mockingbird_ml.sandbox.clients import Service, train
from mockingbird_ml.sandbox.judge import judge
from mockingbird_ml.sandbox.picture import save_picture
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.world import World

PLANES = 32


def run(folder: Path, seed: int) -> None:
    world, data, model, picture = World(), folder / "flights", folder / "model", folder / "paths.png"

    print("1. A scripted player flies one lap of the island.", flush=True)
    recordings = record(world, data, seed=seed)
    say(f"   Recorded {sum(recording.seconds for recording in recordings):.0f} s of flight in {data}")

    print("2. `mockingbird train` learns from that log alone.", flush=True)
    began = time.perf_counter()
    events = _train_with_a_bar(data, model, seed)
    print(f"   Trained in {time.perf_counter() - began:.0f} s.")
    for event in events:
        if event["type"] in ("warning", "forecast"):
            print(f"   {event['message']}")

    print(
        f"3. `mockingbird serve` flies {PLANES} planes for two laps, starting off the line and off balance.", flush=True
    )
    with Service(model, "--seed", str(seed)) as pilots:
        verdict = judge(world, pilots, planes=PLANES, rough=True, seed=seed)
    with writing_to(picture):
        save_picture(picture, world, verdict, [flight.obs[:, POSITION] * world.scale.distance for flight in recordings])

    print(f"\n{verdict}\n")
    print("The pilots fly like the player." if verdict.ok else f"The pilots fell short: {'; '.join(verdict.faults)}.")
    say(f"See their paths in {picture}, or fly a lap yourself with `mockingbird play`.")


def _train_with_a_bar(data: Path, model: Path, seed: int) -> list[Message]:
    columns = TextColumn("  "), BarColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, transient=True, disable=not sys.stdout.isatty()) as bar:
        task = bar.add_task("Starting the trainer", total=1)

        def show(event: Message) -> None:
            if event["type"] == "progress":
                bar.update(task, completed=event["fraction"], description=event["message"])

        return train(data, model, "--seed", str(seed), on_event=show)
