import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import maze_agents
from maze_gym import Cell, InputError, Maze, MazeEnv, evaluate, grade, load_maze, solve
from maze_gym.exact.tables import table_of

STEPS = (-1, 0), (0, 1), (1, 0), (0, -1)


def make(maze, **options):
    return gymnasium.make("Maze-v0", maze=maze, **options)


def at_random(env):
    return evaluate(env, np.full((env.observation_space.n, 4), 0.25))


def test_the_textbooks_figures():
    assert at_random(make("gridworld-4x4")).values[:4] == pytest.approx([0, -14, -20, -22])
    env = make("gridworld-5x5")
    assert at_random(env).values[:5].round(2).tolist() == [3.31, 8.79, 4.43, 5.32, 1.49]
    assert solve(env).values[:5].round(2).tolist() == [21.98, 24.42, 21.98, 19.42, 17.48]
    assert solve(make("windy")).value == pytest.approx(-15)
    assert solve(make("cliff")).value == pytest.approx(-13)
    assert round(solve(make("russell-norvig")).value, 4) == 0.7453
    last_step_costs = make("russell-norvig", goal_reward=0.96, trap_reward=-1.04)
    assert round(solve(last_step_costs).value, 4) == 0.7053
    assert solve(make("saito")).value == pytest.approx(0.6561)
    assert round(at_random(make("saito")).value, 4) == -0.1034


def test_the_cliff_moves_as_gymnasiums():
    ours, theirs = MazeEnv("cliff"), gymnasium.make("CliffWalking-v1").unwrapped
    assert all(ours.P[state] == theirs.P[state] for state in range(37))


def test_the_wind_is_added_to_the_move():
    env, wind = MazeEnv("windy"), [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]
    for row, column, action in np.ndindex(7, 10, 4):
        down, right = STEPS[action]
        to = np.clip(row + down - wind[column], 0, 6) * 10 + np.clip(column + right, 0, 9)
        if (row, column) != (3, 7):
            assert env.P[row * 10 + column][action] == [(1, to, -1, to == 37)]


def test_options_override_a_world():
    assert solve(make("saito"), 0.5).value == 0.5**4
    assert MazeEnv(load_maze('grid = ["SG"]\nslip_back = 0.5'), slip=0).table.deterministic
    assert solve(make("cliff", cell_reward={(2, 5): -1.5})).value == pytest.approx(-13.5)
    assert MazeEnv("cliff", start=(0, 0)).P[36][1] == [(1, 0, -100, False)]
    moved = load_maze('grid = ["S.G"]\n[legend]\nG = 5', goal=(0, 1))
    assert moved.rules.cell_reward == {} and solve(moved).value == 1


def random_world(seed):
    random = np.random.default_rng(seed)

    def some(values):
        places = [place for place in floor if random.random() < 0.15]
        return {place: values[random.integers(len(values))] for place in places}

    while True:
        shape = random.integers(1, 5, size=2)
        cells = random.choice(5, size=shape, p=[0.55, 0.1, 0.15, 0.12, 0.08])
        maze = Maze(cells, *(random.random((2, *shape)) < 0.15))
        places = list(map(tuple, maze.positions.tolist()))
        floor = [place for place in places if cells[place] in (Cell.FLOOR, Cell.START)]
        options = {
            "slip_left": 0.25,
            "slip_right": 0.125,
            "slip_back": 0.0625,
            "step_reward": random.choice([-1, -0.25, 0.5]),
            "goal_reward": random.choice([-1, 3]),
            "trap_reward": -2,
            "bump_reward": random.choice([-3, 0, 0.25]),
            "cell_reward": {p: random.integers(-4, 3) for p in places if random.random() < 0.25},
            "jump": some(places),
            "launch": some(places),
            "wind": random.integers(-2, 3, shape[1]).tolist(),
        }
        options = {name: value for name, value in options.items() if random.random() < 0.45}
        try:
            return make(maze, **options), options
        except InputError:
            continue


def by_hand(maze, options, place, heading):
    """Where a move ends and what it pays, one cell at a time, as docs/worlds.md tells it."""
    own = options.get("cell_reward", {})
    jumps, launches = options.get("jump", {}), options.get("launch", {})

    def step(place, heading):
        return maze.position(maze.moves()[maze.states[place], heading])

    def arriving(place):
        usual = {
            Cell.GOAL: options.get("goal_reward", 1),
            Cell.TRAP: options.get("trap_reward", 0),
        }.get(maze.cells[place], options.get("step_reward", 0))
        return usual if place in launches else own.get(place, usual)

    if place in launches:
        return launches[place], own.get(place, arriving(launches[place]))
    rise = options.get("wind", [0] * 4)[place[1]] - STEPS[heading][0]
    to = step(place, heading) if heading % 2 else place
    for _ in range(abs(rise)):
        to = step(to, 0 if rise > 0 else 2)
    if to != place and to in jumps:
        return jumps[to], own.get(to, arriving(jumps[to]))
    bumped = to == place == step(place, heading)
    return to, options.get("bump_reward", arriving(to)) if bumped else arriving(to)


def model_by_hand(maze, options):
    """[state, action, next state] chances, and [state, action] mean rewards."""
    count = len(maze.positions)
    chances, rewards = np.zeros((count, 4, count)), np.zeros((count, 4))
    slips = [options.get(f"slip_{side}", 0) for side in ("right", "back", "left")]
    for state, action, turn in np.ndindex(count, 4, 4):
        if maze.cells[place := maze.position(state)] in (Cell.FLOOR, Cell.START):
            chance = [1 - sum(slips), *slips][turn]
            to, reward = by_hand(maze, options, place, (action + turn) % 4)
            chances[state, action, maze.states[to]] += chance
            rewards[state, action] += chance * reward
    return chances, rewards


def iterated(chances, rewards, gamma, sweeps):
    q = np.zeros_like(rewards)
    for _ in range(sweeps):
        q = rewards + gamma * chances @ q.max(axis=1)
    return q


@pytest.mark.parametrize("first", range(0, 120, 30))
def test_random_worlds_agree_with_plain_value_iteration(first):
    for seed in range(first, first + 30):
        env, options = random_world(seed)
        maze = env.unwrapped.maze
        model = model_by_hand(maze, options)
        for gamma in (0, 0.5, 0.9):
            solution = solve(env, gamma)
            assert np.allclose(solution.q_values, iterated(*model, gamma, 300)), seed
        assert grade(env, solution.policy, 0.9), seed
        assert np.allclose(solve(env, 1, horizon=7).q_values, iterated(*model, 1, 7)), seed
        assert load_maze(f"{maze}\n") == maze == pickle.loads(pickle.dumps(maze))
        whole = maze.with_rules(env.unwrapped.rules)
        assert MazeEnv(f"{whole}\n").P == env.unwrapped.P


def test_undiscounted_worlds_agree_with_plain_value_iteration():
    """Where every step costs, or none pays, the iteration from 0 finds the optimum."""
    checked = 0
    for seed in range(100):
        env, options = random_world(seed)
        table = table_of(env)
        on_the_way = table.reward[~table.terminated].max(initial=-1)
        if on_the_way < 0 or table.reward.max() <= 0:
            model = model_by_hand(env.unwrapped.maze, options)
            sooner, later = (iterated(*model, 1, sweeps).max(axis=1) for sweeps in (1000, 2000))
            values, settled = solve(env, 1).values, abs(sooner - later) < 1e-9
            assert np.allclose(values[settled], later[settled]), seed
            assert (values[~settled] <= later[~settled] + 1e-3).all(), seed
            checked += 1
    assert checked > 10


def outcomes(env, state, action):
    return {outcome[1:] for outcome in env.unwrapped.P[state][action] if outcome[0]}


def test_the_single_env_samples_the_table():
    for seed in range(30):
        env, _ = random_world(seed)
        state = env.reset(seed=seed)[0]
        for action in np.random.default_rng(seed).integers(4, size=50):
            after, reward, ended, *_ = env.step(action)
            assert (after, reward, ended) in outcomes(env, state, action)
            state = env.reset()[0] if ended else after


EVERYTHING = {
    "maze": "saito",
    "slip_left": 0.2,
    "slip_back": 0.1,
    "bump_reward": -0.5,
    "jump": {(2, 2): (0, 0)},
    "launch": {(0, 1): (2, 3)},
    "wind": [0, 0, 0, 1],
}


def test_the_vector_env_pays_what_the_table_says():
    envs = gymnasium.make_vec("Maze-v0", 500, max_episode_steps=8, **EVERYTHING)
    single, random = MazeEnv(**EVERYTHING), np.random.default_rng(0)
    states, waiting = envs.reset(seed=0)[0], np.zeros(500, dtype=bool)
    for actions in random.integers(4, size=(20, 500)):
        after, rewards, ended, cut, _ = envs.step(actions)
        for at in np.flatnonzero(~waiting):
            step = after[at], rewards[at], ended[at]
            assert step in outcomes(single, states[at], actions[at])
        assert not rewards[waiting].any() and (after[waiting] == 7).all()
        states, waiting = after, ended | cut


def mean_return_of_random_actions(env):
    agent = maze_agents.SoftmaxPolicyGradient(
        env, alpha=1e-12, episodes=20_000, gamma=0.9, defaults="sources"
    )
    assert agent.engine.uses_compiled_loop
    return maze_agents.learning_curves(agent, 1)["episode/discounted_return"][1:].mean()


@pytest.mark.slow
def test_the_compiled_loop_earns_the_exact_value():
    env = make(**EVERYTHING)
    assert mean_return_of_random_actions(env) == pytest.approx(at_random(env).value, abs=0.03)


def test_a_task_with_no_end_has_a_time_limit_and_a_verdict():
    env = make("gridworld-5x5")
    env.reset()
    ends = [env.step(0)[2:4] for _ in range(1000)]
    assert ends == [(False, False)] * 999 + [(False, True)]
    assert grade(env, solve(env).policy)
    report = grade(env, np.zeros(25, dtype=int))
    assert not report and "goal" not in str(report)
    with pytest.raises(InputError, match="has no goal"):
        make("S..\n...")


def test_the_nearer_goal_is_not_optimal_if_the_farther_pays_more():
    env = make("GS..G\n", cell_reward={(0, 4): 2})
    assert grade(env, np.full(5, 1), 0.9) and not grade(env, np.full(5, 3), 0.9)
    assert grade(env, np.full(5, 3), 0.5) and not grade(env, np.full(5, 1), 0.5)


@pytest.mark.filterwarnings("error")
def test_the_regret_of_a_dead_end_is_laid_on_the_way_in():
    env = make(".#.SG\n", jump={(0, 2): (0, 0)}, step_reward=-1)
    assert grade(env, np.full(4, 3), 1).shares.tolist() == [0, 0, 1, 0]


def test_a_time_limit_that_stops_the_optimum_fails_it():
    env = make("cliff", max_episode_steps=12)
    assert "time limit is too short" in str(grade(env, solve(env).policy))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"cell_reward": {(9, 0): 1}}, "outside the 3 x 4"),
        ({"cell_reward": {(1, 1): 1}}, "on a block"),
        ({"cell_reward": {(0, 0): float("nan")}}, "finite number"),
        ({"cell_reward": 3}, "1,3=-1"),
        ({"jump": {(0, 3): (0, 0)}}, "on a goal"),
        ({"jump": {(0, 0): (-1, 0)}}, "at least 0"),
        ({"jump": "0,0=1"}, "not a row and a column"),
        ({"jump": "0,0=0,1", "launch": "0,0=0,1"}, "both a jump and a launch"),
        ({"jump": "0,0=start", "start": [(2, 0), (2, 1)]}, "there are 2"),
        ({"wind": [1, 1]}, "each of 4 columns"),
        ({"wind": [0.5] * 4}, "whole number"),
        ({"slip": 0.8, "slip_back": 0.3}, "add up to 1.1"),
        ({"jump": "0,2=start 1,3=start"}, "cannot be reached"),
    ],
)
def test_bad_rules_are_named(options, message):
    with pytest.raises(InputError, match=message):
        MazeEnv("saito", **options)


# Wait to grow (0), or cut (1) for a reward; the third action sells the land.
FOREST = [
    [[(0.1, 0, 0, False), (0.9, 1, 0, False)], [(1, 0, 0, False)], [(1, 0, 1, True)]],
    [[(0.5, 0, 0, False), (0.5, 1, 4, False)], [(1, 0, 1, False)], [(1, 1, 2, True)]],
]


def test_an_mdp_has_exact_answers_and_the_compiled_loop():
    env = gymnasium.make("Mdp-v0", P=FOREST, start=[0.2, 0.8])
    check_env(env.unwrapped, skip_render_check=True)
    waiting = np.linalg.solve(np.eye(2) - 0.9 * np.array([[0.1, 0.9], [0.5, 0.5]]), [0, 2])
    assert solve(env, 0.9).value == pytest.approx(waiting @ [0.2, 0.8])
    value = evaluate(env, np.full((2, 3), 1 / 3), 0.9).value
    assert mean_return_of_random_actions(env) == pytest.approx(value, abs=0.06)


def test_an_mdp_is_sampled_by_its_own_chances():
    env = pickle.loads(pickle.dumps(gymnasium.make("Mdp-v0", P=FOREST, start=[0.2, 0.8])))
    env.reset(seed=0)
    single = np.array([(env.reset()[0], env.step(0)[0]) for _ in range(4000)]).T
    envs = gymnasium.make_vec("Mdp-v0", 4000, P=FOREST, start=[0.2, 0.8])
    for before, after in [single, (envs.reset(seed=0)[0], envs.step(np.zeros(4000, int))[0])]:
        found = before.mean(), after[before == 0].mean(), after[before == 1].mean()
        assert found == pytest.approx((0.8, 0.9, 0.5), abs=0.04)
    for wrong in (lambda: env.step(3), lambda: envs.step(np.full(4000, 3))):
        with pytest.raises(InputError, match="from 0 to 2"):
            wrong()


@pytest.mark.parametrize(
    "table, start, message",
    [
        ([], 0, "every state"),
        ({1: {0: [(1, 1, 0, True)]}}, 0, "count from 0"),
        ([[[]]], 0, "must list"),
        ([[[(1, 0, 0)]]], 0, "must list"),
        ([[[(1, 0, 0, True)]], []], 0, "same number of actions"),
        ([[[(1.2, 0, 0, True), (-0.2, 0, 0, True)]]], 0, r"P\[0\]\[0\] must add up"),
        ([[[(1, 0.5, 0, True)]]], 0, "does not exist"),
        ([[[(1, 0, True, 5)]]], 0, "true or false"),
        (FOREST, 2, "start must be"),
        (FOREST, [0, 1, 0], "add up to 1"),
    ],
)
def test_a_bad_mdp_is_refused(table, start, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make("Mdp-v0", P=table, start=start)
