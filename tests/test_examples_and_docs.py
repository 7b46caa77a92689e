import re
import shutil
from pathlib import Path

import pytest

import maze_agents
from maze_agents.experiment.grid import read_grid, trials_of

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def snippets(page):
    return re.findall(
        r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", list(filter(snippets, PAGES)), ids=lambda page: page.name)
def test_snippets_run_and_print_what_the_page_shows(page, capsys):
    scope = {"__name__": "reader"}
    for snippet in snippets(page):
        exec(snippet, scope)
    printed = capsys.readouterr().out
    for shown in re.findall(
        r"^```output\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    ):
        assert shown in printed


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.slow
def test_stable_baselines3_learns_and_logs_under_our_tags(python, events):
    printed = python(ROOT / "examples/stable_baselines.py")
    assert "ppo Passed" in printed and "dqn Passed" in printed
    for folder in Path("runs").iterdir():
        regrets = [value for _, value in events(folder)["exact/regret"]]
        assert regrets[0] > 0.6 and regrets[-1] < 0.1


def test_an_agent_of_ones_own_gets_everything(cli):
    shutil.copy(ROOT / "examples/expected_sarsa.py", "mine.py")
    own = "--agent mine.py:ExpectedSarsa"
    assert (
        "Solved by 200 of 200"
        in cli("train", own, "--initial-q 0.01 --episodes 300 --seeds 200 --name mine").out
    )
    assert maze_agents.load(
        "runs/mine", "Maze16-v0", "mine.py:ExpectedSarsa"
    ).engine.uses_compiled_loop
    Path("runs/mine/summary.json").unlink()
    assert "never runs code" in cli("train --resume runs/mine").err
    assert "Solved" in cli("train --resume runs/mine", own).out


def test_a_neural_agent_of_ones_own_gets_everything(cli):
    own = f"--agent {ROOT / 'examples/deep_sarsa.py'}:DeepSarsa"
    assert "Solved by 10 of 10" in cli("train", own, "--temperature 0.35 --seeds 10 --name n").out
    Path("runs/n/summary.json").unlink()
    assert "Solved" in cli("train --resume runs/n", own).out


def test_a_network_of_ones_own_is_named_again_to_resume(cli):
    Path("net.py").write_text("from torch.nn import Linear")
    own = "--network net.py:Linear"
    assert cli("train --agent dqn --episodes 3 --name n", own).code == 0
    assert "never runs code" in cli("train --resume runs/n").err
    assert cli("train --resume runs/n", own).code == 0
    assert cli("sweep --agent ppo --episodes 3 4 --seeds 2 --jobs 1 --name s", own).code == 0
    assert "never runs code" in cli("sweep --resume runs/s").err
    assert cli("sweep --resume runs/s", own).code == 0


def test_the_example_sweep_is_a_grid():
    assert len(trials_of(read_grid(ROOT / "examples/beta.toml"))) == 7 * 3 * 2
