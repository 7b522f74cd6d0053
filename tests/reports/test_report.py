"""`mockingbird report`"""

import dataclasses
import html
import json
import os
import re
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mockingbird_ml.games import Control, Feature
from mockingbird_ml.games.flappy import FLAPPY
from mockingbird_ml.games.flight import SPEED
from mockingbird_ml.recordings import write_flight
from mockingbird_ml.reports import charts
from mockingbird_ml.reports.pace import pace_along_the_lap
from mockingbird_ml.reports.trials import run_trials
from mockingbird_ml.runtime.record import Forecast, PracticeFigures, TrainingRecord
from mockingbird_ml.store.checkpoints import publish, require_checkpoint
from mockingbird_ml.training.recovery.problem import RecoveryProblem
from mockingbird_ml.training.recovery.settings import Settings
from tests.processes import PATIENCE, ROOT, Child, run
from tests.recordings.samples import PADDLE_TOML, csv_text, demo, lap, paddle, played, read, recording, rows_of

ODD_NAME = 'Zoë\'s <b onclick="x">&amp; {{ 6 * 7 }}'


def words(page, part=None):
    """What a reader sees of the page, or of the part with this id."""
    if part:
        page = re.search(rf'<(\w+)[^>]* id="{part}">.*?</\1>', page, re.DOTALL)[0]
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", page, flags=re.DOTALL)).split())


def cut(flight, frames, **fields):
    parts = {name: getattr(flight, name)[frames] for name in ("obs", "controls", "human")}
    return dataclasses.replace(flight, **parts | fields)


def train(data, *options):
    assert run("train", "--data", data, *options).returncode == 0
    return data


@pytest.fixture
def report(tmp_path):
    def write(data, model):
        assert run("report", "--data", data, "--model", model, "--out", tmp_path / "report.html").returncode == 0
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return write


@pytest.fixture(scope="module")
def crashed_halfway(once):
    def fill(data):
        write_flight(data / f"{ODD_NAME}.flight", cut(lap(), slice(1500), ending="crash", course=ODD_NAME))
        train(data)

    return once("crashed_halfway", fill)


@pytest.fixture(scope="module")
def paddle_table(once):
    """A table that only its game file makes sense of."""

    def fill(data):
        (data / "paddle.toml").write_text(PADDLE_TOML)
        (data / "play.csv").write_text(csv_text(rows_of(paddle(600), score=np.arange(600))))
        train(data, "--game", data / "paddle.toml")

    return once("paddle_table", fill)


def test_a_good_lap_gets_a_whole_page_without_tensorflow(one_lap, lap_model, tmp_path):
    out = tmp_path / "new folder" / "report.html"
    arguments = "--data", one_lap, "--model", lap_model, "--out", out
    done = run("report", *arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0
    assert "jinja2" in done.stderr and "tensorflow" not in done.stderr
    assert done.stdout.startswith("The pilots should fly well.\nNext: Try them")

    page = out.read_text(encoding="utf-8")
    assert "The pilots should fly well." in words(page, "verdict")
    assert "Not shown" not in page
    assert re.search(r"Pilots' forecast.*From above.*From the side.*No crashes, gaps", words(page, "paths"))
    lost = [int(count) for count in re.findall(r"(\d+) of 48 got lost", words(page, "obedience"))]
    assert lost[0] > 40 and lost[3] == 0
    assert min(map(float, re.findall(r"([\d.]+)%", words(page, "physics")))) > 30
    assert page.count('class="exam') == len(require_checkpoint(lap_model).pilot.record.exams)
    player_off, pilots_off = map(int, re.search(r"thrust\D+(\d+)% (\d+)%", words(page, "controls")).groups())
    assert player_off == round(100 * (1 - lap().controls[:, 0].mean())) and abs(pilots_off - player_off) < 8


def test_a_kart_gets_its_own_words_and_its_speed_along_the_lap(kart, report):
    page = report(kart, kart / "model")
    assert "The pilots should drive well." in words(page, "verdict")
    assert not re.search(r"\b(fly|flown|flew|plane|air|Pitch|From the side|Not shown)\b", words(page))
    assert "all of this game's controls are analogue" in words(page, "obedience")
    assert 90 <= int(re.search(r"(\d+)% of the player's speed", words(page, "pace"))[1]) <= 110

    recordings = read(kart)[0]
    problem, pilot = RecoveryProblem(recordings, Settings()), require_checkpoint(kart / "model").pilot
    (trial,) = run_trials(problem, pilot, pilot.scale, [])
    pace = pace_along_the_lap(problem, trial, pilot.scale.distance)
    (player,), (pilots,) = pace.player.medians, pace.pilots.medians
    assert player[:, 1].max() == pytest.approx(recordings[0].obs[:, SPEED].max() * pilot.scale.speed, rel=0.03)
    assert np.corrcoef(player[10:-10, 1], pilots[10:-10, 1])[0, 1] > 0.8  # they brake for the same corners


def test_a_trigger_that_follows_the_games_features_is_not_forecast(gunship, report):
    controls = words(report(gunship, gunship / "model"), "controls")
    assert re.search(r"fire follows the game's features [\d.]+% 0 [\d.]+% 1 smoke [\d.]+% [\d.]+% 0", controls)


def test_the_first_cause_leads_and_only_the_share_that_lasts_sets_the_tone(kart, tmp_path, report):
    pilot = require_checkpoint(kart / "model").pilot
    unused = {"cause": "unused_features", "for": "developer", "message": "the pilots do not use <b>radar."}
    crashed = {"cause": "crashed", "for": "player", "message": "Go round: once."}
    for finished, causes, tone, expected in [
        (0.99, [unused], "good", "For the developer The pilots do not use <b>radar. Next Try them"),
        (0.2, [crashed, unused], "poor", "For the player Go round: once. Next .* Also, for the developer: The pilots"),
    ]:
        forecast = Forecast("Any: words.", [], {"finished": finished, "causes": causes})
        publish(tmp_path, dataclasses.replace(pilot, record=dataclasses.replace(pilot.record, forecast=forecast)))
        page = report(kart, tmp_path)
        assert f'<header class="{tone}"' in page and re.search(expected, words(page, "verdict"))


def test_a_pilot_of_version_1_is_flown_too(report):
    page = report(ROOT / "tests/stored/v1/lap.flight", ROOT / "tests/stored/v1/recovery")
    assert "Pilots' forecast" in words(page, "paths") and "of 48 got lost" in words(page, "obedience")


def test_a_crash_halfway_shows_the_site_the_gap_and_the_cure(crashed_halfway, report):
    page = report(crashed_halfway, crashed_halfway / "model")
    assert re.match("For the player You crashed.*one full lap.* Next Train again", words(page, "next"))
    x, y, z = lap().obs[1499, :3] * lap().scale.distance
    assert re.search(r"1 Gap The player never went here.* 2 Crash 0:30 into", words(page, "places"))
    site = re.search(r"\(([^(]+)\)$", words(page, "places"))[1]
    assert list(map(float, site.split(","))) == pytest.approx([x, y, z], abs=0.5)


def test_with_no_model_it_shows_the_recordings_and_what_to_do(crashed_halfway, tmp_path, report):
    page = report(crashed_halfway, tmp_path / "no model")
    assert "There is no trained pilot yet." in words(page, "verdict")
    assert f"mockingbird train --data {crashed_halfway} --model '{tmp_path}/no model'" in words(page, "next")
    assert "covers the gap" in words(page, "next")
    assert "no forecast paths" in words(page, "paths") and "Gap" in words(page, "places")
    assert not (tmp_path / "no model").exists()


def test_a_model_from_other_recordings_is_flown_as_it_is(one_lap, lap_model, crashed_halfway, report):
    verdict = words(report(one_lap, crashed_halfway / "model"), "verdict")
    assert "trained on other recordings" in verdict and re.search(r"\d+ of 48 trial pilots got lost", verdict)
    assert "no recordings to compare" in words(report(lap_model, lap_model), "verdict")


def test_a_model_of_another_game_is_not_compared(one_lap, paddle_table, report):
    page = report(one_lap, paddle_table / "model")
    assert "The model plays “paddle” and the recordings are of “flight”." in words(page, "verdict")
    assert "Not shown: the model is for another game." in words(page, "obedience")
    assert "NEW_FOLDER" in words(page, "next")


def test_plain_cloning_of_a_flight_is_seen_to_stray(one_lap, tmp_path, report):
    train(one_lap, "--method", "plain", "--model", tmp_path)
    assert re.search(r"\d+ of 48 got lost.* without --method plain", words(report(one_lap, tmp_path), "verdict"))


def test_another_game_shows_what_applies_and_needs_no_game_file(paddle_table, report):
    page = report(paddle_table, paddle_table / "model")
    assert "The pilots have learned from the player." in words(page, "verdict")
    assert "does not have the 25 flight features" in words(page, "paths")
    assert "Always the same" in words(page, "held-out")
    assert all(name in words(page, "sway") for name in ("ball_x", "ball_y", "paddle_x"))
    agreement = [float(share) for share in re.findall(r"player's action ([\d.]+)%", words(page, "obedience"))]
    assert agreement[0] == round(100 / 6) and agreement == sorted(agreement) and agreement[-1] > 85


def test_a_practised_agent_needs_no_recordings(tmp_path, report):
    model, obs = tmp_path / "model", np.zeros((1, 4), "<f4").tobytes()
    with Child("practice", "--game", "flappy", "--model", model, "--method", "table") as practice:
        for _ in range(5):
            practice.send(type="step", obs=obs, rewards=[1.0], ended=[0])
        assert practice.close()[0] == 0
    assert run("report", "--model", model, "--out", tmp_path / "agent.html").returncode == 0
    assert "has not passed an exam" in (tmp_path / "agent.html").read_text(encoding="utf-8")

    pilot = require_checkpoint(model).pilot
    publish(model, dataclasses.replace(pilot, record=TrainingRecord("table", practice=PracticeFigures(9, 9, 12.5))))
    assert "There are none in" in words(report(tmp_path, model), "recordings")
    write_flight(tmp_path / "me.flight", recording(FLAPPY, np.zeros((50, 4)), np.zeros((50, 1))))
    page = report(tmp_path, model)
    assert "earns 12.5 a life" in words(page, "verdict") and "no learning curve" in words(page, "learning")
    assert "∞ the default" in words(page, "obedience")


def test_unfinished_training_and_a_damaged_checkpoint_are_named(paddle_table, tmp_path, report):
    pilot = require_checkpoint(paddle_table / "model").pilot
    publish(tmp_path, dataclasses.replace(pilot, record=dataclasses.replace(pilot.record, complete=False)))
    (tmp_path / "000002.pilot").write_bytes(b"half a file")
    page = words(report(paddle_table, tmp_path))
    assert "Training has not finished." in page and "000002.pilot is damaged" in page


def with_nans(flight):
    return dataclasses.replace(flight, obs=np.where(np.arange(len(flight.obs))[:, None] % 900 < 50, np.nan, flight.obs))


@pytest.mark.parametrize(
    ("spoil", "expected"),
    [
        (lambda flight: cut(flight, slice(1), ending="crash"), "too little to learn from"),
        (lambda flight: cut(flight, np.zeros(500, int)), "physics could not be fitted"),
        (lambda flight: dataclasses.replace(flight, human=~flight.human), "Recorded from a pilot"),
        (lambda flight: dataclasses.replace(flight, obs=flight.obs * np.nan), "no unbroken path"),
        (with_nans, "not finite"),
    ],
)
def test_odd_flights_are_explained(spoil, expected, lap_model, tmp_path, report):
    write_flight(tmp_path / "odd.flight", spoil(lap()))
    page = report(tmp_path, lap_model)
    assert expected in words(page) and not re.search(r"\b(nan|inf)\b", page)


def test_recordings_that_cannot_be_used_are_listed_with_the_cause(tmp_path, report):
    (tmp_path / "empty.flight").touch()
    assert "cannot be learned from" in words(report(tmp_path, tmp_path), "verdict")
    (tmp_path / "take.demo").write_bytes(demo(played()[0]))
    page = report(tmp_path, tmp_path)
    assert re.search("Pusher.*1 file has a problem", words(page, "verdict"))
    assert "empty.flight It is empty." in words(page, "recordings")
    write_flight(tmp_path / "paddle.flight", paddle())
    assert "are different games" in words(report(tmp_path, tmp_path), "verdict")


def test_the_page_stays_small_for_hours_of_crashes_or_thousands_of_actions(tmp_path, report):
    flights, wide = tmp_path / "flights", tmp_path / "wide"
    flights.mkdir(), wide.mkdir()
    for number in range(100):
        write_flight(flights / f"{number}.flight", cut(lap(), slice(number, None, 5), tick=0.1, ending="crash"))
    page = report(flights, tmp_path)
    assert len(page) < 400_000 and "an even sample" in page and "100 crashes" in words(page, "verdict")

    game = dataclasses.replace(
        FLAPPY, name="wide", features=(Feature("x"),), controls=(Control("key", (*range(4096),)),)
    )
    write_flight(wide / "0.flight", recording(game, np.zeros((4096, 1)), np.arange(4096)[:, None]))
    page = report(wide, tmp_path)
    assert len(page) < 40_000 and "14% 0 to 585" in words(page, "controls")


def test_it_never_replaces_a_recording_or_a_checkpoint(paddle_table, tmp_path):
    precious = [paddle_table / "play.csv", *(paddle_table / "model").glob("*.pilot")]
    before = [path.read_bytes() for path in precious]
    for path in precious[:2]:
        done = run("report", "--data", paddle_table, "--out", path)
        assert done.returncode == 1 and "End it in .html" in done.stderr
    (tmp_path / "link.html").symlink_to(precious[0])
    assert run("report", "--data", paddle_table, "--out", tmp_path / "link.html").returncode == 0
    assert [path.read_bytes() for path in precious] == before


def test_bad_paths_get_a_sentence_and_leave_nothing(paddle_table, tmp_path):
    (tmp_path / "folder.html").mkdir()
    for data, out, expected in [
        (paddle_table, paddle_table / "play.csv" / "report.html", "Cannot write to"),
        (paddle_table, tmp_path / "folder.html", "Cannot write to"),
        (tmp_path / "nowhere", tmp_path / "report.html", "does not exist"),
    ]:
        done = run("report", "--data", data, "--out", out)
        assert done.returncode == 1 and expected in done.stderr
    assert run("report", "--out", tmp_path / "report.html").returncode == 2
    assert [path.name for path in tmp_path.iterdir()] == ["folder.html"]


@given(arrays("f4", st.tuples(st.integers(1, 6), st.just(3)), elements=st.floats(-1e6, 1e6, width=32)))
def test_every_point_lands_on_the_map_and_shapes_stay_true(points):
    points = points.astype(float)
    above = charts.from_above(points, unit=500)
    assert above.stretch == pytest.approx(1, rel=1e-3)
    for chart in above, charts.from_the_side(points, above):
        assert ((chart.place(points) >= 0) & (chart.place(points) <= [chart.width, chart.height])).all()
        assert 1 <= len(chart.ticks(0)) <= 15 and 1 <= len(chart.ticks(1)) <= 15


PROBE = """<iframe src="report.html" style="width:%dpx;height:900px"></iframe><script>
onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  const widths = (selector) => all(selector).map((shape) => shape.getBoundingClientRect().width);
  const seen = {
    text: page.body.innerText,
    foreign: all("script, [onclick], [src], [href]").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    verdict_ends: page.getElementById("next").getBoundingClientRect().bottom,
    paths: widths(".view g.player, .view g.pilots, .view .band, .median, .curve"),
    pins: widths(".pin.crash"),
  };
  page.getElementById("show-pilots").click();
  seen.hidden = widths(".view g.pilots");
  document.body.textContent = JSON.stringify(seen);
};
</script>"""


@pytest.mark.window
@pytest.mark.parametrize("width", [1200, 400])
def test_chromium_draws_it_and_names_stay_text(width, crashed_halfway, tmp_path, report):
    report(crashed_halfway, crashed_halfway / "model")
    (tmp_path / "probe.html").write_text(PROBE % width)
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += ["--allow-file-access-from-files", "--enable-logging=stderr", f"--user-data-dir={tmp_path / 'profile'}"]
    command = ["chromium", *options, "--dump-dom", (tmp_path / "probe.html").as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=PATIENCE, check=True)
    seen = json.loads(html.unescape(re.search(r"<body>(.*)</body>", done.stdout, re.DOTALL)[1]))

    assert "CONSOLE" not in done.stderr  # where Chromium reports a malformed drawing, or anything that it blocked
    assert seen["text"].count(ODD_NAME) == 3 and seen["foreign"] == 0
    assert seen["overflow"] == 0 and seen["verdict_ends"] < 700
    assert len(seen["paths"]) == 9 and min(seen["paths"]) > width / 20
    assert len(seen["pins"]) == 2 and min(seen["pins"]) > 0
    assert seen["hidden"] == [0, 0]
