"""What a report says of each fault."""

from typing import NamedTuple


class Fault(NamedTuple):
    does: str
    fix: str
    when_right: str


FAULTS = {
    "timeout-as-terminal": Fault(
        "It treats a time-out as the end of the world: it does not bootstrap from the state "
        "where an episode is truncated.",
        "target = reward + gamma * (1 - terminated) * value(next_obs)  # Not `or truncated`.",
        "It bootstraps through a time-out.",
    ),
    "bootstraps-past-terminal": Fault(
        "It adds the value of a next state after an episode has terminated, when there is none.",
        "target = reward + gamma * (1 - terminated) * value(next_obs)",
        "It does not bootstrap from a terminal state.",
    ),
    "bootstraps-from-reset": Fault(
        "When an episode is truncated, it takes the first observation of the next episode for "
        "the next state.",
        'next_obs = info["final_obs"][i] if ended[i] else obs[i]  # With same-step autoreset.\n'
        "# With one env, store the transition before calling env.reset().",
        "It does not take the next episode's start for the next state.",
    ),
    "learns-reset-step": Fault(
        "It trains on the step in which a vector env only resets, and so learns that an "
        "episode's last state leads to the next one's first.",
        "keep = ~autoreset  # Store, or count in the loss, only these envs' steps.\n"
        "autoreset = terminated | truncated",
        "It does not train on the step in which a vector env resets.",
    ),
    "leaks-across-episodes": Fault(
        "Its returns, advantages or traces run on over the end of an episode, so an action is "
        "credited with the rewards of the next one.",
        "ended = terminated[t] | truncated[t]\n"
        "advantage = delta + gamma * lam * (1 - ended) * advantage  # Returns likewise.",
        "Returns and advantages stop at the end of an episode.",
    ),
    "misaligned-steps": Fault(
        "It credits actions with the wrong steps: its rewards, values or done flags are off by "
        "one, or its returns are in reverse order.",
        "for t in reversed(range(T)):  # reward[t] and ended[t] come from step(action[t]).\n"
        "    returns[t] = reward[t] + gamma * (1 - ended[t]) * returns[t + 1]",
        "Rewards and done flags belong to the right steps.",
    ),
    "no-bootstrap": Fault(
        "It learns immediate rewards but never passes value back to earlier steps. The usual "
        "causes are a target network that is never updated, or too seldom for this run, an "
        "inverted done mask, and returns that are summed forwards.",
        "if step % 500 == 0:\n    target_network.load_state_dict(q_network.state_dict())",
        "Later rewards reach earlier actions.",
    ),
    "wrong-discount": Fault(
        "It does not discount by the γ that it was given: it ignores γ, or applies it twice.",
        "target = reward + gamma * next_value  # Once for each step, with the gamma passed in.",
        "It discounts by γ, once.",
    ),
    "mean-for-max": Fault(
        "It learns the value of its own exploring policy, as Sarsa does, and not that of the "
        "greedy policy, as Q-learning must.",
        "target = reward + gamma * (1 - terminated) * q(next_obs).max()",
        "It backs up the best next action.",
    ),
    "wrong-sign": Fault(
        "It moves away from reward.",
        "loss = -(log_prob * advantage).mean()  # Optimisers descend.\n"
        "# With values: error = target - q, and act by argmax.",
        "It moves towards reward.",
    ),
    "no-learning": Fault(
        "Its choices do not respond to reward, or ignore the observation. The usual causes are "
        "a loss that broadcasts (N, 1) against (N,), a detached or zero gradient, and an "
        "optimiser that never steps. A learner that only ever acts at random looks the same, "
        "and so does one whose learning rate is far too small or large.",
        "assert prediction.shape == target.shape\n"
        "assert any(p.grad.abs().sum() > 0 for p in network.parameters())  # After backward().",
        "It learns from rewards and observations.",
    ),
}
