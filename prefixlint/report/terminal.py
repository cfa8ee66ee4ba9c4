"""Colour and column widths on a terminal."""

from unicodedata import category, east_asian_width

_CODES = {
    "bold": "1",
    "dim": "2",
    "error": "1;31",
    "warning": "1;33",
    "note": "1;36",
    "gutter": "1;34",
    "good": "32",
}


class Ink:
    """Wraps text in ANSI codes, or leaves it alone when colour is off."""

    def __init__(self, colour: bool) -> None:
        self._colour = colour

    def __call__(self, style: str, text: str) -> str:
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if self._colour and text else text


def width(text: str) -> int:
    """The columns that printable text takes."""
    return len(text) if text.isascii() else sum(map(_character_width, text))


def _character_width(character: str) -> int:
    if category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if east_asian_width(character) in "WF" else 1


def head(text: str, columns: int) -> str:
    """The longest start of the text that fits."""
    for index, character in enumerate(text):
        columns -= _character_width(character)
        if columns < 0:
            return text[:index]
    return text


def tail(text: str, columns: int) -> str:
    """The longest end of the text that fits."""
    return head(text[::-1], columns)[::-1]


def pad(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))
