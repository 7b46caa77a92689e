import re
import signal
import socket
import subprocess
import sys
import webbrowser
from queue import SimpleQueue
from urllib.request import ProxyHandler, build_opener

import pytest

import maze_agents
from maze_agents.lab import server


@pytest.fixture
def served(monkeypatch):
    """What the command would have served."""
    openings = []

    def serve(opening, _, when_ready):
        openings.append(opening)
        when_ready()

    monkeypatch.setattr(server, "serve", serve)
    return openings


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--env CartPole-v1", "--env does not apply here: the lab shows one maze"),
        ("--mazes dfs:5x5", "--mazes does not apply here"),
        ("--seeds 5", "one seed"),
        ("--name mine", "--name does not apply"),
        ("--resume runs", "maze-gym lab RUN"),
        ("--beta 2", "--beta does not apply to --agent q"),
        ("--agent value-iteration --alpha 0.1", "alpha does not apply"),
        ("--alpha -1", "alpha must be"),
        ("--maze dfs:2x70", "64 x 64"),
        ("--port 70000", "--port must be from 0 to 65,535"),
        ("nowhere", "not a run folder"),
        ("nowhere --alpha 0.1", "a run keeps its settings"),
    ],
)
def test_a_mistake_is_reported_before_anything_is_served(cli, served, flags, cause):
    done = cli("lab --no-browser --port 0", flags)
    assert (done.code, served) == (2, [])
    assert cause in done.err


def test_a_port_in_use_is_named(cli, served):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = cli(f"lab --no-browser --port {taken.getsockname()[1]}")
    assert done.code == 2
    assert "already in use; give another --port" in done.err


def test_it_opens_the_browser_on_the_run_that_the_flags_give(cli, served, monkeypatch):
    opened = SimpleQueue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    done = cli("lab --port 0 --maze cliff --agent sarsa --no-compiled")
    assert f"The lab is at {opened.get(timeout=30)}\n" in done.out
    run = served[0].start()
    assert (served[0].world_name, run.agent_name, run.maze.shape) == ("cliff", "sarsa", (4, 12))


def test_it_opens_a_finished_run(cli, served):
    maze_agents.train(name="done", episodes=7, compiled=False)
    assert cli("lab runs/done --no-browser --port 0").code == 0
    assert served[0].start().progress.episode == 7


def test_help_loads_no_server_and_hides_the_flags_that_do_not_apply(python):
    script = """
import contextlib, sys
from maze_agents.cli import main
with contextlib.suppress(SystemExit):
    main(["lab", "--help"])
assert not {"aiohttp", "scipy", "numba", "torch"} & sys.modules.keys()
"""
    shown = python("-c", script)
    assert "--alpha" in shown
    assert "--seeds" not in shown


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_ends_it_quietly(program):
    command = [*program, "lab", "--no-browser", "--port", "0", "--agent", "value-iteration"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as lab:
        try:
            address = re.search(r"http\S+", lab.stdout.readline())[0]
            with build_opener(ProxyHandler({})).open(address) as page:
                assert b"<title>maze-gym lab" in page.read()
        finally:
            lab.send_signal(signal.SIGINT)
        assert (lab.communicate(timeout=60)[1], lab.returncode) == ("", 130)
