import base64
import json
import zlib

import numpy as np
import pytest

from maze_agents.lab.choices import Choice
from maze_agents.lab.links import MAX_BYTES, read_link, write_link
from maze_gym import InputError, Maze, load_maze
from maze_gym.built_in import NAMED_MAZES

AGENTS = [{"agent": "q", "settings": {}}]


def link_of(text):
    return "1." + base64.urlsafe_b64encode(zlib.compress(text.encode())).decode()


@pytest.mark.parametrize("name", NAMED_MAZES)
def test_a_link_restores_a_world_with_all_its_rules(name):
    choices = [Choice("q", {"alpha": 0.3}), Choice("ppo", {"hidden": [8, 8]})]
    assert read_link(write_link("a file", load_maze(name), choices)) == (load_maze(name), choices)
    assert read_link(write_link(name, load_maze(name), choices))[0] == name


@pytest.mark.parametrize("seed", range(20))
def test_a_link_restores_any_drawing_however_unfinished(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 7, size=2)
    maze = Maze(random.choice(5, size=shape), *(random.random((2, *shape)) < 0.3))
    assert read_link(write_link("maze16", maze, [Choice("q", {})]))[0] == maze


def test_the_format_of_links_stays_as_it_is():
    world = {"columns": 2, "cells": "CYQ\\", "rules": {"cell_reward": {"0,1": -1}}}
    maze, _ = read_link(link_of(json.dumps({"world": world, "agents": AGENTS})))
    assert (maze.starts, maze.goals, maze.lower_walls[0].tolist()) == ([(0, 0)], [(1, 1)], [0, 1])


def test_no_part_of_a_link_passes_for_the_whole():
    link = write_link("cliff", load_maze("cliff"), [Choice("q", {})])
    for length in range(len(link) - 1):
        with pytest.raises(InputError, match="damaged"):
            read_link(link[:length])


def test_a_link_that_unpacks_past_the_limit_is_refused():
    text = json.dumps({"world": "cliff", "agents": AGENTS})
    assert read_link(link_of(text.ljust(MAX_BYTES - 1)))[0] == "cliff"
    with pytest.raises(InputError):
        read_link(link_of(text.ljust(MAX_BYTES + 1)))


@pytest.mark.parametrize(
    "change",
    [
        {"agents": []},
        {"agents": AGENTS * 3},
        {"agents": ["q"]},
        {"agents": [{"agent": "q", "settings": []}]},
        {"world": None},
        {"world": {"columns": 2, "cells": "AAA", "rules": {}}},
        {"world": {"columns": 2, "cells": "AH", "rules": {}}},
        {"world": {"columns": 2, "cells": "Aγ", "rules": {}}},
        {"world": {"columns": 2, "cells": "", "rules": {}}},
        {"world": {"columns": 65, "cells": "A" * 65, "rules": {}}},
        {"world": {"columns": 2, "cells": "CD", "rules": {"self": 1}}},
        {"world": {"columns": 2, "cells": "CD", "rules": {"jump": {"0,0": [5, 5]}}}},
        {"world": {"columns": 2, "cells": "CD", "rules": {"slip": 1, "slip_back": 1}}},
    ],
)
def test_a_malformed_link_is_refused(change):
    with pytest.raises(InputError):
        read_link(link_of(json.dumps({"world": "cliff", "agents": AGENTS} | change)))
