"""Observations that are several whole numbers."""

import csv
from functools import cache
from itertools import product

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Tuple

import maze_agents
from maze_agents import MonteCarlo, QLearning, Reinforce
from maze_gym import InputError


class Showing(gymnasium.Env):
    action_space = Discrete(2)

    def __init__(self, space):
        self.observation_space = space


def test_each_combination_is_a_state_of_its_own():
    space = Tuple([Discrete(2, start=-1), Tuple([MultiDiscrete([[2, 3]], start=[[5, 0]])])])
    task = QLearning(Showing(Tuple([space, MultiBinary(1)]))).task
    combinations = product([-1, 0], [5, 6], range(3), range(2))
    states = [task.encode(((a, (np.array([[b, c]]),)), [d])) for a, b, c, d in combinations]
    assert states == list(range(task.states))
    for wrong in [(0, 5, 3, 0), (0, 4, 0, 0), (0, 5, 0), (0, 5, 0.5, 0), 3, "a", None]:
        with pytest.raises(InputError, match="outside the observation space"):
            task.encode(wrong)


@pytest.mark.parametrize(
    "space, message",
    [(MultiDiscrete([1000] * 30), "1e90 combinations"), (Tuple([Discrete(2), Box(0, 1)]), "Box")],
)
def test_refusals(space, message):
    with pytest.raises(InputError, match=message):
        QLearning(Showing(space))


def test_a_run_on_blackjack_is_stored_and_loads():
    run = maze_agents.train("monte-carlo", env="Blackjack-v1", episodes=300)
    rows = list(csv.reader((run.folder / "table.csv").read_text().splitlines()))[1:]
    acting = maze_agents.load(run.folder)
    for _, *observation, stick, hit in rows:
        assert acting.act(tuple(map(int, observation))) == (float(hit) > float(stick))
    assert maze_agents.load(run.folder, "Blackjack-v1").train(5).episode == 305
    with pytest.raises(InputError, match="other spaces"):
        maze_agents.load(run.folder, Showing(MultiDiscrete([11, 32, 2])))


def test_a_network_sees_the_combination_as_one_state():
    assert Reinforce("Blackjack-v1", episodes=8).train().table.shape == (32 * 11 * 2, 2)


def blackjack_value(act=None):
    """Exactly, by Sutton and Barto's rules; with no `act`, the optimum."""
    cards = [min(card, 10) for card in range(1, 14)]

    def add(total, soft, card):
        hard = total - 10 * soft + card
        soft = (soft or card == 1) and hard <= 11
        return hard + 10 * soft, int(soft)

    @cache
    def stick(total, dealer, soft):
        if dealer >= 17:
            return 1 if dealer > 21 else np.sign(total - dealer)
        return np.mean([stick(total, *add(dealer, soft, card)) for card in cards])

    @cache
    def play(total, soft, shown, natural=False):
        if total > 21:
            return -1
        dealer_natural = {1: 4 / 13, 10: 1 / 13}.get(shown, 0)
        stay = 1 - dealer_natural if natural else stick(total, *add(0, 0, shown))
        hit = np.mean([play(*add(total, soft, card), shown) for card in cards])
        return (stay, hit)[act((total, shown, soft))] if act else max(stay, hit)

    deals = product(cards, repeat=3)
    return np.mean(
        [play(*add(*add(0, 0, a), b), shown, {a, b} == {1, 10}) for a, b, shown in deals]
    )


@pytest.mark.slow
def test_monte_carlo_learns_blackjack():
    assert MonteCarlo("Blackjack-v1").settings.episodes == 300 * 704
    assert blackjack_value() == pytest.approx(-0.0431, abs=1e-4)
    assert blackjack_value(lambda _: 0) < -0.18
    assert blackjack_value(MonteCarlo("Blackjack-v1", episodes=20_000).train().act) > -0.085
