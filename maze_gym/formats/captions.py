"""Tell a block grid from the text above and below it.

A caption is words, a size or a ruled line. A row with a typing mistake is none of these, so it
is reported and not dropped.
"""

import re
from collections.abc import Collection, Sequence

from .legend import MEANINGS, Legend
from .lines import Line
from .symbols import USUAL

Row = Sequence[str]  # A line of text, or the cells that separators split it into.

MAX_CAPTION_LINES = 200  # At each end.

_WORD = re.compile(r"[^\W\d_]{2,}")
_RULE = re.compile(r"\s*(```\w*|[-=_~]{3,})[\s,;]*")
_SIZE_OR_DATE = re.compile(r"\d{1,4}([ x×,]+\d{1,4})?|\d+([-/.]\d+){2}")
_SYNONYMS = {"path": "floor", "open": "floor", "free": "floor", "empty": "floor", "end": "goal"}
_KEY = re.compile(
    rf"(?<![^\s,;(])['\"]?(\S)['\"]? ?(?:[=:]| is| -) ?({'|'.join([*MEANINGS, *_SYNONYMS])})s?\b",
    re.IGNORECASE,
)


def plain_lines(lines: list[Line]) -> list[Line]:
    """A sample of the lines that are unlike captions. Its middle is taken for part of the grid."""
    if len(lines) > 2 * MAX_CAPTION_LINES:
        lines = lines[MAX_CAPTION_LINES:-MAX_CAPTION_LINES]
        return lines[:: len(lines) // 9 + 1]

    def is_prose(text: str) -> bool:
        words = _WORD.findall(text[:200])
        return any(len(set(word)) > 2 and not word.isupper() for word in words)

    plain = [line for line in lines if not is_prose(line.text) and not _RULE.fullmatch(line.text)]
    return plain or lines


def grid_rows(rows: Sequence[Row], sample: Sequence[Row], legend: Legend) -> slice:
    """Which of the rows are the grid's. `sample` is the `plain_lines` among them."""
    middle = sample[len(sample) // 2]
    used = {symbol for row in sample[1:-1] or [middle] for symbol in row}
    known = used | USUAL.keys() | legend.keys()
    first, last = 0, len(rows) - 1
    while first < last and _is_caption(rows[first], len(middle), used, known):
        first += 1
    while first < last and _is_caption(rows[last], len(middle), used, known):
        last -= 1
    # A title such as "# 1" is made of the grid's symbols, but stands short and outside its border.
    texts = ["".join(row).strip() for row in [*rows[first:last][:4], rows[last]]]
    top = next(at for at, text in enumerate(texts) if len(text) >= len(texts[-1]))
    wall = set(texts[-1])
    if len(wall) == 1 and set(texts[top]) == wall != set("".join(texts[:top])):
        first += top if top < len(texts) - 1 else 0
    return slice(first, last + 1)


def legend_in(captions: Sequence[Line]) -> Legend:
    """What captions such as "0 = wall, 1 = path" say."""
    found = [match for line in captions for match in _KEY.findall(line.text)]
    return {symbol: MEANINGS[_SYNONYMS.get(word.lower(), word.lower())] for symbol, word in found}


def _is_caption(row: Row, width: int, used: set[str], known: Collection[str]) -> bool:
    written = [symbol for symbol in row if symbol.strip()]
    text = row.strip() if isinstance(row, str) else " ".join(written)
    if used.issuperset(written):
        return False
    if _RULE.fullmatch(text) or (_SIZE_OR_DATE.fullmatch(text) and len(row) != width):
        return True
    if not isinstance(row, str) and len(row) == width:  # A word in one field is a bad cell.
        labels = [symbol for symbol in written if symbol not in known and _WORD.search(symbol)]
        labels += [symbol for symbol in written if re.fullmatch(r"[^\W\d]\d+", symbol)]
        return 2 * len(labels) > len(written) or (
            bool(labels) and row[-1] == " " != row[0] == labels[0]
        )
    words = [set(word) for word in _WORD.findall(text) if len(set(word)) > 1]
    # "Test" and "start" are made of marks, but not of marks that this grid writes so.
    stands_apart = len(row) != width or not any(map(str.islower, used))
    if stands_apart and any(sum(map(str.islower, word - used)) > 2 for word in words):
        return True
    if not any(letter not in known for word in words for letter in word):
        return False
    one_slip = sum(symbol not in known for symbol in written) == 1 < len(written)
    mostly_alike = 2 * sum(symbol in used for symbol in written) >= len(written)
    return len(row) != width or not (one_slip or mostly_alike)
