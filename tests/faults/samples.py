"""A pilot of every kind, with observations to ask it about. They are stored ones, so every machine has the same."""

import zlib
from dataclasses import replace
from typing import NamedTuple

import msgpack
import numpy as np

from mockingbird_ml.recordings import read_flight
from mockingbird_ml.runtime.follower import Follower
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.world import WORLDS
from mockingbird_ml.store.checkpoints import require_checkpoint
from mockingbird_ml.store.pilot_file import write_pilot
from tests.faults.mutator import mutated, with_another_number
from tests.faults.rig import newest_file
from tests.recordings.test_fuzz import mangle
from tests.test_stored import V1, V2


class Sample(NamedTuple):
    pilot: Pilot
    file: bytes
    obs: np.ndarray  # frames in a row

    @property
    def follows(self):
        return isinstance(self.pilot.policy, Follower)


def samples(folder):
    """By name. The kart's controls are analogue. The gunship's are stepped, with buttons and features of its own."""
    kart, gunship = (record(WORLDS[name], folder / name, laps=0.2, seed=1)[0].obs for name in ("kart", "gunship"))
    lap, paddle = (read_flight(V1 / f"{name}.flight").obs for name in ("lap", "paddle"))
    stored = {
        V2 / "kart": kart,
        V2 / "gunship": gunship,
        V2 / "plain": kart,
        V2 / "table": paddle,
        V2 / "window": paddle,
    }
    stored |= {V1 / "recovery": lap, V1 / "plain": paddle, V1 / "table": paddle, V1 / "window": paddle}
    found = {
        model.name + " 1" * (model.parent == V1): Sample(
            require_checkpoint(model).pilot, newest_file(model).read_bytes(), obs
        )
        for model, obs in stored.items()
    }
    write_pilot(path := folder / "hovering.pilot", hovering := _hovering(found["gunship"].pilot))
    return found | {"hovering": Sample(hovering, path.read_bytes(), gunship)}


def _hovering(pilot):
    """With what no stored pilot has: it can stop in the air, its route forks and waits, and its keys are eased."""
    follower, lines = pilot.policy, pilot.policy.lines
    forks = np.column_stack([lines.following, lines.following[lines.following]])
    waits = (np.arange(len(forks)) % 20 < 6).astype(np.int32)
    parts = {
        "envelope": replace(follower.envelope, slowest=0.0),
        "lines": replace(lines, successors=forks, timed=waits),
        "hands": replace(follower.hands, easing=np.float32([0, 3, 40, 0, 0, 0])),
    }
    return replace(pilot, policy=replace(follower, **parts))


def mutant(samples, rng):
    """A sample, and its file with a change. Only one whose checksum is right gets as far as the checks of its parts."""
    (sample,) = rng.choices(list(samples.values()), [1 + 3 * sample.follows for sample in samples.values()])
    wrapper = msgpack.unpackb(sample.file)
    if rng.random() < 0.1:
        return sample, mangle(sample.file, rng) if rng.random() < 0.5 else mutated([wrapper], rng)
    contents = msgpack.unpackb(wrapper["contents"])
    if rng.random() < 0.6:
        return sample, with_checksum(mutated([contents], rng), wrapper["version"])
    for _ in range(rng.randint(1, 4)):
        contents = with_another_number(contents, rng)
    return sample, with_checksum(msgpack.packb(contents), wrapper["version"])


def with_checksum(body, version=2):
    return msgpack.packb(
        {"format": "mockingbird-pilot", "version": version, "crc32": zlib.crc32(body), "contents": body}
    )
