"""The report: one HTML file with no script, and nothing to fetch."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from mockingbird_ml import __version__
from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.game import Control
from mockingbird_ml.problems import Problem
from mockingbird_ml.reports import charts, physics
from mockingbird_ml.reports.offline_eval import OfflineEval, offline_eval
from mockingbird_ml.reports.pace import pace_along_the_lap
from mockingbird_ml.reports.places import Site, close_calls, crash_sites, gaps, recorded_paths
from mockingbird_ml.reports.study import Study, study
from mockingbird_ml.reports.summary import control_use
from mockingbird_ml.reports.trials import TRIAL_SECONDS, Trial, run_trials
from mockingbird_ml.reports.verdict import Verdict, reach_verdict
from mockingbird_ml.runtime.follower import Follower
from mockingbird_ml.runtime.obedience import AS_LEARNED, BEST_ACTION
from mockingbird_ml.store.atomic import write_whole

OBEDIENCES = [1.0, 1.1, 1.5, AS_LEARNED, 10.0, BEST_ACTION]
MOST_BARS = 7
"""For one control. Of more values, neighbours share a bar."""


@dataclass(frozen=True)
class Map:
    player: list[Floats]
    pilot_flown: list[Floats]  # recorded while a pilot had the controls
    sampled: bool
    above: charts.Chart
    side: charts.Chart | None  # unless the ground sets the height
    small: charts.Chart


@dataclass(frozen=True)
class Bar:
    label: str
    player: float
    pilot: float | None

    @property
    def tallest(self) -> float:
        return max(self.player, self.pilot or 0)


@dataclass(frozen=True)
class ControlBars:
    name: str
    moved: bool  # by the player
    reflex: bool
    bars: list[Bar]


def write_report(data: Path | None, model: Path, out: Path, game_file: str | None = None) -> Verdict:
    # No recording, checkpoint or game file has such a name, so a slip cannot replace one.
    if out.suffix.lower() not in (".html", ".htm"):
        raise Problem("bad_report", f"The report is a web page, and {out} is no name for one. End it in .html.")
    contents = _contents(study(data, model, game_file))
    page = _templates().get_template("report.html").render(contents)
    write_whole(out, page.encode(errors="replace"))
    return contents["verdict"]


def _contents(found: Study) -> dict[str, Any]:
    pilot, recovery = found.pilot, found.recovery
    obediences = sorted({*OBEDIENCES, pilot.obedience}) if pilot else []
    trials = run_trials(recovery, pilot, found.scale, obediences) if recovery and pilot else []
    trial = next((trial for trial in trials if pilot and trial.obedience == pilot.obedience), None)
    asked = offline_eval(pilot, found.flights, obediences) if pilot and not trials and not found.too_little else None
    places = crash_sites(found.flights) if found.of_vehicle else []
    places = [*gaps(recovery.graph), *places, *close_calls(recovery.graph)] if recovery else places
    exams = np.array(found.record.exams, float).reshape(-1, 2)
    return {
        "version": __version__,
        "study": found,
        "verdict": reach_verdict(found, trial, places),
        "map": _map(found, trial, places) if found.of_vehicle else None,
        "unit": found.unit,
        "pace": pace_along_the_lap(recovery, trial, found.unit) if recovery else None,
        "gains": physics.gains(recovery) if recovery else [],
        "lags": physics.lags(recovery) if recovery else [],
        "places": places,
        "trial": trial,
        "trials": trials,
        "trial_seconds": TRIAL_SECONDS,
        "offline_eval": asked,
        "controls": _controls(found, trial, asked) if found.flights else [],
        "exams": exams,
        "curve": charts.from_zero(exams, 430, 220) if len(exams) else None,
    }


def _map(found: Study, trial: Trial | None, places: list[Site]) -> Map | None:
    player, pilot_flown, sampled = recorded_paths(found.flights)
    if not player + pilot_flown:
        return None
    marked = [place.position[None] if place.path is None else place.path for place in places]
    points = np.vstack([*player, *pilot_flown, *marked, *(trial.paths if trial else [])])
    above = charts.from_above(points, found.unit)
    small = charts.from_above(points, found.unit, width=200, heights=(150, 200))
    side = None if found.grounded else charts.from_the_side(points, above)
    return Map(player, pilot_flown, sampled, above, side, small)


def _controls(found: Study, trial: Trial | None, asked: OfflineEval | None) -> list[ControlBars]:
    controls, reflexes = found.flights[0].game.controls, _reflexes(found)
    pilot_shares: list[Floats | None] = [*asked.shares] if asked else [None] * len(controls)
    if trial:
        pilot_shares = [
            None if column in reflexes else control.total_shares(held) / len(held)
            for column, (control, held) in enumerate(zip(controls, trial.controls.T, strict=True))
        ]
    uses = zip(controls, control_use(found.flights), pilot_shares, strict=True)
    return [
        ControlBars(use.name, use.moved, column in reflexes, _bars(control, np.array(use.shares), shares))
        for column, (control, use, shares) in enumerate(uses)
    ]


def _reflexes(found: Study) -> list[int]:
    """The controls that follow the game's own features, which stand still in a trial."""
    policy = found.pilot.policy if found.pilot else None
    if isinstance(policy, Follower) and policy.reflex:
        return np.flatnonzero(policy.reflex.weights[-1].any(0)).tolist()
    return []


def _bars(control: Control, player: Floats, pilot: Floats | None) -> list[Bar]:
    bars = []
    for group in np.array_split(np.argsort(control.marks), min(len(control.marks), MOST_BARS)):
        label = " to ".join(dict.fromkeys(f"{control.marks[index]:.4g}" for index in group[[0, -1]]))
        bars.append(Bar(label, float(player[group].sum()), None if pilot is None else float(pilot[group].sum())))
    return bars


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("mockingbird_ml.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters.update(percent=_percent, figure=_figure, clock=_clock, obedience=_obedience, count=_count)
    return templates


def _percent(share: float) -> str:
    """A rare action must not read as 0%, nor a near miss as 100%."""
    return f"{share:.1%}" if 0.0005 <= share < 0.095 or 0.99 < share < 0.9995 else f"{share:.0%}"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes}:{seconds:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def _obedience(value: float) -> str:
    return "∞" if value == math.inf else f"{value:.2g}"


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
