"""Mistakes in a user's agent that strict mypy must catch. It fails on an unused `ignore`."""

from maze_agents import PPO, QLearning, Qlearning  # type: ignore[attr-defined]  # noqa: F401
from maze_agents.deep import DeepAgent, Signals
from maze_agents.epsilon_greedy import EpsilonGreedyAgent, QLearner, epsilon_greedy
from maze_agents.step import Step
from maze_agents.tabular import Learner
from maze_gym import solver  # type: ignore[attr-defined]  # noqa: F401
from maze_gym.streams import Stream, below


def learn(learner: QLearner, step: Step, stream: Stream) -> float:
    below(stream, 4)  # type: ignore[arg-type]
    epsilon_greedy(step.state, learner, step.episode, stream)  # type: ignore[arg-type]
    print(step.next_sate)  # type: ignore[attr-defined]
    print(learner.gama)  # type: ignore[attr-defined]
    return learner.gamma * learner.alpha


def needs_more(learner: "Counting", step: Step, stream: Stream) -> float:
    return learner.visits


def returns_nothing(learner: Learner, step: Step, stream: Stream) -> None: ...


class Counting(QLearner):
    visits: float


class Right(EpsilonGreedyAgent):
    rule = epsilon_greedy, learn


class Swapped(EpsilonGreedyAgent):
    rule = learn, epsilon_greedy  # type: ignore[assignment]


class WrongLearner(EpsilonGreedyAgent):
    rule = epsilon_greedy, needs_more  # type: ignore[assignment]


class NoSignal(EpsilonGreedyAgent):
    rule = epsilon_greedy, returns_nothing  # type: ignore[assignment]


class Neural(DeepAgent):
    def build(self) -> None:
        self.policy = self.value_network("policy")  # type: ignore[assignment]
        self.sampler = self.step_sampler(8)

    def update(self) -> Signals:
        steps = self.sampler.play()
        print(self.settings.learning_rate + "x")  # type: ignore[operator]
        print(steps.dones)  # type: ignore[attr-defined]
        return self.descend(steps.rewards)  # type: ignore[return-value]


print(QLearning("Maze16-v0").train().settings.beta)  # type: ignore[attr-defined]
print(PPO("Maze16-v0").settings.clip + "x")  # type: ignore[operator]
