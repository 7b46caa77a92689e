"""JSON from a page or a link. Anyone may have written it, so each part is checked as it is read."""

import json
from collections.abc import Mapping
from typing import Self, TypeVar

from maze_gym import InputError
from maze_gym.errors import checked_integer
from maze_gym.rules import Position

MAX_TEXT = 1000  # Characters, of a name or of what is typed in a field.

Kind = TypeVar("Kind")


class Message:
    def __init__(self, content: object) -> None:
        if not isinstance(content, dict):
            raise InputError("a message must be a JSON object")
        self.content: Mapping[str, object] = content

    @classmethod
    def read(cls, text: str | bytes) -> Self:
        try:
            content = json.loads(text)
        except (ValueError, RecursionError):
            raise InputError("a message must be JSON") from None
        return cls(content)

    def get(self, name: str, kind: type[Kind]) -> Kind:
        if not isinstance(value := self.content.get(name), kind):
            raise InputError(f"{name} must be a {kind.__name__}")
        return value

    def text(self, name: str) -> str:
        if len(text := self.get(name, str)) > MAX_TEXT:
            raise InputError(f"that is too long: the limit is {MAX_TEXT:,} characters")
        return text

    def integer(self, name: str, low: int = 0, high: int = 2**53) -> int:
        return checked_integer(name, self.content.get(name), low, high)

    def places(self, name: str) -> list[Position]:
        pairs = self.get(name, list)
        if not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
            raise InputError(f"{name} must be pairs of a row and a column")
        return [
            (checked_integer(name, row), checked_integer(name, column)) for row, column in pairs
        ]


def typed_value(text: str) -> object:
    """What the user means by the text of a field: None if it is empty. Its owner then checks it."""
    words = text.replace("−", "-").replace(",", " ").split()
    values = [_word_value(word) for word in words]
    if any(isinstance(value, str) for value in values):
        return text.strip()
    return values if len(values) > 1 else next(iter(values), None)


def _word_value(word: str) -> object:
    try:
        return int(word) if word.lstrip("+-").isdecimal() else float(word)
    except ValueError:
        return {"on": True, "off": False}.get(word, word)
