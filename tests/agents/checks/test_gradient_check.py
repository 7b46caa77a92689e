import gymnasium
import pytest
import torch
from scipy.signal import lfilter
from torch import nn

from maze_agents import check_gradient, exact_gradient
from maze_gym import InputError, evaluate

GAMMA = 0.9
BASELINE = torch.tensor([0.3, -0.2, 0.0, 0.5, 0.1, 0.0])


@pytest.fixture
def small():
    return gymnasium.make("Maze-v0", maze=["S.T", "S.G"], slip=0.2, step_reward=-0.1)


def network(inputs=6, seed=0):
    torch.manual_seed(seed)
    return nn.Sequential(nn.Linear(inputs, 16), nn.Tanh(), nn.Linear(16, 4))


def to_go(values, gamma=GAMMA):
    return torch.tensor(lfilter([1], [1, -gamma], values.flip(0))).flip(0)


def returns(episode):
    return to_go(episode.rewards)


def advantages(episode):
    return returns(episode) - BASELINE[episode.states]


def normalised(values, correction=1):
    spread = values.std(correction=correction) if len(values) > 1 else 0
    return (values - values.mean()) / (spread + 1e-8)


def loss(weights, discount=GAMMA, over_steps=torch.sum):
    return lambda e: (
        -over_steps(e.log_probs * discount ** torch.arange(len(e.rewards)) * weights(e))
    )


def check(env, estimator, **options):
    return check_gradient(env, network(), estimator, GAMMA, **{"max_episodes": 600} | options)


RIGHT = {
    "plain": loss(returns),
    "baseline": loss(advantages),
    "G_0 at every step": loss(lambda e: returns(e)[0] - BASELINE[e.states], discount=1),
}
WRONG = {
    "it points downhill": loss(lambda e: -returns(e)),
    "it is too small": loss(lambda e: 0.95 * advantages(e)),
    "it is too large": loss(lambda e: 0.8 * returns(e), discount=1),
    "its gradient is zero": lambda e: RIGHT["plain"](e).detach(),
}
CONVENTIONAL = [
    (["no-discount"], loss(advantages, 1)),
    (["mean", "centred"], loss(lambda e: returns(e) - returns(e).mean(), over_steps=torch.mean)),
    (["normalised"], loss(lambda e: normalised(returns(e)) - BASELINE[e.states])),
    (
        ["no-discount", "mean", "normalised"],
        loss(lambda e: normalised(advantages(e), correction=0), 1, torch.mean),
    ),
]


@pytest.mark.parametrize("name", RIGHT)
def test_right_estimators_pass(small, name):
    assert check(small, RIGHT[name], seed=len(name))


def test_generalised_advantages_are_right_only_with_the_exact_critic(small):
    values = torch.tensor(evaluate(small, network()(torch.eye(6)).softmax(1), GAMMA).values)

    def gae(critic):
        def weights(e):
            onward = nn.functional.pad(critic[e.states[1:]], (0, 1))
            return to_go(e.rewards + GAMMA * onward - critic[e.states], GAMMA * 0.7)

        return loss(weights)

    assert check(small, gae(values))
    assert check(small, gae(BASELINE)).verdict == "wrong"


@pytest.mark.parametrize("reason", WRONG)
def test_faults_are_named(small, reason):
    result = check(small, WRONG[reason])
    assert result.verdict == "wrong" and reason in result.reason, result


def test_a_slightly_wrong_gamma_is_measured(env):
    policy = network(17)
    estimator = loss(lambda e: to_go(e.rewards, 0.94), 0.94)
    result = check_gradient(env, policy, estimator, 0.95, max_episodes=600)
    wanted, given = (
        nn.utils.parameters_to_vector(exact_gradient(env, policy, gamma)) for gamma in (0.95, 0.94)
    )
    assert result.verdict == "wrong"
    assert result.size == pytest.approx(float(given @ wanted / wanted.norm() ** 2), abs=0.04)


@pytest.mark.parametrize(
    ("size", "sideways", "reason"),
    [
        (-0.03, 0.15, "its direction is biased|it points downhill"),
        (0.02, 0.1, "its direction is biased"),
        (3, 5, "its direction is biased"),
        (0.001, 0, "it is too small"),
        (50, 0, "it is too large"),
    ],
)
def test_only_an_estimate_that_points_the_right_way_is_too_small(small, size, sideways, reason):
    policy = network()
    exact = nn.utils.parameters_to_vector(exact_gradient(small, policy, GAMMA))
    bias = torch.randn_like(exact)
    bias -= bias @ exact / (exact @ exact) * exact
    bias *= sideways * exact.norm() / bias.norm()

    def biased(e):
        return size * RIGHT["plain"](e) + bias @ nn.utils.parameters_to_vector(policy.parameters())

    result = check_gradient(small, policy, biased, GAMMA, max_episodes=600)
    assert result.verdict == "wrong" and result.reason in reason.split("|")


def test_a_bias_of_5_percent_at_right_angles_is_wrong(small):
    policy = network()
    exact = nn.utils.parameters_to_vector(exact_gradient(small, policy, GAMMA))
    bias = torch.randn_like(exact)
    bias -= bias @ exact / (exact @ exact) * exact
    bias *= 0.05 * exact.norm() / bias.norm()

    def biased(e):
        return RIGHT["plain"](e) + bias @ nn.utils.parameters_to_vector(policy.parameters())

    result = check_gradient(small, policy, biased, GAMMA, max_episodes=800)
    assert (result.verdict, result.reason) == ("wrong", "its direction is biased")


def test_a_bug_in_only_the_rare_quickest_episodes_is_not_right():
    env = gymnasium.make("Maze-v0", maze=["S...G"])
    policy = nn.Embedding.from_pretrained(torch.zeros(5, 4), freeze=False)
    # One episode in 256 takes four steps, yet at γ = 0.6 those make much of the value.
    assert 0.1 * evaluate(env, torch.full((5, 4), 0.25), 0.6).value < 0.6**3 / 256
    buggy = loss(lambda e: to_go(e.rewards, 0.6) * (len(e.rewards) > 4), 0.6)
    assert check_gradient(env, policy, buggy, 0.6).verdict == "wrong"


def test_noise_that_could_hide_a_bias_is_inconclusive(small):
    result = check(small, loss(lambda e: returns(e) * (1 + torch.randn(()))))
    assert result.verdict == "inconclusive" and "too noisy" in result.reason


@pytest.mark.parametrize(("conventions", "estimator"), CONVENTIONAL)
def test_conventions_are_named_and_can_be_checked_against(small, conventions, estimator):
    result = check(small, estimator)
    assert (result.verdict, list(result.conventions)) == ("conventional", conventions)
    assert not result and f"conventions={conventions}" in repr(result)
    assert check(small, estimator, conventions=conventions)


@pytest.mark.parametrize(
    "estimator", [RIGHT["plain"], loss(lambda e: normalised(to_go(e.rewards, 0.5)), 1)]
)
def test_a_convention_excuses_nothing_else(small, estimator):
    assert check(small, estimator, conventions=["no-discount", "normalised"]).verdict == "wrong"


@pytest.mark.parametrize("step_reward", [0, -0.04])
def test_no_arrivals_is_inconclusive(step_reward):
    env = gymnasium.make("Maze-v0", maze="wilson:15x15", step_reward=step_reward)
    result = check_gradient(env, network(225), RIGHT["plain"], 0.95, max_episodes=200)
    assert result.verdict == "inconclusive" and "none of 100 episodes arrived" in result.reason


def test_a_nearly_certain_policy_is_inconclusive():
    policy = nn.Embedding.from_pretrained(12 * torch.eye(4)[[1, 1, 1]], freeze=False)
    result = check_gradient(gymnasium.make("Maze-v0", maze=["S.G"]), policy, RIGHT["plain"], GAMMA)
    assert result.verdict == "inconclusive" and "too rare" in result.reason


def test_a_zero_exact_gradient_is_named(env):
    result = check_gradient(env, network(17), RIGHT["plain"], gamma=1)
    assert result.verdict == "inconclusive" and "exact gradient is zero" in result.reason


def test_takes_other_envs_and_gradients_in_place_of_a_loss():
    env, policy = gymnasium.make("FrozenLake-v1", desc=["SF", "HG"]), network(4)

    def ascent(episode):
        return torch.autograd.grad(-RIGHT["plain"](episode), policy.parameters(), retain_graph=True)

    assert check_gradient(env, policy, ascent, GAMMA, max_episodes=600)


def test_the_network_sees_the_envs_own_vectors():
    env, policy = gymnasium.make("Maze-v0", maze=["S.G"], observation="position"), network(2)

    def recomputed(e):
        assert e.observations[0].tolist() == env.reset()[0].tolist()
        log_probs = torch.distributions.Categorical(logits=policy(e.observations)).log_prob(
            e.actions
        )
        return RIGHT["plain"](e._replace(log_probs=log_probs))

    assert check_gradient(env, policy, recomputed, GAMMA, max_episodes=400)


@pytest.mark.parametrize(
    ("estimator", "options", "message"),
    [
        (lambda e: e.log_probs.repeat(2), {}, "scalar loss"),
        (lambda e: [torch.zeros(3)], {}, "3 numbers for 180 parameters"),
        (lambda e: e.log_probs.sum() / 0, {}, "not finite"),
        (RIGHT["plain"], {"conventions": "average"}, "'average' is not a convention"),
        (RIGHT["plain"], {"observations": torch.ones(6, 2)}, "cannot take observations"),
        (RIGHT["plain"], {"observations": torch.eye(6)[:4]}, "6 x 4"),
    ],
)
def test_bad_input(small, estimator, options, message):
    with pytest.raises(InputError, match=message):
        check(small, estimator, **options)
