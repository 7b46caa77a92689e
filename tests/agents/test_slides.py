"""The figures are those printed in Tomoshi Otsuki's slides: a row for each of cells 1 to 16,
and the tables after episodes 1, 50 and 100 side by side."""

import re

import gymnasium
import numpy as np
import pytest

from maze_agents.registry import agent_class
from maze_agents.slides import SLIDES

PUBLISHED = {
    "q": """
  0.00   0.00   0.00   0.00   |     2.73   1.01   8.24   2.35   |     4.11   2.33  33.32   7.36
  0.00   0.00   0.00   0.00   |     0.17   0.14   0.46   2.86   |     0.77   0.14   0.46   8.43
  0.00   0.00   0.00   0.00   |     0.09   0.01   0.05   0.61   |     0.09   0.01   0.05   0.61
  0.00   0.00   0.00   0.00   |     0.00   0.01   0.00   0.07   |     0.00   0.01   0.00   0.07
  0.00   0.00   0.00   0.00   |     2.84  11.84   3.67   5.12   |     4.87  41.31   7.02   6.33
  0.00   0.00   0.00   0.00   |     8.81  17.45   1.96   5.70   |    16.44  50.64   4.50  11.32
  0.00   0.00   0.00   0.00   |    10.83  12.67  23.96   8.21   |    18.15  15.63  61.49  10.69
  0.00   0.00   0.00   0.00   |     0.00   0.00   0.00   0.00   |     0.00   0.00   0.00   0.00
  0.00   0.00   0.00   0.00   |     6.34   2.15   1.17   1.57   |    13.95   3.13   2.29   2.56
  0.00   0.00   0.00   0.00   |     5.39   0.93   0.08   0.86   |    12.74   0.93   0.08   1.95
  0.00   0.00   0.00   0.00   |    11.06  13.25  31.84  17.00   |    16.57  18.27  73.52  28.19
  0.00   0.00   0.00   0.00   |     0.00   0.00   0.00   0.00   |     0.00   0.00   0.00   0.00
  0.00   0.00   0.00   0.00   |     0.01   0.09   0.01   0.01   |     0.01   0.09   0.01   0.01
  0.00   0.00   0.00   0.00   |     0.51   0.11   0.07   0.02   |     0.51   0.11   0.07   0.02
  0.00   0.00   0.00   0.00   |    14.98  39.78  19.49  16.66   |    23.48  86.19  27.11  21.11
  0.00   1.00   0.00   0.00   |    23.65  50.00  18.15  17.18   |    37.42 100.00  29.24  35.92
""",
    "softmax-pg": """
23 17 29 30   |   78  4  5 13   |    9 15 74  1
25 25 25 25   |   29 37  9 25   |    3 41  2 54
25 25 25 25   |   11 10 12 67   |   17  3  5 75
25 25 25 25   |   18 34 17 31   |   15 29 17 39
18 39 25 19   |    3 92  1  4   |    1 98  0  1
17 22 22 38   |    7 73  5 14   |    1 96  1  3
23 23 31 23   |    2  1 93  3   |    1  3 95  1
25 25 25 25   |   25 30 27 19   |   21 21 41 17
24 32 25 19   |   16 16 15 53   |   16 16 15 53
27 20 26 27   |   30 10 19 41   |   28  9 17 46
22 22 28 28   |    3  3 73 22   |    2  1 95  2
25 25 25 25   |   30 20 29 22   |   30 21 30 19
25 25 25 25   |   26 31 22 22   |   26 31 22 22
28 28 22 22   |   49 29 11 11   |   50 27 12 11
23 31 23 23   |    3 40  7 50   |    2 96  1  2
23 31 23 23   |    2 92  3  3   |    0 98  1  1
""",
}
STEPS = {"q": 3188, "softmax-pg": 4386}


def published(name):
    return (
        np.array(PUBLISHED[name].replace("|", "").split(), dtype=float)
        .reshape(16, 3, 4)
        .swapaxes(0, 1)
    )


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_preset_prints_the_published_tables(cli, name):
    printed = cli("train --preset slides --agent", name).out
    rows = re.findall(r"^ +\d+((?: +[\d.]+%?){4})$", printed, re.MULTILINE)
    tables = np.array(" ".join(rows).replace("%", "").split(), dtype=float).reshape(3, 16, 4)
    np.testing.assert_array_equal(tables, published(name))
    assert f"{STEPS[name]:,} env steps" in printed


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_plain_loop_gives_them_too(name):
    agent = agent_class(name)(gymnasium.make("Maze-v0"), **SLIDES[name], compiled=False)
    for episode, expected in zip((1, 50, 100), published(name), strict=True):
        agent.train(episode - agent.episode)
        table = agent.table[:16]
        np.testing.assert_array_equal(
            table.round(2) if name == "q" else (100 * table).round(), expected
        )
