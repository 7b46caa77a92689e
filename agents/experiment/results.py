"""What a finished run leaves in its folder."""

from pathlib import Path
from typing import Any

import numpy as np

from maze_gym import Action
from maze_gym.exact.scoring import SOLVED_TOLERANCE

from ..agent import Agent
from . import advice, folder
from .curves import as_csv
from .files import replacing, write, write_json
from .recorder import Recorder


def write_results(place: Path, recorder: Recorder, picture: bytes | None, path: list[int]) -> None:
    agent, by_seed = recorder.agent, recorder.by_seed()
    if picture is not None:
        write(place / folder.PICTURE, picture)
        _write_table(place / folder.TABLE, agent)
    write(place / folder.SEEDS, as_csv({"seed": agent.seed_numbers, **by_seed}))
    # Last, because a summary is what says that a run is finished.
    write_json(place / folder.SUMMARY, _summary(recorder, path))


def _write_table(path: Path, agent: Agent) -> None:
    spaces = agent.task.spaces
    names = [str(spaces.first_action + action) for action in range(spaces.actions)]
    if agent.task.maze and spaces.actions == len(Action):
        names = [action.name.lower() for action in Action]
    with replacing(path) as file:
        file.write(",".join(["state", *(f"{agent.table_holds}_{name}" for name in names)]).encode())
        for state, row in enumerate(agent.table, start=spaces.first_state):
            file.write(f"\n{state},{','.join(map(repr, row.tolist()))}".encode())
        file.write(b"\n")


def _summary(recorder: Recorder, path: list[int]) -> dict[str, Any]:
    agent, by_seed = recorder.agent, recorder.by_seed()
    settings, table = agent.settings, agent.task.transitions
    summary: dict[str, Any] = {
        "seeds": settings.seeds,
        "solved": None,
        "steps": agent.steps,
        "episodes": settings.episodes,
        "final_return": float(by_seed["final_return"].mean()),
        "advice": [],
    }
    if recorder.scorer is None or table is None:
        return {**summary, "why_not_exact": agent.task.why_no_table}

    solution, solved = recorder.scorer.solution, int(by_seed["solved"].sum())
    success_rate = by_seed["successes"].mean() / settings.episodes
    shortest = table.steps_to_goal[path[0]]
    last_move = path[-2], agent.table[path[-2]].argmax()
    arrives = table.success[last_move][table.probability[last_move].argmax()]
    return summary | {
        "solved": solved,
        "solved_tolerance": 0.0 if solution.by_distance else SOLVED_TOLERANCE,
        "optimal_value": solution.value,
        "regret": float(np.mean(by_seed["regret"])),
        "relative_regret": float(np.mean(by_seed["relative_regret"])),
        "greedy_regret": float(np.mean(by_seed["greedy_regret"])),
        "success_rate": float(success_rate),
        "deterministic": table.deterministic,
        "first_seed_solved": bool(by_seed["solved"][0]),
        "greedy_path_steps": len(path) - 1 if arrives else None,
        "shortest_path_steps": int(shortest) if np.isfinite(shortest) else None,
        "advice": advice.after_failure(agent, success_rate)
        if 2 * solved < settings.seeds
        else advice.foreseen(agent),
    }
