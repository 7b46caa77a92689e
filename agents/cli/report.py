"""Tell what a run learned."""

from typing import Any

from maze_gym import MazeEnv
from maze_gym.exact.policies import best_actions, follow
from maze_gym.wording import NO_VERDICT, counted

from ..experiment.folder import SPLITS, Run
from .terminal import print_maze, without_repeats


def learned_path(run: Run) -> list[int]:
    """The first seed's greedy path, if the run's states are its maze's cells."""
    if run.settings["maze"] is None or run.maze is None or run.table is None:
        return []
    return follow(MazeEnv(run.maze, **run.settings["maze"]).table, run.table.argmax(axis=1))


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
    if summary.get("test_shortest") is not None:
        return [*_on_a_set(summary), work]
    if summary.get("why_not_exact"):
        return [
            f"Mean return in the last tenth of the run: {summary['final_return']:.4g}. {work}",
            f"No exact curves: {summary['why_not_exact']}.",
        ]
    tolerance = summary["solved_tolerance"]
    standard = f"within {tolerance:.0%} of optimal" if tolerance else "optimal"
    # Runs stored by earlier releases lack the keys on the time limit.
    limit = f"the time limit of {counted(summary.get('max_steps', 0), 'step')}"
    if solved is None or summary["optimal_value"] is None:  # Earlier releases counted seeds there.
        return [f"{NO_VERDICT} Lower --gamma. {work}"]
    if summary.get("out_of_time"):
        verdict = (
            f"Not solved: from at least one start, even the optimum reaches no goal within {limit}."
        )
    elif seeds > 1:
        verdict = f"Solved by {solved:,} of {seeds:,} seeds: their greedy policies are {standard}."
        verdict = verdict if solved else f"Not solved by any of the {seeds:,} seeds."
    elif solved:
        verdict = f"Solved: the greedy policy is {standard}."
    else:
        verdict = f"Not solved: the greedy policy is not {standard}."
    has_goal = summary["shortest_path_steps"] is not None
    if solved and has_goal and (chance := summary.get("optimal_success", 1)) < 0.9995:
        verdict += (
            f" The optimum itself reaches a goal in {chance:.1%} of episodes, within {limit}."
        )
    regret, optimum = (_number(summary[name]) for name in ("regret", "optimal_value"))
    relative = summary["relative_regret"]
    share = "" if relative is None or relative > 1e6 else f" ({relative:.1%})"
    return [
        verdict,
        _route(summary),
        f"Regret as it acts: {regret}{share}, from an optimal value of {optimum}. {work}",
    ]


def _on_a_set(summary: dict[str, Any]) -> list[str]:
    train, test = (
        counted(summary[f"scored_{split}_mazes"], "maze")
        + without_repeats(summary[f"scored_{split}_mazes"], summary.get(f"different_{split}_mazes"))
        for split in SPLITS
    )
    regrets = (summary[f"{name}_regret"] for name in ("test", "untrained_test", "train"))
    means = f" These are means over {summary['seeds']:,} seeds." * (summary["seeds"] > 1)
    return [
        f"On {test} that it has never seen, the greedy policy walks a shortest path in "
        f"{summary['test_shortest']:.1%} (untrained: {summary['untrained_test_shortest']:.1%}).",
        f"On {train} from training, it does in {summary['train_shortest']:.1%}.",
        "Regret as it acts: {} on the unseen mazes (untrained: {}), and {} on those from "
        "training.".format(*map(_number, regrets))
        + means,
    ]


def _route(summary: dict[str, Any]) -> str:
    steps, shortest = summary["greedy_path_steps"], summary["shortest_path_steps"]
    is_one, regret = summary["seeds"] == 1, summary["greedy_regret"]
    whose = "policy's" if is_one else "policies' mean"
    if shortest is None:
        return f"There is no goal to reach. The greedy {whose} regret is {_number(regret)}."
    if not summary["deterministic"]:
        route = f"Moves can slip. The greedy {whose} regret is {_number(regret)}."
        is_close = regret is not None and regret <= 0.01 * abs(summary["optimal_value"] or 0)
        if is_one and is_close and not summary["solved"] and not summary.get("out_of_time"):
            route += (
                " That is small, but from some start, or if ties fall badly, it reaches a goal too"
                " seldom or gains too little by it."
            )
        return route
    walk = "does not reach a goal" if steps is None else f"takes {counted(steps, 'step')}"
    if steps is None and "max_steps" in summary:
        walk += f" within {counted(summary['max_steps'], 'step')}"
    whose = "The" if is_one else "The first seed's"
    route = f"{whose} greedy path {walk}; the shortest possible is {shortest:,}."
    is_shortest = steps is not None and steps == shortest
    if is_shortest and not summary["first_seed_solved"] and not summary.get("out_of_time"):
        route += (
            " But it goes wrong from another start or if a tie falls otherwise, or another way"
            " pays more."
        )
    return route


def _number(value: float | None) -> str:
    return "infinite" if value is None else f"{value:.4g}"
