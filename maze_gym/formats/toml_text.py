"""TOML, with a limit on nesting: the reader's cost grows with the square of a key's depth."""

import re
import tomllib
from itertools import accumulate

from ..errors import InputError

MAX_NESTING = 16

# Strings and comments. One that is never closed matches too, so that the text is read only once.
_FREE_TEXT = re.compile(
    r'''"""(?:\\.|[^"]|"(?!""))*+"{0,5}|"(?:\\.|[^"\n])*+"?|'''
    r"""'''(?:[^']|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*+""",
    re.DOTALL,
)


def read_toml(text: str, what: str) -> dict[str, object]:
    """`what` is as in "a world"."""
    bare = _FREE_TEXT.sub("", text)
    depths = accumulate(1 if found[0] in "[{" else -1 for found in re.finditer(r"[][{}]", bare))
    long_key = re.search(rf"\.(?:[\w \t-]*+\.){{{MAX_NESTING - 1}}}", bare)
    if long_key or any(depth > MAX_NESTING for depth in depths):
        raise InputError(
            f"this is not {what} in TOML: it nests keys or brackets more than {MAX_NESTING} deep"
        )
    try:
        return tomllib.loads(text)
    except ValueError as error:  # Python itself refuses a number with thousands of digits.
        raise InputError(f"this is not {what} in TOML: {error}") from None
