"""What is shown at a step is what the agent did."""

from pathlib import Path

import numpy as np
import pytest

from maze_agents import QLearning
from maze_agents.explaining import Equation, Term
from maze_agents.lab.model.run import LabRun
from maze_agents.registry import AGENTS
from maze_agents.tabular import TabularAgent

WORLD = {"maze": "S.T\n..G", "slip": 0.3, "trap_reward": -0.5, "max_steps": 7, "compiled": False}
TABULAR = [{"agent": name} for name, kind in AGENTS.items() if issubclass(kind, TabularAgent)]
TABULAR += [
    {"agent": "q", "exit_adds_reward": True, "newlib_rand": True},
    {"agent": "softmax-pg", "update_in_place": True},
    {"agent": "n-step-sarsa", "n_steps": 1},
]


def evaluated(equation):
    """By Python, from nothing but the text on the page."""
    text = equation.numbers.translate(str.maketrans({"×": "*", "−": "-", "^": "**"}))
    return eval(text, {"__builtins__": {}, "max": max})


def assert_adds_up(equation):
    size = max(abs(term.value) for term in equation.terms)
    assert evaluated(equation) == pytest.approx(equation.result, rel=2e-5, abs=2e-5 * size)


def test_numbers_take_the_places_of_whole_symbols():
    terms = [Term("r", -1), Term("r₁", 2), Term("Q(s,a)", 0.5), Term("max Q(s,a)", 1 / 3)]
    equation = Equation("Q(s,a) ← max(r, r₁) + max Q(s,a) − Q(s,a)", terms, 0)
    assert equation.numbers == "max((−1), 2) + 0.333333 − 0.5"


@pytest.mark.parametrize(
    "options", TABULAR, ids=lambda options: " ".join(map(str, options.items()))
)
def test_a_tabular_agents_equations_give_its_new_entries(options):
    is_softmax = options["agent"] == "softmax-pg"
    rates = {"beta": 2} if is_softmax else {"alpha": 0.6, "step_reward": -0.1}
    run = LabRun({**WORLD, **rates, **options})
    name, symbol = ("theta", "θ(s,a)") if is_softmax else ("q", "Q(s,a)")
    table, endings, checked = run._process.agent.arrays[name][0], set(), 0
    for _ in range(70):
        shown, before = table.copy(), table.copy()
        run.step()
        report = run.frame().report
        endings.add(report.move.ending)
        for equation, cell in report.equations:
            assert_adds_up(equation)
            if equation.symbols.startswith(f"{symbol} ←"):
                shown[run.maze.states[cell], equation.action] = equation.result
                checked += 1
        if "first updates" not in report.note:
            assert np.array_equal(shown, table)  # So no update is left out, either.
        for change in report.changes:
            if change.name == name:
                pair = run.maze.states[change.cell], change.action
                assert (change.before, change.after) == (before[pair], table[pair])
                before[pair] = change.after
        assert np.array_equal(before, table)
    assert checked > 25 and {"time-out", "goal"} <= endings


@pytest.mark.parametrize(
    "options",
    [
        {"agent": "reinforce", "baseline": True, "entropy_bonus": 0.1},
        {"agent": "reinforce", "defaults": "sources"},
        {"agent": "actor-critic"},
        {"agent": "ppo", "batch_steps": 16, "minibatches": 2},
        {"agent": "dqn", "batch_steps": 8, "target_period": 1},
        {"agent": "dqn", "batch_steps": 8, "target_period": 1, "n_steps": 3},
    ],
    ids=str,
)
def test_a_neural_agents_terms_add_up_to_the_loss_that_it_descended(options):
    run = LabRun(WORLD | options)
    for _ in range(4):
        run.update()
        report = run.frame().report
        assert report.equations, report.note
        for equation, _ in report.equations:
            assert_adds_up(equation)
    assert report.changed and report.equations[0].equation.result != 0


@pytest.mark.parametrize("agent", ["value-iteration", "policy-iteration"])
def test_a_planners_equations_give_its_new_value(agent):
    run = LabRun({"agent": agent, "maze": "russell-norvig"})
    for _ in range(8):
        run.step()
        frame = run.frame()
        (of_cell, cell), (of_action, _) = frame.report.equations
        assert_adds_up(of_action)
        assert evaluated(of_cell) == pytest.approx(frame.values.learned[cell], rel=1e-4)


def test_a_users_agent_gives_its_own_equation(root):
    run = LabRun({"agent": f"{root}/examples/expected_sarsa.py:ExpectedSarsa", **WORLD})
    run.update()
    frame = run.frame()
    ((equation, cell),) = frame.report.equations
    assert evaluated(equation) == pytest.approx(frame.values.learned_q[cell][equation.action])


def test_another_rule_does_not_inherit_an_equation_but_shows_its_changes():
    def count(learner, step, stream):
        learner.q[step.state, step.action] += 1
        return 0.0

    class Counting(QLearning):
        rule = QLearning.rule[0], count

    run = LabRun({"agent": Counting, "compiled": False})
    run.step()
    report = run.frame().report
    assert not report.equations
    assert report.changes == [("q", (0, 0), report.move.action, 0, 1)]


@pytest.mark.parametrize(
    ("update", "value", "said"),
    [("np.random.random()", "0", "did something else"), ("1", "moment.no", "AttributeError")],
)
def test_an_equation_that_cannot_be_trusted_is_not_shown(update, value, said):
    Path("own.py").write_text(f"""
import numpy as np
from maze_agents.epsilon_greedy import EpsilonGreedyAgent, epsilon_greedy
from maze_agents.explaining import Equation, explains

def learn(learner, step, stream):
    learner.q[step.state, step.action] += {update}
    return 0.0

@explains(learn)
def equation(moment):
    yield Equation("x = 0", [], {value})

class Own(EpsilonGreedyAgent):
    rule = epsilon_greedy, learn
""")
    run = LabRun({"agent": "own.py:Own", "compiled": False})
    run.step()
    report = run.frame().report
    assert said in report.note and not report.equations and report.changed == 1
