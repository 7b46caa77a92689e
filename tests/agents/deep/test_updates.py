"""Each agent against a plain PyTorch version, which takes one step at a time.

The agent plays through a recording wrapper, and the plain version learns from that record with
torch's own optimiser. Another test holds the compiled loop to the plain one.
"""

import copy
from itertools import product
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from torch.distributions import Categorical

from maze_agents import DQN, PPO, ActorCritic, Reinforce
from maze_agents._engine.deep.step_sampler import Replay

# Episodes end in all three ways: at the goal, in the trap and by the time limit.
SMALL = {"maze": ["S..", ".T.", "..G"], "step_reward": -0.1, "trap_reward": -1, "slip": 0.1}
ENVS = {
    "state": lambda: gymnasium.make("Maze-v0", max_episode_steps=6, **SMALL),
    "position": lambda: gymnasium.make(
        "Maze-v0", max_episode_steps=6, observation="position", **SMALL
    ),
    "cart-pole": lambda: gymnasium.make("CartPole-v1", max_episode_steps=18),
}
every_env = pytest.mark.parametrize("name", ENVS)


class Recording(gymnasium.Wrapper):
    """It notes each step, and only watches."""

    def __init__(self, env):
        super().__init__(env)
        self.steps = []

    def vector(self, observation):
        return torch.tensor(gymnasium.spaces.flatten(self.observation_space, observation)).float()

    def reset(self, **options):
        self.last, info = self.env.reset(**options)
        return self.last, info

    def step(self, action):
        result = after, reward, terminated, truncated, _ = self.env.step(action)
        self.steps.append(
            SimpleNamespace(
                s=self.vector(self.last),
                a=torch.tensor(action),
                r=reward,
                after=self.vector(after),
                terminated=terminated,
                ended=terminated or truncated,
            )
        )
        self.last = after
        return result


def trained_on_record(kind, name, networks, **options):
    """The trained agent, its steps, its networks as they began, and their optimiser."""
    env = Recording(ENVS[name]())
    agent = kind(env, **{"episodes": 14, "hidden": (6, 5), "learning_rate": 0.02, **options})
    random = np.random.default_rng(0)
    for weights in agent.weights().values():  # A last layer of zeros would hide most terms.
        weights += random.normal(0, 0.3, weights.shape)
    modules = [agent.module(network=network) for network in networks]
    method = torch.optim.Adam if agent.settings.optimizer == "adam" else torch.optim.SGD
    optimizer = method([p for each in modules for p in each.parameters()], lr=0.02)
    agent.train()
    for step in env.steps:
        step.r *= options.get("reward_scale", 1)
    assert {(step.terminated, step.ended) for step in env.steps} >= {(True, True), (False, True)}
    return agent, env.steps, modules, optimizer


def descend(optimizer, loss, modules=(), longest=None):
    optimizer.zero_grad()
    loss.backward()
    for module in modules if longest else ():
        torch.nn.utils.clip_grad_norm_(module.parameters(), longest)
    optimizer.step()


def assert_learned_alike(agent, **modules):
    for network, module in modules.items():
        for ours, plain in zip(
            agent.module(network=network).parameters(), module.parameters(), strict=True
        ):
            torch.testing.assert_close(ours, plain, rtol=0, atol=2e-4)


def batches(steps, size):
    return [steps[first : first + size] for first in range(0, len(steps) - size + 1, size)]


ANYWHERE = [
    {},
    {"baseline": True, "entropy_bonus": 0.1, "max_gradient_norm": 0.5},
    {"discount_updates": True, "baseline": True, "optimizer": "sgd", "anneal": True},
    {"uniform_pull": 0.5},
]
BY_STATE = [
    {"standardise": True},
    {"balance_states": True, "optimizer": "sgd"},
    dict.fromkeys(["standardise", "balance_states", "baseline", "discount_updates"], True)
    | {"uniform_pull": 0.5},
]


def remember(batch, memory):
    """By state, a (steps, episodes) pair for each batch that came there, with the newest first."""
    steps = [step for episode in batch for step in episode]
    for state in {step.state for step in steps}:
        here = [step for step in steps if step.state == state]
        memory.setdefault(state, []).insert(0, (here, len(batch)))


def mean_deviation_and_visits(past):
    returns = np.array([step.future for steps, _ in past for step in steps])
    weights = [0.8**age * step.weight for age, (steps, _) in enumerate(past) for step in steps]
    mean = np.average(returns, weights=weights)
    deviation = np.average((returns - mean) ** 2, weights=weights) ** 0.5
    episodes = sum(0.8**age * count for age, (_, count) in enumerate(past))
    return mean, max(deviation, 1e-6), sum(weights) / episodes


@pytest.mark.parametrize("name, options", [*product(ENVS, ANYWHERE), *product(["state"], BY_STATE)])
def test_reinforce(name, options):
    networks = ["policy", "value"] if "baseline" in options else ["policy"]
    agent, steps, modules, optimizer = trained_on_record(
        Reinforce, name, networks, batch_episodes=3, defaults="sources", **options
    )
    settings, ends = agent.settings, [at + 1 for at, step in enumerate(steps) if step.ended]
    episodes = [steps[first:last] for first, last in zip([0, *ends], ends, strict=False)]
    memory = {}
    for first in range(0, 14, 3):
        batch, loss = episodes[first : first + 3], 0
        for episode in batch:
            for t, step in enumerate(episode):
                step.future = sum(settings.gamma**k * on.r for k, on in enumerate(episode[t:]))
                step.weight = settings.gamma**t if settings.discount_updates else 1
                step.state = tuple(step.s.tolist())
        remember(batch, memory)
        for episode in batch:
            for step in episode:
                mean, deviation, visits = mean_deviation_and_visits(memory[step.state])
                future = (step.future - mean) / deviation if settings.standardise else step.future
                choice = Categorical(logits=modules[0](step.s))
                baseline = modules[1](step.s)[0] if settings.baseline else torch.zeros(())
                term = -choice.log_prob(step.a) * (future - baseline.detach())
                term += (baseline - future) ** 2 / 2 - settings.entropy_bonus * choice.entropy()
                term -= settings.uniform_pull * (1 - first / 14) ** 2 * choice.logits.mean()
                loss += term * step.weight / (visits if settings.balance_states else 1)
        optimizer.param_groups[0]["lr"] = 0.02 * (1 - settings.anneal * first / 14)
        descend(optimizer, loss / len(batch), modules, settings.max_gradient_norm)
    assert_learned_alike(agent, **dict(zip(networks, modules, strict=True)))


PLAIN = {"defaults": "sources"}
FADING = {"entropy_bonus": 0.5, "anneal_entropy": True, "reward_scale": 0.3}


def bonus_of(settings, earlier_steps):
    progress = sum(step.ended for step in earlier_steps) / settings.episodes
    return settings.entropy_bonus * (1 - progress if settings.anneal_entropy else 1)


def standardised(numbers):
    return (numbers - np.mean(numbers)) / np.std(numbers, ddof=1)


@every_env
@pytest.mark.parametrize("options", [{}, {"standardise": True, **FADING}])
def test_actor_critic(name, options):
    agent, steps, (policy, value), optimizer = trained_on_record(
        ActorCritic, name, ["policy", "value"], batch_steps=10, n_steps=3, **options, **PLAIN
    )
    settings = agent.settings

    def n_step_return(ahead):
        step = ahead[0]
        if step.terminated:
            return step.r
        rest = value(step.after).item() if step.ended or not ahead[1:] else n_step_return(ahead[1:])
        return step.r + settings.gamma * rest

    for update, batch in enumerate(batches(steps, 10)):
        errors = [n_step_return(batch[t : t + 3]) - value(batch[t].s)[0] for t in range(10)]
        advantages = [error.item() for error in errors]
        advantages = standardised(advantages) if settings.standardise else advantages
        loss = 0
        for step, error, advantage in zip(batch, errors, advantages, strict=True):
            choice = Categorical(logits=policy(step.s))
            loss += -choice.log_prob(step.a) * advantage + error**2 / 2
            loss -= bonus_of(settings, steps[: 10 * update]) * choice.entropy()
        descend(optimizer, loss / 10)
    assert_learned_alike(agent, policy=policy, value=value)


@every_env
@pytest.mark.parametrize("additions", [{}, FADING])
def test_ppo(name, additions, monkeypatch):
    dealt, deal = [], PPO.minibatches

    def noting(*arguments):
        for part in deal(*arguments):
            dealt.append(part[1][0].tolist())
            yield part

    monkeypatch.setattr(PPO, "minibatches", noting)
    options = {"batch_steps": 21, "epochs": 3, "minibatches": 2, "clip": 0.05, "gae_lambda": 0.7}
    agent, steps, (policy, value), optimizer = trained_on_record(
        PPO, name, ["policy", "value"], **options, **additions, **PLAIN
    )
    assert sorted(dealt[0] + dealt[1]) == list(range(21)) and dealt[0] != dealt[2]
    gamma, parts, clipped = agent.settings.gamma, iter(dealt), 0
    for update, batch in enumerate(batches(steps, 21)):
        later = 0
        for step in reversed(batch):
            future = 0 if step.terminated else value(step.after).item()
            error = step.r + gamma * future - value(step.s).item()
            step.advantage = later = error + (0 if step.ended else gamma * 0.7 * later)
            step.target = step.advantage + value(step.s).item()
            step.old = policy(step.s).softmax(0)[step.a].item()
        advantages = standardised([step.advantage for step in batch])
        for part in (next(parts) for _ in range(6)):
            loss = 0
            for step, advantage in ((batch[t], advantages[t]) for t in part):
                choice = Categorical(logits=policy(step.s))
                ratio = choice.probs[step.a] / step.old
                if (ratio > 1.05 and advantage > 0) or (ratio < 0.95 and advantage < 0):
                    ratio, clipped = ratio.detach(), clipped + 1
                loss += -ratio * advantage + (value(step.s)[0] - step.target) ** 2 / 2
                loss -= bonus_of(agent.settings, steps[: 21 * update]) * choice.entropy()
            descend(optimizer, loss / len(part))
    assert clipped
    assert_learned_alike(agent, policy=policy, value=value)


@every_env
@pytest.mark.parametrize(
    "additions", [{}, {"double": True}, {"widen_gaps": 0.7, "reward_scale": 3}, {"n_steps": 4}]
)
def test_dqn(name, additions, monkeypatch):
    drawn, look_up = [], Replay._look_up

    def noting(replay, column, places):
        if column == "states":
            drawn.append(places[0].tolist())
        return look_up(replay, column, places)

    monkeypatch.setattr(Replay, "_look_up", noting)
    options = {"batch_steps": 5, "minibatch_size": 12, "replay_size": 17, "target_period": 3}
    fresh = DQN(ENVS[name](), hidden=(6, 5)).module()  # The target has its first weights.
    agent, steps, (q,), optimizer = trained_on_record(
        DQN, name, ["q"], final_epsilon=0.8, **options, **additions, **PLAIN
    )
    settings, target, memory = agent.settings, fresh, {}
    assert len(drawn) == len(steps) // 5
    for update, places in enumerate(drawn, start=1):
        memory |= {t % 17: t for t in range(5 * update - 5, 5 * update)}
        loss = 0
        for t in (memory[place] for place in places):
            ahead = steps[t : 5 * update][: settings.n_steps]
            ahead = [on for k, on in enumerate(ahead) if not any(s.ended for s in ahead[:k])]
            step, last = ahead[0], ahead[-1]
            best = (q if settings.double else target)(last.after).argmax()
            future = 0 if last.terminated else target(last.after)[best].item()
            terms = [*(on.r for on in ahead), future]
            gap = (target(step.s).max() - target(step.s)[step.a]).item()
            aim = sum(settings.gamma**k * term for k, term in enumerate(terms))
            aim -= settings.widen_gaps * gap
            loss += (aim - q(step.s)[step.a]) ** 2 / 2
        descend(optimizer, loss / 12)
        target = copy.deepcopy(q) if update % 3 == 0 else target
    assert set().union(*drawn) == set(range(17))
    assert_learned_alike(agent, q=q)


def test_a_stretch_does_not_run_on_from_an_episode_that_ctrl_c_cut_short(monkeypatch):
    env = Recording(ENVS["cart-pole"]())
    agent, step = DQN(env, episodes=2, batch_steps=50, **PLAIN), env.step

    def interrupting(action):
        if len(env.steps) == 3:
            monkeypatch.undo()
            raise KeyboardInterrupt
        return step(action)

    monkeypatch.setattr(env, "step", interrupting)
    with pytest.raises(KeyboardInterrupt):
        agent.train()
    agent.train()
    assert agent.engine.arrays["batch_truncated"][0, :4].tolist() == [False, False, True, False]
