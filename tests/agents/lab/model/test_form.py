from dataclasses import dataclass

import pytest

from maze_agents import QLearning
from maze_agents.lab.model.form import LIMITS, NAMES, checked_options, form, settings_of
from maze_agents.lab.model.run import LabRun
from maze_agents.settings import setting
from maze_gym import InputError


def test_the_form_has_the_values_in_force():
    run = LabRun({"agent": "dyna-q", "maze": "dyna", "planning_steps": 9, "compiled": False})
    fields = {field.name: field for field in run.form()}
    assert (fields["alpha"].value, fields["alpha"].given, fields["alpha"].high) == (1.0, False, 1)
    assert (fields["planning_steps"].value, fields["planning_steps"].given) == (9, True)
    assert fields["defaults"].choices == ("sources", "fitted")
    again = checked_options("dyna-q", {name: field.value for name, field in fields.items()})
    assert again["episodes"] == run.progress.episodes


@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        ("own.py:Own", {}),
        ("os:system", {}),
        (["q"], {}),
        *(("dqn", {name: "own.py:Own"}) for name in ("network", "agent", "env", "maze", "out")),
        ("q", {"seeds": 2}),
        ("q", {"check_bounds": False}),
        ("q", {"alpha": 2}),
        ("q", {"alpha": "0.1"}),
        ("q", {"initial_q": float("nan")}),
        ("q", {"initial_q": 10**400}),
        ("q", {"defaults": {"a": 1}}),
        ("q", {"episodes": 1.5}),
        ("dqn", {"hidden": [8] * 4}),
        ("dqn", {"hidden": [[8]]}),
        ("value-iteration", {"alpha": 0.1}),
    ],
)
def test_a_page_cannot_give(agent, settings):
    with pytest.raises(InputError):
        checked_options(agent, settings)


@pytest.mark.parametrize("agent", NAMES)
def test_every_size_has_a_limit(agent):
    for field in form(settings_of(agent)(), ()):
        if field.kind in ("integer", "sizes"):
            assert field.high <= LIMITS.get(field.name, 10**5)
            with pytest.raises(InputError):
                checked_options(agent, {field.name: int(field.high) + 1})


def test_a_users_text_setting_is_not_for_a_page():
    @dataclass(frozen=True)
    class OwnSettings(QLearning.Settings):
        log: str = setting("", "a file")
        rounds: int = setting(1, "how many")

    class Own(QLearning):
        Settings = OwnSettings

    assert checked_options("Own", {"rounds": 3}, {"Own": Own}) == {"agent": Own, "rounds": 3}
    for settings in {"log": "a.txt"}, {"rounds": 10**9}:
        with pytest.raises(InputError):
            checked_options("Own", settings, {"Own": Own})


@pytest.mark.parametrize(
    "options", [{"seeds": 2}, {"env": "Taxi-v4"}, {"mazes": "dfs:5x5"}, {"maze": "dfs:65x2"}]
)
def test_the_lab_refuses_what_it_cannot_show(options):
    with pytest.raises(InputError, match="lab"):
        LabRun(options)
