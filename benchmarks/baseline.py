"""The table of docs/baseline.md: pilots trained on one lap, against a waypoint follower with tuned PID loops.

python benchmarks/baseline.py [VEHICLE ...] [--seed N] [--new-courses N] [--generations N]
"""

import argparse
import inspect
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from followers import Boat, Drone, Follower, Helicopter, Kart, Plane, Spaceship
from likeness import Progress
from tuning import GENERATIONS, tune

import mockingbird_ml
from mockingbird_ml.arrays import Floats
from mockingbird_ml.sandbox.judge import Pilots, Score, judge
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.world import WORLDS, World

VEHICLES: dict[str, tuple[str, type[Follower]]] = {
    "plane": ("lap", Plane),
    "tutorial": ("tutorial", Plane),
    "kart": ("kart", Kart),
    "boat": ("boat", Boat),
    "drone": ("drone", Drone),
    "helicopter": ("helicopter", Helicopter),
    "spaceship": ("spaceship", Spaceship),
}
GATES, FLOCK, LAPS = 32, 16, 1.5
COLUMNS = {
    "Finished": "{:.0%}",
    "From the line, m": "{:.2f}",
    "Lap, s": "{:.1f}",
    "Speed gap": "{:.1%}",
    "Tilt gap": "{:.1f}°",
    "Turning": "{:.2f}",
}


def gates_of(world: World) -> Floats:
    return world.lines.points[0, np.arange(GATES) * world.lines.count // GATES]


def pilots_of(model: Path, gates: Floats | None) -> Pilots:
    """They fly through the gates or, with none, where the player did."""
    pilot = mockingbird_ml.load_pilot(model, seed=0)
    if gates is None:
        return lambda obs: pilot.act(obs).controls
    pilot.set_route(1, gates, closed=True)
    return lambda obs: pilot.act(obs, routes=[1] * len(obs)).controls


def figures(world: World, score: Score, player: Score) -> list[float]:
    """One for each of COLUMNS."""
    ours, theirs = (Progress.of(world, s.paths.position, s.paths.velocity, s.paths.up) for s in (score, player))
    aloft, gaps = score.paths.aloft, []
    for k in range(FLOCK):
        # Each is set beside its neighbour's player, so the player's own row shows how far two of their flights differ.
        own, other = ours[k], theirs[k - 1]
        gaps.append(np.array(own.gaps(other))[:, own.beside(other) & aloft[:, k]])
    lap_seconds = score.aloft * FLOCK / np.diff(ours.laps, axis=0)[aloft[1:]].sum()
    assert score.off_line is not None
    turning = score.briskness / player.briskness
    return [score.finished, score.off_line, lap_seconds, *np.hstack(gaps).mean(axis=1), turning]


def race(world: World, pilots: Pilots, follower: Follower, seed: int) -> dict[str, list[float]]:
    """Each driver's figures, from the same starts."""
    seconds = LAPS * world.lap_seconds
    ours = judge(world, pilots, planes=FLOCK, seconds=seconds, seed=seed)
    theirs = judge(world, follower, planes=FLOCK, seconds=seconds, seed=seed, player=ours.player.paths)
    scores = {"Player": ours.player, "Pilots": ours.pilots, "Follower": theirs.pilots}
    return {driver: figures(world, score, ours.player) for driver, score in scores.items()}


def lines_of_code(kind: type[Follower]) -> int:
    """Those that are not shared by all followers, less the blank ones."""
    own = kind.__mro__[: kind.__mro__.index(Follower)]
    return sum(bool(line.strip()) for part in own for line in inspect.getsourcelines(part)[0])


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def compare(name: str, folder: Path, args: argparse.Namespace) -> None:
    usual, kind = WORLDS[VEHICLES[name][0]], VEHICLES[name][1]
    usual = replace(usual, course=replace(usual.course, stop=None))  # gates cannot ask for a stop
    recorded, *new = (usual.elsewhere(args.seed + k) for k in range(1 + args.new_courses))
    flights = record(recorded, folder, seed=args.seed)

    start = time.process_time()
    model = mockingbird_ml.train(folder).model
    trained = time.process_time()
    tuned = tune(kind, recorded, gates_of(recorded), flights[-1], args.generations)
    needed = {
        "Player": "",
        "Pilots": f"{sum(len(flight.obs) for flight in flights) * recorded.tick:.0f} s recorded, "
        f"{trained - start:.0f} CPU s of training",
        "Follower": f"{lines_of_code(kind)} lines, {len(kind.ranges)} gains, "
        f"{tuned.simulated:,.0f} s simulated in {time.process_time() - trained:.0f} CPU s",
    }

    results = defaultdict(list)
    for world in recorded, *new:
        gates = gates_of(world)
        pilots = pilots_of(model, None if world is recorded else gates)
        for driver, own in race(world, pilots, kind(world, gates, tuned.gains), args.seed).items():
            results[driver].append(own)
    for driver, (at_home, *away) in results.items():
        pairs = zip(COLUMNS.values(), at_home, np.mean(away, axis=0), strict=True)
        cells = (" / ".join(map(form.format, pair)) for form, *pair in pairs)
        row(name.capitalize() if driver == "Player" else "", driver, *cells, needed[driver])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vehicles", nargs="*", default=list(VEHICLES), help=", ".join(VEHICLES))
    parser.add_argument("--seed", type=int, default=21, help="the recorded course's; new courses take the next ones")
    parser.add_argument("--new-courses", type=int, default=2)
    parser.add_argument("--generations", type=int, default=GENERATIONS, help="of the search for gains")
    args = parser.parse_args()
    print("Each cell is the recorded course / the mean of the new ones.\n")
    row("Vehicle", "Driver", *COLUMNS, "Needed")
    print("|---" * (len(COLUMNS) + 3) + "|")
    for name in args.vehicles:
        with tempfile.TemporaryDirectory() as folder:
            compare(name, Path(folder), args)


if __name__ == "__main__":
    main()
