"""The neural agents' losses. No equation gives a new value, as a step moves all the weights."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..deep.actor_critic import ActorCritic
from ..deep.dqn import DQN
from ..deep.ppo import PPO
from ..deep.reinforce import Reinforce
from ..explaining import Descent, Equation, Term, explains

if TYPE_CHECKING:
    from torch import Tensor

_TITLE = "The loss that it descended"


@explains(Reinforce.update)
def reinforce_loss(descent: Descent) -> Iterator[Equation]:
    own = descent.variables
    settings, total, parts = own.self.settings, own.steps.sum, ["L_π"]
    terms = [_term("L_π", own.policy_loss, "−Σ log π(a|s) (G − b), as a mean over the episodes")]
    if settings.baseline:
        parts.append("+ L_V")
        terms.append(_term("L_V", total(own.advantages**2 / 2), "the baseline's: ½ Σ (G − b)²"))
    if settings.entropy_bonus:
        parts.append("− β × H")
        terms.append(Term("β", settings.entropy_bonus, "the entropy bonus"))
        terms.append(_term("H", total(own.entropy), "the entropy, summed over steps"))
    if settings.uniform_pull:
        parts.append("− u × U")
        terms.append(_term("u", own.pull, "the pull towards the uniform policy"))
        terms.append(_term("U", total(own.policy.mean_log_prob()), "Σ of the mean log π(·|s)"))
    yield Equation(f"L = {' '.join(parts)}", terms, descent.loss, title=_TITLE)


@explains(ActorCritic.update)
def actor_critic_loss(descent: Descent) -> Iterator[Equation]:
    yield _with_a_critic(descent, "the mean of −log π(a|s) A", _TITLE)


@explains(PPO.update)
def ppo_loss(descent: Descent) -> Iterator[Equation]:
    actor = "the mean of −min(ρ A, clip(ρ) A)"
    yield _with_a_critic(descent, actor, "The loss of its last minibatch")


@explains(DQN.update)
def dqn_loss(descent: Descent) -> Iterator[Equation]:
    own, settings = descent.variables, descent.variables.self.settings
    errors, steps = own.td_errors.detach(), own.steps
    terms = [
        _term("Σ δ²", errors.square().sum(), "the squared errors y − Q(s,a), added up"),
        Term("n", errors.numel(), "the remembered steps that it drew"),
    ]
    yield Equation("L = Σ δ² / (2 × n)", terms, descent.loss, title=_TITLE)

    worst = 0, int(errors.abs().argmax())
    symbols = "y = c × r + γ × Q_target(s',a')"
    terms = [
        Term("c", settings.reward_scale, "the scale of the rewards inside the network"),
        _term("r", steps.rewards[worst], "the reward; over several steps, their discounted sum"),
        _term("γ", steps.discounts[worst], "the discount across those steps"),
        _term("Q_target(s',a')", own.futures[worst], "the next action's value; 0 at an end"),
    ]
    if settings.widen_gaps:
        symbols += " − κ × gap"
        terms.append(Term("κ", settings.widen_gaps, "how far gaps are widened"))
        terms.append(_term("gap", own.gaps[worst], "max Q_target(s,·) − Q_target(s,a)"))
    pair = int(steps.observations[worst]), int(steps.actions[worst])
    title = "The target of the step with the largest error"
    yield Equation(symbols, terms, own.targets[worst].item(), *pair, title)


def _with_a_critic(descent: Descent, actor: str, title: str) -> Equation:
    own = descent.variables
    terms = [
        _term("L_π", own.policy_loss, f"the actor's loss: {actor}"),
        _term("L_V", own.value_loss, "the critic's: the mean of ½ (G − V(s))²"),
        _term("β", own.bonus, "the entropy bonus"),
        _term("H", own.entropy, "the policy's mean entropy"),
    ]
    return Equation("L = L_π + L_V − β × H", terms, descent.loss, title=title)


def _term(symbol: str, value: Tensor, meaning: str) -> Term:
    return Term(symbol, value.item(), meaning)
