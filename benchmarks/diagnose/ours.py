"""This project's own agents, at their defaults. They count episodes, which here are short."""

from functools import partial

from corpus import Case

import maze_agents

_TABULAR = ["QLearning", "Sarsa", "DynaQ", "SoftmaxPolicyGradient"]
_TABULAR += ["MonteCarlo", "NStepSarsa", "SarsaLambda", "DoubleQ", "PrioritizedSweeping"]
_NEURAL = ["Reinforce", "ActorCritic", "PPO", "DQN"]


def train(name, env_id, gamma, steps, seed):
    getattr(maze_agents, name)(env_id, gamma=gamma, episodes=steps * 2 // 3, seed=seed).train()


def cases():
    for name in _TABULAR + _NEURAL:
        options = {
            "discrete": name in _TABULAR,
            "q_learning": name in ("QLearning", "DynaQ", "DQN"),
        }
        if name == "SoftmaxPolicyGradient":  # The slides' rule has no γ, so it is told γ = 1.
            options["gamma"] = 1
        yield Case(name, partial(train, name), [], options)
