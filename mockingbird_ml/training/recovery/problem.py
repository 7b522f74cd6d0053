"""All that the logs teach about a vehicle: its physics, the player's routes, and their manner."""

from __future__ import annotations

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats
from mockingbird_ml.dynamics.agreement import reconcile
from mockingbird_ml.dynamics.easing import find_easing
from mockingbird_ml.dynamics.fitting import fit_physics
from mockingbird_ml.dynamics.motion import read_motion
from mockingbird_ml.dynamics.physics import OUTPUTS, Term, list_terms
from mockingbird_ml.dynamics.regression import Effect
from mockingbird_ml.dynamics.states import States
from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.recordings import Recording
from mockingbird_ml.routes.choosing import choose_stretches
from mockingbird_ml.routes.graph import draw_routes, references
from mockingbird_ml.routes.passes import find_passes
from mockingbird_ml.routes.style import measure_envelope
from mockingbird_ml.runtime import encoder, lines
from mockingbird_ml.runtime.follower import SHORTEST_TICK, Follower
from mockingbird_ml.runtime.hands import Hands
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.training.recovery.buttons import press_seconds
from mockingbird_ml.training.recovery.settings import Settings

LONGEST_PATIENCE = 0.4
"""Seconds for which a button that moves the vehicle may be in the wrong state."""


class RecoveryProblem:
    """Raises Unfit if the logs show no physics to teach by."""

    def __init__(self, recordings: list[Recording], settings: Settings) -> None:
        self.game, self.settings = recordings[0].game, settings
        with np.errstate(all="ignore"):
            self.motion, self.easing = find_easing(read_motion(recordings))
            self.agreement = reconcile(self.motion, self.game)
            self.fit = fit = fit_physics(self.agreement.lines)
            self.choice = choose_stretches(self.agreement, self.motion)
            self.passes = find_passes(self.choice.stretches)
            self.envelope = measure_envelope(self.passes, fit)
            self.graph = draw_routes(self.passes, self.envelope)
        self.flown = self.as_fitted(self.passes.waypoints)
        self.steered = fit.effects != Effect.NONE
        """The controls that the network works. Any other does what the player's did in the same place."""
        held = np.vstack([stretch.states.controls for stretch in self.choice.stretches])
        self.usual_controls = held.mean(0) * (fit.effects != Effect.SIDEWAYS)
        spread = np.sqrt(((held - self.usual_controls) ** 2).mean(0))
        self.control_spread = np.maximum(spread, 0.1 * np.ptp(self.game.limits, axis=0) + 1e-9)
        # The flight game's sampling is fixed by its contract.
        self.press_seconds = press_seconds(self.game, self.choice.stretches) * (self.game.controls != FLIGHT.controls)
        self.encoder = self._encoder()
        self.layer_sizes = [self.encoder.shape[1], *settings.hidden, len(self.steered)]
        stretch = self.choice.stretches[-1]
        self.usual_features = np.median(stretch.recording.obs[stretch.frames], axis=0)

    def as_fitted(self, states: States) -> States:
        return states.levelled() if self.fit.grounded else states

    def follower(self, network: Network, reflex: Network | None = None) -> Follower:
        """With a trim that makes the player's own passes exact solutions, whatever the fit has got wrong along them."""
        graph, units, wind = self.graph, self.motion.units, self.fit.physics.basis.wind
        on_the_line = references(graph.waypoints, graph.following, graph.known, wind)
        on_the_line[:, lines.PLACE] = 0
        inputs = encoder.sense(on_the_line, graph.waypoints.observe(units)) @ self.encoder
        trim = (graph.waypoints.controls - network(inputs.clip(-encoder.WIDEST, encoder.WIDEST))) * graph.known[:, None]
        trim *= np.where(self.steered, self.settings.trim, 1)
        if reflex:
            trim[:, reflex.weights[-1].any(0)] = 0
        tick = max(min(self.motion.tick, lines.STEP), SHORTEST_TICK)
        return Follower(
            self.game, graph.lines(units, wind, trim), self.envelope, self.encoder, network, self._hands(), units.speed,
            tick, reflex,
        )  # fmt: skip

    def _hands(self) -> Hands:
        terms, (low, high) = list_terms(len(self.steered)), self.game.limits
        rows = [terms.index(Term("felt", "one", control)) for control in range(len(self.steered))]
        push = self.fit.physics.weights[rows, OUTPUTS.index("flow_z")]
        steers = self.fit.effects == Effect.SIDEWAYS
        reverse = np.where(self.steered & ~steers, np.where(push > 0, low, high), np.clip(0, low, high))
        # A button that moves nothing has no mean to keep, so it may stay as it is for ever.
        patience = np.where(self.steered, self.press_seconds.clip(0, LONGEST_PATIENCE), 1e9 * (self.press_seconds > 0))
        even = [len(c.values) > 1 and np.ptp(np.diff(sorted(c.values))) < 1e-6 for c in self.game.controls]
        easing = self.easing * even * (patience == 0)
        return Hands(*(array.astype(FLOAT32) for array in (patience, easing, reverse, -1.0 * steers)))

    def _encoder(self) -> Floats:
        """(senses, inputs): errors in margins, and all else about as large."""
        units, envelope, flown, eye = self.motion.units, self.envelope, self.flown, np.eye(encoder.SENSES)
        one, known = eye[encoder.ONE], eye[lines.KNOWN.start]
        velocity, spin = eye[encoder.OWN_VELOCITY] * units.speed, eye[encoder.OWN_SPIN] * units.spin
        usual_spin = np.sqrt((flown.spin**2).mean(0))
        usual_spin = 1.5 * (np.maximum(usual_spin, 0.5 * usual_spin.max())[:, None] + 0.05)
        tilt = max(float(flown.sky.std(0).max()), 0.15)

        def centred(rows: Floats, values: Floats, floor: float) -> Floats:
            mean = values.mean(0) * [0, 1, 1]
            return (rows - np.outer(mean, one)) / (np.sqrt(((values - mean) ** 2).mean(0)) + floor)[:, None]

        vectors = [
            eye[lines.PLACE] / envelope.margin,
            (eye[lines.VELOCITY] - velocity) / envelope.margin,
            *np.split(eye[lines.PULLS] / envelope.turning, 3),
            eye[lines.WIND] / (0.2 * envelope.cruise),
            centred(velocity, flown.velocity_local, 0.05 * envelope.cruise),
            (eye[lines.FORWARD] - np.outer([0, 0, 1], known)) / tilt,
        ]
        tilts = [(eye[lines.UP] - np.outer([0, 1, 0], known)) / tilt, centred(eye[encoder.OWN_SKY], flown.sky, 0.15)]
        spins = [spin * self.motion.has_spin / usual_spin, eye[lines.SPIN] / usual_spin]
        if self.fit.grounded:  # hills and bumps are not the driver's doing
            vectors, tilts, spins = [rows * [[1], [0], [1]] for rows in vectors], [], [rows[1:2] for rows in spins]
        return np.vstack([*vectors, *tilts, *spins, known - 0.5 * one]).T.astype(FLOAT32)
