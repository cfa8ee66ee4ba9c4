"""JSON arrays, pages of results and indented objects, streamed through ijson one record at a time.

ijson reports no positions and cannot go on after an error. So the text is fed in pieces that each start
where an object may. A record's first piece gives its line, and after a broken record a new parser starts at
the next piece that opens as a record does.
"""

import json
import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, cast

import ijson

from prefixlint.usage.fields.vocabulary import Vocabulary, fold
from prefixlint.usage.formats import Records, Skip

# A record that is still open after this many bytes lacks a bracket, and is swallowing those that follow.
MAX_RECORD_BYTES = 48_000_000

_PIECE_START = re.compile(rb"[\n,\[][ \t]*+\{")
_OPENING = re.compile(rb'(?:(\n[ \t]*)|[,\[][ \t]*)\{\s*("[^"]{0,80}")?')
_BETWEEN_VALUES = re.compile(r"[\s,\[\]\ufeff]*")
_ERRORS = (ijson.JSONError, ValueError, OverflowError)


def leading_values(text: str) -> tuple[list[Any], str]:
    """The JSON values that open a text, and the rest of it. Unlike ijson, it accepts NaN."""
    decode, values, start = json.JSONDecoder().raw_decode, [], 0
    with suppress(ValueError, RecursionError):
        while (start := cast(re.Match[str], _BETWEEN_VALUES.match(text, start)).end()) < len(text):
            value, start = decode(text, start)
            values.append(value)
    return values, text[start:]


def open_list(head: str, vocabulary: Vocabulary) -> str | None:
    """The key of the page's list of records, if the text breaks off within it: `{"data": [{...}, {`."""
    lists = []
    with suppress(*_ERRORS):
        for path, event, _ in ijson.parse(head.encode(errors="replace")):
            if event == "start_array" and "." not in path and fold(path) in vocabulary.names.collections:
                lists.append(path)
            elif event in ("end_array", "end_map") and path in ("", *lists):
                return None
    return lists[0] if lists else None


class JsonDocument:
    """The records of one file, each with the line on which it starts."""

    def __init__(self, chunks: Iterable[str], skip: Skip, *, is_array: bool, key: str | None = None) -> None:
        """`key` is that of the list of records in a page. With neither, it is a run of objects."""
        self._skip, self._key = skip, key
        self._prefix = f"{key}.item" if key else "item" * is_array
        self._reopening = (f"{{{json.dumps(key)}:[" if key else "[" * is_array).encode()
        self._pieces = _pieces(chain(["\n"], chunks))
        self._returned: deque[bytes] = deque()
        self._line = 0
        """Where the pieces that are not yet records begin."""
        self._indents: set[bytes] = set()
        self._first_keys: set[bytes] = set()
        self._is_in_header = key is not None

    def __iter__(self) -> Records:
        broken = yield from self._parse(b"")
        while broken is not None:
            yield from self._recover(broken)
            if not self._returned:
                return
            # The parser is given the bracket, so the piece must not bring its own, or a comma.
            first = self._returned.popleft()
            self._returned.appendleft(b"[" + first[1:] if first[:1] == b"," else first)
            broken = yield from self._parse(self._reopening)

    def _parse(self, opening: bytes) -> Generator[tuple[int, Any], None, list[bytes] | None]:
        """Yields records until the end, or returns the pieces of a broken one."""
        done = ijson.sendable_list()
        parser = ijson.items_coro(done, self._prefix, use_float=True, multiple_values=True)
        held: list[bytes] = []
        size, returned, is_restart = 0, self._returned, bool(self._returned)
        try:
            while piece := returned.popleft() if (is_again := bool(returned)) else next(self._pieces, b""):
                held.append(piece)
                size += len(piece)
                # Text that was given back has been swallowed once, and must not be parsed over and over.
                if size > MAX_RECORD_BYTES or (is_again and len(held) > 1 and self._opens_record(piece)):
                    return held
                parser.send(opening + piece.removeprefix(b"[") if is_restart else piece)
                is_restart = False
                if done:
                    start = self._start_of(held) if len(held) > 1 or not self._first_keys else 0
                    line = self._line_of(held, start)
                    self._line += b"".join(held).count(b"\n")
                    for record in done:
                        yield line, record
                    done.clear()
                    held, size = [], 0
            parser.close()
        except _ERRORS:
            return held
        if self._key and any(map(_OPENING.match, held)):
            self._skip(self._line, "only the page's first list of records is read, and the rest is lost")
        return None

    def _start_of(self, held: list[bytes]) -> int:
        """The index of the record's first piece, whose way of opening is noted."""
        for index, piece in enumerate(held):
            if opening := _OPENING.match(piece):
                if self._is_in_header:
                    self._is_in_header = False
                    continue
                self._first_keys.add(opening[2])
                self._indents.update(filter(None, [opening[1]]))
                return index
        return len(held)

    def _line_of(self, held: list[bytes], start: int) -> int:
        before = b"".join(held[:start]).count(b"\n") if start else 0
        return self._line + before + (start < len(held) and held[start][:1] == b"\n")

    def _opens_record(self, piece: bytes) -> bool:
        if not (opening := _OPENING.match(piece)):
            return False
        return opening[1] in self._indents if self._indents else opening[2] in self._first_keys

    def _recover(self, held: list[bytes]) -> Records:
        """Read or skip the text up to the next record, whose first piece is then the next to be taken."""
        start = self._start_of(held)
        line = self._line_of(held, start)
        self._returned.extendleft(reversed(held[start + 1 :]))
        self._line += b"".join(held[: start + 1]).count(b"\n")
        text = bytearray(b"".join(held[start : start + 1] or held))
        size, objects = len(text), 1
        while piece := self._returned.popleft() if self._returned else next(self._pieces, b""):
            if self._opens_record(piece):
                self._returned.appendleft(piece)
                break
            self._line += piece.count(b"\n")
            size += len(piece)
            objects += 1
            if size <= MAX_RECORD_BYTES:
                text += piece
        whole = text.decode(errors="replace")
        values, rest = leading_values(whole)
        for value in values:
            yield line, value
        if self._reopening and not (piece or rest) and whole.rstrip()[-1:] in ("", ","):
            self._skip(max(self._line, 1), "the file is cut short, so the rest is lost")
        elif rest:
            line += whole.lstrip().count("\n", 0, len(whole.lstrip()) - len(rest))
            # Indentation shows where the next record starts. A first key may be another record's too.
            lost = f", so the {size:,} bytes from there are lost, with any record in them"
            is_alone = objects == 1 or (self._indents and size <= MAX_RECORD_BYTES)
            self._skip(line, "broken JSON" + ("" if is_alone else lost))


def _pieces(chunks: Iterable[str]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        text, start = rest + chunk.encode(errors="replace"), 0
        for found in _PIECE_START.finditer(text, 1):
            yield text[start : (start := found.start())]
        rest = text[start:]
        # A long string is passed on in parts, or it would be copied with every chunk.
        if len(rest) > 1 << 20:
            yield rest
            rest = b""
    if rest:
        yield rest
