"""REINFORCE: a policy network that ascends

    E[ Σ_t ∇ log π(a_t|s_t) (G_t − b(s_t)) ],    G_t = r_{t+1} + γ r_{t+2} + …

The baseline b is 0, as in the blog post, unless it is asked for. Each addition to the post's
algorithm is one `if` in `update`, and one setting.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from maze_gym.arrays import Floats

from ..agent import Advice
from ..settings import setting
from . import DeepAgent, DeepSettings, Signals, reinforce_fitting, set_fitting


@dataclass(frozen=True)
class ReinforceSettings(DeepSettings):
    hidden: tuple[int, ...] = setting((32,), "the sizes of the hidden tanh layers", 1, 65_536)
    learning_rate: float = setting(
        None,
        "the step size (default: for adam, 0.05 on plain Maze16, and elsewhere fitted to the task)",
        high=1e30,
        positive=True,
    )
    batch_episodes: int = setting(4, "episodes for each update", 1, 100_000)
    baseline: bool = setting(False, "subtract a learned state value from each return")
    entropy_bonus: float = setting(0.0, "the weight of the policy's entropy in the objective", 0)
    discount_updates: bool = setting(
        False,
        "weight step t by γ^t, as the policy gradient theorem does and the blog post does not",
    )
    standardise: bool = setting(
        False, "standardise each return by the running mean and deviation of those from its state"
    )
    balance_states: bool = setting(
        False, "divide each step's weight by a running count of the visits to its state"
    )
    uniform_pull: float = setting(
        0.0, "the first weight of a pull towards the uniform policy, which falls to 0", 0
    )
    check_gradient: bool = setting(
        False, "log the sampled gradient's cosine with the exact one, and its variance"
    )


def returns_to_go(rewards: Floats, gamma: float, returns: Floats) -> None:
    """G_t = r_{t+1} + γ G_{t+1}, from an episode's last step back to its first."""
    future = 0.0  # Monte-Carlo returns do not bootstrap, so a time-out earns nothing further.
    for t in range(len(rewards) - 1, -1, -1):
        future = returns[t] = rewards[t] + gamma * future


class Reinforce(DeepAgent[ReinforceSettings]):
    name = "reinforce"
    Settings = ReinforceSettings
    signals = "loss", "entropy", "gradient_norm"
    fits, set_fits = reinforce_fitting.RULES, set_fitting.REINFORCE
    advice = Advice(
        "a lower --learning-rate and more --episodes, with --baseline",
        faintest_reward=(1e-8, 1e-8),  # Adam's ε, below which it stops scaling a gradient up.
        discounts_whole_walks=True,
    )

    def build(self) -> None:
        settings = self.settings
        if settings.check_gradient:
            self.task.require_transitions("check_gradient")
        self.policy = self.policy_network("policy")
        self.baseline = self.value_network("value") if settings.baseline else None
        step_discount = settings.gamma if settings.discount_updates else 1.0
        self.sampler = self.episode_sampler(
            settings.batch_episodes, returns_to_go, step_discount, squares=settings.standardise
        )
        self.statistics = self.return_statistics() if settings.standardise else None
        self.visits = self.visit_counts() if settings.balance_states else None
        if settings.standardise:  # Then a return is lost only where its square is.
            self.advice = Advice("more --episodes or a higher --uniform-pull", (1e-150, 1e-6))

    def update(self) -> Signals:
        steps = played = self.sampler.play()
        if self.statistics:
            steps = self.statistics.standardise(steps)
        if self.visits:
            steps = self.visits.balance(steps)
        policy = self.policy(steps.observations)
        advantages = steps.returns
        if self.baseline:
            advantages = steps.returns - self.baseline(steps.observations)

        loss = policy_loss = -steps.sum(policy.log_prob(steps.actions) * advantages.detach())
        entropy = policy.entropy()
        if self.baseline:
            loss = loss + steps.sum(advantages**2 / 2)
        if self.settings.entropy_bonus:
            loss = loss - self.settings.entropy_bonus * steps.sum(entropy)
        if self.settings.uniform_pull:
            pull = self.settings.uniform_pull * (1 - self.progress) ** 2
            loss = loss - pull * steps.sum(policy.mean_log_prob())

        gradient_norm = self.descend(loss)
        mean_entropy = played.mean(entropy)
        return {"loss": policy_loss, "entropy": mean_entropy, "gradient_norm": gradient_norm}

    def critic(self) -> Floats | None:
        """Standardised returns have lost the rewards' scale."""
        return self.values_by(self.baseline) if self.baseline and not self.statistics else None

    def inspect(self) -> Mapping[str, Floats]:
        return self.gradient_noise() if self.settings.check_gradient else {}
