import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from maze_gym import InputError
from maze_gym.diagnosis.bugs import Belief
from maze_gym.diagnosis.env import ENV_ID, FOLDER_VARIABLE, Folder
from maze_gym.diagnosis.layout import lay_out
from maze_gym.diagnosis.probes import probes_for
from maze_gym.diagnosis.readings import Reading
from maze_gym.diagnosis.suspects import EITHER, RIGHT, WRONG, lineup_for

GAMMAS = [0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0, None]


@pytest.fixture
def layout(tmp_path, monkeypatch):
    layout = lay_out(probes_for(0.7, q_learning=False), 0.7, copies=2)
    Folder(tmp_path).write(layout, discrete=False)
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    return layout


def test_the_env_passes_gymnasiums_checker(layout):
    with warnings.catch_warnings(action="error"):
        check_env(gymnasium.make(ENV_ID).unwrapped)


def test_the_env_follows_its_layout_and_logs_each_step(layout, tmp_path):
    env, random, shown = gymnasium.make(ENV_ID), np.random.default_rng(0), []
    observation = env.reset(seed=0)[0]
    for _ in range(3000):
        after, *outcome, _ = env.step(random.integers(2))
        shown.append((observation.argmax(), after.argmax(), *outcome))
        # The same seed each time, and a needless second reset, must change nothing.
        observation = [env.reset(seed=0), env.reset()][1][0] if any(outcome[1:]) else after

    taken = states, _ = np.divmod(Folder(tmp_path).read_steps(), 2)
    looks = layout.observation[states], layout.observation[layout.next_state[taken]]
    outcomes = layout.reward[taken], layout.terminated[taken], layout.truncated[taken]
    assert np.array_equal(np.transpose(shown), [*looks, *outcomes])
    forced = layout.restart[taken][:-1]
    assert np.array_equal(states[1:][forced >= 0], forced[forced >= 0])
    assert set(layout.choices.flat) <= set(states)


def test_the_env_explains_itself_outside_a_diagnosis():
    with pytest.raises(InputError, match="only while `maze-gym diagnose` runs"):
        gymnasium.make(ENV_ID)


@pytest.mark.parametrize("action", [2, -1, 0.5])
def test_the_env_refuses_other_actions(layout, action):
    env = gymnasium.make(ENV_ID)
    env.reset()
    with pytest.raises(InputError, match="actions are 0 and 1"):
        env.step(action)


def test_the_solver_gives_the_values_worked_by_hand():
    probes = [probe for probe in probes_for(0.6, False) if probe.name in ("time-out", "terminal")]
    layout = lay_out(probes, 0.6, copies=2)
    q = Belief.of(layout, 0.6, [], bootstraps=True).q_values()[layout.choices]
    assert q == pytest.approx(np.array([[[0.4, -0.4], [-0.4, 0.4]], [[0.2, -0.2], [-0.2, 0.2]]]))


@pytest.mark.parametrize("gamma", GAMMAS)
@pytest.mark.parametrize("q_learning", [False, True])
def test_each_bug_has_a_pattern_that_names_it(gamma, q_learning):
    lineup = lineup_for(gamma, q_learning)
    assert set(lineup.suspect(()).leanings.values()) == {RIGHT}
    for bug in lineup.bugs:
        seen = {name: way for name, way in lineup.suspect((bug,)).leanings.items() if way}
        if not bug.scrambles or seen["middle"] == RIGHT or seen["prospects"] == WRONG:
            assert [found.fault for found in lineup.proven(seen)] == [bug.fault]


@pytest.mark.parametrize("true_gamma", [0.6, 0.8, 0.99, 1.0])
def test_without_gamma_the_right_paths_hold_for_any_usual_one(true_gamma):
    lineup = lineup_for(None, False)
    layout = lay_out(list(lineup.probes.values()), None, copies=1)
    q = Belief.of(layout, true_gamma, [], bootstraps=True).q_values()[layout.choices[:, 0]]
    assert q.argmax(axis=1).tolist() == list(lineup.right_path.values())


@pytest.mark.parametrize(
    ("third_quarter", "last_quarter", "visits", "leaning"),
    [
        ([0.9, 0.9], [0.9, 0.9], 100, RIGHT),
        ([0.1, 0.1], [0.1, 0.1], 100, WRONG),
        ([1.0, 0.0], [1.0, 0.0], 100, EITHER),  # It always takes one action.
        ([0.1, 0.1], [0.3, 0.3], 100, EITHER),  # It is mending.
        ([0.0, 0.0], [0.0, 0.0], 1, EITHER),
        ([0.5, 0.5], [0.5, 0.5], 0, EITHER),
    ],
)
def test_a_reading_needs_agreeing_copies(third_quarter, last_quarter, visits, leaning):
    right = np.round(visits * np.array([[0.5, 0.5], [0.5, 0.5], third_quarter, last_quarter]))
    assert (
        Reading(np.stack([visits - right, right], axis=2).astype(int).repeat(2, axis=0)).leaning
        == leaning
    )
