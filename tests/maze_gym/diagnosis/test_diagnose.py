"""Whole diagnoses of the learners in benchmarks/diagnose/corpus, on small budgets."""

import importlib
import os
import sys

import gymnasium
import numpy as np
import pytest

import maze_gym
from maze_gym import InputError
from maze_gym.diagnosis.faults import FAULTS


@pytest.fixture(scope="module")
def corpus(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(root / "benchmarks/diagnose")
        return importlib.import_module("corpus")


def diagnose(learner, options=None, returns=lambda values: None, **settings):
    def train(env_id, gamma, steps):
        return returns(learner.train(env_id, gamma, steps, **settings))

    discrete = learner.__name__.endswith("tabular")
    return maze_gym.diagnose(train, **{"steps": 6000, "discrete": discrete, **(options or {})})


@pytest.mark.parametrize(
    "bugs",
    [
        *("timeout", "no mask", "reset obs", "reset step", "late done", "frozen target"),
        *("no gamma", "gamma twice", "sarsa target", "wrong sign", "no update"),
        "timeout + no gamma",
    ],
)
def test_bugs_in_q_learning_are_named(corpus, bugs):
    bugs = bugs.split(" + ")
    diagnosis = diagnose(corpus.tabular, {"q_learning": True}, bugs=bugs, epsilon=0.2)
    assert set(diagnosis.faults) == {corpus.FAULT_OF[bug] for bug in bugs}
    assert diagnosis.verdict == "fault" and not diagnosis
    assert sorted([*diagnosis.faults, *diagnosis.checked, *diagnosis.unchecked]) == sorted(FAULTS)
    assert all(diagnosis.evidence.values())
    assert FAULTS[diagnosis.faults[0]].fix.splitlines()[0] in str(diagnosis)


@pytest.mark.parametrize("rule", ["q", "sarsa", "expected"])
@pytest.mark.parametrize("gamma", [None, 0.95, 1.0])
def test_right_learners_are_clean(corpus, rule, gamma):
    diagnosis = diagnose(corpus.tabular, {"gamma": gamma}, rule=rule, epsilon=0.3, alpha=0.3)
    assert diagnosis and diagnosis.faults == []
    assert ("wrong-discount" in diagnosis.checked) == (gamma != 1)


@pytest.mark.parametrize("mode", ["next", "same", "disabled"])
def test_each_autoreset_mode_is_clean(corpus, mode):
    assert diagnose(corpus.actor_critic, {"steps": 15_000}, mode=mode, rate=0.005)


def test_a_leak_is_named(corpus):
    diagnosis = diagnose(corpus.actor_critic, {"steps": 10_000}, bugs=["leak"], rate=0.005)
    assert diagnosis.faults == ["leaks-across-episodes"]


def test_a_fault_that_hides_another_is_said_to(corpus):
    hidden = diagnose(corpus.tabular, bugs=["reset obs", "reset step"])
    assert hidden.faults == ["bootstraps-from-reset"]
    assert "bootstraps-from-reset would hide" in hidden.unchecked["learns-reset-step"]


@pytest.mark.slow
def test_monte_carlo_returns_are_told_from_a_missing_bootstrap(corpus):
    budget = {"steps": 20_000}
    monte_carlo = diagnose(corpus.reinforce, budget, style="baseline")
    assert monte_carlo and "Monte-Carlo" in str(monte_carlo)
    assert "timeout-as-terminal" in monte_carlo.unchecked
    ppo = diagnose(corpus.actor_critic, budget, bugs=["timeout"], **corpus.actor_critic.PPO)
    assert ppo.faults == ["timeout-as-terminal"]


def test_standardising_within_an_episode_is_explained_and_not_accused(corpus):
    diagnosis = diagnose(corpus.reinforce, {"steps": 5000}, style="per episode", rate=0.01)
    assert diagnosis.verdict == "inconclusive" and "standardised within" in str(diagnosis)


@pytest.mark.parametrize("bugs", [[], ["no update"], ["frozen target"]])
@pytest.mark.parametrize("steps", [1, 50])
def test_too_short_a_run_is_inconclusive(corpus, bugs, steps):
    diagnosis = diagnose(corpus.tabular, {"steps": steps}, bugs=bugs)
    assert diagnosis.verdict == "inconclusive" and not diagnosis
    assert "raise --steps" in diagnosis.notes[0]


def test_without_gamma_its_check_is_skipped_and_said_to_be(corpus):
    def train(env_id):
        corpus.tabular.train(env_id, 0.9, 10_000, bugs=["no gamma"], epsilon=0.3)

    unknown = maze_gym.diagnose(train, discrete=True)
    assert unknown and "γ is unknown" in unknown.unchecked["wrong-discount"]
    assert maze_gym.diagnose(train, discrete=True, gamma=0.9).faults == ["wrong-discount"]


@pytest.mark.parametrize(
    "form",
    [list, lambda q: dict(enumerate(q)), lambda q: q.__getitem__, lambda q: 5 * np.array(q) + 1],
)
def test_values_in_any_form_and_scale_are_checked(corpus, form):
    diagnosis = diagnose(corpus.tabular, returns=form, alpha=0.5, epsilon=0.3)
    assert diagnosis and "They are 0.00 from the true ones" in diagnosis.notes[0]


def test_a_torch_module_is_checked(corpus):
    import torch

    def module(q):
        return torch.nn.Embedding.from_pretrained(torch.tensor(q))

    assert "0.00 from" in diagnose(corpus.tabular, returns=module, alpha=0.5).notes[0]


@pytest.mark.parametrize("returned", [object(), 1.5, [1, 2], lambda _: 1 / 0, lambda _: [0.5, 0.5]])
def test_other_things_returned_are_passed_over(corpus, returned):
    diagnosis = diagnose(corpus.tabular, returns=lambda _: returned)
    assert diagnosis and "values were not checked" in diagnosis.notes[0]


def test_values_show_what_actions_cannot(corpus):
    settings = {"options": {"gamma": 0.99}, "bugs": ["no gamma"], "alpha": 0.5, "epsilon": 0.3}
    assert diagnose(corpus.tabular, **settings)
    assert diagnose(corpus.tabular, returns=list, **settings).faults == ["wrong-discount"]


def test_a_learner_that_acts_at_random_is_judged_by_its_q_values(corpus):
    assert diagnose(corpus.tabular, returns=list, epsilon=1)
    buggy = diagnose(corpus.tabular, returns=list, epsilon=1, bugs=["no mask"])
    assert buggy.faults == ["bootstraps-past-terminal"]


def test_workers_of_a_fork_server_report_in_every_run():
    def train(env_id):
        envs = gymnasium.make_vec(
            env_id, 2, "async", {"context": "forkserver", "autoreset_mode": "SameStep"}
        )
        envs.reset()
        for _ in range(10):
            envs.step(np.zeros(2, int))
        envs.close()

    assert maze_gym.diagnose(train).steps == [20] * 4


@pytest.mark.parametrize(
    ("train", "options", "message"),
    [
        ("train.py", {}, "must be a function"),
        (lambda: None, {}, "must be a function"),
        (lambda env_id, discount: None, {}, "discount"),
        (lambda env_id: None, {}, "without taking a step"),
        (lambda env_id: None, {"gamma": 0.1}, "gamma must be from 0.5 to 1"),
        (lambda env_id: None, {"steps": 0}, "steps must be at least 1"),
    ],
)
def test_bad_input_is_refused_and_leaves_no_trace(train, options, message):
    before = dict(os.environ), list(sys.path)
    with pytest.raises(InputError, match=message):
        maze_gym.diagnose(train, **options)
    assert (dict(os.environ), sys.path) == before


def test_diagnose_is_a_function_in_any_import_order_and_loads_no_torch(python):
    python(
        "-c",
        "import sys, maze_gym.diagnosis.script, maze_gym\n"
        "assert callable(maze_gym.diagnose) and 'torch' not in sys.modules",
    )
