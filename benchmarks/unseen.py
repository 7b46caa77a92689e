"""Train on 8 x 8 mazes with five seeds, and score on mazes that were never seen.

Usage: python benchmarks/unseen.py scores [FOLDER_OF_MAZES]
       python benchmarks/unseen.py race

`scores` runs the commands that a user would, and prints medians. `race` times the way to 90% of
unseen mazes, and then gives Stable-Baselines3 twenty times as long. Leave the machine idle.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tabulate import tabulate

HERE = Path(__file__).resolve().parent
COMMAND = [str(Path(sys.executable).with_name("maze-gym"))]
SEEDS, SHARE, HANDICAP = range(5), 0.9, 20
TRAINING = ["reinforce", "reinforce --network planner", "ppo"]


def output_of(*command):
    return json.loads(subprocess.check_output(list(map(str, command)), stderr=subprocess.DEVNULL))


def one_run(flags, seed, folders):
    """Each score is a pair: trained, and untrained."""
    with tempfile.TemporaryDirectory() as out:
        words = f"train --agent {flags} --mazes wilson:8x8 --observation grid --seed {seed}".split()
        began = time.perf_counter()
        command = [*COMMAND, *words, "--out", out, "--name", "run"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, failed, usage = os.wait4(process.pid, 0)
        assert not failed, command
        row = {"Seconds": time.perf_counter() - began, "MB": usage.ru_maxrss / 1024}
        summary = json.loads(Path(out, "run/summary.json").read_text())
        row["8 x 8"] = summary["test_shortest"], summary["untrained_test_shortest"]
        for mazes, count in [("wilson:16x16", 1000), ("wilson:32x32", 200), *folders]:
            test = "test", Path(out, "run"), "--mazes", mazes, "--count", count, "--json"
            result = output_of(*COMMAND, *test)
            name = f"{Path(mazes).name} ({result['mazes']:,})"
            row[name] = result["shortest"], result["untrained_shortest"]
    print(flags, seed, row, file=sys.stderr, flush=True)
    return row


def shown(values):
    if isinstance(values[0], float):
        return f"{median(values):,.0f}"
    trained, untrained = zip(*values, strict=True)
    return f"{median(trained):.1%}; worst {min(trained):.1%}; untrained {median(untrained):.1%}"


def scores(*folders):
    lines = []
    for flags in TRAINING:
        rows = [one_run(flags, seed, [(folder, 1) for folder in folders]) for seed in SEEDS]
        lines.append({"--agent": flags} | {k: shown([row[k] for row in rows]) for k in rows[0]})
    print(tabulate(lines, headers="keys", tablefmt="github"))


def our_time(seed):
    """As for the peer, imports, compiling and scoring are not on the clock."""
    import gymnasium

    import maze_gym
    from maze_agents import Reinforce

    train, test = (gymnasium.make("Mazes-v0", split=split) for split in ("train", "test"))
    Reinforce(train).train(1000)
    planned = Reinforce(train).settings.episodes
    agent, seconds = Reinforce(train, seed=seed, episodes=planned), 0.0
    while maze_gym.evaluate(test, agent).shortest < SHARE:
        assert agent.episode < agent.settings.episodes, "it never got there"
        began = time.perf_counter()
        agent.train(10 * agent.settings.batch_episodes)
        seconds += time.perf_counter() - began
    return seconds


def race():
    ours = [our_time(seed) for seed in SEEDS]
    print(f"Our seconds to {SHARE:.0%}:", *(f"{seconds:.2f}" for seconds in ours), flush=True)
    peer = sys.executable, HERE / "peers/stable_baselines_mazes.py"
    for seed in SEEDS:
        print("The peer:", output_of(*peer, seed, SHARE, HANDICAP * median(ours)), flush=True)


if __name__ == "__main__":
    {"scores": scores, "race": race}[sys.argv[1]](*sys.argv[2:])
