"""Does one lap teach pilots to fly a real aircraft model? JSBSim's Cessna 172 and F-16 on an enlarged island.

python benchmarks/aircraft.py [cessna] [f16] [--seed N] [--planes N] [--rough] [--controls mean] [--pictures DIR]
"""

import argparse
import math
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import jsbsim
import numpy as np
from scipy.spatial.transform import Rotation

from mockingbird_ml.games.flight import POSITION
from mockingbird_ml.games.geometry import unit
from mockingbird_ml.sandbox.bodies import GRAVITY, UP, Bodies
from mockingbird_ml.sandbox.clients import Service, train
from mockingbird_ml.sandbox.judge import judge
from mockingbird_ml.sandbox.picture import save_picture
from mockingbird_ml.sandbox.player import USUAL_HANDS, Player
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.vehicles.vehicle import Vehicle
from mockingbird_ml.sandbox.world import World

FOOT = 0.3048
STEP = 0.01
# The island's sea lies this far above JSBSim's, so that only the island can be hit.
SEA_LEVEL = 300.0


@dataclass(frozen=True)
class Jsbsim(Vehicle):
    """One of JSBSim's aircraft, and the gains with which the scripted player handles it."""

    model: str
    cruise: float
    throttle: float  # that holds the cruising speed
    bank_gain: float
    roll_damping: float
    pull_gain: float  # stick for each g above one
    pitch_damping: float
    rudder_gain: float
    trim: float = 0.0

    def launch(self, planes):
        return JsbsimFleet(self, planes)

    def left_alone(self, speed):
        return {"yaw": 0.0}

    def steer(self, planes, aim):
        acceleration, speed = aim.acceleration, aim.speed
        lift = acceleration + GRAVITY * UP
        lift[:, 1] = np.maximum(lift[:, 1], 0.5 * GRAVITY)
        lift = planes.local(lift)
        roll = self.bank_gain * np.arctan2(lift[:, 0], lift[:, 1]) + self.roll_damping * planes.spin[:, 2]
        wanted_rate = planes.local(acceleration)[:, 1] / planes.speed
        pitch = self.pull_gain * (lift[:, 1] / GRAVITY - 1) + self.pitch_damping * (wanted_rate + planes.spin[:, 0])
        yaw = self.rudder_gain * planes.local(unit(planes.velocity))[:, 0]
        thrust = self.throttle + 4 * (1 - planes.speed / speed) + 2 * planes.velocity[:, 1] / speed
        return np.stack([thrust, pitch, roll, yaw], axis=1)


class JsbsimFleet:
    def __init__(self, aircraft, planes):
        self.bodies = planes
        yaw, dive, left = Rotation.from_matrix(planes.axes).as_euler("YXZ").T
        self.models = [
            _start(aircraft, height, speed, *angles)
            for height, speed, *angles in zip(planes.position[:, 1], planes.speed, -left, -dive, yaw, strict=True)
        ]

    def step(self, controls, seconds):
        for model, (thrust, pitch, roll, yaw), height in zip(
            self.models, controls, self.bodies.position[:, 1], strict=True
        ):
            # A wreck stays where it fell: JSBSim's numbers blow up when it meets its own ground.
            if height < 0:
                continue
            model["fcs/throttle-cmd-norm"] = thrust
            model["fcs/elevator-cmd-norm"] = -pitch
            model["fcs/aileron-cmd-norm"] = roll
            model["fcs/rudder-cmd-norm"] = -yaw
            for _ in range(round(seconds / STEP)):
                model.run()
        velocity = self._read("velocities/v-east-fps", "velocities/v-down-fps", "velocities/v-north-fps")
        velocity *= (FOOT, -FOOT, FOOT)
        angles = self._read("attitude/psi-rad", "attitude/theta-rad", "attitude/phi-rad") * (1, -1, -1)
        spin = self._read("velocities/q-rad_sec", "velocities/r-rad_sec", "velocities/p-rad_sec") * (-1, 1, -1)
        position = self.bodies.position + (self.bodies.velocity + velocity) * (seconds / 2)
        self.bodies = Bodies(position, velocity, Rotation.from_euler("YXZ", angles).as_matrix(), spin)

    def _read(self, *names):
        return np.array([[model[name] for name in names] for model in self.models])


def _start(aircraft, height, speed, bank, climb, heading):
    jsbsim.FGJSBBase().debug_lvl = 0
    model = jsbsim.FGFDMExec(None)
    model.load_model(aircraft.model)
    model.set_dt(STEP)
    model["ic/h-sl-ft"] = (SEA_LEVEL + height) / FOOT
    model["ic/phi-rad"], model["ic/theta-rad"], model["ic/psi-true-rad"] = bank, climb, heading % math.tau
    model["ic/u-fps"], model["ic/v-fps"], model["ic/w-fps"] = speed / FOOT, 0, 0
    model["gear/gear-cmd-norm"] = model["gear/gear-pos-norm"] = 0
    model["fcs/mixture-cmd-norm"] = 1
    model["fcs/pitch-trim-cmd-norm"] = aircraft.trim
    model.run_ic()
    model["propulsion/set-running"] = -1
    return model


CESSNA = Jsbsim(
    "c172p", 50.0, 0.8, bank_gain=1.2, roll_damping=0.3, pull_gain=0.35, pitch_damping=0.0, rudder_gain=2.0, trim=0.17
)
F16 = Jsbsim("f16", 180.0, 0.35, bank_gain=0.6, roll_damping=0.05, pull_gain=0.2, pitch_damping=1.0, rudder_gain=0.0)
# Real aircraft answer a smaller push than the toy does.
GENTLE = replace(USUAL_HANDS, **{name: getattr(USUAL_HANDS, name) / 2 for name in ("patience", "deadzone", "tremor")})
WORLDS = {
    "cessna": World(craft=CESSNA, size=4, player=Player(GENTLE, wander=2.5, keenness=0.3, foresight=1.5)),
    "f16": World(craft=F16, size=12, player=Player(GENTLE, wander=2.0, keenness=0.3, foresight=1.5)),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("aircraft", nargs="*", default=list(WORLDS), help="cessna, f16 or both (the default)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--planes", type=int, default=8)
    parser.add_argument("--rough", action="store_true", help="start the planes off the line and banked")
    parser.add_argument("--controls", choices=["sampled", "mean"], default="sampled", help="as in `act`")
    parser.add_argument("--pictures", type=Path, help="a folder for pictures of the paths")
    args = parser.parse_args()

    for name in args.aircraft:
        world = WORLDS[name]
        with tempfile.TemporaryDirectory() as folder:
            data, model = Path(folder, "flights"), Path(folder, "model")
            flights = record(world, data, seed=args.seed)
            began = time.perf_counter()
            done = train(data, model, "--seed", str(args.seed))[-1]
            print(f"\n{name}: a lap of {world.lap_seconds:.0f} s, trained in {time.perf_counter() - began:.1f} s")
            print(done.get("message", ""))
            with Service(model, "--seed", str(args.seed), controls=args.controls) as pilots:
                verdict = judge(world, pilots, planes=args.planes, rough=args.rough, seed=args.seed)
        print(verdict, "; ".join(verdict.faults) or "ok", sep="\n")
        if args.pictures:
            args.pictures.mkdir(parents=True, exist_ok=True)
            recorded = [flight.obs[:, POSITION] * world.scale.distance for flight in flights]
            save_picture(args.pictures / f"{name}.png", world, verdict, recorded)


if __name__ == "__main__":
    main()
