"""Clipped PPO with GAE and normalised advantages, in PyTorch."""

import argparse

import gymnasium as gym
import numpy as np
import torch
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from torch import nn

VARIANTS = {
    "same-step": AutoresetMode.SAME_STEP,
    "next-step": AutoresetMode.NEXT_STEP,
    "reward-norm": AutoresetMode.DISABLED,
}
BUGS = {  # flag: the variant it is planted in
    "no-timeout-bootstrap": "same-step",
    "done-masks-value": "next-step",
    "bootstrap-every-final-obs": "same-step",
    "ignore-final-obs": "same-step",
    "keep-reset-step": "next-step",
    "gae-not-cut": "same-step",
    "dones-off-by-one": "same-step",
    "values-off-by-one": "next-step",
    "rewards-as-returns": "reward-norm",
    "gamma-twice": "next-step",
    "loss-not-negated": "reward-norm",
    "broadcast-advantages": "same-step",
    "detached-log-probs": "next-step",
}
N_ENVS, HORIZON, EPOCHS, MINIBATCHES = 16, 32, 3, 2
LR, LAMBDA, CLIP, ENTROPY = 5e-3, 0.9, 0.2, 0.01


def mlp(n_in, n_out):
    net = nn.Sequential(nn.Linear(n_in, 32), nn.Tanh(), nn.Linear(32, n_out))
    nn.init.normal_(net[2].weight, std=0.01)
    nn.init.zeros_(net[2].bias)
    return net


@torch.no_grad()
def predict(net, obs):
    return net(torch.as_tensor(obs, dtype=torch.float32)).numpy()


class RewardScaler:
    """Divides rewards by the running standard deviation of the discounted return."""

    def __init__(self, gamma):
        self.gamma, self.returns = gamma, np.zeros(N_ENVS)
        self.n, self.total, self.squares = 1, 0.0, 1.0

    def __call__(self, rewards, done):
        self.returns = self.gamma * self.returns + rewards
        self.n += N_ENVS
        self.total += self.returns.sum()
        self.squares += self.returns @ self.returns
        self.returns[done] = 0.0
        return rewards / np.sqrt(self.squares / self.n - (self.total / self.n) ** 2 + 1e-8)


def gae(rewards, values, stop, done, gamma, bug):
    """`values` has one more row than `rewards`. `stop` masks the next value, `done` the trace."""
    if bug == "rewards-as-returns":
        return rewards - values[:-1]
    if bug == "gamma-twice":
        gamma *= gamma
    advantages, last = np.zeros_like(rewards), 0.0
    for t in reversed(range(len(rewards))):
        delta = rewards[t] + gamma * values[t + 1] * ~stop[t] - values[t]
        alive = 1.0 if bug == "gae-not-cut" else ~done[t]
        last = advantages[t] = delta + gamma * LAMBDA * alive * last
    return advantages


def update(actor, critic, optimiser, batch, bug):
    obs, advantages, returns = (torch.as_tensor(x, dtype=torch.float32) for x in batch[:3])
    actions = torch.as_tensor(batch[3])[:, None]
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    with torch.no_grad():
        old_log_probs = actor(obs).log_softmax(1).gather(1, actions)
    for _ in range(EPOCHS):
        for i in torch.randperm(len(obs)).chunk(MINIBATCHES):
            log_p = actor(obs[i]).log_softmax(1)
            taken = log_p.gather(1, actions[i])
            if bug == "detached-log-probs":
                taken = taken.detach()
            ratio = (taken - old_log_probs[i]).exp()
            adv = advantages[i] if bug == "broadcast-advantages" else advantages[i, None]
            gain = torch.min(ratio * adv, ratio.clamp(1 - CLIP, 1 + CLIP) * adv).mean()
            policy_loss = gain if bug == "loss-not-negated" else -gain
            entropy = -(log_p.exp() * log_p).sum(1).mean()
            value_loss = (critic(obs[i])[:, 0] - returns[i]).square().mean()
            optimiser.zero_grad()
            (policy_loss - ENTROPY * entropy + 0.5 * value_loss).backward()
            optimiser.step()


def train(env_id, gamma, steps, seed, variant=None, bug=None):
    """Train, and return a function from an observation to its action logits."""
    variant = variant or BUGS.get(bug, "same-step")
    if variant not in VARIANTS or (bug and BUGS.get(bug) != variant):
        raise ValueError(f"no such case: variant {variant!r} with bug {bug!r}")
    mode = VARIANTS[variant]
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    envs = SyncVectorEnv([lambda: gym.make(env_id)] * N_ENVS, autoreset_mode=mode)
    n_obs, n_actions = envs.single_observation_space.shape[0], int(envs.single_action_space.n)
    actor, critic = mlp(n_obs, n_actions), mlp(n_obs, 1)
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()], LR, eps=1e-5)
    scaler = RewardScaler(gamma)

    obs, _ = envs.reset(seed=seed)
    was_done = np.zeros(N_ENVS, bool)
    for _ in range(steps // (N_ENVS * HORIZON)):
        rollout = []
        for _ in range(HORIZON):
            actions = (predict(actor, obs) + rng.gumbel(size=(N_ENVS, n_actions))).argmax(1)
            new_obs, rewards, terminated, truncated, info = envs.step(actions)
            done = terminated | truncated
            if variant == "reward-norm":
                rewards = scaler(rewards, done)
            if mode == AutoresetMode.NEXT_STEP:  # the next row holds the final observation
                stop = done if bug == "done-masks-value" else terminated
            else:  # the next row starts a new episode, so a timeout's value joins the reward
                stop = done
                cut = done if bug == "bootstrap-every-final-obs" else truncated & ~terminated
                if cut.any() and bug not in ("no-timeout-bootstrap", "rewards-as-returns"):
                    final = new_obs[cut]
                    if mode == AutoresetMode.SAME_STEP and bug != "ignore-final-obs":
                        final = np.stack(info["final_obs"][cut])
                    rewards[cut] += gamma * predict(critic, final)[:, 0]
            if mode == AutoresetMode.DISABLED and done.any():
                new_obs, _ = envs.reset(options={"reset_mask": done})
            rollout.append((obs, actions, rewards, stop, done, was_done))
            obs, was_done = new_obs, done

        seen, actions, rewards, stop, done, after_done = map(np.array, zip(*rollout, strict=False))
        values = predict(critic, np.concatenate([seen, obs[None]]))[..., 0]
        if bug == "dones-off-by-one":
            stop = done = after_done
        elif bug == "values-off-by-one":  # each row got the value of the state after its step
            values = np.concatenate([values[1:], values[-1:]])
        advantages = gae(rewards, values, stop, done, gamma, bug)
        keep = np.ones_like(done)
        if mode == AutoresetMode.NEXT_STEP and bug != "keep-reset-step":
            keep = ~after_done
        batch = [x[keep] for x in (seen, advantages, advantages + values[:-1], actions)]
        update(actor, critic, optimiser, batch, bug)
    envs.close()
    return lambda obs: predict(actor, obs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--env-id", required=True)
    parser.add_argument("--gamma", type=float, default=0.99)
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--variant", choices=VARIANTS)
    parser.add_argument("--bug", choices=BUGS)
    train(**vars(parser.parse_args()))
