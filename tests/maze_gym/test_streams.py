import numpy as np
import pytest
from scipy import stats

from maze_gym._jit.compiling import compiled
from maze_gym.streams import (
    Stream,
    choose,
    draw_by_thresholds,
    fill_thresholds,
    python_stream,
    seed_words,
    uniform,
)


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


@pytest.mark.parametrize("is_compiled", [False, True])
def test_thresholds_draw_just_what_choose_does(is_compiled):
    def drawn_word(bits):
        """A word whose next draw is `bits`: PCG32's output step undone, with no rotation."""
        word = bits << 27
        return np.array([word ^ word >> 18 ^ word >> 36 ^ word >> 54], dtype=np.uint64)

    prepare = compiled if is_compiled else lambda function: function
    stream_of = Stream if is_compiled else python_stream
    rows = np.random.default_rng(0).dirichlet([0.3] * 4, 30).tolist()
    for row in [*rows, [0, 0.25, 0.75, 0], [1, 0, 0, 0], [0, 0, 0, 1], [np.nan] * 4]:
        row, thresholds = np.array(row, dtype=float), np.zeros(4, np.uint64)
        prepare(fill_thresholds)(row, thresholds)
        edges = np.add.outer(np.nan_to_num(row.cumsum() * 2**32).astype(int), [-1, 0, 1])
        for bits in np.clip(edges, 0, 2**32 - 1).ravel().tolist():
            chance = uniform(python_stream(drawn_word(bits)))
            assert chance == (bits + 1) / 2**32
            drawn = prepare(draw_by_thresholds)(thresholds, stream_of(drawn_word(bits)))
            assert drawn == choose(row, chance)
