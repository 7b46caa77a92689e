"""`evaluate` and `grade` by rollouts in one env. The result is that of a set with one maze."""

import numpy as np

from ..errors import checked_integer
from ..maze import Maze
from ..time_limits import fitting_limit
from .optimum import solve
from .policies import as_probabilities, gamma_of
from .questions import Questions
from .rollouts import Rollouts, episodes_to_play, intervals_of
from .set_report import Case, SetEvaluation, SetGrade
from .tables import AnyEnv, maze_of, time_limit


def play_one(
    env: AnyEnv | Maze,
    policy: object,
    gamma: float | None,
    grades: bool = False,
    tolerance: float | None = None,
    /,
    episodes: int | None = None,
    seed: int = 0,
) -> SetEvaluation:
    solution = solve(env, gamma_of(policy) if gamma is None else gamma)
    table, maze = solution.table, maze_of(env)
    limit, questions = time_limit(env) or fitting_limit(table), Questions(env, table)
    episodes = episodes_to_play(episodes, limit, mazes=1)
    random = np.random.default_rng(checked_integer("seed", seed))
    starts = random.choice(table.states, episodes, p=table.start_probability)
    rollouts, optimum = Rollouts(solution, limit, questions, random), np.array([solution.value])
    walks = rollouts.walks(policy, starts, lambda: as_probabilities(policy, questions))
    played = rollouts.estimate(walks, episodes, optimum, tolerance)

    by_maze = {"number": np.array([0]), "maze": np.array(["maze 0"]), "optimum": optimum}
    by_maze |= {name: row for name, row in played.columns.items() if grades or name != "passed"}
    worst = [Case(0, "maze 0", maze, None, played.worst_paths[0].tolist())] if maze else []
    scored = "all", 1, solution.gamma, limit, questions.observer.is_local
    found = by_maze, worst, *scored, episodes, intervals_of(by_maze, played.regrets)
    return SetGrade(*found, played.tolerance) if grades else SetEvaluation(*found)
