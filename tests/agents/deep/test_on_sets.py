"""Training on a set of mazes, from Python."""

import copy

import gymnasium
import numpy as np
import pytest
import torch
from torch import nn

import maze_agents
import maze_gym
from maze_agents import DQN, PPO, ActorCritic, QLearning, Reinforce
from maze_agents.deep.maze_networks import Conv
from maze_gym import InputError, MazeSet
from maze_gym.views import make_view

SMALL = {"batch_mazes": 4, "network": "conv"}


def mazes(spec="wilson:4x4", **options):
    return gymnasium.make("Mazes-v0", mazes=spec, **options)


def same_arrays(first, second):
    ours, theirs = first.engine.arrays, second.engine.arrays
    return all(np.array_equal(ours[name], theirs[name]) for name in ours)


def steps_taken(agent, maze):
    """By `act` alone, in an env that knows nothing of sets."""
    env = gymnasium.make("Maze-v0", maze=maze, observation="grid", max_episode_steps=99)
    observation, _ = env.reset(seed=0)
    for step in range(1, 100):
        observation, _, terminated, _, _ = env.step(agent.act(observation))
        if terminated:
            return step
    return None


class Counting(nn.Module):
    """Gives every cell's outputs, and notes the shape of each batch."""

    every_cell = True
    seen = []  # noqa: RUF012

    def __init__(self, inputs, outputs):
        super().__init__()
        self.layer = nn.Conv2d(inputs, outputs, 3, padding=1)

    def forward(self, planes):
        self.seen.append(tuple(planes.shape))
        return self.layer(planes)


class OfOneObservation(nn.Sequential):
    def __init__(self, inputs, outputs):
        super().__init__(nn.Flatten(), nn.Linear(inputs, outputs))


def test_a_table_is_not_read_as_if_its_states_were_another_grids_cells():
    agent = QLearning(gymnasium.make("Maze-v0", maze="wilson:2x8"))
    assert maze_gym.evaluate(mazes("wilson:2x8", observation="state"), agent, mazes=2).exact
    with pytest.raises(InputError, match="states of its own maze"):
        maze_gym.evaluate(mazes("wilson:4x4", observation="state"), agent, mazes=2)


@pytest.mark.slow
def test_reinforce_learns_to_walk_larger_mazes_that_it_has_never_seen():
    agent = Reinforce(mazes("wilson:6x6"), episodes=80_000)
    larger = MazeSet("wilson:10x10", "test")
    assert maze_gym.evaluate(larger, agent, mazes=50).shortest < 0.2
    agent.train()
    for maze in map(larger.__getitem__, range(4)):
        table = maze_gym.MazeEnv(maze).table
        assert steps_taken(agent, maze) == table.steps_to_goal[table.starts[0]]
    assert maze_gym.evaluate(larger, agent, mazes=50).shortest > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("kind", [PPO, ActorCritic])
def test_agents_with_a_critic_learn(kind):
    agent = kind(mazes(), episodes=12_000, batch_steps=1024, network="planner")
    unseen = mazes(split="test")
    before = maze_gym.evaluate(unseen, agent, mazes=50).regret
    assert maze_gym.evaluate(unseen, agent.train(), mazes=50).regret < before / 4


@pytest.mark.parametrize(
    ("observation", "network"),
    [("grid", Counting), ("grid", OfOneObservation), ("local", "mlp"), ("pixels", "picture")],
)
def test_the_table_of_a_stack_is_what_the_module_gives_for_each_observation(observation, network):
    size = {"picture_size": 16} if observation == "pixels" else {}
    env = mazes(["dfs:3x4", "wilson:2x3"], observation=observation, **size)
    agent = Reinforce(env, episodes=64, batch_episodes=32, network=network, seeds=2).train()
    stack, view, module = (
        env.unwrapped.maze_set.stack(range(3)),
        env.unwrapped.view,
        agent.module(1),
    )
    seen = torch.tensor(view.see(view.backdrops(*stack.arrays), *stack.places.T)).float()
    if network is Counting:  # Each maze at its own size.
        crops = (seen[at, :6, :r, :c] for at, (r, c) in zip(stack.first_states, stack.shapes))  # noqa: B905
        logits = torch.cat([module(planes[None])[0].flatten(1).T for planes in crops])
    else:
        logits = module(seen.flatten(1) if network == "mlp" else seen)
    table = agent.probabilities_in(stack, view, index=1)
    assert np.ptp(table[:, 0]) > 1e-6
    assert table == pytest.approx(logits.softmax(dim=1).detach().numpy(), abs=1e-6)


def test_a_network_for_every_cell_runs_once_for_an_update_and_on_few_mazes_for_a_minibatch():
    agent = Reinforce(mazes(), episodes=300, batch_episodes=100, network=Counting)
    Counting.seen.clear()
    agent.train()
    assert Counting.seen.count((8, 6, 4, 4)) in (3, 4)  # It looks once more before it stops.
    assert len(set(Counting.seen)) == 1

    agent = PPO(mazes(), batch_steps=4000, minibatches=4, epochs=1, network=Counting)
    Counting.seen.clear()
    agent.train(400)
    descents = int(agent.engine.arrays["updates"][0])
    parts = [shape[0] for shape in Counting.seen if shape[0] < 8]
    assert descents > 0
    assert len(parts) == 2 * descents  # The policy and the critic.
    assert np.mean(parts) <= 2.75  # Each of the three cuts splits one maze at most.


def test_an_episode_that_outlasts_its_batch_is_counted_as_a_time_out():
    env = mazes("dfs:8x8", start="fixed", goal="fixed")  # No goal is within 10 steps.
    agent = PPO(env, episodes=5, batch_steps=10, batch_mazes=2, network="conv", epochs=1)
    curves = maze_agents.learning_curves(agent, exact_points=1)
    assert curves["episode/length"][1:].tolist() == [10] * 5
    assert curves["episode/success"][1:].tolist() == [0] * 5
    assert agent.engine.arrays["updates"][0] == 5 * agent.settings.minibatches


def test_no_episode_runs_on_from_one_batch_into_the_next():
    class Checking(PPO):
        def update(self):
            signals, arrays = super().update(), self.engine.arrays
            states, following = arrays["batch_states"][0], arrays["batch_next_states"][0]
            goes_on = ~(arrays["batch_terminated"][0] | arrays["batch_truncated"][0])
            assert np.array_equal(states[1:][goes_on[:-1]], following[:-1][goes_on[:-1]])
            firsts.append(states[0] % 64)
            cut.append(goes_on[-1])
            return signals

    firsts, cut, env = [], [], mazes("dfs:8x8", start=(3, 4), goal="fixed")
    Checking(env, episodes=6, batch_steps=7, batch_mazes=2, network="conv").train()
    assert (set(firsts), any(cut)) == ({3 * 8 + 4}, True)


@pytest.mark.parametrize(("kind", "batch"), [(Reinforce, "batch_episodes"), (PPO, "batch_steps")])
def test_pauses_threads_and_other_seeds_change_nothing(kind, batch):
    settings = {"episodes": 100, batch: 40 if kind is Reinforce else 400, **SMALL}
    whole, paused = (kind(mazes(), seeds=2, **settings) for _ in range(2))
    whole.engine.threads, paused.engine.threads = 2, 1
    maze_agents.save(paused.train(55), "half.npz")
    assert same_arrays(whole.train(), maze_agents.load("half.npz", mazes()).train())
    assert same_arrays(whole, copy.deepcopy(paused).train())
    alone = kind(mazes(), seed=1, **settings).train()
    weights = [one.engine.arrays["policy_head.weight"] for one in (whole, alone)]
    assert np.array_equal(weights[0][1], weights[1][0])
    assert not np.array_equal(weights[0][0], weights[1][0])


def test_training_sees_only_the_training_mazes():
    class Noting(Counting):
        walls = set()  # noqa: RUF012

        def forward(self, planes):
            self.walls.update(maze[:4].numpy().astype(np.uint8).tobytes() for maze in planes)
            return self.layer(planes)

    env = mazes(train_mazes=3)
    agent = Reinforce(env, episodes=100, batch_episodes=10, network=Noting)
    Noting.walls.clear()
    agent.train()
    shown = (env.reset(options={"maze": number})[0] for number in range(3))
    assert Noting.walls == {observation[:4].tobytes() for observation in shown}


def test_mazes_that_were_trained_on_are_never_scored_as_unseen():
    agent = Reinforce(mazes(split="all"), episodes=4, **SMALL)
    assert "exact/test_shortest" not in maze_agents.learning_curves(agent)


def test_a_wrapper_is_never_bypassed():
    watched = gymnasium.wrappers.RecordEpisodeStatistics(mazes(max_episode_steps=9))
    agent = Reinforce(watched, episodes=4, batch_episodes=2, network="conv")
    curves = maze_agents.learning_curves(agent, exact_points=1)
    assert (watched.episode_count, sum(watched.length_queue)) == (4, agent.steps)
    assert "exact/test_regret" in curves

    changed = gymnasium.wrappers.TransformReward(mazes(max_episode_steps=9), lambda _: -2.0)
    curves = maze_agents.learning_curves(PPO(changed, episodes=4, batch_steps=8, network="conv"))
    assert curves["episode/return"][1:] == pytest.approx(-2 * curves["episode/length"][1:])
    assert "exact/test_regret" not in curves


def test_a_saved_agent_acts_in_any_maze_and_trains_on_in_others():
    agent = Reinforce(mazes(), episodes=50, batch_episodes=20, batch_mazes=2, network=Conv)
    maze_agents.save(agent.train(30), "agent.npz")
    larger = mazes("dfs:5x7")
    stack, view = larger.unwrapped.maze_set.stack([0]), make_view("grid", (5, 7))
    expected = agent.probabilities_in(stack, view)
    one = gymnasium.make("Maze-v0", maze=stack[0], observation="grid")
    for env in (None, larger, one):
        loaded = maze_agents.load("agent.npz", env)
        assert np.array_equal(loaded.probabilities_in(stack, view), expected)
        seen = view.see(view.backdrops(*stack.arrays), *stack.places.T)
        assert list(map(loaded.act, seen)) == expected.argmax(axis=1).tolist()
        if env:
            assert not np.array_equal(loaded.train().probabilities_in(stack, view), expected)
    assert maze_gym.evaluate(one, agent).regret == maze_gym.evaluate(one, expected).regret


@pytest.mark.parametrize("kind", [Reinforce, DQN])
def test_a_network_for_every_cell_also_trains_on_one_maze(kind):
    env = gymnasium.make("Maze16-v0", observation="grid")
    agent = kind(env, episodes=8, seeds=2, network=Counting)
    before = agent.table
    planes = torch.tensor(env.reset()[0][None, :6]).float()
    outputs = agent.train().module()(planes)[0].detach().numpy()[:, env.unwrapped.maze.open].T
    assert not np.array_equal(agent.table, before)
    assert np.array_equal(agent.table.argmax(axis=1), outputs.argmax(axis=1))


class WrongShape(Counting):
    def forward(self, planes):
        return self.layer(planes).mean(dim=(2, 3))


class OfOneSize(Counting):
    def forward(self, planes):
        return self.layer(planes) + torch.zeros(4, 4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: QLearning(mazes()), "cannot carry over"),
        (lambda: DQN(mazes()), "replay memory"),
        (lambda: PPO(mazes(observation="local"), network="planner"), 'observation "grid"'),
        (lambda: PPO(mazes(observation="local"), network="picture"), 'observation "pixels"'),
        (lambda: PPO(mazes(), network="recurent"), "choose from mlp, conv"),
        (lambda: PPO(mazes(), network=WrongShape), r"it gave \(2, 4\)"),
        (lambda: PPO(mazes("dfs:64x64"), batch_mazes=2000), "at most 1,024 fit"),
        (lambda: PPO(mazes(), network=OfOneSize).act(np.zeros((7, 5, 5))), "on mazes of 5 x 5"),
        (lambda: PPO(mazes()).table, "no table"),
        (lambda: PPO(mazes()).act(np.zeros((7, 300, 300))), "at most 65,536"),
    ],
)
def test_what_cannot_work_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_gradient_that_would_not_fit_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr("maze_agents._engine.deep.cell_module.free_memory", lambda: 10**6)
    with pytest.raises(InputError, match="would not fit in memory"):
        Reinforce(mazes("wilson:40x40")).train(1)
