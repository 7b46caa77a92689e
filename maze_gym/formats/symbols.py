"""What the symbols of a grid mean. The legend comes first, then a closed border, then custom.

Whatever these leave in doubt is refused, with a legend for the user to fill in.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..arrays import Array, Bools
from ..errors import InputError
from ..maze import Cell
from .legend import MAX_LISTED, MEANINGS, Legend, ambiguous
from .shapes import is_closed, leads_to_goal, mark_openings, reached


def either_case(meanings: Mapping[str, Cell]) -> Legend:
    """A legend from groups of characters."""
    return {one: cell for group, cell in meanings.items() for one in group + group.lower()}


MARKS = either_case({"SAPR": Cell.START, "GEB": Cell.GOAL, "HT": Cell.TRAP})
USUAL = either_case({"#%X1": Cell.BLOCK, " .0F": Cell.FLOOR}) | MARKS
TRAIL = "*"  # As `show` draws a path.

_NEVER_WALLS = either_case({" .FSGHT": Cell.FLOOR}).keys()


class Symbols:
    """A grid of numbers, and the symbol that each stands for: by default, its character."""

    def __init__(
        self,
        codes: Array,
        place: Callable[[int, int], str],  # Names a row and a column as the user knows them.
        names: Sequence[str] = (),
    ) -> None:
        self.codes, self._place = codes, place
        counts = np.bincount(codes.ravel())
        present = np.flatnonzero(counts).tolist()
        self._code = {names[code] if names else chr(code): code for code in present}
        self.counts = {symbol: int(counts[code]) for symbol, code in self._code.items()}

    def mask(self, symbol: str) -> Bools:
        return np.asarray(self.codes == self._code[symbol])

    def first(self, symbol: str) -> int:
        return int(self.mask(symbol).argmax())

    def place(self, symbol: str) -> str:
        return self._place(*divmod(self.first(symbol), self.codes.shape[1]))

    def named(self, legend: Legend) -> Legend:
        """The legend's entries for this grid. Letter case counts only where it has to."""
        other_case = {k.swapcase(): cell for k, cell in legend.items() if k not in self.counts}
        return self.among(other_case | legend)

    def among(self, meanings: Legend) -> Legend:
        return {symbol: cell for symbol, cell in meanings.items() if symbol in self.counts}

    def cells(self, meanings: Legend) -> Array:
        """Symbols without a meaning come out as blocks."""
        lookup = np.full(max(self._code.values()) + 1, Cell.BLOCK, dtype=np.uint8)
        lookup[[self._code[symbol] for symbol in meanings]] = list(meanings.values())
        return lookup.take(self.codes)

    def border_wall(self) -> str | None:
        """The symbol of a closed border, if there is one."""
        corner = next(symbol for symbol, code in self._code.items() if code == self.codes[0, 0])
        return corner if corner not in _NEVER_WALLS and is_closed(self.mask(corner)) else None


def read_cells(symbols: Symbols, legend: Legend) -> Array:
    """The cells of a block grid."""
    named = symbols.named(legend)
    meanings = symbols.among(USUAL) | named
    wall = symbols.border_wall()
    floors = [symbol for symbol, cell in meanings.items() if cell == Cell.FLOOR]
    # A border of 0 may be floor round obstacles, unless something else is the floor.
    if wall and wall not in named and floors != [wall]:
        meanings = {wall: Cell.BLOCK} | meanings | {wall: Cell.BLOCK}
        unknown = sorted(symbols.counts.keys() - meanings.keys(), key=symbols.counts.__getitem__)
        if unknown and not floors and symbols.counts[unknown[-1]] > 1:
            meanings[unknown[-1]] = Cell.FLOOR
    if TRAIL in symbols.counts.keys() - meanings.keys() and Cell.BLOCK in meanings.values():
        cells, stars = symbols.cells(meanings), symbols.mask(TRAIL)
        if leads_to_goal(stars, cells) and reached(stars, cells)[stars].all():
            meanings[TRAIL] = named[TRAIL] = Cell.FLOOR

    _check_marks_are_not_ground(symbols, meanings, named)
    check_meanings(symbols, meanings, named)
    cells = symbols.cells(meanings)
    if meanings.get("1") == Cell.BLOCK and "0" in floors and not named.keys() & {"0", "1"}:
        check_which_way_round(cells, wall="1", floor="0")
    if wall:
        mark_openings(cells)
    return cells


def check_meanings(symbols: Symbols, meanings: Legend, settled: Legend) -> None:
    """Each symbol has a meaning and each meaning one symbol, apart from the `settled` symbols."""
    if "\ufffd" in symbols.counts:
        place = symbols.place("\ufffd")
        raise InputError(f"{place}: this character is not UTF-8; save the file as UTF-8")
    doubtful = [symbol for symbol in symbols.counts if symbol not in meanings]
    causes = {symbol: f"unknown character {symbol!r}" for symbol in doubtful[:MAX_LISTED]}
    for word, cell in MEANINGS.items():
        same = [symbol for symbol in meanings if meanings[symbol] == cell and symbol not in settled]
        if rivals := [symbol for symbol in same if symbol.upper() != same[0].upper()]:
            causes |= {one: f"the {word} is marked both {same[0]!r} and {one!r}" for one in rivals}
            doubtful += same
    if causes:
        first = min(causes, key=symbols.first)
        counts = {symbol: symbols.counts[symbol] for symbol in doubtful}
        raise ambiguous(f"{symbols.place(first)}: {causes[first]}", counts, meanings)


def check_which_way_round(cells: Array, wall: str, floor: str) -> None:
    """Some write walls as others write floor. Refuse if that makes as good a maze, or a better."""
    walls, floors = cells == Cell.BLOCK, cells == Cell.FLOOR
    if not leads_to_goal(walls, cells):
        return
    if is_closed(floors):
        why = "a closed maze with a path"
    elif not leads_to_goal(floors, cells):
        why = "the only way to have a path"
    else:
        return
    raise ambiguous(
        f"{wall} is usually the wall and {floor} the floor, but the other way round is {why}",
        {wall: int(walls.sum()), floor: int(floors.sum())},
        {},
    )


def _check_marks_are_not_ground(symbols: Symbols, meanings: Legend, named: Legend) -> None:
    """Where walls or floor are missing, many B are blocks and many E are empty, not goals."""
    lacking = [word for word in ("wall", "floor") if MEANINGS[word] not in meanings.values()]
    many = [
        symbol
        for symbol, count in symbols.counts.items()
        if count > 1 and symbol not in {*_NEVER_WALLS, *named}
        if meanings.get(symbol) in (Cell.START, Cell.GOAL)
    ]
    if lacking and many:
        symbol, kind = many[0], meanings[many[0]].name.lower()
        raise ambiguous(
            f"the maze has no {lacking[0]}, and {symbols.counts[symbol]} {kind}s marked {symbol!r}",
            {symbol: symbols.counts[symbol] for symbol in many},
            meanings,
        )
