"""Recordings as CSV: a header row, then a row a frame."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from mockingbird_ml.arrays import FLOAT32, Bools, Floats, finite_rows
from mockingbird_ml.games.files import BUILT_IN
from mockingbird_ml.games.flight import FLIGHT, POSITION, is_vehicle
from mockingbird_ml.games.game import MOST_ACTIONS, MOST_FEATURES, Control, Feature, Game
from mockingbird_ml.recordings.bookkeeping import ENDS, EPISODES, is_bookkeeping
from mockingbird_ml.recordings.recording import MOST_FLIGHTS, USUAL_TICK, Recording, some, unusable
from mockingbird_ml.recordings.sheet import Cells, open_sheet, plain_name
from mockingbird_ml.recordings.timeline import breaks_in, mean_tick, resample

ACTION, TIME, LABEL, CRASHED = "action", "time", "flight", "crashed"
UNNAMED_GAME = "table"
"""The name of a game that is known only from a table's columns."""


def read_table(path: Path, game: Game | None = None) -> list[Recording]:
    """The table's flights. Without a game, its header decides which it is."""
    games = [game] if game else list(BUILT_IN.values())
    expected = {ACTION, TIME, LABEL, CRASHED}.union(*(_plain(g.feature_names + g.control_names) for g in games))
    with open_sheet(path, expected) as sheet, np.errstate(all="ignore"):
        if sheet.headless:
            example = f", such as `{some([*game.feature_names, *game.control_names])}`" if game else ""
            raise unusable(f"It has no header row. Add a first line that names its columns{example}.")
        if len(sheet.names) < 2:
            raise unusable("It has only one column. Use a comma, a semicolon or a tab as the separator between cells.")
        header = _Header(sheet.names, game)
        cells = sheet.read([sheet.names.index(name) for name in header.numeric], header.label_column)
        return _Table(header, cells).flights()


def align_tables(recordings: list[Recording]) -> list[Recording]:
    """Tables with no game file may order their columns differently, and each may miss the highest actions."""
    games = {id(recording.game): recording.game for recording in recordings}.values()
    first = recordings[0].game
    layouts = {(game.name, frozenset(game.feature_names), game.control_names) for game in games}
    if layouts != {(UNNAMED_GAME, frozenset(first.feature_names), first.control_names)} or len(set(games)) == 1:
        return recordings
    shared = replace(first, controls=max(games, key=lambda game: game.action_count).controls)
    orders = {id(game): np.argsort(game.feature_names)[np.argsort(np.argsort(first.feature_names))] for game in games}
    return [replace(r, game=shared, obs=r.obs[:, orders[id(r.game)]]) for r in recordings]


def _plain(names: Iterable[str]) -> list[str]:
    return [plain_name(name) for name in names]


def _too_coarse(position: Floats) -> bool:
    """Unity prints a vector with two decimals, which leaves a scaled course only some hundred steps across."""
    hundredths = 100 * position[finite_rows(position)]
    across = np.ptp(hundredths, axis=0).max() if len(hundredths) else 0
    return bool(0 < across < 500 and np.allclose(hundredths, hundredths.round()))


class _Header:
    """What each column is for. `game` stays None if the table is of no known game."""

    def __init__(self, names: list[str], game: Game | None) -> None:
        self.names, present = names, set(names)
        self.flaws: list[str] = []
        if len(names) > 2 * MOST_FEATURES:
            raise unusable(f"It has {len(names):,} columns, and a game has at most {MOST_FEATURES:,} features.")
        self.game = game or next((g for g in BUILT_IN.values() if present.issuperset(g.feature_names)), None)
        self.controls = _plain((self.game or FLIGHT).control_names)
        garbled = [name for name in names if "\N{REPLACEMENT CHARACTER}" in name]
        if garbled and not (
            self.game and present.issuperset(_plain(self.game.feature_names + self.game.control_names))
        ):
            raise unusable(f"Its header is not UTF-8, so these names are unclear: {some(garbled)}. Save it as UTF-8.")
        self.numbered = not present.issuperset(self.controls)
        if self.numbered:
            if self.game and len(self.game.analogue):
                absent = some(name for name in self.controls if name not in present)
                raise unusable(f"It has no column for {absent}. A game with analogue controls needs one for each.")
            if ACTION not in present:
                raise unusable(self._no_controls())
            unused, self.controls = self.controls, [ACTION]
        else:
            unused = [ACTION]

        if self.game:
            self.features = _plain(self.game.feature_names)
            if missing := [name for name in self.features if name not in present]:
                raise unusable(f"It has no column for {some(missing)}. Add them, or give the right game with --game.")
        else:
            others = {*self.controls, ACTION, TIME, LABEL, CRASHED, *EPISODES, *ENDS}
            self.features = [name for name in names if name and name not in others]
            if len(missing := [name for name in FLIGHT.feature_names if name not in present]) <= 5:
                self.flaws.append(f"Without {some(missing)} it is not the flight game's, so it is cloned as it is.")

        own = {*self.features, *self.controls}
        self.optional = [name for name in (TIME, CRASHED, *ENDS) if name in present - own]
        self.numeric = [*self.features, *self.controls, *self.optional]
        label = next((name for name in (LABEL, *EPISODES) if name in present - own), None)
        self.label_column = names.index(label) if label else None
        used = {*self.numeric, label}
        if twice := [name for name, count in Counter(names).items() if count > 1 and name in used]:
            raise unusable(f"It has more than one column called {some(twice)}. Give each its own name.")
        if game in (None, FLIGHT) and (further := [n for n in names if n and n not in used and n not in unused]):
            self.flaws.append(f"These columns are left out: {some(further)}. A game file can name them as features.")

    def _no_controls(self) -> str:
        missing = [name for name in self.controls if name not in self.names]
        if self.game or len(missing) < len(self.controls):
            return f"It has no column for {some(missing)}, nor one called `action`. Add either."
        return (
            "It has no header row with a column called `action`. Add one, or name the columns of your controls in a "
            "game file and give that with --game."
        )


class _Table:
    def __init__(self, header: _Header, cells: Cells) -> None:
        self.header, self.cells = header, cells
        self.columns = dict(zip(header.numeric, cells.numbers.T, strict=True))
        if TIME in header.optional:
            self.columns[TIME][np.isinf(self.columns[TIME])] = np.nan
        self.flaws = [*header.flaws, *cells.flaws]
        features = header.features if header.game else self._features_among_columns()
        self._has_gaps = self._check_cells([*features, *header.controls, *([TIME] if TIME in header.optional else [])])
        self.game = header.game or self._infer_game(features)
        self.obs = np.stack([self.columns[name] for name in features], axis=1, dtype=FLOAT32)
        self.controls = self._controls()
        if is_vehicle(self.game) and _too_coarse(self.obs[:, POSITION]):
            self.flaws.append("Its positions have too few decimals to show how the plane moves. Write four or more.")

    def flights(self) -> list[Recording]:
        timed = TIME in self.header.optional
        rows = np.arange(len(self.obs))
        if timed:
            rows = rows[~np.isnan(self.columns[TIME])]
        labels = self.cells.labels
        if 2 * np.count_nonzero(np.diff(labels)) > len(labels):  # several planes, a row for each in turn
            rows = rows[np.argsort(labels[rows], kind="stable")]
        crashed = self._crashed()[rows]
        sittings = np.searchsorted(self.cells.restarts, rows, "right")
        # The flag may stay up for as long as the wreck lies there.
        breaks = (np.diff(labels[rows]) != 0) | (np.diff(sittings) != 0) | (crashed[:-1] & ~crashed[1:])
        for name in set(ENDS).intersection(self.header.optional):
            ended = np.nan_to_num(self.columns[name][rows]) != 0
            breaks |= ended[:-1] & ~ended[1:]
        time = self.columns[TIME][rows] if timed else np.arange(len(rows)) * USUAL_TICK
        breaks |= breaks_in(time, ~breaks, is_vehicle(self.game))
        if breaks.sum() >= MOST_FLIGHTS:
            raise unusable(f"It falls into more than {MOST_FLIGHTS:,} flights. Check its `flight` and `time` columns.")

        flights = []
        flaws = tuple(self.flaws)
        for start, stop in itertools.pairwise([0, *(np.flatnonzero(breaks) + 1), len(rows)]):
            crash = bool(crashed[stop - 1])
            span = slice(start, start + int(crashed[start:stop].argmax()) + 1 if crash else stop)
            tick, obs, controls = mean_tick(time[span]), self.obs[rows[span]], self.controls[rows[span]]
            if is_vehicle(self.game):  # other games are cloned row by row, where resampling would blur a single tap
                tick, obs, controls = resample(time[span], obs, controls)
            human = np.ones(len(obs), bool)
            flight = Recording(self.game, tick, obs, controls, human, "crash" if crash else "quit", flaws=flaws)
            flights.append(replace(flight, explained_gaps=int((~flight.finite).sum())) if self._has_gaps else flight)
        return flights

    def _first_non_number(self, name: str) -> tuple[int, str] | None:
        return self.cells.not_numbers.get(self.header.names.index(name))

    def _features_among_columns(self) -> list[str]:
        empty = [name for name in self.header.features if np.isnan(self.columns[name]).all()]
        if empty:
            self.flaws.append(f"These columns hold no numbers, and are left out: {some(empty)}.")
        logged = {name for name in self.header.features if is_bookkeeping(name, self.columns)}
        if kept_out := [name for name in self.header.names if name in logged or name in (*EPISODES, *ENDS)]:
            self.flaws.append(
                "These columns count steps or tell what came after the action, so they are left out: "
                f"{some(kept_out, most=12)}. A game file can name them as features."
            )
        return [name for name in self.header.features if name not in empty and name not in logged]

    def _check_cells(self, needed: list[str]) -> bool:
        """Whether there are stray bad cells, which cost their rows. A column that is mostly bad was misunderstood."""
        gaps = {name: np.isnan(self.columns[name]) for name in needed}
        worst = max(needed, key=lambda name: gaps[name].sum())
        if not gaps[worst].any():
            return False
        line, text = self._first_non_number(worst) or (self.cells.lines[gaps[worst].argmax()], "")
        where = f"Line {line:,} has {f'{text!r}, not a number,' if text else 'no number'} under {worst}"
        if gaps[worst].sum() > max(0.2 * len(self.cells.lines), 1) or gaps[worst].all():
            raise unusable(f"{where}, and many rows are like it. Write a plain number, such as 0 or -1.5, in each.")
        self.flaws.append(f"{where}. Rows without all their numbers teach nothing.")
        return True

    def _crashed(self) -> Bools:
        if CRASHED not in self.header.optional:
            return np.zeros(len(self.obs), bool)
        if found := self._first_non_number(CRASHED):
            raise unusable(f"Line {found[0]:,} has {found[1]!r} under crashed. Write 1 or 0, or true or false.")
        return np.nan_to_num(self.columns[CRASHED]) != 0

    def _infer_game(self, features: list[str]) -> Game:
        controls = FLIGHT.controls
        if self.header.numbered:
            highest = np.clip(np.nanmax(self.columns[ACTION]), 1, MOST_ACTIONS - 1)
            controls = (Control(ACTION, tuple(range(int(highest) + 1))),)
        try:
            return Game(UNNAMED_GAME, tuple(map(Feature, features)), controls)
        except ValueError as error:
            raise unusable(f"Its columns make no game: {error}. Mend its header.") from None

    def _controls(self) -> Floats:
        held = np.stack([self.columns[name] for name in self.header.controls], axis=1)
        if not self.header.numbered:
            return held.astype(FLOAT32)
        actions, sound = held[:, 0], finite_rows(held)
        wrong = sound & ((actions % 1 != 0) | (actions < 0) | (actions >= self.game.action_count))
        if wrong.any():
            row = wrong.argmax()
            raise unusable(
                f"Line {self.cells.lines[row]:,} has the action {actions[row]:g}, but actions are whole numbers from 0 "
                f"to {self.game.action_count - 1 if self.header.game else MOST_ACTIONS - 1:,}. "
                "For other values, describe the control in a game file and give that with --game."
            )
        return np.where(sound[:, None], self.game.action_values[np.where(sound, actions, 0).astype(int)], np.nan)
