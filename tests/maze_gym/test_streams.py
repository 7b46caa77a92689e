import numpy as np
import pytest
from scipy import stats

from maze_gym.compiling import compiled
from maze_gym.streams import Stream, choose, python_stream, seed_words, uniform


@pytest.mark.parametrize("is_compiled", [False, True])
def test_gives_pcg32s_published_example(is_compiled):
    word = np.array([((109 + 42) * 6364136223846793005 + 109) % 2**64], dtype=np.uint64)
    draw, stream = (
        (compiled(uniform), Stream(word)) if is_compiled else (uniform, python_stream(word))
    )
    drawn = [int(draw(stream) * 2**32) - 1 for _ in range(4)]
    assert drawn == [0xA15C02B7, 0x7B47F409, 0xBA1D3330, 0x83D2F293]


def test_neighbouring_seeds_and_purposes_are_unrelated():
    first, second = (
        np.array([uniform(python_stream(word)) for word in seed_words(range(5000), purpose)])
        for purpose in (0, 1)
    )
    assert stats.kstest(first, "uniform").pvalue > 1e-3
    assert stats.pearsonr(first[1:], first[:-1]).pvalue > 1e-3
    assert stats.pearsonr(first, second).pvalue > 1e-3


def test_choose():
    assert [choose([0, 0.25, 0.75, 0], chance) for chance in (1e-9, 0.25, 0.26, 1)] == [1, 1, 2, 2]
