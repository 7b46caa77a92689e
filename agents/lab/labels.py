"""What the page calls the agents and their settings. Any that is not here goes by its own name."""

_AGENTS = {
    "q": "Q-learning",
    "softmax-pg": "Softmax policy gradient",
    "sarsa": "SARSA",
    "dyna-q": "Dyna-Q",
    "monte-carlo": "Monte Carlo",
    "n-step-sarsa": "n-step SARSA",
    "sarsa-lambda": "SARSA(λ)",
    "double-q": "Double Q-learning",
    "prioritized-sweeping": "Prioritized sweeping",
    "reinforce": "REINFORCE",
    "actor-critic": "Actor-critic",
    "ppo": "PPO",
    "dqn": "DQN",
    "value-iteration": "Value iteration",
    "policy-iteration": "Policy iteration",
}
# In the order in which a student is likely to want them. The page folds away all but the first few.
_SETTINGS = {
    "alpha": "Step size α",
    "learning_rate": "Learning rate",
    "epsilon": "Exploration ε",
    "beta": "Sharpness β",
    "planning_steps": "Planning steps",
    "trace_decay": "Trace decay λ",
    "n_steps": "Steps n",
    "gamma": "Discount γ",
    "episodes": "Episodes",
    "seed": "Seed",
}


def agent_title(name: str) -> str:
    return _AGENTS.get(name, name)


def setting_label(name: str) -> str:
    return _SETTINGS.get(name, name.replace("_", " ").capitalize())


def setting_rank(name: str) -> int:
    return [*_SETTINGS, name].index(name)
