"""TensorBoard as a new user sees it, in Chromium on a laptop's screen: `pytest -m browser`."""

import contextlib
import json
import re
import shutil
import subprocess
import sys
import time
from urllib.request import ProxyHandler, build_opener

import pytest

import maze_agents
from maze_agents.cli import main
from maze_agents.experiment import open_boards

pytestmark = pytest.mark.browser

WIDTH, HEIGHT = 1280, 800
OWN_AGENT = """
from dataclasses import dataclass
from maze_agents import QLearning
from maze_agents.settings import setting

class Mine(QLearning):
    @dataclass(frozen=True)
    class Settings(QLearning.Settings):
        zeal: float = setting(1.0, "a setting that sorts last")
"""


@pytest.fixture(scope="module")
def runs(browser, tmp_path_factory):
    """A run of one seed, and a sweep over a setting of a user's own agent."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "mine.py").write_text(OWN_AGENT)
    with contextlib.chdir(folder):
        maze_agents.train(name="one", episodes=30, compiled=False)
        flags = (
            "--agent mine.py:Mine --zeal 1 2 --episodes 3 20 --seeds 3 --jobs 1 --compiled false"
        )
        assert main(["sweep", *flags.split()]) == 0
    return folder / "runs"


@pytest.fixture(scope="module", params=["true", "false"], ids=["fast-loader", "python-loader"])
def address(request, runs):
    command = [sys.executable, "-m", "tensorboard.main", "--logdir", "runs"]
    command += ["--host", "127.0.0.1", "--port", "0", "--reload_interval", "1"]
    command += ["--load_fast", request.param]
    with subprocess.Popen(command, cwd=runs.parent, stderr=subprocess.PIPE, text=True) as server:
        try:
            found = next(filter(None, map(re.compile(r"http://127\S+").search, server.stderr)))
            eventually(lambda: len(served(found[0], "images/tags")) == 5)
            yield found[0]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def page(browser, address):
    with browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}) as page:
        page.goto(address)
        yield page


def served(address, route):
    with build_opener(ProxyHandler({})).open(f"{address}data/plugin/{route}") as answer:
        return json.load(answer)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def on_screen(locator):
    """The texts of the elements that show whole with no scrolling, from the left."""
    boxes = locator.evaluate_all("all => all.map(e => [e.getBoundingClientRect(), e.innerText])")
    return [
        text.strip()
        for box, text in sorted(boxes, key=lambda pair: pair[0]["x"])
        if box["width"] and box["x"] + 100 <= WIDTH and box["bottom"] <= HEIGHT and text.strip()
    ]


def open_tab(page, name):
    page.locator(f'[data-plugin-id="{name}"]').first.click()


def test_regret_and_length_are_on_the_first_screen(page):
    cards = page.locator("scalar-card")
    for index in range(2):  # A card's table lists the runs whose curves it draws.
        cards.nth(index).get_by_text("001-zeal=1").wait_for()
    left, right = on_screen(cards)
    assert "1 regret" in left and "2 episode length" in right


def test_every_curve_has_its_description(address):
    for tags in served(address, "scalars/tags").values():
        assert all("x axis is episodes" in about["description"] for about in tags.values())


def test_hparams_opens_on_the_varied_settings_beside_results(page):
    open_tab(page, "hparams")
    cells = page.locator("tf-hparams-table-view vaadin-grid-cell-content")
    cells.get_by_text("004-zeal=2").wait_for()
    shown = on_screen(cells)
    assert {"episodes", "zeal", "→ regret"} <= set(shown)
    page.get_by_text("PARALLEL COORDINATES VIEW").click()
    lines = page.locator("tf-hparams-parallel-coords-plot g.foreground path")
    eventually(lambda: lines.count() == 4)  # It leaves out a row that has an empty cell.
    assert not any("NaN" in line.get_attribute("d") for line in lines.all())


def test_one_seed_has_no_missing_tags(page):
    open_tab(page, "custom_scalars")
    chart = page.locator("tf-custom-scalar-margin-chart-card").first
    chart.get_by_text("Matches (5)").wait_for()
    assert chart.get_by_text("Missing Tags").count() == 0


def test_a_deleted_run_is_not_shown_as_its_successor(address, runs, monkeypatch):
    def last_episode():
        curve = "one" in served(address, "images/tags") and served(
            address, "scalars/scalars?run=one&tag=exact/regret"
        )
        return curve and curve[-1][1]

    monkeypatch.setattr(open_boards, "_SECONDS_TO_FORGET", 2.5)  # Ours looks every second.
    episodes = last_episode() - 10
    shutil.rmtree(runs / "one")
    maze_agents.train(out=runs, name="one", episodes=episodes, compiled=False)
    eventually(lambda: last_episode() == episodes)
