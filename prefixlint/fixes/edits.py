"""Edits to text, and splicing them into a file so that every other byte stays."""

import io
import re
import tokenize
from bisect import bisect_left
from collections.abc import Iterable

from msgspec import Struct

_LINE_END = re.compile(r"\r\n|\r|\n")


class Edit(Struct, frozen=True, order=True):
    """Offsets count the characters of the text as it is analysed: no byte-order mark, `\\n` line ends."""

    path: str
    start: int
    end: int
    text: str

    def touches(self, other: "Edit") -> bool:
        return self.path == other.path and self.start <= other.end and other.start <= self.end


FixKey = tuple[tuple[str, ...], ...]


class Fix(Struct, frozen=True):
    edits: tuple[Edit, ...]
    summary: str
    """What the edits do, as an order: `sort the set`."""
    safe: bool = False
    doubt: str = ""
    """Why a kind of fix that can be safe is not so here."""
    key: FixKey = ()
    """Tells it from other fixes, and stays the same while edits elsewhere shift its offsets."""


class Refusal(Exception):
    """Why a fixer makes no edit, or no further one. The message follows "since"."""


class Document:
    """A file's bytes as text. Raises ValueError if they would not be written back the same."""

    def __init__(self, path: str, data: bytes) -> None:
        self._encoding = "utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else "utf-8"
        if path.endswith(".py"):
            try:
                self._encoding = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
            except SyntaxError as error:
                raise ValueError(path) from error
        self._raw = data.decode(self._encoding)
        if self._raw.encode(self._encoding) != data:
            raise ValueError(path)
        self.text = _LINE_END.sub("\n", self._raw)
        self._pairs = [found.start() - n for n, found in enumerate(re.finditer("\r\n", self._raw))]

    def spliced(self, edits: Iterable[Edit]) -> bytes:
        """Insertions at one place keep their order. A new line ends as the one that it is put into does."""
        pieces, position = [], 0
        for edit in sorted(dict.fromkeys(edits), key=lambda edit: (edit.start, edit.end)):
            start, end = (at + bisect_left(self._pairs, at) for at in (edit.start, edit.end))
            if start < position:
                raise ValueError(f"edits overlap in {edit.path}")
            ending = _LINE_END.search(self._raw, start) or _LINE_END.search(self._raw)
            pieces += [self._raw[position:start], edit.text.replace("\n", ending[0] if ending else "\n")]
            position = end
        return "".join((*pieces, self._raw[position:])).encode(self._encoding)
