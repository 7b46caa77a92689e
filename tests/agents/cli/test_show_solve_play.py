import json
import os
import pty
import select
import subprocess
from pathlib import Path

import pytest
from PIL import Image

import maze_agents
from maze_gym import load_maze


def test_show_a_maze(cli):
    printed = cli("show dyna").out
    assert printed.count("*") == 13 and "takes 14 steps" in printed
    assert (
        cli("show wilson:5x7,seed=2 --out mine.txt").code
        == cli("show mine.txt --out mine.png").code
        == 0
    )
    assert load_maze("mine.txt") == load_maze("wilson:5x7,seed=2")
    assert Image.open("mine.png").format == "PNG"
    assert "would overwrite" in cli("show mine.txt --out ./mine.txt").err
    assert "must end in" in cli("show mine.txt --out mine.doc").err
    assert "do not fit" in cli("show dfs:2x400").out


def test_show_draws_a_maze_that_has_no_path_and_says_so(cli):
    Path("cut.txt").write_text("S#G")
    result = cli("show cut.txt")
    assert "| S |###| G |" in result.out and "cannot be reached" in result.err and result.code == 2


def test_show_a_run(cli):
    folder = maze_agents.train().folder
    assert "|S↓ " in cli("show", folder).out
    cli("show", folder, "--out walk.gif")
    assert Image.open("walk.gif").n_frames == 8


def test_solve(cli):
    assert "0.7350919" in cli("solve maze16").out
    answer = json.loads(cli("solve maze16 --json --gamma 1 --step-reward -1 --goal-reward -1").out)
    assert (answer["value"], answer["shortest_path_steps"], answer["path"][-1]) == (-7, 7, [3, 4])
    assert json.loads(cli("solve maze16 --json --horizon 6").out)["value"] == 0
    assert "about 1e-446" in cli("solve dfs:1x20001 --out long.png").out


@pytest.mark.parametrize(
    "keys, ending",
    [
        ("\x1b[A\x1b[B\x1b[C\x1b[Cssdd", "goal in 8 steps. The shortest path takes 7"),
        ("ddrsq", "Steps: 1"),
    ],
)
@pytest.mark.slow
def test_play_on_a_terminal(program, keys, ending):
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*program, "play"], stdin=theirs, stdout=theirs, env=os.environ | {"TERM": "xterm"}
    )
    screen = b""
    for wanted, typed in [("Steps: 0", keys), (ending, "")]:
        while wanted.encode() not in screen:
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096)
        os.write(ours, typed.encode())
    assert process.wait(60) == 0


def test_play_needs_a_terminal(cli):
    assert "needs a terminal" in cli("play").err


def test_one_step_is_singular(cli):
    assert "within 1 step," in cli("solve dfs:1x2 --horizon 1").out
    assert "takes 1 step." in cli("show dfs:1x2").out
    assert "1 episode of at most 1 step," in cli("train --episodes 1 --max-steps 1").out


@pytest.mark.parametrize(
    "source", ["maze16", "dyna", "dfs:3x100", "wide.txt", "empty.txt", "marks.txt"]
)
def test_what_is_printed_or_saved_loads_again(cli, source):
    Path("wide.txt").write_text(f"S{'.' * 90}\n{'#' * 90}.\nG{'.' * 90}\n{'.' * 91}\n")
    Path("empty.txt").write_text(f"S{'.' * 90}G\n")
    Path("marks.txt").write_text("S.T.G\n.#...\nS...G\n")
    for command in ("show", "solve"):
        Path("printed.txt").write_text(cli(command, source).out, encoding="utf-8")
        assert (
            cli(command, source, "--out a.png").code
            == cli(command, source, "--out a.gif").code
            == 0
        )
        for saved in ("printed.txt", "a.png", "a.gif"):
            assert load_maze(saved) == load_maze(source), (command, saved)


def test_an_edited_picture_is_not_taken_for_the_maze_that_it_was(cli):
    cli("show dyna --out a.gif")
    with Image.open("a.gif") as picture:
        picture.rotate(5).save("edited.gif", comment=picture.info["comment"])
    assert cli("show edited.gif").code == 2


@pytest.mark.parametrize(
    "command",
    [
        "show mine.csv --legend 0=wall 1=floor",
        "show --legend 0=wall 1=floor mine.csv",
        "show --maze mine.csv --legend 0=wall --legend 1=floor",
        "solve --maze mine.csv --legend 0=wall 1=floor --json",
        "play --maze mine.csv --legend 0=wall 1=floor",
        "train --maze mine.csv --legend 0=wall 1=floor --episodes 1",
        "sweep --maze mine.csv dyna --legend 0=wall 1=floor --episodes 1 --seeds 2 --jobs 1",
        "sweep mine.toml --episodes 1 --seeds 2 --jobs 1",
    ],
)
def test_every_command_takes_a_legend_and_says_how_it_read_the_file(cli, command):
    Path("mine.csv").write_text("S,0,G\n1,1,1\n")
    Path("mine.toml").write_text('maze = "mine.csv"\nlegend = { 0 = "wall", 1 = "floor" }')
    result = cli(command)
    line = "2 x 3 cells, start (0, 0), goal (0, 2). The shortest path takes 4 steps."
    assert line in result.out + result.err
    assert result.code == 0 or "needs a terminal" in result.err
