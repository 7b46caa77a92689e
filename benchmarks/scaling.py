"""Time what users call at two sizes, about ten times apart, each in a process of its own.

Usage: python benchmarks/scaling.py [WORD ...]

Times are medians of three, and leave out imports and compiling, except in the rows for whole
commands. Memory is the process's peak.
"""

import contextlib
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np
from PIL import Image
from tabulate import tabulate

import maze_agents
import maze_gym
from maze_agents.cli import main
from maze_agents.planning import value_iteration
from maze_gym.drawing.picture import draw_picture, encode_png

TRAIN = Path(__file__).resolve().parent.parent / "train.py"


def maze_env(side, **options):
    return gymnasium.make("Maze-v0", maze=f"wilson:{side}x{side},seed=7,loops=0.1", **options)


def loading(kind):
    def prepare(side):
        floor = np.random.default_rng(0).random((side, side)) > 0.3
        rows = "\n".join(map("".join, np.where(floor, ".", "@")))
        if kind == "png":
            Image.fromarray(floor).save("maze", "PNG")
        elif kind == "csv":
            np.savetxt("maze", ~floor, "%d", ",")
        elif kind == "wall drawing":
            maze_gym.save_maze(maze_gym.generate("dfs", side, side), "maze")
        else:
            header = f"type octile\nheight {side}\nwidth {side}\nmap\n"
            Path("maze").write_text(header + rows if kind == "map" else rows.replace("@", "#"))
        return lambda: maze_gym.load_maze("maze")

    return prepare


def on_env(work, **options):
    def prepare(side):
        env = maze_env(side, **options)
        env.reset()
        return lambda: work(env)

    return prepare


def at_random(env):
    return np.full((env.observation_space.n, 4), 0.25)


def training(axis, **options):
    return lambda size: lambda: maze_agents.train(**options, **{axis: size})


def short_episodes(kind):
    def prepare(side):
        agent = kind(maze_env(side, goal=(0, 1)), episodes=100_000, max_steps=50)
        return agent.train

    return prepare


def quietly(words):
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(list(map(str, words))) == 0


def after_a_run(command):
    def prepare(seeds):
        runs = [maze_agents.train("softmax-pg", seeds=seeds, episodes=100).folder for _ in "ab"]
        if command == "compare":
            return lambda: quietly(["compare", *runs])
        (runs[0] / "summary.json").unlink()
        return lambda: maze_agents.resume(runs[0])

    return prepare


def sweeping(trials):
    return lambda: quietly(["sweep", "--alpha", *np.linspace(0.1, 0.9, trials)])


def on_a_set(work):
    def prepare(side):
        env = gymnasium.make("Mazes-v0", mazes=f"wilson:{side}x{side},loops=0.1", split="test")
        return lambda: work(env)

    return prepare


def evaluate_a_module(env):
    import torch

    torch.manual_seed(0)
    inputs = int(np.prod(env.observation_space.shape))
    module = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(inputs, 4))
    return str(maze_gym.evaluate(env, module, mazes=100))


def testing(command):
    def prepare(size):
        run = maze_agents.train("reinforce", mazes="wilson:6x6", episodes=50_000, test_mazes=10)
        return lambda: quietly(["test", run.folder, *command.format(size).split()])

    return prepare


SIDES, SMALL_SIDES, SEEDS = (316, 1000), (63, 200), (1000, 10_000)
WORK = {
    "generate dfs, side": (SIDES, lambda side: lambda: maze_gym.generate("dfs", side, side)),
    "generate wilson with loops, side": (
        SIDES,
        lambda side: lambda: maze_gym.generate("wilson", side, side, 1, 0.1),
    ),
    **{
        f"load {kind}, side": (SIDES, loading(kind))
        for kind in ("wall drawing", "block grid", "csv", "map", "png")
    },
    "make an env, side": (
        SIDES,
        on_env(lambda env: gymnasium.make("Maze-v0", maze=env.unwrapped.maze)),
    ),
    "draw a PNG, side": (SIDES, on_env(lambda env: encode_png(draw_picture(env.unwrapped.maze)))),
    "render 10 frames, side": (
        SIDES,
        on_env(lambda env: [env.render().size for _ in range(10)], render_mode="rgb_array"),
    ),
    "solve, side": (SIDES, on_env(maze_gym.solve)),
    "solve with slip, side": (SMALL_SIDES, on_env(maze_gym.solve, slip=0.2)),
    "evaluate, side": (SIDES, on_env(lambda env: maze_gym.evaluate(env, at_random(env)))),
    "grade, side": (SIDES, on_env(lambda env: str(maze_gym.grade(env, at_random(env))))),
    **{
        f"train {name}, seeds": (SEEDS, training("seeds", agent=name))
        for name in ("q", "sarsa", "dyna-q", "softmax-pg", "reinforce")
    },
    **{
        f"train {name}, seeds": ((10, 100), training("seeds", agent=name))
        for name in ("actor-critic", "ppo", "dqn")
    },
    "train q, episodes": ((10**6, 10**7), training("episodes")),
    "train q on FrozenLake-v1, episodes": (SEEDS, training("episodes", env="FrozenLake-v1")),
    "100,000 short softmax-pg episodes, side": (
        SIDES,
        short_episodes(maze_agents.SoftmaxPolicyGradient),
    ),
    "sweep, trials": ((4, 40), sweeping),
    "resume at the end, seeds": (SEEDS, after_a_run("resume")),
    "compare two runs, seeds": (SEEDS, after_a_run("compare")),
    "make a set of 8 x 8 mazes, count": (
        (10**4, 10**5),
        lambda count: lambda: maze_gym.MazeSet("wilson:8x8", train_mazes=count),
    ),
    "reset 1,000 times on a set, side": (
        (10, 32),
        on_a_set(lambda env: [env.reset() for _ in range(1000)]),
    ),
    "evaluate a module on 100 mazes, side": ((10, 32), on_a_set(evaluate_a_module)),
    "train reinforce on a set, episodes": (
        (20_000, 200_000),
        training("episodes", agent="reinforce", mazes="wilson:8x8"),
    ),
    "test on 8 x 8 mazes, count": ((1000, 10_000), testing("--mazes wilson:8x8 --count {}")),
    "test on 20 mazes, side": ((20, 63), testing("--mazes wilson:{0}x{0} --count 20")),
    "solve by value iteration, side": (
        (20, 63),
        on_env(lambda env: max(sweep.number for sweep in value_iteration(env))),
    ),
}


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def measure(name, size):
    sizes, prepare = WORK[name]
    prepare(max(sizes[0] // 5, 2))()
    seconds = np.median([timed(prepare(size)) for _ in range(3)])
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def run(*command, **variables):
    with tempfile.TemporaryDirectory() as scratch:
        return subprocess.check_output(
            [sys.executable, *command],
            cwd=scratch,
            env=os.environ | variables,
            stderr=subprocess.DEVNULL,
        )


def whole_commands():
    with tempfile.TemporaryDirectory() as empty_cache:
        for agent in ("q", "reinforce"):
            first = timed(
                lambda agent=agent: run(TRAIN, "--agent", agent, NUMBA_CACHE_DIR=empty_cache)
            )
            yield f"train.py --agent {agent}, first run", f"{first:.2f} s"
    for flags in ("--help", "--agent q", "--agent reinforce"):
        times = [timed(lambda flags=flags: run(TRAIN, *flags.split())) for _ in range(5)]
        yield f"train.py {flags}", f"{np.median(times):.2f} s"


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(sys.argv[2], int(sys.argv[3]))))
        sys.exit()
    rows = []
    for name, (sizes, _) in WORK.items():
        if all(word in name for word in sys.argv[1:]):
            results = [
                json.loads(run(Path(__file__).resolve(), "--one", name, str(size)))
                for size in sizes
            ]
            (small, _), (large, memory) = results
            rows.append(
                [
                    f"{name} {sizes[0]:,} and {sizes[1]:,}",
                    f"{small:.2g} s",
                    f"{large:.2g} s",
                    f"{large / small:.1f}x",
                    f"{memory:,.0f} MB",
                ]
            )
    print(tabulate(rows, ["Work", "Small", "Large", "Growth", "Memory, large"], "github"))
    if not sys.argv[1:]:
        print("", tabulate(whole_commands(), ["Command", "Time"], "github"), sep="\n")
