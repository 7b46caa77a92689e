"""What the corpus's learners share: a tiny NumPy network, and vector envs in any autoreset mode."""

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

MODES = {
    "next": AutoresetMode.NEXT_STEP,
    "same": AutoresetMode.SAME_STEP,
    "disabled": AutoresetMode.DISABLED,
}


class Network:
    """One hidden layer of tanh units, trained by Adam."""

    def __init__(self, inputs, outputs, rate, random, hidden=32):
        first, second = inputs**-0.5, hidden**-0.5
        self.weights = [
            random.uniform(-first, first, (inputs, hidden)),
            random.uniform(-first, first, hidden),
            random.uniform(-second, second, (hidden, outputs)),
            random.uniform(-second, second, outputs),
        ]
        self.moments = [np.zeros((2, *weight.shape)) for weight in self.weights]
        self.rate, self.updates = rate, 0

    def __call__(self, x, weights=None):
        w1, b1, w2, b2 = weights or self.weights
        return np.tanh(x @ w1 + b1) @ w2 + b2

    def ascend(self, x, slope):
        """Take a step up `slope`, the gradient of the mean objective at the outputs for `x`."""
        w1, b1, w2, _ = self.weights
        hidden, slope = np.tanh(x @ w1 + b1), slope / len(x)
        inner = (slope @ w2.T) * (1 - hidden**2)
        self.updates += 1
        size = self.rate * (1 - 0.999**self.updates) ** 0.5 / (1 - 0.9**self.updates)
        gradients = x.T @ inner, inner.sum(0), hidden.T @ slope, slope.sum(0)
        for weight, (mean, square), g in zip(self.weights, self.moments, gradients, strict=True):
            mean += 0.1 * (g - mean)
            square += 0.001 * (g * g - square)
            weight += size * mean / (np.sqrt(square) + 1e-8)


def softmax(logits):
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def entropy_slope(p):
    logs = np.log(p + 1e-12)
    return -p * (logs - (p * logs).sum(axis=1, keepdims=True))


class Envs:
    """A vector env whose steps say both what came of the action and what to act on next."""

    def __init__(self, env_id, count, mode, seed, gamma, normalise=False, vector="sync"):
        wrappers = [
            gymnasium.wrappers.NormalizeObservation,
            lambda env: gymnasium.wrappers.NormalizeReward(env, gamma),
        ]
        self.envs = gymnasium.make_vec(
            env_id, count, vector, {"autoreset_mode": MODES[mode]}, wrappers if normalise else []
        )
        self.mode, self.resetting = mode, np.zeros(count, bool)
        self.inputs = self.envs.single_observation_space.shape[0]
        self.obs = self.envs.reset(seed=seed)[0]

    def step(self, actions):
        """(obs, action, reward, terminated, truncated, next obs, obs acted on next, is real)."""
        obs, real = self.obs, ~self.resetting
        self.obs, reward, terminated, truncated, info = self.envs.step(actions)
        after, ended = self.obs.copy(), terminated | truncated
        if self.mode == "next":
            self.resetting = ended
        elif self.mode == "same":
            for index in np.flatnonzero(ended):
                after[index] = info["final_obs"][index]
        elif ended.any():
            self.obs = self.envs.reset(options={"reset_mask": ended})[0]
        return obs, actions, reward, terminated, truncated, after, self.obs, real


def discount(gamma, bugs):
    return 1.0 if "no gamma" in bugs else gamma**2 if "gamma twice" in bugs else gamma
