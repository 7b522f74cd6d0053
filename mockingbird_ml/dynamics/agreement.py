"""Finding the recordings that disagree about the physics, and choosing what the fit learns from.

One recording is fitted, and each of the others shows how strongly its controls act beside that one's. A control that
acts more or less strongly than before is a patch, so the newest is followed. One that acts the other way, or not at
all, is a fault in the logging, unless the pilots' own flights agree with it.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mockingbird_ml.arrays import Bools, Floats
from mockingbird_ml.dynamics.fitting import Search, open_search
from mockingbird_ml.dynamics.motion import STILL, Motion, Stretch, Unfit
from mockingbird_ml.dynamics.physics import OUTPUTS, Term, list_terms
from mockingbird_ml.dynamics.regression import Effect, Steps
from mockingbird_ml.dynamics.smoothing import without_shake
from mockingbird_ml.dynamics.states import States
from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.games.game import Game
from mockingbird_ml.recordings import Recording

MOST_FITTED, LONGEST_PIECE = 6000, 900
"""More than a fit can profit from; and the most that one stretch gives while others are waiting."""
FEWEST_STEPS, TESTED_STEPS, MOST_TESTED = 60, 600, 60
"""Of a recording that can be tested, and that are tested; and the recordings that are."""
ANCHORS = 4
DEAD, CHANGED = 0.25, 1.2
"""A strength below the first is none. One that differs by the second factor is another."""
CONVINCING, CERTAIN = 1.6, 2.5
"""Factors by which a strength of its own must cut a recording's unexplained variance: for a fault, and for a patch."""
CONTRACT = {"thrust": ("flow_z", 1), "pitch": ("spin_x", -1), "roll": ("spin_z", -1)}
"""Which way the flight game's controls are defined to act."""


class Disagreement(NamedTuple):
    recording: str
    control: str
    kind: str  # "reversed", "dead" or "patched"


@dataclass(frozen=True)
class Agreement:
    lines: list[States]  # what the physics is fitted to
    current: list[Stretch]  # oldest first
    patched: list[Stretch]  # from before a patch, with controls that would have the same effect now
    disagreements: list[Disagreement]


def reconcile(motion: Motion, game: Game) -> Agreement:
    flights: dict[Recording, list[Stretch]] = {}
    for stretch in motion.stretches:
        flights.setdefault(stretch.recording, []).append(stretch)
    sizes = {recording: sum(map(len, stretches)) for recording, stretches in flights.items()}
    testable = [recording for recording in flights if sizes[recording] >= FEWEST_STEPS]
    chosen = {*testable[-MOST_TESTED // 2 :], *sorted(testable, key=sizes.__getitem__)[-MOST_TESTED // 2 :]}
    tested = [recording for recording in testable if recording in chosen]
    samples = [_sample(flights[recording], TESTED_STEPS) for recording in tested]
    if len(tested) < 2 or not (anchor := _anchor(samples)):
        return Agreement(_sample(motion.stretches, MOST_FITTED), motion.stretches, [], [])

    strengths = [Strengths(anchor, sample) for sample in samples]
    signs = _true_signs(anchor, strengths, [not recording.human.any() for recording in tested], game)
    kinds = np.array(
        [np.where(s.dead, "dead", np.where(s.known & (s.values * signs < 0), "reversed", "")) for s in strengths]
    )
    sound = [index for index, row in enumerate(kinds) if not any(row)] or list(range(len(tested)))
    newest = strengths[sound[-1]]
    for index in sound:
        kinds[index] = np.where(strengths[index].differ_from(newest), "patched", "")

    current, patched, found = [], [], []
    last_patched = max((tested[index] for index in sound if any(kinds[index])), key=list(flights).index, default=None)
    before_patch = last_patched is not None
    for recording, stretches in flights.items():
        if recording not in chosen:  # too brief to tell, or one of very many: it goes with its neighbours in time
            if not before_patch:
                current += stretches
        elif not any(row := kinds[index := tested.index(recording)]):
            current += stretches
        else:
            control = int(np.flatnonzero(row != "")[0])
            found.append(Disagreement(recording.name, game.control_names[control], str(row[control])))
            if index in sound:
                factors = np.where(row == "patched", strengths[index].values / newest.values, 1)
                patched += [_with_controls(s, game.within_reach(s.states.controls * factors)) for s in stretches]
        before_patch &= recording is not last_patched
    return Agreement(_sample(current, MOST_FITTED), current, patched, found)


def _with_controls(stretch: Stretch, controls: Floats) -> Stretch:
    return replace(stretch, states=replace(stretch.states, controls=controls))


def _sample(stretches: list[Stretch], most: int) -> list[States]:
    """Long stretches first and then new ones, a piece at a time, with up to half of the room for the pilots' own."""
    pieces = [
        (start, stretch[start : start + LONGEST_PIECE])
        for stretch in stretches[::-1]
        for start in range(0, len(stretch) - 2, LONGEST_PIECE)
    ]
    pieces.sort(key=lambda entry: (len(entry[1]) < LONGEST_PIECE / 4, entry[0]))
    lines: list[States] = []
    room = {True: most, False: most // 2 if any(stretch.human.any() for stretch in stretches) else most}
    for _, piece in sorted(pieces, key=lambda entry: entry[1].human.any()):
        size = min(len(piece), room[bool(piece.human.any())], most - sum(map(len, lines)))
        if size > 2:
            # Where in a step each tick of dither fell is unknown to the fit, and would be blamed on the vehicle.
            lines.append(piece.states[:size] if piece.human.any() else without_shake(piece.states[:size]))
            room[bool(piece.human.any())] -= size
    return lines


def _anchor(samples: list[list[States]]) -> Search | None:
    """The fit in which the most controls act, of a few recordings: the newest if several are as good."""
    longest = sorted(range(len(samples)), key=lambda index: -sum(map(len, samples[index])))
    searches = []
    for index in sorted({0, *longest[:ANCHORS], *range(len(samples))[-ANCHORS:]}, reverse=True):
        with suppress(Unfit):
            searches.append(search := open_search(samples[index]))
            search.drop_idle_controls()
    best = max(
        searches, key=lambda s: ((s.effects != Effect.NONE).sum(), len(s.steps) > TESTED_STEPS / 3), default=None
    )
    if best:
        best.choose_lags()
    return best


class Strengths:
    """Of each control in one recording, as a multiple of its strength in the anchor, by regression on its effects."""

    def __init__(self, anchor: Search, lines: list[States]) -> None:
        steps = Steps([line.levelled() for line in lines] if anchor.grounded else lines)
        (effects, rest), (usual, usual_rest) = (anchor.fit.split(anchor.weights(), s) for s in (steps, anchor.steps))
        self._speed = float(np.median(steps.now.speed)) + 1e-30
        # The anchor may never have stood still, and then its guess at what the controls do there is wild.
        under_way = steps.now.speed >= np.minimum(STILL * anchor.fit.basis.cruise, np.median(steps.now.speed))
        effects, rest = effects[:, under_way], rest[under_way]
        effects, rest = effects - effects.mean(1, keepdims=True), rest - rest.mean(0)

        # Each control is judged by the output that it moves most.
        main = np.arange(len(effects)), (usual.std(1) / anchor.fit.target_size).argmax(1)
        self._effect, size = effects[main[0], :, main[1]], usual.std(1)[main] + 1e-15
        self.values = np.ones(len(effects))
        for _ in range(3):
            self._left = (rest - np.tensordot(self.values, effects, 1)).T[main[1]] + self.values[:, None] * self._effect
            self.values = (np.vecdot(self._left, self._effect) + size**2) / ((self._effect**2).sum(1) + size**2)

        acts = anchor.effects != Effect.NONE
        movement = steps.now.controls.std(0) / (anchor.steps.now.controls.std(0) + 1e-30)
        self.known = acts & (movement > 0.2) & self._refute(0 * self.values, CONVINCING)
        idle = (movement > 0.2) & (np.abs(self.values) < DEAD) & self._refute(1 + 0 * self.values, CONVINCING)
        # A control that is logged as still while the vehicle goes on answering it is dead too.
        noise = (usual_rest - usual.sum(0)).std(0)[main[1]]
        self.dead = acts & (idle | ((movement < 0.01) & (self._left.std(1) > np.maximum(0.5 * size, 3 * noise))))

    def differ_from(self, other: Strengths) -> Bools:
        """By more than their speeds would explain, since air's forces grow with the square of speed."""
        allowed = np.log(CHANGED) + 2 * abs(np.log(self._speed / other._speed))
        far = np.abs(np.log(np.abs(self.values / other.values) + 1e-9)) > allowed
        return far & other.known & self._refute(other.values, CERTAIN)

    def _refute(self, others: Floats, factor: float) -> Bools:
        theirs, own = (np.abs(self._left - values[:, None] * self._effect).mean(1) for values in (others, self.values))
        return theirs**2 > factor * own**2


def _true_signs(anchor: Search, strengths: list[Strengths], own: list[bool], game: Game) -> Floats:
    """Beside the anchor's: as in the pilots' newest flight, or else the contract, or else the oldest log."""
    signs = np.ones(len(game.controls))
    for flight in strengths[::-1]:
        signs = np.where(flight.known, np.sign(flight.values), signs)
    if game.controls == FLIGHT.controls:
        weights, terms = anchor.fit.physics(anchor.weights()).weights, list_terms(len(signs))
        for name, (output, sign) in CONTRACT.items():
            column = game.control_names.index(name)
            wanted = sign * np.sign(weights[terms.index(Term("felt", "one", column)), OUTPUTS.index(output)])
            if any(flight.known[column] and flight.values[column] * wanted > 0 for flight in strengths):
                signs[column] = wanted
    for flight in np.compress(own, np.array(strengths)):
        signs = np.where(flight.known, np.sign(flight.values), signs)
    return signs
