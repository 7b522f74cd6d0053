"""The pilots' own recordings, spoiled, beside the player's sound lap."""

import shutil
from dataclasses import replace
from itertools import cycle

import numpy as np

from mockingbird_ml.games.flight import POSITION, VELOCITY
from mockingbird_ml.problems import Problem
from mockingbird_ml.recordings import read_recordings, write_flight
from mockingbird_ml.runtime.flock import Flock
from mockingbird_ml.sandbox.judge import judge
from mockingbird_ml.sandbox.world import WORLDS
from mockingbird_ml.store.checkpoints import require_checkpoint
from mockingbird_ml.training.backend import load_keras
from mockingbird_ml.training.trainer import Training
from tests.faults.caps import TRAINING, try_capped
from tests.faults.mutator import spoil
from tests.faults.rig import copy_of, is_sentence
from tests.recordings.samples import paddle
from tests.recordings.test_fuzz import mangle

WORLD = WORLDS["lap"]
SECONDS, PLANES = 40, 16
FEWER_FINISH, FURTHER, OTHER_PACE = 0.1, 1.5, 0.1
"""What makes pilots worse: a share fewer that finish, a multiple of the distance from the line, a share of the pace."""


def with_spoiled_numbers(flight, rng):
    frames = np.hstack([flight.obs, flight.controls])
    for _ in range(rng.randint(1, 3)):
        spoil(frames, rng)
    return replace(flight, obs=frames[:, : flight.obs.shape[1]], controls=frames[:, flight.obs.shape[1] :])


def with_dead_controls(flight, rng):
    return replace(flight, controls=rng.choice([0 * flight.controls, np.roll(flight.controls, 700, axis=0)]))


def with_a_reversed_control(flight, rng):
    return replace(flight, controls=flight.controls * np.where(np.arange(4) == rng.choice([1, 2]), -1, 1))


def with_swapped_controls(flight, rng):
    return replace(flight, controls=flight.controls[:, rng.choice([[0, 2, 1, 3], [0, 1, 3, 2]])])


def with_weak_controls(flight, rng):
    """No log can tell this from a patch that has made them stronger."""
    return replace(flight, controls=flight.controls * rng.choice([0.3, 0.6]))


def with_late_controls(flight, rng):
    return replace(flight, controls=np.roll(flight.controls, rng.choice([-25, -10, 5, 7, 10, 25]), axis=0))


def with_a_wrong_tick(flight, rng):
    return replace(flight, tick=rng.choice([1e-4, 0.01, 0.04, 0.2, 60]))


def in_wrong_units(flight, rng):
    obs = flight.obs.copy()
    obs[:, rng.choice([POSITION, VELOCITY])] *= rng.choice([0.01, 0.5, 2, 100])
    return replace(flight, obs=obs)


def with_a_wrong_scale(flight, rng):
    name = rng.choice(["distance", "speed", "spin"])
    return replace(flight, scale=replace(flight.scale, **{name: getattr(flight.scale, name) * rng.choice([0.1, 3])}))


def with_false_crashes(flight, rng):
    return replace(_frames(flight, slice(rng.randrange(300, len(flight.obs)))), ending="crash")


def huge(flight, rng):
    """Half an hour each."""
    return _frames(flight, np.arange(round(1800 / flight.tick)) % len(flight.obs))


def of_another_game(flight, rng):
    other = rng.choice([paddle(600), replace(flight, course="elsewhere")])
    return replace(other, human=np.zeros(len(other.obs), bool))


def damaged(file, rng):
    return mangle(file, rng)


def cut_off(file, rng):
    return file[: rng.randrange(len(file))]


def _frames(flight, rows):
    return replace(flight, obs=flight.obs[rows], controls=flight.controls[rows], human=flight.human[rows])


TO_FLIGHTS = [
    *(with_late_controls, with_dead_controls, with_a_reversed_control, with_swapped_controls, with_weak_controls),
    *(with_spoiled_numbers, with_a_wrong_tick, in_wrong_units, with_a_wrong_scale, with_false_crashes, huge),
    of_another_game,
]
TO_FILES = [damaged, cut_off]


def own_flights(stock, folder, size, seed):
    """The kinds of fault take turns. Each is in all of the pilots' flights, as a fault in their recorder would be."""
    assert stock.trained  # made here, beyond the caps' reach
    return try_capped({retrainings: 1}, TRAINING, stock, folder, size, seed)


def retrainings(stock, folder, rng):
    load_keras()
    before = _score(stock.trained, logs=folder / "flown")
    flights, faults = read_recordings(folder / "flown", print), cycle(TO_FLIGHTS + TO_FILES)

    def attempt():
        fault = next(faults)
        shutil.rmtree(data := folder / "data", ignore_errors=True)
        copy_of(stock.data, data)
        model = copy_of(stock.trained, data / "model")
        write_spoiled(flights, fault, data / "pilots", rng)
        logs, events = {path: path.read_bytes() for path in data.rglob("*.flight")}, []
        try:
            Training(data, model, tell=events.append).run()
            outcome = "trained"
        except Problem as problem:
            assert is_sentence(str(problem)) and "pilots/" in str(problem), problem
            outcome = "refused"
        assert {path: path.read_bytes() for path in data.rglob("*.flight")} == logs
        said = [event["message"] for event in events if event["type"] == "warning"]
        assert all(map(is_sentence, said)), said
        assert not any("could not be fitted" in sentence for sentence in said), said
        after, name = _score(model), fault.__name__.replace("_", " ")
        if fault is with_weak_controls and any("seems to have changed" in sentence for sentence in said):
            return [f"{name}: taken for a patch"]
        assert (
            after.finished >= before.finished - FEWER_FINISH
            and after.off_line <= FURTHER * before.off_line
            and abs(after.pace / before.pace - 1) <= OTHER_PACE
        ), (name, after.finished, after.off_line, after.pace, said)
        return [f"{name}: {outcome}"]

    return attempt


def write_spoiled(flights, fault, folder, rng):
    """They are newer than the player's lap."""
    shared = rng.random()
    for number, flight in enumerate(flights):
        rng.seed(shared + number * (fault in (*TO_FILES, with_false_crashes)))
        path = folder / f"20300101-00000{number}-000-model3.flight"
        write_flight(path, fault(flight, rng) if fault in TO_FLIGHTS else flight)
        if fault in TO_FILES:
            path.write_bytes(fault(path.read_bytes(), rng))


def _score(model, logs=None):
    """In the true physics."""
    flock = Flock(require_checkpoint(model).pilot, np.random.default_rng(0))

    def pilots(obs):
        with np.errstate(all="ignore"):
            return flock.act(obs, scale=WORLD.scale).sampled_controls(WORLD.game)

    return judge(WORLD, pilots, planes=PLANES, seconds=SECONDS, logs=logs).pilots
