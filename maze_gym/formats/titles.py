"""Find where a block grid begins. A row with a typing mistake must be reported, not dropped."""

import re
from collections.abc import Sequence

from .characters import GRID_CHARACTERS, is_all_wall

Row = Sequence[str]  # A line of text, or the cells that separators split it into.

_MAX_TITLE_LINES = 3  # That are made of nothing but the grid's own characters.


def count_title_lines(rows: Sequence[Row]) -> int:
    count = next(
        at for at, row in enumerate(rows) if at == len(rows) - 1 or not _is_title(row, rows[-1])
    )
    # A title such as "Test" is made of marks, but stands short and outside a closed border.
    last = "".join(rows[-1]).strip()
    for at in range(count, min(count + _MAX_TITLE_LINES + 1, len(rows) - 1)):
        text = "".join(rows[at]).strip()
        if len(text) >= len(last):
            closed = is_all_wall(text) and is_all_wall(last)
            above = "".join(cell for row in rows[count:at] for cell in row)
            return at if closed and set(above.strip()) != {text[0]} else count
    return count


def _is_title(row: Row, last_row: Row) -> bool:
    written = [cell for cell in row if cell.strip()]
    unknown = sum(cell not in GRID_CHARACTERS for cell in written)
    text = row if isinstance(row, str) else ",".join(row)
    words = re.findall(r"[^\W\d_]{2,}", text)
    has_word = any(len(set(word)) > 1 and not GRID_CHARACTERS.issuperset(word) for word in words)
    # "Test" and "10 10" are made of the grid's characters, but not as the grid uses them.
    is_prose = re.search(r"[A-Z][a-z]{2}", text) and not re.search("[a-z]", "".join(last_row))
    is_numbers = re.fullmatch(r"[\d\s.x]*\d[\d\s.x]*", text) and not set(last_row) & set("01")
    if (is_prose and not unknown) or (is_numbers and len(row) != len(last_row)):
        return True
    if len(row) != len(last_row):
        return has_word or 2 * unknown > len(written)
    alike = sum(map(set(last_row).__contains__, written))
    one_slip = unknown == 1 < len(written)
    return set(text) in ({"="}, {"-"}) or (has_word and not one_slip and 2 * alike < len(written))
