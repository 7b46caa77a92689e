"""Print and draw the exact optimum of a maze."""

import json
import math
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import numpy as np

from maze_gym.arrays import Floats
from maze_gym.wording import counted

from ..experiment.env_settings import MazeSettings
from ..settings import kinds
from .maze_argument import add_maze_argument, add_world_flags, pop_maze_argument, reading, summary
from .solve_by_sweeps import add_method, solve_by_sweeps
from .terminal import output_path, print_maze, save_picture

if TYPE_CHECKING:
    from maze_gym.exact.solution import Solution


def add_arguments(parser: ArgumentParser, _: list[str]) -> None:
    add_maze_argument(parser, "MAZE", "a name, a generator spec or a file")
    parser.add_argument(
        "--gamma",
        type=float,
        metavar="X",
        help="the discount γ (default: the world's own, or 0.95)",
    )
    parser.add_argument(
        "--horizon", type=int, metavar="N", help="the steps allowed (default: no limit)"
    )
    add_method(parser)
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--json", action="store_true", help="print the whole answer as JSON")
    how.add_argument("--out", metavar="FILE", help="save a picture (.png) or the walk (.gif)")
    add_world_flags(parser)


def run(parsed: Namespace) -> None:
    from maze_gym import solve
    from maze_gym.drawing.picture import draw_picture
    from maze_gym.exact.policies import evenly, follow

    source = pop_maze_argument(parsed)
    out = parsed.out and output_path(parsed.out, [".png", ".gif"], source=source)
    env = MazeSettings(
        source, **{k: v for k, v in vars(parsed).items() if k in kinds(MazeSettings)}
    ).make()
    maze, solution = env.get_wrapper_attr("maze"), solve(env, parsed.gamma, parsed.horizon)
    if parsed.method != "exact":
        solve_by_sweeps(parsed, env, solution, out)
        return
    table = solution.table
    path, shortest = follow(table, solution.policy), table.steps_to_goal[table.starts[0]]
    if parsed.json:
        answer = {
            "gamma": solution.gamma,
            "horizon": solution.horizon,
            "value": _finite(solution.value),
            "shortest_path_steps": int(shortest) if table.has_goal else None,
            "path": maze.positions[path].tolist(),
            "positions": maze.positions.tolist(),
            "values": _finite(solution.values),
            "q_values": _finite(solution.q_values),
            "optimal_actions": solution.optimal_actions.tolist(),
        }
        print(json.dumps(answer))
        sys.stderr.writelines(f"{line}\n" for line in reading(source, maze, table))
        return

    if not table.deterministic:
        path = path if table.terminal[path[-1]] else []  # The likeliest moves may go in circles.
    if out:
        heat, label = solution.values, "optimal value"
        only_goals_count = table.has_goal and table.step_reward is not None
        if only_goals_count and _mostly_alike(heat[~table.terminal & np.isfinite(heat)]):
            heat, label = -table.steps_to_goal, "steps to a goal, negated"
        picture = draw_picture(maze, evenly(solution.optimal_actions), heat, path, label)
        save_picture(out, picture, maze, path)
    else:
        print_maze(maze, solution.optimal_actions, path)
    horizon = f" within {counted(solution.horizon, 'step')}" if solution.horizon else ""
    start = "the start" if len(table.starts) == 1 else "a random start"
    print(f"Optimal value of {start}{horizon}, at γ = {solution.gamma}: {_value_text(solution)}")
    print(summary(maze, table))


def _mostly_alike(values: Floats) -> bool:
    """Far from the goal, discounted values are too close together for shades to tell apart."""
    low, median, high = np.percentile(values, [0, 50, 100]) if len(values) else (0, 0, 0)
    return bool(median - low < 0.02 * (high - low))


def _value_text(solution: "Solution") -> str:
    scaled = solution.scale.at_start(solution.scaled_values)
    if solution.value == 0 and scaled > 0:  # It underflows.
        return f"about 1e{(math.log(scaled) + solution.scale.start_log_unit) / math.log(10):.0f}"
    return f"{solution.value:.7g}"


def _finite(values: Floats | float) -> object:
    """JSON has no infinity, so that is null."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()
