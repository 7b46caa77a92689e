import io

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation, TransformReward
from PIL import Image
from scipy.special import softmax

from maze_gym import (
    InputError,
    MazeSet,
    RecordRegret,
    Scorer,
    assert_optimal,
    evaluate,
    grade,
    load_maze,
    solve,
)
from maze_gym.exact import set_task

UP, RIGHT, DOWN, LEFT = range(4)
SCORES = "regret", "success", "shortest"


def make(mazes="wilson:3x3", **options):
    return gymnasium.make("Mazes-v0", mazes=mazes, split="all", **options)


def some_policy(observation):
    """Chances that depend on all that is seen."""
    seen = np.ravel(observation).astype(float)
    return softmax(np.sin(np.outer(range(1, 5), np.arange(1, len(seen) + 1)) @ seen))


class WallFollower:
    """It keeps its right hand on the wall, so it must remember its heading."""

    def reset(self):
        self.heading = UP

    def __call__(self, observation):
        self.heading = self.turn(observation, self.heading)
        return self.heading

    @staticmethod
    def turn(observation, heading):
        moves = ((heading + turn) % 4 for turn in (1, 0, 3, 2))
        return next(move for move in moves if not observation[move, 0, 0])


class RecurrentFollower:
    """The same, as Stable-Baselines3's recurrent models are called."""

    def predict(self, observations, state=None, episode_start=None, deterministic=False):
        assert deterministic and episode_start.all() == (state is None)
        headings = np.full(len(observations), UP) if state is None else state[0]
        actions = np.array(list(map(WallFollower.turn, observations, headings)))
        return actions, (actions,)


def play(env, policy, number, random=None):
    observation, actions, ended = env.reset(options={"maze": number})[0], 0, False
    while not ended:
        answer = policy(observation)
        action = answer if random is None else random.choice(4, p=answer)
        observation, _, terminated, truncated, info = env.step(action)
        actions, ended = actions + 1, terminated or truncated
    return actions, info


@pytest.mark.parametrize("flatten", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"observation": "grid", "slip": 0.2},
        {"observation": "local", "radius": 1, "step_reward": -0.1},
        {"observation": "pixels", "picture_size": 7},
        {"observation": "state"},
        {"observation": "position"},
    ],
)
def test_each_maze_scores_as_it_does_in_an_env_of_its_own(options, flatten, monkeypatch):
    monkeypatch.setattr(set_task, "_CELLS_AT_ONCE", 20)  # Two mazes at a time.
    wrap = FlattenObservation if flatten else lambda env: env
    env = wrap(make(max_episode_steps=9, **options))
    result = evaluate(env, some_policy, 0.9, mazes=3)
    assert result.exact and ("full sight" in str(result)) == (options["observation"] == "local")
    mazes = env.unwrapped.maze_set
    assert result.by_maze["maze"].tolist() == list(map(mazes.name, range(3)))
    for number in range(3):
        alone = wrap(gymnasium.make("Maze-v0", maze=mazes[number], **options))
        row = {name: column[number] for name, column in result.by_maze.items()}
        assert row["regret"] == pytest.approx(evaluate(alone, some_policy, 0.9).regret)
        assert row["success"] == pytest.approx(evaluate(alone, some_policy, 0.9, 9).success)
        assert row["optimum"] == pytest.approx(solve(alone, 0.9).value)
    shares = result.by_maze["relative_regret"]
    assert [case.number for case in result.worst] == np.argsort(-shares).tolist()


@pytest.mark.slow
def test_exact_scores_agree_with_playing_the_env():
    env = RecordRegret(make(["wilson:2x2", "dfs:2x3"], slip=0.2, max_episode_steps=100), 0.8)
    result, random = evaluate(env, some_policy, 0.8, mazes=4), np.random.default_rng(0)
    env.reset(seed=1)  # With the same seed, slips would follow from actions.
    infos = [play(env, some_policy, number % 4, random)[1] for number in range(200)]
    losses = [info["episode_regret"] for info in infos]
    assert abs(np.mean(losses) - result.regret) < 3 * np.std(losses) / 200**0.5
    assert np.mean([info["is_success"] for info in infos]) == pytest.approx(
        result.success, abs=0.05
    )


@pytest.mark.parametrize("table", [False, True])
def test_the_intervals_of_rollouts_hold_the_exact_scores(table):
    env = make(observation="state", slip=0.2, max_episode_steps=8)
    chances = np.random.default_rng(0).dirichlet(np.ones(4), 9)
    policy = chances if table else chances.__getitem__
    exact, played = (evaluate(env, policy, 0.5, mazes=5, episodes=n) for n in (None, 200))
    for name in ("regret", "success"):
        low, high = played.intervals[name]
        width = high - low  # One 95% interval in twenty misses, but hardly one twice as wide.
        assert low - width / 2 < getattr(exact, name) < high + width / 2 and width < 0.07


@pytest.mark.parametrize("kind", [WallFollower, RecurrentFollower])
def test_a_policy_with_memory_is_played_and_labelled(kind):
    env, follower = make(observation="local", radius=0), WallFollower()
    result = evaluate(env, kind(), mazes=250)
    assert not result.exact and result.episodes == 4 and "rollouts" in str(result)
    assert result.success == 1 == result.intervals["success"][1] > result.intervals["success"][0]
    for number in range(10):
        follower.reset()
        worth, optimum = 0.95 ** (play(env, follower, number)[0] - 1), result.by_maze["optimum"]
        assert result.by_maze["regret"][number] == pytest.approx(optimum[number] - worth)
        assert result.by_maze["shortest"][number] == np.isclose(optimum[number], worth)
    assert not grade(env, kind(), mazes=20, episodes=1)


def test_an_episode_that_times_out_loses_all_that_was_left():
    result = evaluate(make([["S..G"]], max_episode_steps=3), lambda _: LEFT, episodes=1)
    assert result.regret == pytest.approx(0.95**2) and result.success == 0


def test_memory_that_is_not_declared_gets_no_exact_score():
    env, follower = make(observation="local", radius=0), WallFollower()
    follower.reset()

    class KeepsItsOwnState:
        def predict(self, observations, state=None, episode_start=None):
            return np.where(episode_start, RIGHT, DOWN), None

    class MixesRows(torch.nn.Module):
        def forward(self, observations):
            return observations[:, :4, 0, 0].cumsum(dim=0)

    def drops_the_state(observation):
        return RecurrentFollower().predict([observation], None, np.ones(1, bool), True)

    for policy in (follower.__call__, KeepsItsOwnState(), MixesRows(), drops_the_state):
        with pytest.raises(InputError, match="with memory is scored by rollouts"):
            evaluate(env, policy, mazes=5)
    with pytest.raises(InputError, match="so it has memory"):
        Scorer(gymnasium.make("Maze16-v0", observation="local", radius=0))(RecurrentFollower())


def test_a_policy_that_turns_when_it_is_stuck_gets_no_exact_score():
    seen = []

    def policy(observation):
        seen.append(observation.tobytes())
        return DOWN if seen[-4:] == seen[-1:] * 4 else RIGHT

    with pytest.raises(InputError, match="two different actions"):
        evaluate(make(), policy, mazes=20)


def test_a_module_whose_answers_depend_on_its_batch_gets_no_exact_score():
    torch.manual_seed(0)
    nn = torch.nn
    module = nn.Sequential(nn.Flatten(), nn.Linear(63, 4), nn.BatchNorm1d(4))
    with pytest.raises(InputError, match=r"eval\(\) does for dropout and batch normalisation"):
        evaluate(make(), module, mazes=5)
    assert evaluate(make(), module.eval(), mazes=5).exact


def test_the_report_names_the_split_and_counts_repeats():
    few = MazeSet("wilson:3x3", train_mazes=3)
    once, often = (evaluate(few, some_policy, mazes=count) for count in (3, 9))
    assert "3 mazes of the train split" in str(once) and "repeats" not in str(once)
    assert often.different == 3 and "they are 3." in str(often)


def test_the_path_that_is_shown_is_from_a_start_where_the_policy_fails():
    result = evaluate(make([["S.G.S"], ["S.G.S", "....."]], observation="state"), [RIGHT] * 10)
    assert [case.path for case in result.worst] == [[4, 4], [4, 4]]


def test_a_module_for_every_cell_sees_each_maze_without_padding():
    class RightThenDown(torch.nn.Module):
        every_cell = True

        def forward(self, planes):
            logits = torch.zeros(len(planes), 4, *planes.shape[2:])
            logits[:, RIGHT, :, :-1] = logits[:, DOWN, :, -1] = 50
            return logits

    rooms = [["S.", ".G"], ["S..", "...", "..G"], ["S#", ".G"]]
    result = grade(MazeSet(rooms, "all"), RightThenDown())
    passed = {
        case.maze.cells.tobytes(): result.by_maze["passed"][case.number] for case in result.worst
    }
    assert list(passed.values()) == [False, True, True] and result.worst[0].maze.open.sum() == 3
    assert not result and "optimal in 2 of 3 mazes" in str(result)
    assert_optimal(MazeSet(rooms[:2], "all"), RightThenDown())
    assert_optimal(gymnasium.make("Maze-v0", maze=rooms[1]), RightThenDown())
    with pytest.raises(InputError, match="not at a local view"):
        grade(make(observation="local"), RightThenDown())


def test_the_worst_mazes_show_as_a_picture():
    result = evaluate(MazeSet(["dfs:3x3", "wilson:2x5"]), some_policy, mazes=5)
    shown = Image.open(io.BytesIO(result._repr_png_()))
    assert shown.size == result.picture().size > result.picture(1).size
    assert result.worst[0].name in str(result)


@pytest.mark.slow
def test_a_stable_baselines3_model_is_asked_in_batches():
    from stable_baselines3 import PPO

    env = make(observation="pixels", picture_size=36)
    model = PPO("CnnPolicy", env, seed=0)
    one_by_one = evaluate(
        env, lambda seen: model.predict(seen, deterministic=True), mazes=4, episodes=1
    )
    batched = evaluate(env, model, mazes=4)
    assert batched.exact and batched.by_maze["regret"] == pytest.approx(
        one_by_one.by_maze["regret"]
    )


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_vector_env_scores_as_one_of_its_copies(mode):
    options = {"mazes": "dfs:3x3", "observation": "local", "max_episode_steps": 5}
    envs = gymnasium.make_vec("Mazes-v0", 2, mode, split="all", **options)
    many, one = (evaluate(env, some_policy, mazes=3) for env in (envs, make(**options)))
    assert str(many) == str(one)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: evaluate(make(), np.ones((9, 4)) / 4), "a table needs"),
        (lambda: evaluate(make(observation="state"), [0, 1]), "each of the 9 cells"),
        (lambda: evaluate(make(), some_policy, mazes=0), "mazes must be"),
        (lambda: evaluate(make(), some_policy, episodes=10**9), "episodes must be"),
        (lambda: evaluate(make(), some_policy, horizon=3), "horizon= is for one maze"),
        (lambda: grade(make(), q_values=some_policy), "q_values= is for one maze"),
        (lambda: evaluate(make(), lambda _: 7, episodes=1), "takes the action 7"),
        (lambda: evaluate(make(max_episode_steps=-1), WallFollower()), "need a time limit"),
        (lambda: evaluate(TransformReward(make(), abs), some_policy), "TransformReward"),
        (lambda: evaluate(gymnasium.make("Maze16-v0"), [0] * 17, mazes=3), "is for a MazeSet"),
    ],
)
def test_refuses_what_it_cannot_score(call, message):
    with pytest.raises(InputError, match=message):
        call()


class Replay:
    """It has memory: the moves that it has made."""

    def __init__(self, moves):
        self.moves = moves

    def reset(self):
        self.left = iter(self.moves)

    def __call__(self, _):
        return next(self.left, 0)


def replaying_predictor(moves):
    def predict(observations, state, episode_start):
        step = state or 0
        return np.full(len(observations), moves[min(step, len(moves) - 1)]), step + 1

    return predict


@pytest.mark.parametrize("kind", [Replay, replaying_predictor])
def test_a_policy_with_memory_is_played_in_one_env(kind):
    maze = load_maze(["S..", "..G"])
    for env in (maze, gymnasium.make("Maze-v0", maze=maze, observation="grid")):
        best, detour = evaluate(env, kind([1, 1, 2])), evaluate(env, kind([2, 0, 1, 1, 2]))
        assert not best.exact and (best.regret, best.success, best.shortest) == (0, 1, 1)
        assert detour.value == pytest.approx(0.95**4) and detour.shortest == 0
        assert grade(env, kind([1, 1, 2]), episodes=3) and not grade(env, kind([2, 0, 1, 1, 2]))
        assert detour.picture().width and "rollouts" in str(detour)
    # This env has no time limit, and its goal is no terminal state.
    cliff = evaluate(
        gymnasium.make("CliffWalking-v1"), kind([0, 0, *[1] * 11, 2, 2]), 1, episodes=2
    )
    assert (cliff.value, cliff.regret, cliff.success) == (-15, 2, 1)
    with pytest.raises(InputError, match="horizon= is for one maze, scored exactly"):
        evaluate(maze, kind([1]), horizon=5)


@pytest.mark.parametrize("name", ["FrozenLake-v1", "Taxi-v4"])
def test_rollouts_in_one_env_agree_with_the_exact_answer(name):
    env = gymnasium.make(name, max_episode_steps=500)
    actions = env.action_space.n
    policy = 0.8 * np.eye(actions)[solve(env).policy] + 0.2 / actions
    exact, played = evaluate(env, policy), evaluate(env, policy, episodes=4000)
    assert played.regret == pytest.approx(exact.regret, rel=0.08)
    assert played.success == pytest.approx(exact.success, abs=0.03)


def test_the_names_in_a_result_make_a_set_of_the_same_mazes():
    mazes = MazeSet("wilson:4x4")
    first = evaluate(mazes, lambda _: [0.25] * 4, mazes=6)
    names = first.by_maze["maze"][[4, 1]]
    for given in (names, list(names)):
        again = MazeSet(given, "all")
        assert list(again) == [mazes[4], mazes[1]] and again.named(names[1]) == mazes[1]
        result = evaluate(
            gymnasium.make("Mazes-v0", mazes=given, split="all"), lambda _: [0.25] * 4
        )
        assert result.by_maze["maze"].tolist() == names.tolist()
        assert result.by_maze["regret"] == pytest.approx(first.by_maze["regret"][[4, 1]])


def test_running_out_of_time_costs_nothing_where_the_optimum_never_ends():
    env = gymnasium.make("Maze-v0", maze="gridworld-5x5", max_episode_steps=10)
    assert grade(env, solve(env).policy, episodes=20).passed
