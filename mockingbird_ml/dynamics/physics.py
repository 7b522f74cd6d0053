"""The game's physics, as far as the logs show it.

The next spin and local velocity, a STEP on, are each a weighted sum of terms, and each term is the product of two
factors. Predicting the next state, not the change, makes whatever the logs never showed die away instead of growing.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Floats, Ints
from mockingbird_ml.dynamics.states import States
from mockingbird_ml.games.geometry import crossing
from mockingbird_ml.runtime.lines import STEP

OUTPUTS = ("spin_x", "spin_y", "spin_z", "flow_x", "flow_y", "flow_z")
"""Flow is the local velocity through the air, as a share of the cruising speed."""
STATE_FACTORS = (*OUTPUTS, "sky_x", "sky_y", "sky_z", "one", "haste", "way")
"""`haste` is the forward flow, as far as the logs cover it. `way` is 0 at rest and soon nears 1, or -1 in reverse."""
CONTROL_FACTORS = ("felt", "size")
"""A control as the vehicle feels it, after the lag; and how far that is from 0."""

_CROSSING = crossing(np.eye(3)).reshape(3, 9).astype(FLOAT32) * STEP
_EYE = np.eye(3, dtype=FLOAT32)

Array = Any
"""NumPy's or TensorFlow's. Functions that serve both take the module as `xp`."""


class Term(NamedTuple):
    first: str
    second: str = "one"
    control: int | None = None  # that `first` belongs to


def list_terms(controls: int) -> list[Term]:
    skies = STATE_FACTORS[6:9]
    return [
        *(Term(name) for name in (*OUTPUTS, *skies, "one")),
        *(Term(name, "haste") for name in (*OUTPUTS[:5], "haste")),
        *(Term(name, "sky_x") for name in (*skies, "spin_y")),
        *(
            Term(first, second, control)
            for control in range(controls)
            for first, second in [
                *(("felt", name) for name in ("one", "haste", "way", *skies)),
                ("size", "one"),
                ("size", "sky_x"),
            ]
        ),
    ]


@dataclass(frozen=True, eq=False)
class Basis:
    """The terms, and the conditions that the logs cover."""

    controls: int
    cruise: float
    wind: Floats  # (3,), steady
    flow_limits: tuple[float, float]  # forward; what speed does beyond them is not known
    bounds: Floats  # (outputs,). Far from what the logs show, any fit may run away
    usual: Floats  # (factors,), from which each is measured, so that a product is no copy of one of its factors

    @classmethod
    def around(cls, states: States, cruise: float, wind: Floats) -> Basis:
        flow = (states.velocity_local - wind @ states.axes) / cruise
        limits = float(flow[:, 2].min()) - 0.05, float(flow[:, 2].max()) + 0.05
        bounds = np.minimum(2 * np.abs(np.hstack([states.spin, flow])).max(0) + np.repeat([2, 0.5], 3), 12)
        basis = cls(states.controls.shape[1], cruise, wind, limits, bounds.astype(FLOAT32), np.zeros(0))
        usual = basis._factors(states, flow, states.controls, np).mean(0)
        usual[STATE_FACTORS.index("one")] = 0
        return replace(basis, usual=usual.astype(FLOAT32))

    def flow(self, states: States) -> Array:
        return (states.velocity_local - self._wind_local(states)) / self.cruise

    def velocity_local(self, states: States, flow: Array) -> Array:
        return flow * self.cruise + self._wind_local(states)

    def _wind_local(self, states: States) -> Array:
        return (
            states.axes[:, 0] * float(self.wind[0]) + states.axes[:, 2] * float(self.wind[2])
            if self.wind.any()
            else 0.0
        )

    def terms(self, states: States, flow: Array, felt: Array, xp: Any = np) -> Array:
        """(n, terms)"""
        factors, (first, second) = self._factors(states, flow, felt, xp) - self.usual, self._pickers
        return (factors @ first) * (factors @ second)

    def _factors(self, states: States, flow: Array, felt: Array, xp: Any) -> Array:
        haste = xp.minimum(xp.maximum(flow[:, 2:], self.flow_limits[0]), self.flow_limits[1])
        state = [states.spin, flow, states.sky, xp.ones_like(haste), haste, xp.tanh(3 * haste)]
        return xp.concat([*state, felt, xp.abs(felt)], 1)

    @cached_property
    def _pickers(self) -> tuple[Floats, Floats]:
        """Two (factors, terms): multiplying picks each term's factors far faster than indexing would."""
        names: list[tuple[str, int | None]] = [(name, None) for name in STATE_FACTORS]
        names += [(name, control) for name in CONTROL_FACTORS for control in range(self.controls)]
        terms, eye = list_terms(self.controls), np.eye(len(names), dtype=FLOAT32)
        first = [names.index((term.first, term.control)) for term in terms]
        return eye[:, first], eye[:, [names.index((term.second, None)) for term in terms]]


@dataclass(frozen=True, eq=False)
class Physics:
    """One fit, or a fit for each body: then every array has a first axis more."""

    basis: Basis
    weights: Array  # (terms, outputs)
    inertia: Array  # (3,): 1 where the velocity keeps its way in the world as the body turns, 0 where it turns with it
    response: Array  # (controls,): the share of the way to a new command that a lagging control goes in a step
    delay: Array  # (controls,): the share of a step for which the lagging control's last value still acts

    @classmethod
    def for_each(cls, fits: list[Physics], picks: Ints) -> Physics:
        """Body k follows fits[picks[k]]."""
        return cls(
            fits[0].basis, *(np.array(arrays)[picks] for arrays in zip(*(fit.arrays for fit in fits), strict=True))
        )

    @property
    def arrays(self) -> tuple[Array, ...]:
        return self.weights, self.inertia, self.response, self.delay

    def step(self, states: States, commands: Array, gusts: Array = 0.0, xp: Any = np) -> States:
        """The states' `controls` lag behind the commands. `gusts` is added to the outputs."""
        change = (commands - states.controls) * self.response
        lagging, before = states.controls + change, self.basis.flow(states)
        terms = self.basis.terms(states, before, lagging - change * self.delay, xp)
        outputs = xp.minimum(xp.maximum(_times(terms, self.weights, xp) + gusts, -self.basis.bounds), self.basis.bounds)
        spin, flow = xp.split(outputs, 2, 1)
        half = xp.reshape(spin @ (_CROSSING / 2), (-1, 3, 3))
        half = _EYE + half + 0.5 * (half @ half)
        turn = half @ half
        flow += (_times(before, turn, xp) - before) * self.inertia
        turned = replace(states, axes=states.axes @ turn)
        velocity = self.basis.velocity_local(turned, flow)
        moved = xp.einsum("nij,nj->ni", states.axes @ half, states.velocity_local + velocity) * (STEP / 2)
        return States(states.position + moved, turned.axes, velocity, spin, lagging)


def _times(rows: Array, matrices: Array, xp: Any) -> Array:
    """(n, i), and (n, i, j) or (i, j) -> (n, j)"""
    return rows @ matrices if len(matrices.shape) == 2 else xp.einsum("ni,nij->nj", rows, matrices)
