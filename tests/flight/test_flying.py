"""Pilots that learned from scripted flights, flown in the sandbox."""

from dataclasses import replace

import numpy as np
import pytest

from mockingbird_ml.flight.atlas import draw_atlas
from mockingbird_ml.flight.motion import read_motion
from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.recordings import write_flight
from mockingbird_ml.runtime.flock import Flock
from mockingbird_ml.sandbox import clients
from mockingbird_ml.sandbox.judge import judge
from mockingbird_ml.sandbox.player import Places
from mockingbird_ml.sandbox.recorder import record
from mockingbird_ml.sandbox.world import WORLDS, World
from mockingbird_ml.store.checkpoints import newest_checkpoint
from mockingbird_ml.training.trainer import Training


def learn(folder, **options):
    """In this process, so that Keras is loaded only once."""
    Training(folder, folder / "model", **options).run()
    return newest_checkpoint(folder / "model").pilot


def fly(world, pilot, **options):
    flock = Flock(pilot, np.random.default_rng(0))
    return judge(world, lambda obs: FLIGHT.action_values[flock.act(obs).actions], **options)


def visits(atlas, steps=3000):
    """(steps, planes, 3): where the routes take planes that start where the player did."""
    rng, at, visited = np.random.default_rng(0), np.zeros(200, int), []
    for _ in range(steps):
        visited.append(at := atlas.routes.ways[at, rng.integers(8, size=len(at))])
    return atlas.routes.position[np.array(visited)]


def test_one_lap_through_the_real_pipe_keeps_pilots_in_the_air(lap_model):
    with clients.Service(lap_model, "--seed", "1") as pilots:
        verdict = judge(World(), pilots)
    assert verdict.ok, verdict.faults


def test_plain_cloning_of_the_same_lap_fails(tmp_path):
    record(World(), tmp_path, seed=1)
    assert fly(World(), learn(tmp_path, method="plain")).pilots.finished < 0.5


@pytest.mark.parametrize(
    ("name", "seed"),
    [(name, seed) for name in ["lap", "eight"] for seed in [1, 2, 3]]
    + [(name, 1) for name in ["fork", "both-ways", "stunt", "free", "clumsy"]],
)
def test_pilots_fly_like_the_player_from_rough_starts(name, seed, tmp_path):
    record(WORLDS[name], tmp_path, seed=seed)
    pilot = learn(tmp_path)
    verdict = fly(WORLDS[name], pilot, rough=True)
    assert verdict.ok, verdict.faults
    assert verdict.pilots.crashed <= verdict.player.crashed
    assert pilot.record.forecast.figures["finished"] > 0.9


@pytest.mark.parametrize(
    "world",
    [World(size=1 / 8, tick=1 / 120), World(size=5, tick=0.1), World(lag=0.25, stalls=True, late=2)],
    ids=["5 m/s at 120 Hz", "200 m/s at 10 Hz", "lag, stalls and late replies"],
)
def test_any_plane_is_flown(world, tmp_path):
    record(world, tmp_path)
    verdict = fly(world, learn(tmp_path), rough=True, seconds=70)
    assert verdict.pilots.finished >= 0.95
    assert verdict.pilots.off_line < 1.25 * verdict.player.off_line


def test_two_players_give_pilots_with_their_own_pace_and_height(lap_model, tmp_path):
    record(WORLDS["high-and-slow"], tmp_path)
    usual = fly(World(), newest_checkpoint(lap_model).pilot, planes=8)
    other = fly(WORLDS["high-and-slow"], learn(tmp_path), planes=8)
    for verdict in (usual, other):
        assert verdict.pilots.pace == pytest.approx(verdict.player.pace, rel=0.03)
        assert verdict.pilots.height == pytest.approx(verdict.player.height, abs=4)
    assert other.pilots.pace < 0.9 * usual.pilots.pace
    assert other.pilots.height > usual.pilots.height + 30


def test_a_plane_far_off_and_facing_away_comes_back(lap_model):
    world, flock = World(), Flock(newest_checkpoint(lap_model).pilot, np.random.default_rng(0))
    backwards = WORLDS["both-ways"].spawn(Places(np.ones(8, bool), np.arange(8) / 8), np.random.default_rng(0), 1)
    start = replace(backwards, position=backwards.position * [1.5, 1, 1.5] + [0, 250, 0])
    flight = world.fly(start, lambda planes: FLIGHT.action_values[flock.act(world.observe(planes)).actions])
    *_, (planes, _, aloft) = (next(flight) for _ in range(3500))
    assert aloft.all()
    assert np.linalg.norm(world.lines.points[0][:, None] - planes.position, axis=2).min(0).max() < 25


def test_half_a_lap_is_forecast_to_crash_with_advice(tmp_path):
    record(World(), tmp_path, laps=0.5)
    forecast = learn(tmp_path).record.forecast
    assert forecast.figures["finished"] < 0.2
    assert "never returns to its start: fly one full lap" in forecast.advice[0]


def test_a_fork_is_taken_about_as_often_as_the_player_took_it(tmp_path):
    world = replace(WORLDS["fork"], course=replace(WORLDS["fork"].course, order=(0, 0, 1, 0)))
    flown = visits(draw_atlas(read_motion(record(world, tmp_path, laps=4)))) * world.scale.distance
    left, right = world.lines.points[:2]
    gate = np.linalg.norm(left - right, axis=1).argmax()
    passes = [(np.linalg.norm(flown - way[gate], axis=2) < 40).sum() for way in (left, right)]
    assert passes[1] / sum(passes) == pytest.approx(0.25, abs=0.1)


def dipped(recording, at, seconds, depth):
    """The recording with a dive and a pull-up worked into it, consistent in position and velocity."""
    time = (np.arange(len(recording.obs)) * recording.tick - at) / (seconds / 4)
    drop = depth * np.exp(-(time**2))
    obs = recording.obs.copy()
    obs[:, 1] -= drop / recording.scale.distance
    obs[:, 7:10] -= np.gradient(drop, recording.tick)[:, None] * obs[:, [21, 18, 15]] / recording.scale.speed
    return replace(recording, obs=obs)


def test_a_near_crash_is_not_copied_where_there_is_a_calm_lap(tmp_path):
    [laps] = record(World(), tmp_path, laps=2)
    flown = visits(draw_atlas(read_motion([dipped(laps, at=20, seconds=6, depth=40)])))
    assert (flown[..., 1].min(0) * laps.scale.distance > laps.obs[:, 1].min() * laps.scale.distance - 5).mean() > 0.9


def test_the_run_up_to_a_crash_is_not_copied(tmp_path):
    [lap] = record(World(), tmp_path, laps=1.5)
    crashed = replace(dipped(lap, at=lap.seconds, seconds=6, depth=60), ending="crash")
    assert draw_atlas(read_motion([crashed])).routes.position[:, 1].min() > lap.obs[:, 1].min() - 0.01


def test_a_correction_is_preferred_and_the_pilots_own_frames_are_not_copied(tmp_path):
    [lap] = record(World(), tmp_path)
    time = np.arange(len(lap.obs)) * lap.tick
    raised = dipped(dipped(lap, at=20, seconds=10, depth=-30), at=42, seconds=10, depth=40)
    write_flight(tmp_path / "taken-over.flight", replace(raised, human=np.abs(time - 20) < 7))
    verdict = fly(World(), learn(tmp_path), planes=16, seconds=54)
    position = verdict.pilots.paths.position
    for at, rise in [(20, 30), (42, 0)]:
        spot = lap.obs[round(at / lap.tick), :3] * lap.scale.distance
        near = np.linalg.norm((position - spot)[..., ::2], axis=2) < 10
        assert np.median(position[near][:, 1]) - spot[1] == pytest.approx(rise, abs=6)
