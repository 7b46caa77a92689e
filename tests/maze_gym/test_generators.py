import hashlib
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats

from maze_gym import InputError, generate, generators, load_maze


def passages(maze):
    return int((~maze.right_walls).sum() + (~maze.lower_walls).sum())


def is_connected(maze):
    grid = np.zeros(2 * np.array(maze.shape), dtype=bool)
    grid[::2, ::2], grid[::2, 1::2], grid[1::2, ::2] = True, ~maze.right_walls, ~maze.lower_walls
    return ndimage.label(grid)[1] == 1


@given(
    st.sampled_from(["dfs", "wilson"]),
    st.integers(1, 12),
    st.integers(2, 12),
    st.integers(0, 10**9),
    st.booleans(),
)
def test_gives_a_spanning_tree(algorithm, rows, columns, seed, turned):
    rows, columns = (columns, rows) if turned else (rows, columns)
    maze = generate(algorithm, rows, columns, seed)
    assert is_connected(maze)
    assert passages(maze) == rows * columns - 1
    assert (maze.starts, maze.goals) == ([(0, 0)], [(rows - 1, columns - 1)])


def test_wilson_is_uniform():
    counts = Counter(str(generate("wilson", 3, 3, seed)) for seed in range(4000))
    assert len(counts) == 192  # The spanning trees of a 3 x 3 grid, by Kirchhoff's theorem.
    assert stats.chisquare(list(counts.values())).pvalue > 1e-3


@pytest.mark.parametrize("share, removed", [(0, 0), (1 / 3, 27), (1, 81)])
def test_loops_remove_that_share_of_the_inner_walls(share, removed):
    assert passages(generate("dfs", 10, 10, loops=share)) == 99 + removed


@pytest.mark.parametrize(
    "spec, digest",
    [
        ("dfs:8x9,seed=1", "7e4a992c41b3"),
        ("wilson:8x9,seed=2,loops=0.2", "ba05e54a847d"),
        ("dfs:60x70", "15157187c281"),
    ],
)
def test_a_spec_gives_the_same_maze_in_every_release(spec, digest):
    assert hashlib.sha256(str(load_maze(spec)).encode()).hexdigest()[:12] == digest


@pytest.mark.parametrize("algorithm", ["dfs", "wilson"])
def test_compiled_and_plain_agree(algorithm, monkeypatch):
    plain = generate(algorithm, 15, 20, 5, 0.1)
    monkeypatch.setattr(generators, "_WORTH_COMPILING", 0)
    assert generate(algorithm, 15, 20, 5, 0.1) == plain


def test_a_deep_maze_meets_no_recursion_limit():
    assert is_connected(generate("dfs", 400, 400))


@pytest.mark.parametrize(
    "spec",
    ["dfs", "dfs:5", "dfs:1x1", "dfs:0x5", "dfs:5x5,sed=1", "dfs:5x5,loops=2", "dfs:5x5,seed=-1"],
)
def test_bad_specs(spec):
    with pytest.raises(InputError):
        load_maze(spec)
