import numpy as np
import pytest

from maze_agents.experiment.statistics import Standing, chance_of_lower, interquartile_mean


def test_a_standing_worked_by_hand():
    seeds = {
        "seed": np.arange(8),
        "solved": np.array([1, 1, 1, 1, 1, 0, 0, 0]),
        "steps_until_solved": np.array([10, 20, 30, 40, 50, np.inf, np.inf, np.inf]),
        "regret": np.array([0, 0, 1, 2, 3, 6, 50, 100.0]),
    }
    standing = Standing.of(seeds)
    assert standing.solved == pytest.approx((0.625, 0.3057, 0.8632), abs=1e-4)
    assert (standing.steps_until_solved, standing.regret.value) == (45, 3)
    seeds["steps_until_solved"][4] = np.inf
    assert Standing.of(seeds).texts()["steps until solved"] == "never"


def test_the_interval_covers_the_truth_about_as_often_as_it_says():
    samples = np.random.default_rng(0).normal(size=(150, 40))
    covered = [estimate.low < 0 < estimate.high for estimate in map(interquartile_mean, samples)]
    assert 0.88 < np.mean(covered) < 1


def test_chance_of_lower_counts_ties_as_half():
    assert chance_of_lower(np.array([1, 3, np.inf]), np.array([3, np.inf])) == pytest.approx(4 / 6)
