"""Has the scripted player fly, and writes the flight logs."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mockingbird_ml.arrays import Bools, Floats
from mockingbird_ml.recordings import Recording
from mockingbird_ml.sandbox.bodies import Bodies
from mockingbird_ml.sandbox.player import Places
from mockingbird_ml.sandbox.world import World

_LONGEST_FLIGHT = 6  # laps; longer sittings are several flights, which are flown side by side to save time
_MOST_ATTEMPTS = 50


def record(world: World, folder: Path, laps: float | None = None, seed: int = 0) -> list[Recording]:
    """Add `laps` of flying, the course's usual amount by default, to the logs in `folder`.

    After a crash the player starts again from the spawn point, and the lap that ended in it doesn't count.
    """
    rng = np.random.default_rng(seed)
    laps = laps or world.course.laps
    directions = 2 if world.course.both_directions else 1
    each_way = laps / directions
    longest = _LONGEST_FLIGHT if world.course.pad is None else 1
    to_fly = np.repeat(np.minimum(each_way - np.arange(0, each_way, longest), longest), directions)
    backwards = np.arange(len(to_fly)) % directions == 1

    recordings = []
    for _ in range(_MOST_ATTEMPTS):
        flights, flown = _fly_from_spawn(world, to_fly, backwards, rng)
        recordings += flights
        crashed = np.array([flight.ending == "crash" for flight in flights])
        to_fly, backwards = (to_fly - np.floor(flown))[crashed], backwards[crashed]
        if not crashed.any():
            break

    return [world.logger.save(recording, folder, "scripted", rng) for recording in recordings]


def _fly_from_spawn(
    world: World, laps: Floats, backwards: Bools, rng: np.random.Generator
) -> tuple[list[Recording], Floats]:
    """One flight for each of `laps`, and how far each got."""
    player = world.scripted_player(Places(backwards, np.zeros(len(laps))), rng)
    start = world.spawn(player.places, rng, roughness=0)
    waiting, untouched = round(world.player.idle / world.tick), np.zeros((len(laps), len(world.game.controls)))
    # A game holds a plane still until it starts. Anything else stands, settles or bobs by itself.
    held = 0 if world.vehicle.rests else waiting
    obs = [world.observe(replace(start, velocity=0 * start.velocity))] * held
    controls: list[Floats] = [untouched] * held

    def drive(bodies: Bodies) -> Floats:
        return untouched if len(obs) < waiting else player(bodies)

    frames, flown, arrived = np.full(len(laps), held), np.zeros(len(laps)), np.zeros(len(laps), dtype=bool)
    # A player who has lost the way gives up in the end.
    most_frames = waiting + 3 * laps.max() * world.lap_seconds / world.tick
    for bodies, applied, aloft in world.fly(start, drive):
        arrived |= aloft & ((player.places.laps >= laps) | player.parked | (len(obs) > most_frames))
        flying = aloft & ~arrived
        if not flying.any():
            break
        obs.append(world.observe(bodies))
        controls.append(applied)
        frames += flying
        flown[flying] = np.maximum(player.places.laps[flying], 0)

    seen, done = np.stack(obs, axis=1), np.stack(controls, axis=1)
    flights = [
        world.recording(seen[k, :n], done[k, :n], human=True, crashed=not arrived[k]) for k, n in enumerate(frames)
    ]
    return flights, flown
