"""What a finished run leaves in its folder."""

from itertools import product
from pathlib import Path

import numpy as np

from maze_gym import Action
from maze_gym.exact.scoring import Scorer

from .._engine.recorder import Recorder
from .._engine.set_recorder import SCORES, UNTRAINED, SetRecorder
from ..agent import Agent
from . import advice, folder
from .curves import as_csv
from .files import replacing, write, write_json

# The keys of a summary that are null without exact answers.
_EXACT_KEYS = (
    "solved",
    "solved_tolerance",
    "optimal_value",
    "optimal_success",
    "out_of_time",
    "regret",
    "relative_regret",
    "greedy_regret",
    "deterministic",
    "first_seed_solved",
    "greedy_path_steps",
    "shortest_path_steps",
)


def write_results(place: Path, recorder: Recorder, picture: bytes | None, path: list[int]) -> None:
    agent, by_seed = recorder.agent, recorder.by_seed()
    if picture is not None:
        write(place / folder.PICTURE, picture)
    if agent.task.states:
        _write_table(place / folder.TABLE, agent)
    write(place / folder.SEEDS, as_csv({"seed": agent.engine.seed_numbers, **by_seed}))
    # Last, because a summary is what says that a run is finished.
    write_json(place / folder.SUMMARY, _summary(recorder, path))


def _write_table(path: Path, agent: Agent) -> None:
    spaces, holds = agent.task.spaces, agent.table_holds
    names = [str(spaces.first_action + action) for action in range(spaces.actions)]
    if agent.task.maze and spaces.actions == len(Action):
        names = [action.name.lower() for action in Action]
    parts = [f"observation_{part}" for part in range(len(spaces.parts))]
    observations = product(*(range(first, first + size) for first, size in spaces.parts))
    with replacing(path) as file:
        file.write(",".join(["state", *parts, *(f"{holds}_{name}" for name in names)]).encode())
        for state, row in enumerate(agent.table, start=spaces.first_state):
            cells = ",".join(map(repr, [state, *next(observations, ()), *row.tolist()]))
            file.write(f"\n{cells}".encode())
        file.write(b"\n")


def _summary(recorder: Recorder, path: list[int]) -> dict[str, object]:
    agent, by_seed, scorer = recorder.agent, recorder.by_seed(), recorder.scorer
    settings = agent.settings
    success_rate = float(by_seed["successes"].mean() / settings.episodes)
    summary: dict[str, object] = {
        "seeds": settings.seeds,
        "episodes": settings.episodes,
        "max_steps": settings.max_steps,
        "steps": agent.steps,
        "final_return": float(by_seed["final_return"].mean()),
        "success_rate": success_rate if scorer or agent.task.maze or agent.task.maze_set else None,
        "why_not_exact": None if recorder.is_exact else _why_not_exact(agent),
        **dict.fromkeys(_EXACT_KEYS),
        **_on_a_set(recorder),
        "advice": advice.about_view(agent.task.set_observation) if recorder.is_exact else [],
    }
    if scorer is None:
        return summary
    standard, table = scorer.standard, scorer.solution.table
    summary |= {
        "solved_tolerance": standard.tolerance,
        "optimal_value": standard.solution.value,
        "optimal_success": float(standard.best_chances @ table.start_probability[table.starts]),
        "out_of_time": bool(standard.out_of_time.any()),
        "regret": float(np.mean(by_seed["regret"])),
        "relative_regret": float(np.mean(by_seed["relative_regret"])),
        "greedy_regret": float(np.mean(by_seed["greedy_regret"])),
        "deterministic": table.deterministic,
        **_path_lengths(agent, scorer, path),
    }
    if standard.unjudged.any():
        return summary
    solved = int(by_seed["solved"].sum())
    return summary | {
        "solved": solved,
        "first_seed_solved": bool(by_seed["solved"][0]),
        "advice": advice.after_failure(agent, success_rate, bool(standard.best_chances.any()))
        if 2 * solved < settings.seeds
        else advice.foreseen(agent),
    }


def _why_not_exact(agent: Agent) -> str:
    no_test = 'only the split "train" leaves unseen mazes to test on'
    return no_test if agent.task.set_env else agent.task.why_no_table


def _on_a_set(recorder: Recorder) -> dict[str, float | None]:
    """Means over the seeds, and how many mazes each is of."""
    names, by_seed = (*SCORES, *UNTRAINED), recorder.by_seed()
    if not isinstance(recorder, SetRecorder):
        counted = product(("scored", "different"), folder.SPLITS)
        return dict.fromkeys((*names, *(f"{how}_{split}_mazes" for how, split in counted)))
    counts = {f"scored_{split}_mazes": count for split, count in recorder.counts.items()}
    counts |= {f"different_{split}_mazes": recorder.different(split) for split in folder.SPLITS}
    return {**{name: float(by_seed[name].mean()) for name in names}, **counts}


def _path_lengths(agent: Agent, scorer: Scorer, path: list[int]) -> dict[str, int | None]:
    table, steps = scorer.solution.table, len(path) - 1
    shortest = table.steps_to_goal[path[0]]
    last_move = path[-2], agent.table[path[-2]].argmax()
    arrives = table.success[last_move][table.probability[last_move].argmax()]
    return {
        "greedy_path_steps": steps if arrives and steps <= agent.settings.max_steps else None,
        "shortest_path_steps": int(shortest) if np.isfinite(shortest) else None,
    }
