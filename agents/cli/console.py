"""Text that suits the user's terminal and shell, whichever they are."""

import codecs
import io
import re
import shlex
import sys
import unicodedata
from pathlib import Path

_PLAIN = dict(zip("↑→↓←·−–×", "^>v<.--x", strict=True)) | {"…": "...", "±": "+-"}


def spell_out_missing_characters() -> None:
    """Windows pipes and files are often in cp1252, which has neither arrows nor Greek."""
    codecs.register_error("spell out", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell out")


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    greek = re.fullmatch(r"GREEK SMALL LETTER (\w+)", unicodedata.name(character, ""))
    escaped = character.encode("ascii", "backslashreplace").decode()
    return greek[1].lower() if greek else _PLAIN.get(character, escaped), error.start + 1


def quoted(path: Path | str) -> str:
    """A path or other text as one word of a command that the user can paste."""
    if sys.platform != "win32":
        return shlex.quote(str(path))
    text = str(path).replace("\\", "/")  # Windows takes either slash, and Git Bash only this one.
    if "$" in text or "`" in text:  # PowerShell would expand them between double quotes.
        return "'" + text.replace("'", "''") + "'"
    return text if re.fullmatch(r"[\w./:-]+", text) else f'"{text}"'
