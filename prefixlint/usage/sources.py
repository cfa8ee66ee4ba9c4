"""From files, folders and standard input to numbered records. The format is told from the content."""

import gzip
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, cast

import msgspec

from prefixlint.errors import UserError
from prefixlint.usage.tables import find_header, read_table
from prefixlint.usage.vocabulary import Vocabulary

STANDARD_INPUT = "-"
# A header is looked for this far down. Titles and notes above one take a few lines.
HEAD_LINES = 50

_LOG_NAME = re.compile(r"\.(jsonl?|ndjson|csv|tsv|log)([.-][\d-]+)?(\.gz)?$", re.IGNORECASE)
_GZIP_MAGIC = b"\x1f"
_BETWEEN_VALUES = re.compile(r"[\s,\[\]\ufeff]*")
# How this command's own CSV and JSON begin. Their rows are sums of records that are counted already.
_OWN_REPORT = re.compile(r'day,model,requests,input_tokens,write_tokens,|\{\s+"schema": \d+,\s+"totals"')
_LINE_OF_JSON = re.compile(r'\{\s*"')

Skip = Callable[[int, str], None]
Records = Iterator[tuple[int, Any]]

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


class Source:
    """One file's records, each with the line on which it starts. What cannot be read goes to `skip`."""

    def __init__(self, path: str, vocabulary: Vocabulary, skip: Skip) -> None:
        self._path = path
        self._vocabulary = vocabulary
        self._skip = skip
        self.decimal_comma = False
        """Whether it is a table from a spreadsheet that writes 1.000,5."""

    def __iter__(self) -> Records:
        try:
            with _open(self._path) as file:
                yield from self._records(self._lines(file))
        except OSError as error:
            raise UserError(f"cannot read {self._path}: {error.strerror}") from error

    def _lines(self, file: io.BufferedReader) -> Iterator[str]:
        raw = gzip.GzipFile(fileobj=file) if file.peek(1).startswith(_GZIP_MAGIC) else file
        try:
            yield from io.TextIOWrapper(raw, encoding="utf-8-sig", errors="replace")
        except (EOFError, zlib.error, gzip.BadGzipFile):
            self._skip(0, "the gzip data is cut short or damaged, so the rest of the file is lost")

    def _records(self, lines: Iterator[str]) -> Records:
        head = list(islice(lines, HEAD_LINES))
        filled = [line.strip() for line in head if line.strip()]
        everything = chain(head, lines)
        if filled and "\0" in filled[0][:8]:
            self._skip(0, "not UTF-8 text; save it as UTF-8 JSON Lines, JSON or CSV")
        elif _OWN_REPORT.match("".join(head[:3])):
            self._skip(0, "a report of prefixlint usage, not a log")
        elif _is_document(head, filled):
            return _read_document("".join(everything), self._skip)
        elif not filled or filled[0].startswith("{"):
            return _read_lines(everything, self._skip)
        elif header := find_header(head, self._vocabulary):
            self.decimal_comma = header.delimiter == ";"
            return read_table(everything, header, self._vocabulary, self._skip)
        elif (start := next((i for i, line in enumerate(head) if line.rstrip() in ("[", "{")), 0)) > 0:
            for number, line in enumerate(head[:start], 1):
                if line.strip():
                    self._skip(number, "not JSON")
            return _read_document("\n" * start + "".join(islice(everything, start, None)), self._skip)
        elif any(map(_LINE_OF_JSON.search, filled)):
            return _read_lines(everything, self._skip)
        else:
            self._skip(0, "neither JSON, nor a table with a column such as prompt_tokens or input_tokens")
        return iter(())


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
    """Python's decoder takes the NaN and half emoji that loggers write. A logger's prefix is passed over."""
    start = line.find("{")
    if start < 0 or '"' in line[:start]:
        return skip(number, "not JSON")
    for _, record in _read_document(line[start:], lambda _, reason: skip(number, reason)):
        yield number, record


def _read_document(text: str, skip: Skip) -> Records:
    """The objects of an array, or of several in a row. After a broken one, the next at its depth is read."""
    decode = json.JSONDecoder().raw_decode
    line, counted, start = 1, 0, 0
    while (start := cast(re.Match[str], _BETWEEN_VALUES.match(text, start)).end()) < len(text):
        line += text.count("\n", counted, start)
        counted = start
        try:
            record, start = decode(text, start)
        except (ValueError, RecursionError):
            indent = re.match(r"[ \t]*", text[text.rfind("\n", 0, start) + 1 : start])
            start = text.find(f"\n{indent[0] if indent else ''}{{", start)
            skip(line, "broken JSON")
            if start < 0:
                return
        else:
            yield line, record
