"""A legend says what the symbols of a file mean, where the usual meanings do not hold."""

import re
from collections.abc import Mapping, Sequence

from ..errors import InputError
from ..maze import Cell

Legend = dict[str, Cell]
LegendSource = Mapping[str, str] | Mapping[int, str] | Sequence[str]

MEANINGS = {
    "wall": Cell.BLOCK,
    "floor": Cell.FLOOR,
    "start": Cell.START,
    "goal": Cell.GOAL,
    "trap": Cell.TRAP,
}
_SPELT_OUT = {"space": " ", "dash": "-"}  # These are hard to give on a command line.


def parse_legend(source: LegendSource | None) -> Legend:
    """From a mapping, from a list such as ["0=wall", "1=floor"], or from those as one string."""
    pairs: list[tuple[object, object]]
    if source is None or isinstance(source, Mapping):
        pairs = list((source or {}).items())
    else:
        entries = source if isinstance(source, list | tuple) else [source]
        words = [word for entry in entries for word in re.split(r"(?<=\w\w),? +", str(entry))]
        pairs = [word.rpartition("=")[::2] if "=" in word else ("", word) for word in words]
    legend: Legend = {}
    for key, meaning in pairs:
        symbol = _SPELT_OUT.get(str(key), str(key)).replace("\ufe0f", "")
        cell = MEANINGS.get(str(meaning).lower())
        if not symbol or cell is None:
            entry = f"{key}={meaning}" if symbol else meaning
            raise InputError(
                f"cannot read {entry!r} in the legend: write CHARACTER=MEANING, as in 0=wall; "
                f"the meanings are {', '.join(MEANINGS)}"
            )
        if legend.setdefault(symbol, cell) != cell:
            raise InputError(f"the legend gives {symbol!r} two meanings")
    return legend


def ambiguous(cause: str, guess: Legend) -> InputError:
    """A refusal that ends in a legend to paste."""
    spelt = {symbol: word for word, symbol in _SPELT_OUT.items()}
    words = {cell: word for word, cell in MEANINGS.items()}
    entries = [f"{spelt.get(symbol, symbol)}={words[cell]}" for symbol, cell in guess.items()]
    # Double quotes work in the shells of Windows too.
    quoted = [entry if re.fullmatch(r"[\w.=]+", entry) else f'"{entry}"' for entry in entries]
    return InputError(
        f"{cause}. Say what is meant ({', '.join(MEANINGS)}) with a legend, "
        f"such as: --legend {' '.join(quoted)}"
    )
