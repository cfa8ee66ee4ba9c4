"""From files, folders and standard input to numbered records. The format is told from the content."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TextIO, cast

import msgspec

from prefixlint.errors import UserError
from prefixlint.usage.fields.vocabulary import Vocabulary
from prefixlint.usage.formats import Records, Skip
from prefixlint.usage.formats.tables import find_header, read_table

STANDARD_INPUT = "-"
# A header is looked for this far down. Titles and notes above one take a few lines.
HEAD_LINES = 50
# A page of results that is longer than this is streamed, and a shorter one is read as one record.
HEAD_CHARACTERS = 4_000_000

_LOG_NAME = re.compile(r"\.(jsonl?|ndjson|csv|tsv|log)([.-][\d-]+)?(\.gz)?$", re.IGNORECASE)
_GZIP_MAGIC = b"\x1f"
_CHUNK = 1 << 15
_LIST_OF_OBJECTS = re.compile(r'\{[^{\[]*"(?:data|results|items|resourceSpans)"\s*:\s*\[\s*\{')
# How this command's own CSV and JSON begin. Their rows are sums of records that are counted already.
_OWN_REPORT = re.compile(
    r"(day,model|group),requests,input_tokens,write_tokens,|figure,before,after,"
    r'|\{\s+"schema": \d+,\s+"(totals|verdict)"'
)
_LINE_OF_JSON = re.compile(r'\{\s*"')


_decode = msgspec.json.Decoder().decode


def find_logs(named: Sequence[str | Path]) -> list[str]:
    """Each file once, in an order that does not depend on how they were named."""
    found: dict[str, str] = {}
    for name in sorted(map(str, named)):
        if name == STANDARD_INPUT:
            found[name] = name
            continue
        if not os.path.exists(name):
            raise UserError(f"{name}: no such file or folder")
        paths = [Path(name)]
        if os.path.isdir(name):
            paths = sorted(p for p in Path(name).rglob("*") if _LOG_NAME.search(p.name) and p.is_file())
            if not paths:
                raise UserError(f"{name}: no .jsonl, .ndjson, .json, .csv, .tsv or .log file in this folder")
        for path in paths:
            found.setdefault(os.path.realpath(path), path.as_posix())
    return sorted(found.values())


def is_own_report(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        return _OWN_REPORT.match(file.read(100)) is not None


class LogFile:
    """One file's records, each with the line on which it starts. What cannot be read goes to `skip`."""

    def __init__(self, path: str, vocabulary: Vocabulary, skip: Skip) -> None:
        self._path = path
        self._vocabulary = vocabulary
        self._skip = skip
        self._is_cut = False
        self.decimal_comma = False
        """Whether it is a table from a spreadsheet that writes 1.000,5."""

    def __iter__(self) -> Records:
        try:
            with _open(self._path) as file:
                raw = gzip.GzipFile(fileobj=file) if file.peek(1).startswith(_GZIP_MAGIC) else file
                yield from self._records(io.TextIOWrapper(raw, encoding="utf-8-sig", errors="replace"))
        except OSError as error:
            raise UserError(f"cannot read {self._path}: {error.strerror}") from error
        except MemoryError:
            raise UserError(
                f"{self._path}: one record does not fit in memory; save it as JSON Lines"
            ) from None

    def _whole(self, parts: Iterable[str]) -> Iterator[str]:
        """Yields the parts until the gzip data breaks off, which is reported once."""
        try:
            if not self._is_cut:
                yield from parts
        except (EOFError, zlib.error, gzip.BadGzipFile):
            self._is_cut = True
            self._skip(0, "the gzip data is cut short or damaged, so the rest of the file is lost")

    def _records(self, text: TextIO) -> Records:
        # An array can be one line of any length, so nothing is read by whole lines until the format is known.
        head, room = [], HEAD_CHARACTERS
        while room and (line := next(self._whole(iter(partial(text.readline, room), "")), "")):
            head.append(line)
            room -= len(line)
            if len(head) == HEAD_LINES:
                break
        filled = [line.strip() for line in head if line.strip()]
        chunks = self._whole(iter(partial(text.read, _CHUNK), ""))
        is_line = not room and len(filled) == 1 and filled[0].startswith("{")
        if filled and "\0" in filled[0][:8]:
            self._skip(0, "not UTF-8 text; save it as UTF-8 JSON Lines, JSON or CSV")
        elif _OWN_REPORT.match("".join(head[:3])):
            self._skip(0, "a report of prefixlint usage, not a log")
        elif (is_line or _is_document(head, filled)) and (records := self._document(head, chunks, is_line)):
            return records
        elif not filled or filled[0].startswith("{"):
            return _read_lines(self._lines(head, text), self._skip)
        elif header := find_header(head, self._vocabulary):
            self.decimal_comma = header.delimiter == ";"
            return read_table(self._lines(head, text), header, self._vocabulary, self._skip)
        elif (start := next((i for i, line in enumerate(head) if line.rstrip() in ("[", "{")), 0)) > 0:
            for number, line in enumerate(head[:start], 1):
                if line.strip():
                    self._skip(number, "not JSON")
            return self._document(["\n" * start, *head[start:]], chunks, is_line=False) or iter(())
        elif any(map(_LINE_OF_JSON.search, filled)):
            return _read_lines(self._lines(head, text), self._skip)
        else:
            self._skip(0, "neither JSON, nor a table with a column such as prompt_tokens or input_tokens")
        return iter(())

    def _lines(self, head: list[str], text: TextIO) -> Iterator[str]:
        rest = self._whole(text)
        if head and not head[-1].endswith("\n"):
            head[-1] += next(rest, "")
        return chain(head, rest)

    def _document(self, head: list[str], chunks: Iterator[str], is_line: bool) -> Records | None:
        """The records of an array or of indented JSON. None if `is_line` and that long line is no page."""
        from prefixlint.usage.formats.arrays import JsonDocument, open_list

        opening = "".join(head)
        if opening.lstrip().startswith("["):
            return iter(JsonDocument(chain([opening], chunks), self._skip, is_array=True))
        opening += "".join(islice(chunks, (HEAD_CHARACTERS - len(opening)) // _CHUNK))
        is_long = len(opening) > HEAD_CHARACTERS - _CHUNK
        key = open_list(opening, self._vocabulary) if is_long else None
        if key is None and is_line:
            return None
        return iter(JsonDocument(chain([opening], chunks), self._skip, is_array=False, key=key))


def _open(path: str) -> io.BufferedReader:
    return (
        io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer))
        if path == STANDARD_INPUT
        else open(path, "rb")
    )


def _is_document(head: list[str], filled: list[str]) -> bool:
    """Whether it is an array, or objects that are spread over several lines each."""
    if not filled:
        return False
    if re.match(r"\[\s*($|[{\[\]])", filled[0]):
        return True
    whole_lines = any(line.startswith("{") and line.rstrip().endswith("}") for line in head)
    return filled[0].startswith("{") and (filled[0].endswith(("{", "[")) or not whole_lines)


def _read_lines(lines: Iterable[str], skip: Skip) -> Records:
    for number, line in enumerate(lines, 1):
        try:
            record = _decode(line)
        except (ValueError, RecursionError):
            if line.strip("\ufeff\x1a \t\n"):
                yield from _read_odd_line(line, number, skip)
        else:
            yield number, record


def _read_odd_line(line: str, number: int, skip: Skip) -> Records:
    """The records of a line that is not strict JSON: with NaN, half an emoji or a logger's prefix."""
    from prefixlint.usage.formats.arrays import leading_values

    start = line.find("{")
    if start < 0 or '"' in line[:start]:
        return skip(number, "not JSON")
    records, rest = leading_values(line[start:])
    for record in records:
        yield number, record
    if rest:
        # A line can hold a whole page of records.
        is_page = _LIST_OF_OBJECTS.match(rest)
        skip(number, "broken JSON" + ", so every record on this line is lost" * bool(is_page))
