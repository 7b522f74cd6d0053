"""Plain cloning against imitation's BC, on ML-Agents recordings.

    python benchmarks/cloning.py --peer PYTHON_WITH_IMITATION FILE.demo ...

The last fifth of each recording, in whole episodes where it has several, is kept from both learners. Times are of the
whole process. BC has its default settings and no rule for when to stop, so it runs twice: stopping early on the last
15% of its own frames, and for 100 epochs on all of them, scored at the epoch that suits the test frames best.

Discrete actions are scored by log-loss and accuracy, and continuous ones by the root mean square of their error.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

EPOCHS, PATIENCE = 100, 10


def run_bc(file, stop_early, seed):
    """In the peer's Python. Prints its figures on the test frames."""
    import gymnasium
    import torch
    from imitation.algorithms.bc import BC
    from imitation.data.types import Transitions
    from imitation.util.logger import configure

    torch.set_num_threads(1)  # its fastest for a network this small
    torch.manual_seed(seed)
    data = np.load(file)
    obs, held, branches, limits = data["obs"], data["held"], data["branches"], data["limits"]
    actions = gymnasium.spaces.MultiDiscrete(branches) if len(branches) else gymnasium.spaces.Box(*limits)
    cut = int(0.85 * len(obs)) if stop_early else len(obs)
    learner = BC(
        observation_space=gymnasium.spaces.Box(-np.inf, np.inf, obs.shape[1:]),
        action_space=actions,
        demonstrations=Transitions(obs[:cut], held[:cut], np.array([{}] * cut), obs[:cut], np.zeros(cut, bool)),
        rng=np.random.default_rng(seed),
        custom_logger=configure(Path(file).parent, []),
    )

    def score(obs, held):
        with torch.no_grad():
            given = learner.policy.get_distribution(torch.as_tensor(obs))
            best = given.mode().numpy()
            if not len(branches):
                return [error(best.clip(*limits), held)]
            return [-float(given.log_prob(torch.as_tensor(held)).mean()), float((best == held).all(1).mean())]

    history = []
    for epoch in range(EPOCHS):
        learner.train(n_epochs=1, progress_bar=False)
        test = score(data["test_obs"], data["test_held"])
        history.append((score(obs[cut:], held[cut:])[0] if stop_early else test[0], epoch, test))
        if stop_early and epoch - min(history)[1] >= PATIENCE:
            break
    print(json.dumps(min(history)[2]))


def error(given, held):
    return float(np.sqrt(np.square(given - held).mean()))


def cell(*figures):
    return f"{figures[0]:.3f}, {figures[1]:.0%}" if len(figures) > 1 else f"error {figures[0]:.3f}"


def split(flights):
    ends = np.cumsum([len(flight.obs) for flight in flights])
    if len(flights) > 1:
        count = np.abs(ends[:-1] - 0.8 * ends[-1]).argmin() + 1
        return flights[:count], flights[count:]
    (only,), cut = flights, int(0.8 * ends[-1])
    parts = slice(cut), slice(cut, None)
    return [[replace(only, obs=only.obs[p], controls=only.controls[p], human=only.human[p])] for p in parts]


def timed(*command):
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def compare(demo, peer, seed, folder):
    import mockingbird_ml
    from mockingbird_ml.recordings import write_flight
    from mockingbird_ml.training.held_out import whole_labels

    taught, tested = split(mockingbird_ml.read_recordings(demo))
    game = taught[0].game
    if game.branches and len(game.analogue):
        sys.exit(f"{demo} has both discrete and continuous actions, which BC cannot learn together.")
    for number, flight in enumerate(taught):
        write_flight(folder / f"{number:04}.flight", flight)
    obs, test_obs = (np.vstack([flight.obs for flight in part]) for part in (taught, tested))
    held, test_held = (np.vstack([flight.controls for flight in part]) for part in (taught, tested))
    labels, answers = whole_labels(game, held), whole_labels(game, test_held)

    def figures(chances, controls):
        if not game.branches:
            return cell(error(controls, test_held))
        log_loss = 0 - (answers * np.log(np.maximum(chances, 1e-45))).sum(1).mean()
        return cell(log_loss, (chances.argmax(-1) == answers.argmax(1)).mean())

    seconds, _ = timed(sys.executable, "-m", "mockingbird_ml", "train", "--data", folder, "--seed", seed)
    ours = mockingbird_ml.load_pilot(folder / "model").act(test_obs)
    usual = (labels.sum(0) + 1 / game.action_count) / (len(labels) + 1)
    cells = [demo.stem, f"{len(obs):,} + {len(test_obs):,}", figures(usual, held.mean(0))]
    cells.append(f"{figures(ours.probabilities, ours.controls)}, {seconds:.1f} s")

    rows = {"obs": obs, "test_obs": test_obs, "held": held, "test_held": test_held}
    np.savez(folder / "rows.npz", branches=game.branches, limits=game.limits, **rows)
    for stop_early in ("1", "") if peer else ():
        seconds, printed = timed(peer, __file__, "--as-peer", folder / "rows.npz", stop_early, seed)
        cells.append(f"{cell(*json.loads(printed.splitlines()[-1]))}, {seconds:.1f} s")
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("demos", type=Path, nargs="+")
    parser.add_argument("--peer", help="a Python that has imitation installed")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("| Recording | Frames | Always the same | Mockingbird | BC, stopped early | BC, best of 100 epochs |")
    print("|---|---|---|---|---|---|")
    for demo in args.demos:
        with tempfile.TemporaryDirectory() as folder:
            compare(demo, args.peer, args.seed, Path(folder))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--as-peer"]:
        run_bc(sys.argv[2], bool(sys.argv[3]), int(sys.argv[4]))
    else:
        main()
