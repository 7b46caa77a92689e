"""The server as a page meets it, over a real socket on loopback."""

import asyncio
import base64
import gc
import json
import shlex
import struct
import tracemalloc
from contextlib import asynccontextmanager
from functools import partial, wraps
from pathlib import Path

import aiohttp
import numpy as np
import pytest
from aiohttp.test_utils import TestClient as Client
from aiohttp.test_utils import TestServer as Server

import maze_gym
from maze_agents import QLearning
from maze_agents.cli import main
from maze_agents.experiment.folder import find_run
from maze_agents.lab import server, tabs, worlds
from maze_agents.lab.choices import Choice
from maze_agents.lab.desk import Opening
from maze_agents.lab.links import write_link
from maze_agents.lab.model.run import LabRun
from maze_agents.lab.model.sweeping import PLANNERS
from maze_agents.lab.wire import pack


def synchronous(test):
    @wraps(test)
    def run(**fixtures):
        asyncio.run(test(**fixtures))

    return run


def unpack(data):
    (length,) = struct.unpack_from("<I", data)
    numbers = np.frombuffer(data, "<f8", offset=4 + length)

    def revive(item):
        return numbers[slice(*item["$array"])] if "$array" in item else item.get("$number", item)

    return json.loads(data[4 : 4 + length], object_hook=revive, parse_constant=pytest.fail)


@asynccontextmanager
async def lab(**options):
    options |= {} if options.get("agent") in PLANNERS else {"compiled": False}
    opening = Opening(partial(LabRun, options), "maze16", Path("runs"))
    async with Client(Server(server.application(opening))) as client:
        yield client


class Page:
    @classmethod
    async def open(cls, client, tab="", link=""):
        page = cls()
        origin = str(client.make_url(""))
        page.socket = await client.ws_connect("/socket", params={"tab": tab}, origin=origin)
        await page.ask("open", link=link)
        return page

    async def ask(self, do, **request):
        await self.socket.send_json({"do": do, **request})
        vars(self).update({"error": None} | unpack(await self.socket.receive_bytes()))
        return self

    async def drop(self, name, data, legend=""):
        return await self.ask(
            "file", name=name, data=base64.b64encode(data).decode(), legend=legend
        )

    @property
    def position(self):
        return self.frame["progress"]["position"]

    def setting(self, name, side=0):
        return next(f["text"] for f in self.setup["forms"][side]["fields"] if f["name"] == name)


def test_numbers_that_json_lacks_survive_the_wire():
    sent = {"array": np.array([[np.nan, -np.inf], [1e-300, 2]]), "alone": [-np.inf, np.int32(3)]}
    received = unpack(pack(sent))
    np.testing.assert_array_equal(received["array"], sent["array"].ravel())
    assert received["alone"] == ["-Infinity", 3]


def test_a_packed_reply_is_freed_without_the_garbage_collector():
    frame = {"values": np.zeros(100_000)}
    gc.disable()
    tracemalloc.start()
    try:
        pack(frame)
        assert tracemalloc.get_traced_memory()[0] < 100_000
    finally:
        tracemalloc.stop()
        gc.enable()


@synchronous
async def test_only_the_pages_own_files_are_served_under_a_strict_policy():
    async with lab() as client:
        answer = await client.get("/")
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
        assert "unsafe" not in answer.headers["Content-Security-Policy"]
        assert (await client.get("/board/board.js")).content_type == "text/javascript"
        for path in ["/server.py", "/..%2fserver.py", "/board/", "/types.d.ts"]:
            assert (await client.get(path)).status == 404
        assert (await client.post("/")).status == 405


@synchronous
async def test_other_hosts_and_origins_are_refused():
    async with lab() as client:
        port = client.port
        for host in ["example.test", f"localhost.example.test:{port}", "localhost:1@example.test"]:
            assert (await client.get("/", headers={"Host": host})).status == 403
        assert (await client.get("/", headers={"Host": f"localhost:{port}"})).status == 200
        assert (await client.get("/", headers={"Origin": "http://example.test"})).status == 403
        for origin in [None, "null", "http://example.test", f"http://127.0.0.1:{port + 1}"]:
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await client.ws_connect("/socket", origin=origin)


def test_it_listens_on_loopback_and_passes_over_a_port_in_use():
    with server.listen(range(1)) as first:
        host, port = first.getsockname()
        assert host == "127.0.0.1"
        with server.listen(range(port, port + 20)) as second:
            assert second.getsockname()[1] > port
        with pytest.raises(maze_gym.InputError, match=f"port {port}: .*in use"):
            server.listen(range(port, port + 1))


@synchronous
async def test_tabs_are_apart_and_one_that_returns_finds_its_run():
    async with lab() as client:
        one, two = await Page.open(client), await Page.open(client)
        await one.ask("setting", side=0, name="alpha", text="0.25")
        await one.ask("step")
        await two.ask("pick", name="cliff")
        assert (two.position, two.setup["world"]["columns"]) == (0, 12)
        await one.socket.close()
        again = await Page.open(client, one.tab, one.setup["link"])
        assert (again.position, again.setting("alpha")) == (1, "0.25")
        copy = await Page.open(client, "", one.setup["link"])
        assert (copy.position, copy.setting("alpha")) == (0, "0.25")


@synchronous
async def test_a_closed_tab_makes_room_and_an_open_one_does_not(monkeypatch):
    monkeypatch.setattr(tabs, "MAX_TABS", 2)
    async with lab() as client:
        one, _ = await Page.open(client), await Page.open(client)
        third = await client.ws_connect("/socket", origin=str(client.make_url("")))
        refusal = await third.receive()
        assert (refusal.data, "Close one" in refusal.extra) == (server.NO_ROOM, True)
        await one.socket.close()
        assert (await Page.open(client)).tab != one.tab


@synchronous
async def test_a_closed_tab_is_dropped_in_time(monkeypatch):
    monkeypatch.setattr(tabs, "KEPT_SECONDS", 0)
    all_tabs = tabs.Tabs(None)
    tab = all_tabs.enter("")
    assert all_tabs.enter(tab.name) is tab
    all_tabs.leave(tab)
    await asyncio.sleep(0.001)
    assert all_tabs.enter(tab.name) is tab  # One page was still there.
    all_tabs.leave(tab)
    all_tabs.leave(tab)
    await asyncio.sleep(0.001)
    assert all_tabs.enter(tab.name) is not tab


@synchronous
async def test_a_message_past_the_limit_closes_only_its_own_socket(monkeypatch):
    monkeypatch.setattr(server, "MAX_MESSAGE_BYTES", 1000)
    async with lab() as client:
        one, two = await Page.open(client), await Page.open(client)
        await one.socket.send_str(" " * 2000)
        assert (await one.socket.receive()).data == aiohttp.WSCloseCode.MESSAGE_TOO_BIG
        assert (await two.ask("step")).position == 1


@synchronous
async def test_a_bad_request_is_explained_and_changes_nothing(capsys):
    Path("mine.py").write_text("open('ran', 'w')")
    Path("mine.txt").write_text("S..G\n")
    refused = [
        ("agent", {"side": 0, "name": "mine.py:Mine"}, "no agent"),
        ("agent", {"side": 1, "name": "q"}, "side must be"),
        ("setting", {"side": 0, "name": "alpha", "text": "-1"}, "alpha must be"),
        ("setting", {"side": 0, "name": "alpha", "text": "nan"}, "finite number"),
        ("setting", {"side": 0, "name": "alpha", "text": "0" * 1001}, "too long"),
        *(
            ("setting", {"side": 0, "name": name, "text": "mine.py:Mine"}, "no setting")
            for name in ["network", "maze", "env", "agent", "out"]
        ),
        ("pick", {"name": "mine.txt"}, "no world"),
        ("pick", {"name": "dfs:2000x2000"}, "from 1 to 64"),
        ("empty", {"rows": 10**9, "columns": 2}, "from 1 to 64"),
        ("file", {"name": "mine.txt", "data": "", "legend": ""}, "empty"),
        ("file", {"name": "mine.txt", "data": "?", "legend": ""}, "whole"),
        ("cells", {"places": [[0]], "kind": 1, "alone": False}, "pairs"),
        ("seek", {"position": "end"}, "whole number"),
        ("__init__", {}, "cannot"),
    ]
    async with lab() as client:
        page = await (await Page.open(client)).ask("step")
        link = page.setup["link"]
        for action, request, cause in refused:
            assert cause in (await page.ask(action, **request)).error
            assert (page.position, page.setup["link"]) == (1, link)
        for text in ["", "[]", "[" * 10**5]:
            await page.socket.send_str(text)
            assert "JSON" in unpack(await page.socket.receive_bytes())["error"]
    assert not Path("ran").exists()
    assert "Traceback" not in capsys.readouterr().err


@synchronous
async def test_a_link_chooses_no_code_and_says_which_agent_is_missing():
    Path("mine.py").write_text("open('ran', 'w')")
    cliff = maze_gym.load_maze("cliff")
    async with lab() as client:
        page = await Page.open(client, link=write_link("cliff", cliff, [Choice("mine.py:A", {})]))
        assert "'mine.py:A', which this lab does not have" in page.error
        assert page.setup["world_name"] == "cliff"
        link = write_link("cliff", cliff, [Choice("ppo", {"network": "mine.py:A"})])
        assert "no setting 'network'" in (await page.ask("follow", link=link)).error
    assert not Path("ran").exists()


@synchronous
async def test_dropped_files_are_read_and_a_download_loads_again(root, monkeypatch):
    async with lab() as client:
        page = await Page.open(client)
        await page.drop("m.png", maze_gym.load_maze("dyna")._repr_png_())
        assert (page.error, page.setup["world"]["columns"]) == (None, 9)
        await page.drop("m.txt", b"sxa\naag\n", legend="x=wall a=floor s=start g=goal")
        assert page.setup["world"]["cells"].tolist() == [2, 1, 0, 0, 0, 3]
        await page.drop("../w.toml", (root / "maze_gym/worlds/windy.toml").read_bytes())
        [file] = (await page.ask("download")).handouts
        assert file["file_name"] == "world.toml"
        assert maze_gym.load_maze(file["file_text"]) == maze_gym.load_maze("windy")
        assert "64 x 64" in (await page.drop("wide.txt", b"S" + b"." * 70 + b"G\n")).error
        monkeypatch.setattr(worlds, "MAX_FILE_BYTES", 4)
        assert "too large" in (await page.drop("m.txt", b"S..G\n")).error


@synchronous
async def test_a_wall_in_mid_run_changes_the_exact_values_and_can_be_undone():
    async with lab(maze=maze_gym.load_maze(["S.G", "..."]), gamma=0.5) as client:
        page = await (await Page.open(client)).ask("episode")
        position = page.position
        await page.ask("walls", right=[[0, 1]], lower=[], standing=True)
        assert (page.position, page.frame["sides"][0]["values"]["exact"][0]) == (
            position,
            pytest.approx(0.125),
        )
        await page.ask("walls", right=[[1, 1]], lower=[], standing=True)
        assert "cannot be reached" in page.frame["sides"][0]["problem"]
        await (await page.ask("undo")).ask("undo")
        assert (page.position, page.frame["sides"][0]["values"]["exact"][0]) == (
            position,
            pytest.approx(0.5),
        )
        assert not page.setup["can_undo"]


@synchronous
async def test_the_command_gives_the_run_that_is_saved():
    async with lab(episodes=5) as client:
        page = await Page.open(client)
        await page.ask("setting", side=0, name="alpha", text="0.3")
        await page.ask("rewards", places=[[1, 1]], text="-0.5")
        while not page.frame["progress"]["finished"]:
            await page.ask("play", steps=None)
        [command] = (await page.ask("command")).handouts
        await page.ask("save")
    Path(command["file_name"]).write_text(command["file_text"])
    assert main([*shlex.split(command["text"])[1:], "--out", "again"]) == 0
    saved = find_run("runs")
    assert saved.table.any()
    np.testing.assert_array_equal(saved.table, find_run("again").table)


@synchronous
async def test_the_command_lines_agent_is_on_the_menu_and_its_error_is_a_message():
    class Mine(QLearning):
        def __init__(self, env, **settings):
            super().__init__(env, **settings)
            assert self.settings.alpha < 1, "too bold"

    async with lab(agent=Mine, alpha=0.5, max_steps=10**8) as client:
        page = await Page.open(client)
        assert page.setup["agents"][0] == {"name": "Mine", "title": "Mine", "family": "Your own"}
        assert "too bold" in (await page.ask("setting", side=0, name="alpha", text="1")).error
        await page.ask("compare", on=True)
        await page.ask("setting", side=1, name="alpha", text="0.25")
        assert [form["title"] for form in page.setup["forms"]] == [
            "Mine, alpha 0.5",
            "Mine, alpha 0.25",
        ]
        assert page.setting("max_steps", side=1) == "100000000"  # Past what a page may ask for.
        assert (await page.ask("agent", side=1, name="value-iteration")).error is None
        assert "--compiled" in (await page.ask("link")).handouts[0]["note"]


@pytest.mark.parametrize("agent", ["q", "prioritized-sweeping", "reinforce", "policy-iteration"])
@synchronous
async def test_an_agents_form_takes_back_what_it_shows_and_so_does_its_link(agent):
    async with lab(agent=agent) as client:
        page = await Page.open(client)
        shown = {field["name"]: field["text"] for field in page.setup["forms"][0]["fields"]}
        for name, text in shown.items():
            assert (await page.ask("setting", side=0, name=name, text=text)).error is None
        other = await Page.open(client, link=page.setup["link"])
        assert {name: other.setting(name) for name in shown} == shown
        assert (await other.ask("update")).error is None
        assert other.frame["sides"][0]["report"]["changed"] > 0
