"""The three kinds of network. Each is called with observations, which are [seed, step, …].

Underneath, a network runs once for each distinct observation, and the steps look up its outputs.
"""

from torch import Tensor

from .._engine.deep.network import Network, Outputs


class Distribution:
    """π(·|s) at each step: a softmax of the network's outputs."""

    def __init__(self, logits: Outputs) -> None:
        self._logits = logits
        self._log_probs: Tensor | None = None

    @property
    def probabilities(self) -> Tensor:
        """[seed, step, action]"""
        return self._logits.by_step(self._logits.distinct.softmax(dim=1))

    def log_prob(self, actions: Tensor) -> Tensor:
        """[seed, step]: log π(a|s)."""
        return self._logits.of_actions(self._log_policy(), actions)

    def entropy(self) -> Tensor:
        """[seed, step]: −Σ_a π(a|s) log π(a|s)."""
        log_policy = self._log_policy()
        return self._logits.one_by_step(-(log_policy.exp() * log_policy).sum(dim=1, keepdim=True))

    def mean_log_prob(self) -> Tensor:
        """[seed, step]: the mean of log π(a|s) over actions, which is highest if π is uniform."""
        return self._logits.one_by_step(self._log_policy().mean(dim=1, keepdim=True))

    def _log_policy(self) -> Tensor:
        if self._log_probs is None:
            self._log_probs = self._logits.distinct.log_softmax(dim=1)
        return self._log_probs


class PolicyNetwork:
    def __init__(self, network: Network) -> None:
        self._network = network

    def __call__(self, observations: Tensor) -> Distribution:
        return Distribution(self._network(observations))


class ValueNetwork:
    def __init__(self, network: Network) -> None:
        self._network = network

    def __call__(self, observations: Tensor) -> Tensor:
        """[seed, step]: V(s)."""
        outputs = self._network(observations)
        return outputs.one_by_step(outputs.distinct)


class QNetwork:
    def __init__(self, network: Network) -> None:
        self._network = network

    def __call__(self, observations: Tensor) -> Tensor:
        """[seed, step, action]: Q(s,·)."""
        outputs = self._network(observations)
        return outputs.by_step(outputs.distinct)

    def of(self, observations: Tensor, actions: Tensor) -> Tensor:
        """[seed, step]: Q(s,a)."""
        outputs = self._network(observations)
        return outputs.of_actions(outputs.distinct, actions)

    def frozen_copy(self, name: str) -> "QNetwork":
        """A network with the same weights, which `descend` leaves alone."""
        return QNetwork(self._network.frozen_copy(name))

    def copy_from(self, other: "QNetwork", where: Tensor) -> None:
        """Take the other's weights, for the seeds where `where` is true."""
        self._network.copy_from(other._network, where)
