"""Run maze-gym and its peers in turn on the same work, and print the median ratios.

Usage: python benchmarks/run.py [--rounds N] [WORD ...]

Words choose rows by name. The peers of those rows are installed under benchmarks/.envs. It needs
Linux (for taskset) and a C compiler. Leave the machine idle meanwhile.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path
from typing import NamedTuple

from tabulate import tabulate

HERE = Path(__file__).resolve().parent
PEERS, ENVS = HERE / "peers", HERE / ".envs"
ONE_CORE = ["taskset", "-c", "0"]


class Row(NamedTuple):
    name: str
    against: str
    measure: str  # "steps_per_second", "seconds" or "process_seconds".
    ours: list
    peers: list[list]  # The fastest of these counts.
    target: float | None = None


def peer_python(requirements: str) -> Path:
    return ENVS / Path(requirements).stem / "bin/python"


def install(python: Path) -> None:
    home = python.parents[1]
    requirements = PEERS / f"{home.name}.txt"
    wanted = requirements.read_text()
    if not (home / "installed").exists() or (home / "installed").read_text() != wanted:
        venv.create(home, with_pip=True)
        subprocess.run([home / "bin/pip", "install", "-qr", requirements], check=True)
        (home / "installed").write_text(wanted)


def rows(scratch: Path) -> list[Row]:
    python, peer = sys.executable, peer_python("requirements.txt")
    planner = peer_python("requirements-planner.txt")
    subprocess.run(["gcc", "-O2", PEERS / "q_loop.c", "-o", scratch / "q_loop"], check=True)

    def training(*flags, **options):
        return [python, HERE / "training.py", json.dumps(options), *flags]

    def command(flags):
        return [python, HERE.parent / "train.py", "--out", scratch, *flags.split()]

    def jax(*arguments):
        script = [peer, PEERS / "jax_agents.py", *arguments]
        return [script, ONE_CORE + script]

    rate, whole = "steps_per_second", "process_seconds"
    q, c_loop = (
        training(agent="q", seeds=1000, episodes=10_000),
        [[scratch / "q_loop", 1000, 10_000]],
    )
    # The JAX baseline's batch, number of updates and step size.
    like_jax = {"batch_episodes": 16, "episodes": 4800, "learning_rate": 0.01}
    like_jax_flags = " ".join(
        f"--{name.replace('_', '-')} {value}" for name, value in like_jax.items()
    )
    textbook = [[peer, PEERS / "reinforce_textbook.py", 500, scratch / "textbook"]]
    table = [
        Row("q, 1,000 seeds, two cores", "C, one core", rate, q, c_loop, 1.3),
        Row("q, 1,000 seeds, one core", "C, one core", rate, ONE_CORE + q, c_loop, 0.7),
        Row(
            "q, 1,000 seeds, process",
            "C, one core",
            whole,
            command("--seeds 1000 --episodes 10000"),
            c_loop,
        ),
        Row("q, 1,000 seeds", "JAX, warm", rate, q, jax("q", 1000), 5),
        *(
            Row(
                f"reinforce, 1,000 seeds, {how}",
                "JAX, warm",
                rate,
                training(*flags, agent="reinforce", seeds=1000, **like_jax),
                jax("reinforce", 1000),
                target,
            )
            for how, flags, target in [("alone", ["--alone"], 1.5), ("run folder", [], 1.1)]
        ),
        Row(
            "reinforce, 1 seed",
            "JAX, warm",
            rate,
            training(agent="reinforce", **like_jax),
            jax("reinforce", 1),
        ),
        Row(
            "reinforce, 500 episodes, process",
            "textbook",
            whole,
            command("--agent reinforce --episodes 500"),
            textbook,
            2.5,
        ),
        Row(
            "reinforce, CartPole-v1",
            "textbook",
            rate,
            training(agent="reinforce", env="CartPole-v1", episodes=400, defaults="sources"),
            [[peer, PEERS / "cartpole_textbook.py", 400]],
            3,
        ),
    ]
    for rule in ("monte_carlo", "n_step_sarsa", "sarsa_lambda", "double_q", "prioritized_sweeping"):
        build = "gcc", "-O2", f"-DRULE={rule}", PEERS / "rule_loops.c", "-o", scratch / rule
        subprocess.run(build, check=True)
        agent, in_c = rule.replace("_", "-"), [[scratch / rule, 1000, 3000]]
        ours = ONE_CORE + training("--alone", agent=agent, seeds=1000, episodes=3000)
        table.append(Row(f"{agent}, 1,000 seeds, one core", "C, one core", rate, ours, in_c, 0.5))
    for seeds in (1, 32):
        ours = command(f"--agent reinforce --seeds {seeds} {like_jax_flags}")
        table.append(
            Row(
                f"reinforce, seeds={seeds}, process", "JAX", whole, ours, jax("reinforce", seeds), 1
            )
        )
    rejax = [peer_python("requirements-rejax.txt"), PEERS / "rejax_agents.py"]
    stable_baselines = [python, PEERS / "stable_baselines_agents.py"]
    for agent, settings, steps, targets in [
        (
            "ppo",
            {"batch_steps": 512, "epochs": 4, "minibatches": 4, "episodes": 2000},
            4096,
            (3, 10),
        ),
        (
            "dqn",
            {
                "batch_steps": 4,
                "minibatch_size": 64,
                "replay_size": 5000,
                "target_period": 20,
                "episodes": 100,
            },
            512,
            (5, 5),
        ),
    ]:
        options = {"agent": agent, "hidden": [64, 64], "learning_rate": 0.003, **settings}
        many, one = (training("--alone", seeds=seeds, **options) for seeds in (100, 1))
        theirs = [*rejax, agent, 100, steps], [*stable_baselines, agent, 4096]
        table += [
            Row(f"{agent}, 100 seeds, alone", "rejax, warm", rate, many, [theirs[0]], targets[0]),
            Row(f"{agent}, 1 seed, alone", "Stable-Baselines3", rate, one, [theirs[1]], targets[1]),
        ]
    step = HERE / "env_step.py"
    for name, their_python, env, target in [
        ("FrozenLake-v1", python, "FrozenLake-v1", 7),
        ("gym-simplegrid", peer, "gym_simplegrid:SimpleGrid-v0", 2),
    ]:
        table.append(
            Row(
                "step",
                name,
                rate,
                [python, step, "maze_gym:Maze16-v0"],
                [[their_python, step, env]],
                target,
            )
        )
    for copies in (16, 1024, 65_536):
        ours, *theirs = (
            [interpreter, HERE / "vector_step.py", library, copies]
            for interpreter, library in [(python, "maze-gym"), (peer, "gymnax"), (peer, "envpool")]
        )
        table.append(
            Row(f"vector step, {copies:,} copies", "gymnax or envpool", rate, ours, theirs, 2)
        )
    mazes_peer = peer_python("requirements-mazes.txt")
    for side, targets in [(8, (10, 2)), (32, (None, None))]:
        size, script = f"{side} x {side}", HERE / "local_step.py"
        ours, theirs = [python, script, "maze-gym", side], [[mazes_peer, script, "minigrid", side]]
        table.append(Row(f"new mazes, {size}, local", "MiniGrid", rate, ours, theirs, targets[0]))
        script, name = HERE / "new_mazes_step.py", f"new mazes, {size}, grid, 1,024 copies"
        ours = [python, script, "maze-gym", 1024, side]
        peers = {"jumanji-ended": "jumanji, resetting only ended copies"}
        if side == 8:  # At the larger size, its own wrapper is too slow to wait for.
            peers["jumanji"] = "jumanji, with its own wrapper"
        for library, against in peers.items():
            theirs = [mazes_peer, script, library, 1024, side]
            table.append(Row(name, against, rate, ours, [theirs, ONE_CORE + theirs], targets[1]))
    planning, file = HERE / "planning.py", scratch / "table.json"
    for spec in ("dfs:100x100", "dfs:100x100,loops=0.2"):
        for method, target in [("value_iteration", 20), ("value_iteration_vectorized", None)]:
            ours = [python, planning, "solve", file, spec]
            table.append(
                Row(
                    f"solve {spec}",
                    method,
                    "seconds",
                    ours,
                    [[planner, planning, method, file]],
                    target,
                )
            )
    return table


def measure(command: list, name: str) -> float:
    began = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return seconds if name == "process_seconds" else json.loads(done.stdout.splitlines()[-1])[name]


def compare(row: Row, rounds: int) -> dict:
    for part in (part for peer in row.peers for part in peer):
        if isinstance(part, Path) and part.is_relative_to(ENVS):
            install(part)
    is_rate = row.measure == "steps_per_second"
    if row.measure == "process_seconds":
        measure(row.ours, row.measure)  # The very first run compiles; scaling.py times that.
    results = []
    for _ in range(rounds):
        ours = measure(row.ours, row.measure)
        theirs = (max if is_rate else min)(measure(peer, row.measure) for peer in row.peers)
        results.append((ours, theirs, ours / theirs if is_rate else theirs / ours))
    ours, theirs, ratio = map(statistics.median, zip(*results, strict=True))

    def shown(value: float) -> str:
        return f"{float(f'{value / 1e6:.3g}'):,g}M steps/s" if is_rate else f"{value:.3g} s"

    return {
        "Work": row.name,
        "Against": row.against,
        "Ours": shown(ours),
        "Theirs": shown(theirs),
        "Ratio": f"{ratio:.2f}x",
        "Target": f"{row.target}x" + (", missed" if ratio < row.target else "")
        if row.target
        else "",
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        lines = []
        for row in rows(Path(scratch)):
            if all(word in row.name for word in arguments.words):
                lines.append(compare(row, arguments.rounds))
                print(*lines[-1].values(), sep="; ", file=sys.stderr)
    print(tabulate(lines, headers="keys", tablefmt="github"))
