"""`solve --method`: run value or policy iteration, and hold it against the exact answer."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from maze_gym import InputError, Maze
from maze_gym.wording import counted

from .terminal import print_maze, save_picture

if TYPE_CHECKING:
    from maze_gym.exact.solution import Solution
    from maze_gym.exact.tables import Env

    from ..planning import Sweep

_MAX_FRAMES = 60
_MAX_BACKUPS = 2 * 10**9  # Outcomes that are looked at, over all sweeps. It takes about a minute.


def add_method(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        choices=["exact", "value-iteration", "policy-iteration"],
        default="exact",
        help="with an iteration, --out FILE.gif shows the values spreading (default: exact)",
    )


def solve_by_sweeps(parsed: Namespace, env: Env, exact: Solution, out: Path | None) -> None:
    from maze_gym.drawing.picture import draw_picture
    from maze_gym.exact.policies import follow

    from .. import planning

    if exact.horizon is not None:
        raise InputError("--horizon is only for --method exact")
    if not np.isfinite(exact.values).all():
        raise InputError("at γ = 1 some values are infinite here, so they would never settle")
    method = getattr(planning, parsed.method.replace("-", "_"))
    maze, table = env.get_wrapper_attr("maze"), exact.table
    frames = _telling(_within_reach(method(env, exact.gamma), exact))
    last = frames[-1]
    value, gap = last.values @ table.start_probability, abs(last.values - exact.values).max()
    if parsed.json:
        answer = {
            "method": parsed.method,
            "gamma": exact.gamma,
            "sweeps": last.number,
            "value": value,
            "largest_error": gap,
            "positions": maze.positions.tolist(),
            "values": last.values.tolist(),
            "policy": last.policy.tolist(),
        }
        print(json.dumps(answer))
        return

    path = follow(table, last.policy.argmax(axis=1))
    path = path if table.terminal[path[-1]] else []
    if out is None:
        print_maze(maze, last.policy > 0, path)
    elif out.suffix.lower() == ".gif":
        _save_animation(out, maze, frames)
    else:
        save_picture(out, draw_picture(maze, last.policy, last.values, path), maze, path)
    name = parsed.method.replace("-", " ").capitalize()
    print(f"{name} settled after {counted(last.number, 'sweep')}.")
    print(f"Value of the start, at γ = {exact.gamma}: {value:.7g}")
    near = f"No state's value is more than {gap:.1g} from the exact one."
    print(near if gap else "Every state's value is the exact one.")
    if wrong := int(((last.policy > 0) & ~exact.optimal_actions).any(axis=1).sum()):
        print(f"In {counted(wrong, 'state')}, values are too alike to single out a best action.")


def _within_reach(sweeps: Iterable[Sweep], exact: Solution) -> Iterable[Sweep]:
    """Values spread one step in a sweep, so the longest way to a goal shows a task too large."""
    table = exact.table
    allowed = _MAX_BACKUPS // table.reward.size
    needed = table.steps_to_goal[np.isfinite(table.steps_to_goal)].max(initial=0)
    for sweep in sweeps:
        if max(sweep.number, needed) > allowed:
            raise InputError(
                f"this needs over {allowed:,} sweeps of {table.states:,} states; use --method exact"
            )
        yield sweep


def _telling(sweeps: Iterable[Sweep]) -> list[Sweep]:
    """The first, the last, and an even sample of those that look unlike the one before."""
    kept: list[Sweep] = []
    shown, count, stride = None, 0, 1
    for sweep in sweeps:
        if (
            shown is None
            or abs(sweep.values - shown.values).max() > np.ptp(sweep.values) / 50
            or not np.array_equal(sweep.policy, shown.policy)
        ):
            if count % stride == 0:
                kept.append(sweep)
            if len(kept) > _MAX_FRAMES:
                kept, stride = kept[::2], 2 * stride
            shown, count = sweep, count + 1
    return kept if kept[-1] is sweep else [*kept, sweep]


def _save_animation(out: Path, maze: Maze, sweeps: list[Sweep]) -> None:
    from maze_gym.drawing.chart import Chart
    from maze_gym.drawing.legend import HeatScale
    from maze_gym.drawing.painter import Painter

    from ..experiment.files import replacing

    chart, scale = Chart.of_maze(maze), HeatScale.spanning("", np.array([s.values for s in sweeps]))
    frames = []
    for sweep in sweeps:
        painter = Painter(chart, scale._replace(label=f"value after sweep {sweep.number:,}"))
        decided = np.ptp(sweep.policy, axis=1, keepdims=True) > 0  # No arrows where all tie.
        frames.append(painter.paint(sweep.policy * decided, sweep.values))
    pauses = [max(100, min(500, 6000 // len(frames)))] * (len(frames) - 1) + [2000]
    with replacing(out) as file:
        frames[0].save(
            file, "GIF", save_all=True, append_images=frames[1:], duration=pauses, loop=0
        )
    print(f"Saved {out}")
