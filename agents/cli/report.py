"""Tell what a run learned."""

from typing import Any

from maze_gym import MazeEnv
from maze_gym.exact.policies import best_actions, follow
from maze_gym.wording import counted

from ..experiment.folder import Run
from .terminal import print_maze


def learned_path(run: Run) -> list[int]:
    """The first seed's greedy path, if the run's states are its maze's cells."""
    if run.settings["maze"] is None or run.maze is None or run.table is None:
        return []
    return follow(MazeEnv(run.maze).table, run.table.argmax(axis=1))


def print_report(run: Run) -> None:
    if run.maze and run.table is not None and (path := learned_path(run)):
        print_maze(run.maze, best_actions(run.table), path)
    if not run.finished:
        print("The run has not finished; this is its last checkpoint.")
        return
    summary = run.summary
    print(*_verdict(summary), *summary["advice"], sep="\n")


def _verdict(summary: dict[str, Any]) -> list[str]:
    seeds, solved = summary["seeds"], summary["solved"]
    work = f"{counted(summary['steps'], 'env step')}."
    if solved is None:
        return [
            f"Mean return in the last tenth of the run: {summary['final_return']:.4g}. {work}",
            f"No exact curves: {summary['why_not_exact']}.",
        ]
    tolerance = summary["solved_tolerance"]
    standard = f"within {tolerance:.0%} of optimal" if tolerance else "optimal"
    if seeds > 1:
        verdict = f"Solved by {solved:,} of {seeds:,} seeds: their greedy policies are {standard}."
        verdict = verdict if solved else f"Not solved by any of the {seeds:,} seeds."
    elif solved:
        verdict = f"Solved: the greedy policy is {standard}."
    else:
        verdict = f"Not solved: the greedy policy is not {standard}."
    regret, optimum = (_number(summary[name]) for name in ("regret", "optimal_value"))
    share = "" if summary["relative_regret"] is None else f" ({summary['relative_regret']:.1%})"
    return [
        verdict,
        _route(summary),
        f"Regret as it acts: {regret}{share}, from an optimal value of {optimum}. {work}",
    ]


def _route(summary: dict[str, Any]) -> str:
    steps, shortest = summary["greedy_path_steps"], summary["shortest_path_steps"]
    if not summary["deterministic"]:
        return f"Moves can slip. The greedy policy's regret is {_number(summary['greedy_regret'])}."
    whose = "The first seed's" if summary["seeds"] > 1 else "The"
    walk = "does not reach a goal" if steps is None else f"takes {counted(steps, 'step')}"
    route = f"{whose} greedy path {walk}; the shortest possible is {shortest}."
    if steps == shortest and not summary["first_seed_solved"]:
        route += " But from another start, or if a tie falls otherwise, it goes wrong."
    return route


def _number(value: float | None) -> str:
    return "infinite" if value is None else f"{value:.4g}"
