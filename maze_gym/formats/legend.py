"""A legend says what the symbols of a file mean, where the usual meanings do not hold."""

import re
import shlex
from collections.abc import Mapping, Sequence

from ..errors import InputError
from ..maze import Cell
from ..wording import counted
from .lines import visible

Legend = dict[str, Cell]
LegendSource = Mapping[str, str] | Mapping[int, str] | Sequence[str]

MEANINGS = {
    "wall": Cell.BLOCK,
    "floor": Cell.FLOOR,
    "start": Cell.START,
    "goal": Cell.GOAL,
    "trap": Cell.TRAP,
}
MAX_LISTED = 12  # Symbols in one refusal.

_BLANK = "___"
# No one way of quoting these works in every shell.
_SPELT_OUT = {"space": " ", "dash": "-", "quote": '"', "backquote": "`", "backslash": "\\"}
_SPELT_OUT |= {"dollar": "$", "percent": "%", "bang": "!"}


def parse_legend(source: LegendSource | None) -> Legend:
    """From a mapping, from a list such as ["0=wall", "1=floor"], or from those as one string."""
    pairs: list[tuple[object, object]]
    if source is None or isinstance(source, Mapping):
        pairs = list((source or {}).items())
    else:
        entries = source if isinstance(source, list | tuple) else [source]
        text = "\n".join(visible(str(entry)) for entry in entries)
        words = re.sub(r'(=\w+"?),? +', r"\1\n", text).split("\n") if entries else []
        words = [re.sub(r'^"(.+=\w+)"$', r"\1", word) for word in words]  # Pasted with its quotes.
        pairs = [word.rpartition("=")[::2] if "=" in word else ("", word) for word in words]
    legend: Legend = {}
    for key, meaning in pairs:
        symbol = visible(_SPELT_OUT.get(str(key), str(key)))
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


def ambiguous(
    cause: str, counts: Mapping[str, int], others: Legend, unit: str = "cell"
) -> InputError:
    """A refusal that ends in a legend with a blank for each symbol that is counted."""
    doubtful = sorted(counts, key=lambda symbol: -counts[symbol])[:MAX_LISTED]
    listed = ", ".join(f"{symbol!r} ({counted(counts[symbol], unit)})" for symbol in doubtful)
    if len(counts) > MAX_LISTED:
        listed += f" and {len(counts) - MAX_LISTED:,} more"
    words = {cell: word for word, cell in MEANINGS.items()}
    taken = [
        f"{symbol!r} as {words[cell]}" for symbol, cell in others.items() if symbol not in counts
    ]
    rest = f" Unless you name them too, these are read: {', '.join(taken)}." if taken else ""
    return InputError(
        f"{cause}. In doubt: {listed}.{rest} Fill each blank with one of {', '.join(MEANINGS)}: "
        f"--legend {' '.join(map(_blank_for, doubtful))}"
    )


def _blank_for(symbol: str) -> str:
    names = {character: word for word, character in _SPELT_OUT.items()}
    entry = f"{names.get(symbol, symbol)}={_BLANK}"
    if re.fullmatch(r"[\w.=-]+", entry):
        return entry
    # Double quotes work in the shells of Windows too.
    return shlex.quote(entry) if re.search(r'["`\\$!]', entry) else f'"{entry}"'
