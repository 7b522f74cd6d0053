import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mockingbird_ml.games import Control, Feature, Game
from mockingbird_ml.practice import settings
from mockingbird_ml.practice.encoding import PiecewiseLinearEncoding, basis
from mockingbird_ml.practice.explorer import epsilon
from mockingbird_ml.practice.guide import examples
from mockingbird_ml.practice.head_to_head import Candidate, HeadToHead, Reign
from mockingbird_ml.practice.q_function import Lesson
from mockingbird_ml.practice.q_table import QTable, lay_out
from mockingbird_ml.practice.replay import CUT_OFF, DIED, GOING, Replay, Stretches, pick_surprising, returns
from mockingbird_ml.recordings import Recording
from mockingbird_ml.runtime.window import memory_size, slide
from mockingbird_ml.training.outliers import pull_in
from tests.processes import ROOT

GAME = Game("g", (Feature("a", 0, 0.7, 7), Feature("b"), Feature("c", -1, 2, 3)), (Control("go", (0, 1)),))
SEEDS = st.integers(0, 10_000)


@pytest.mark.parametrize(
    ("ended", "second_action", "trace", "expected"),
    [
        (GOING, 1, 0, [1 + 10, 2 + 20]),
        (GOING, 1, 1, [1 + 11, 2 + 20]),
        (GOING, 0, 1, [1 + 10, 2 + 20]),  # a worse action came next
        (DIED, 1, 1, [1, 2 + 20]),
        (CUT_OFF, 1, 1, [1 + 4, 2 + 20]),
    ],
)
def test_returns_follow_best_actions_and_stop_at_the_end_of_a_life(ended, second_action, trace, expected):
    columns = [0, second_action, 0], [1.0, 2.0], [ended, GOING], [True, True]
    stretches = Stretches(None, *(np.array(column)[:, None] for column in columns))
    values = np.array([[8.0, 0.0], [0.0, 20.0], [40.0, 0.0]])[:, None]
    assert returns(stretches, values, 0.5, trace).ravel().tolist() == expected


@given(st.integers(1, 30), st.integers(7, 40))
def test_replay_follows_each_agent_round_the_ring_and_through_a_save(ticks, capacity):
    replay, last = Replay(20, 2), None
    for tick in range(ticks):
        places = replay.add(np.c_[np.arange(3), np.full(3, tick)], np.zeros(3, int))
        if last is not None:
            replay.conclude(last, np.full(3, tick), np.zeros(3, int), places)
        last = places
    restored = Replay(capacity, 2)
    restored.restore(replay.state())
    for ring in (replay, restored):
        stretches = ring.stretches(np.arange(len(ring)), 4)
        agents, times = np.moveaxis(stretches.inputs, 2, 0)
        assert (agents == agents[0]).all()
        assert (np.diff(times, axis=0) == stretches.known).all()
        assert (stretches.known == (times[:-1] < ticks - 1)).all()
        assert (stretches.rewards == times[1:])[stretches.known].all()


def test_surprising_steps_are_picked_more_but_weigh_the_same_in_all():
    surprises = np.r_[np.zeros(990), np.ones(10)]
    picked, weights = pick_surprising(surprises, 500, np.random.default_rng(0))
    assert (picked >= 990).mean() > 0.5
    assert np.mean(weights * surprises[picked]) == pytest.approx(surprises.mean(), rel=0.05)


def test_a_plain_table_has_a_cell_for_each_bin_even_on_its_edge():
    obs = np.array([(a / 10, 1e9, c) for a in range(7) for c in (-1, 0, 1)], "f4")
    assert len(set(lay_out(GAME, (1,), 1).cells(obs)[0])) == 21


@given(SEEDS)
def test_no_observation_leaves_its_grid(seed):
    table = lay_out(GAME, (1, 2, 5), 4)
    cells = table.cells(np.random.default_rng(seed).normal(0, 2, (50, 3)).astype("f4"))
    assert (cells >= table.starts[:, None]).all()
    assert (cells < np.r_[table.starts[1:], len(table.values)][:, None]).all()


@pytest.mark.parametrize(("agents", "expected"), [(1, 7), (5000, 10)])
def test_a_crowd_in_one_cell_moves_it_no_further_than_its_target(agents, expected):
    table, obs = QTable(GAME, settings.choose("table", {"rate": 0.7})), np.zeros((agents, 3), "f4")
    table.learn(Lesson(obs, np.ones(agents, int), np.full(agents, 10.0), np.ones(agents)), 0)
    assert table.values(obs[:1])[0] == pytest.approx([0, expected], rel=1e-3)


@given(SEEDS, st.sampled_from([2, 3, 32]))
def test_served_ramps_equal_the_encoding_that_was_trained(seed, count):
    rng = np.random.default_rng(seed)
    sample = np.c_[rng.normal(1e3, 5, 200), rng.integers(2, size=200), np.ones(200), rng.exponential(1e-4, 200)]
    encoding, values = PiecewiseLinearEncoding.over(sample, count, 0.01), sample * rng.uniform(0.98, 1.02, sample.shape)
    encoded = basis(encoding.places(values), count)
    weights = rng.normal(size=(*encoded.shape[1:], 3))
    slopes, start = encoding.as_ramps(weights)
    ramps = np.maximum(values[:, :, None] - encoding.knots, 0).reshape(200, -1)
    assert ramps @ slopes + start == pytest.approx(np.einsum("ncb,cbk->nk", encoded, weights), abs=1e-3)


def test_knots_spread_with_the_values_and_keep_what_was_learned():
    near, far = np.linspace(0, 8, 500)[:, None], np.linspace(0, 10, 500)[:, None]
    old = PiecewiseLinearEncoding.over(near, 32, 0)
    assert old.refitted(PiecewiseLinearEncoding.over(near[::7], 32, 0)) is old
    new, weights = old.refitted(PiecewiseLinearEncoding.over(far, 32, 0)), np.sin(np.arange(33) / 3).reshape(1, -1, 1)
    assert new.knots[0, -1] == 10
    before, after = basis(old.places(near), 32) @ weights[0], basis(new.places(near), 32) @ old.carry(weights, new)[0]
    assert np.abs(after - before).max() < 0.05 * np.ptp(before)


@pytest.mark.parametrize("past", [0, 1, 3])
def test_recorded_frames_get_the_same_past_as_live_ones(past):
    obs, memory = np.arange(90, dtype="f4").reshape(30, 3), np.zeros((1, memory_size(3, past)), "f4")
    inputs, _ = examples([Recording(GAME, 0.02, obs, np.zeros((30, 1)), np.ones(30, bool))], past)
    assert (inputs == np.vstack([slide(frame[None], memory) for frame in obs])).all()


def test_epsilon_falls_after_the_burn_in():
    chosen = settings.PracticeSettings(burn_in=10, epsilon=0.4, last_epsilon=0.1, explore_steps=100)
    assert [epsilon(chosen, steps) for steps in (9, 10, 60, 110, 999)] == pytest.approx([1, 0.4, 0.2, 0.1, 0.1])


def played(totals, ticks=10):
    return Candidate(None, steps=ticks * len(totals), totals=list(totals), ticks=[ticks] * len(totals))


@pytest.mark.parametrize(
    ("challenger", "reign", "result"),
    [
        (played([9, 9.1] * 8), Reign(False), "won"),
        (played([0, 3] * 8), Reign(True), "undecided"),  # ahead, but it may be luck
        (played([0, 1] * 8), Reign(True), "lost"),
        (played([1] * 16), Reign(True, steps=10**6), "lost"),  # there is nothing to gain on a flawless champion
        (played([1] * 16, ticks=5), Reign(False), "won"),  # the same prizes, but sooner
        (played([1] * 16, ticks=20), Reign(True), "lost"),
        (played([1] * 16), Reign(True, steps=840, slips=10), "won"),  # it has outlasted the champion's usual run
        (played([1] * 16), Reign(False, steps=840, slips=10), "undecided"),
        (played([1] * 16), Reign(True, defences=99, steps=840, slips=10), "undecided"),
    ],
)
def test_an_exam_goes_by_the_reward_for_each_life_and_then_by_pace_and_slips(challenger, reign, result):
    assert HeadToHead(challenger, played([1] * 16), 10, 10).result(reign) == result


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        (lambda rng: rng.normal(0.9, 1, 16), lambda rng: rng.normal(1, 1, 16)),
        (lambda rng: 1.0 * (rng.random(16) > 0.05), lambda rng: 1.0 * (rng.random(16) > 0.01)),
    ],
    ids=["noisy", "rare failures"],
)
def test_a_worse_agent_does_not_win_by_sitting_exam_after_exam(worse, better):
    rng, reign = np.random.default_rng(0), Reign(own=False)
    for _ in range(1000):
        exam = HeadToHead(played(worse(rng)), played(better(rng)), 10, 10)
        assert exam.result(reign) != "won"
        reign = exam.defended(reign)


@pytest.mark.parametrize("share", [0.002, 0.01, 0.9])
@pytest.mark.parametrize("mark", [999999, -1e9])
@pytest.mark.parametrize("levels", [3, 1000])
def test_a_no_hit_mark_is_put_beside_the_real_values(share, mark, levels):
    rng = np.random.default_rng(0)
    real = rng.integers(levels, size=(3000, 1)).astype("f4")
    missed = rng.random(real.shape) < share
    pulled = pull_in(np.where(missed, np.float32(mark), real))
    assert (pulled == real)[~missed].all()
    assert np.ptp(real[~missed]) < np.ptp(pulled) < 1.2 * np.ptp(real)


def test_the_manual_lists_every_setting():
    manual = (ROOT / "docs" / "practice.md").read_text("utf-8")
    assert [option.name for option in settings.OPTIONS if f"| `{settings.flag(option)}` |" not in manual] == []
