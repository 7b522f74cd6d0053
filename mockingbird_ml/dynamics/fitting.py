"""Finding the game's physics in the logs, and judging it by how it predicts a second ahead where it has not seen."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mockingbird_ml.arrays import Floats, Ints, runs
from mockingbird_ml.dynamics.motion import STILL, Unfit
from mockingbird_ml.dynamics.physics import OUTPUTS, Basis, Physics
from mockingbird_ml.dynamics.regression import FOLDS, LAGS, Effect, Regression, Steps, outputs_of
from mockingbird_ml.dynamics.states import States
from mockingbird_ml.games.geometry import length

HORIZON, LONG_HORIZON = 10, 50
"""Steps over which a fit is judged, and over which it must not run away."""
MOST_STARTS = 300
RIDGES = (1e-3, 1e-2, 1e-1, 1.0, 10.0)
ROUGH_RIDGE = 3e-2
"""For choosing lags and effects, before the ridge itself is chosen."""
DRAWS = 12
CLEAR_GAIN, SLIGHT_GAIN = 1.0, 0.15
"""Falls in the misfit. A wind or a lopsided control must bring the first; its own lag, or any effect, the second."""
FREE_TO_CLIMB = 0.6
"""Knowing the controls must cut the error in the next second's climb to this share."""
SLIDING = 0.05
"""The share of the cruising speed by which its speed along its own up usually varies."""
WINGLESS = 0.92
"""The share of a sink through the air that lasts a step."""
VERTICAL = np.isin(OUTPUTS, ["spin_x", "flow_y"])


@dataclass(frozen=True)
class Fit:
    physics: Physics
    ensemble: list[Physics]  # other fits that the logs would allow
    grounded: bool  # then the physics is of driving on flat ground
    can_hover: bool  # it needs no speed to stay up
    effects: Ints  # (controls,), each an Effect
    misses: Floats  # (steps, outputs): what the fit left unexplained
    error: Floats  # (outputs,): the mean over the next second, where held out
    error_if_steady: Floats  # (outputs,): that of assuming that everything stays as it is
    spread: Floats  # (outputs,): how much each varies


def fit_physics(lines: list[States]) -> Fit:
    """Raises Unfit."""
    search = open_search(lines)
    if not search.grounded:
        search.find_wind()
    search.choose_lags()
    search.drop_idle_controls()
    if (search.effects == Effect.NONE).all():
        raise Unfit("the vehicle's motion does not follow its controls")
    return search.finish()


def open_search(lines: list[States]) -> Search:
    search = Search([part for line in lines for part in _airborne(line)] or lines, grounded=False)
    return search if search.controls_the_climb() else Search([line.levelled() for line in lines], grounded=True)


def _airborne(line: States) -> list[States]:
    """Without its time on a runway or a pad, whose push would spoil the physics of flight."""
    usual, aloft = np.quantile(line.speed, 0.9), np.ones(len(line), bool)
    for run in runs(np.abs(line.velocity[:, 1]) < 0.002 * usual):
        if line.speed[run].min() < STILL * usual:
            aloft[max(run.start - 2, 0) : run.stop] = False
    return [line[run] for run in runs(aloft) if run.stop - run.start > HORIZON]


class Search:
    """The choices that the regression cannot make by itself, made one after another."""

    def __init__(self, lines: list[States], grounded: bool) -> None:
        self.steps = steps = Steps(lines)
        self.grounded = grounded
        starts = np.flatnonzero(steps.left >= HORIZON)
        if not len(starts):
            raise Unfit("the vehicle never moves for more than a second without a break")
        self.starts = starts[:: len(starts) // MOST_STARTS + 1]
        held, cruise = steps.now.controls, float(np.quantile(steps.now.speed, 0.6)) + 1e-12
        self.effects = np.where(np.ptp(held, axis=0) > 1e-4, Effect.BOTH, Effect.NONE)
        self.fit = Regression(
            steps, Basis.around(steps.now, cruise, np.zeros(3)), np.full(held.shape[1], 2), np.ones(len(steps))
        )
        # Bumps and scrapes are not the vehicle's own motion, so what a rough fit misses by far counts for little.
        for _ in range(2):
            miss = np.abs(self.fit.y - self.fit.x @ self.weights())
            weight = 1 / (1 + (miss / (4 * np.quantile(miss, 0.9, axis=0) + 0.02)).max(1) ** 4)
            self.fit = Regression(steps, self.fit.basis, self.fit.lags, weight)
        for control in np.flatnonzero(self.effects == Effect.BOTH).tolist():
            # A mirror turns a sideways control the other way, which one that never changes sign cannot be.
            kinds = [Effect.FORE_AND_AFT, Effect.BOTH, *[Effect.SIDEWAYS] * int(held[:, control].min() < 0)]
            # The misfits can all but tie. Then one that is held off its centre, as a wing's pitch is, is not sideways.
            off_centre = abs(held[:, control].mean()) / np.sqrt(np.square(held[:, control]).mean())
            handicap = {Effect.FORE_AND_AFT: 0, Effect.BOTH: CLEAR_GAIN, Effect.SIDEWAYS: SLIGHT_GAIN * off_centre}
            self.effects[control] = min(
                kinds, key=lambda kind: self._misfit(self.fit, control, kind, RIDGES[-2]) + handicap[kind]
            )

    def controls_the_climb(self) -> bool:
        """Or else the ground does. Still hands show little of it, but what banks into its turns needs little proof."""
        now = self.steps.now
        if now.velocity[:, 1].std() < 0.003 * self.fit.basis.cruise:
            return False
        steered, unsteered = (
            self._folds(e, RIDGES[0]) for e in (self.effects, np.full_like(self.effects, Effect.NONE))
        )
        errors = [self._climb_error(self._held_out(w)) for w in (steered, np.where(VERTICAL, unsteered, steered))]
        turning = np.vecdot(now.spin, now.sky) * now.speed
        banks = now.sky[:, 0].std() > 0.08 and np.corrcoef(turning, -now.sky[:, 0])[0, 1] > 0.8
        # What rests on the ground cannot go on sliding through its own floor while it tilts about.
        sink = now.velocity_local[:, 1] / self.fit.basis.cruise
        slides = np.median(np.abs(sink - np.median(sink))) > SLIDING and now.sky[:, 2].std() > 0.1
        return errors[0] < (1 if slides else FREE_TO_CLIMB) * errors[1] or (banks and self.fit.target_size[4] > 0.003)

    def find_wind(self) -> None:
        """The level wind that best explains the forces, by pattern search. Calm unless it clearly does better."""
        best, misfit, cruise = self.fit, self._misfit(self.fit), self.fit.basis.cruise
        calm, stride = misfit, 0.1 * cruise
        while stride > (0.002 if misfit < calm - SLIGHT_GAIN else 0.02) * cruise:
            winds = best.basis.wind + stride * np.array([[1, 0, 0], [-1, 0, 0], [0, 0, 1], [0, 0, -1]])
            winds = winds[length(winds) < 0.45 * cruise]
            fits = [
                Regression(self.steps, Basis.around(self.steps.now, cruise, w), best.lags, best.weight) for w in winds
            ]
            misfits = list(map(self._misfit, fits))
            if min(misfits) < misfit - 0.01:
                best, misfit = fits[int(np.argmin(misfits))], min(misfits)
            else:
                stride /= 2
        if misfit < calm - CLEAR_GAIN:
            self.fit = best

    def choose_lags(self) -> None:
        """One for all the controls, then another for any that clearly differs, as an engine does."""
        columns = np.arange(len(self.effects))
        for chosen in [columns >= 0, *(columns == control for control in np.flatnonzero(self.effects != Effect.NONE))]:
            tried = (np.where(chosen, lag, self.fit.lags) for lag in range(len(LAGS)))
            best = min(
                (Regression(self.steps, self.fit.basis, lags, self.fit.weight) for lags in tried), key=self._misfit
            )
            if chosen.all() or self._misfit(best) < self._misfit(self.fit) - SLIGHT_GAIN:
                self.fit = best

    def drop_idle_controls(self) -> None:
        """Those, such as a trigger, that do nothing to the motion. Chance alone would explain more in a short log."""
        chance = 60 / len(self.steps)
        for control in np.flatnonzero(self.effects != Effect.NONE).tolist():
            if self._misfit(self.fit, control, Effect.NONE) - self._misfit(self.fit) < SLIGHT_GAIN + chance:
                self.effects[control] = Effect.NONE

    def finish(self) -> Fit:
        """With the firmest ridge that predicts about as well as any, and does not run away."""
        fit, effects = self.fit, self.effects
        errors = np.array([self._errors(self._held_out(self._folds(effects, ridge))) for ridge in RIDGES])
        scores = np.log(errors / fit.target_size + 0.02).mean(1)
        solutions = [fit.solve(effects, ridge) for ridge in RIDGES]
        scores[self._run_away([fit.physics(solution.weights) for solution in solutions])] = np.inf
        if np.isinf(scores.min()):
            raise Unfit("every fit of the vehicle's motion runs away")
        best = np.flatnonzero(scores <= scores.min() + 0.03)[-1]
        ridge, solution, rng = RIDGES[best], solutions[best], np.random.default_rng(0)

        folds = [fit.solve(effects, ridge, fold) for fold in range(FOLDS)]
        draws = [fit.physics(fold.weights + fit.doubt(fold, effects, ridge, rng)) for fold in folds * (DRAWS // FOLDS)]
        likely = [draw for draw, wild in zip(draws, self._run_away(draws), strict=True) if not wild]
        actual = outputs_of(self.steps.next, fit.basis)[self.starts + np.c_[:HORIZON]]
        steady = np.abs(actual - outputs_of(self.steps.now[self.starts], fit.basis)).mean((0, 1))
        misses = (fit.y - fit.x @ solution.weights) * fit.target_size * (fit.weight / fit.weight.max())[:, None]
        physics = fit.physics(solution.weights)
        return Fit(
            physics,
            [physics, *likely],
            self.grounded,
            self._can_hover(physics),
            effects,
            misses,
            errors[best],
            steady,
            fit.target_size,
        )

    def weights(self) -> Floats:
        """Of a rough fit."""
        return self.fit.solve(self.effects, ROUGH_RIDGE).weights

    def _can_hover(self, physics: Physics) -> bool:
        """It was seen to, or else it has no wing: nothing soon stops it sinking or sliding through the air."""
        now, memory = self.steps.now, physics.weights[4, 4]
        return bool(
            np.quantile(now.speed, 0.02) < 0.2 * physics.basis.cruise
            or (memory > WINGLESS and self.fit.target_size[4] > 0.01)
        )

    def _misfit(
        self, fit: Regression, control: int | None = None, effect: int = 0, ridge: float = ROUGH_RIDGE
    ) -> float:
        return fit.misfit(np.where(np.arange(len(self.effects)) == control, effect, self.effects), ridge)

    def _folds(self, effects: Ints, ridge: float) -> Floats:
        """(folds, columns, outputs): the weights with each fold held out."""
        return np.array([self.fit.solve(effects, ridge, fold).weights for fold in range(FOLDS)])

    def _held_out(self, folds: Floats) -> list[States]:
        """Each start's next second, by the fit that never saw it."""
        fits = list(map(self.fit.physics, folds))
        return self._replay(Physics.for_each(fits, self.steps.fold[self.starts + HORIZON // 2]), self.starts, HORIZON)

    def _replay(self, physics: Physics, starts: Ints, count: int) -> list[States]:
        """With the recorded controls, of which the last are held if their line ends."""
        states, replayed = self.steps.lagged(self.fit.lags)[starts], []
        for step in range(count):
            commands = self.steps.now.controls[starts + np.minimum(step, self.steps.left[starts] - 1)]
            replayed.append(states := physics.step(states, commands))
        return replayed

    def _errors(self, replayed: list[States]) -> Floats:
        actual = outputs_of(self.steps.next, self.fit.basis)[self.starts + np.c_[:HORIZON]]
        errors = np.abs([outputs_of(states, self.fit.basis) for states in replayed] - actual)
        return np.fmin(errors, 100).mean((0, 1))

    def _climb_error(self, replayed: list[States]) -> float:
        errors = replayed[-1].velocity[:, 1] - self.steps.next.velocity[self.starts + HORIZON - 1, 1]
        return float(np.fmin(np.abs(errors), self.fit.basis.cruise).mean())

    def _run_away(self, fits: list[Physics]) -> list[bool]:
        starts = self.starts[:: len(self.starts) // 20 + 1]
        physics = Physics.for_each(fits, np.repeat(np.arange(len(fits)), len(starts)))
        last = outputs_of(self._replay(physics, np.tile(starts, len(fits)), LONG_HORIZON)[-1], self.fit.basis)
        return list((np.abs(last) < 0.9 * self.fit.basis.bounds).all(1).reshape(len(fits), -1).mean(1) < 0.9)
