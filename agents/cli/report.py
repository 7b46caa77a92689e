"""Tell what a run learned."""

from typing import Any

from maze_gym import MazeEnv
from maze_gym.exact.policies import best_actions, follow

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
    work = f"{summary['steps']:,} env steps."
    if solved is None:
        return [
            f"Mean return in the last tenth of the run: {summary['final_return']:.4g}. {work}",
            f"No exact curves: {summary['why_not_exact']}.",
        ]
    tolerance, steps = summary["solved_tolerance"], summary["greedy_path_steps"]
    standard = f"within {tolerance:.0%} of optimal" if tolerance else "optimal"
    if seeds > 1:
        verdict = f"Solved by {solved:,} of {seeds:,} seeds: their greedy policies are {standard}."
        verdict = verdict if solved else f"Not solved by any of the {seeds:,} seeds."
    elif solved:
        verdict = f"Solved: the greedy policy is {standard}."
    else:
        verdict = f"Not solved: the greedy policy is not {standard}."
    walk = "does not reach a goal" if steps is None else f"takes {steps:,} steps"
    whose = "The first seed's" if seeds > 1 else "The"
    route = (
        f"{whose} greedy path{', by the likeliest moves,' if tolerance else ''} {walk}; "
        f"the shortest possible is {summary['shortest_path_steps']}."
    )
    if steps == summary["shortest_path_steps"] and not (summary["first_seed_solved"] or tolerance):
        route += " But from another start, or if a tie falls otherwise, it goes wrong."
    regret, optimum = (_number(summary[name]) for name in ("regret", "optimal_value"))
    return [
        verdict,
        route,
        f"Regret as it acts: {regret}, of an optimal value of {optimum}. {work}",
    ]


def _number(value: float | None) -> str:
    return "infinite" if value is None else f"{value:.4g}"
