"""From files to a `Log`: pages are opened, and a broken record is skipped and named."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from prefixlint.errors import UserError
from prefixlint.model.usage import LogLine
from prefixlint.usage.bodies.tracker import PromptTracker
from prefixlint.usage.fields.counts import BrokenRecord
from prefixlint.usage.fields.shapes import within
from prefixlint.usage.fields.times import AmbiguousDate, TimeReader
from prefixlint.usage.formats.files import STANDARD_INPUT, LogFile, find_logs
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.reading.calls import CallReader
from prefixlint.usage.reading.log import Log

# Records with a date such as 01/02/2026 wait for a later one that shows the order, up to this many.
MAX_WAITING = 100_000
# Codex names its session and model on lines of their own, ahead of the counts.
_CODEX_HEADINGS = {"session_meta": ("id", "session_id"), "turn_context": ("model", "model")}


def read_logs(logs: Sequence[str | Path], options: UsageOptions, prompts: PromptTracker | None = None) -> Log:
    log = Log(options, prompts)
    for path in find_logs(logs):
        _FileReader(log, path).read()
    log.close()
    return log


class _FileReader:
    def __init__(self, log: Log, path: str) -> None:
        self._log, self._shapes = log, log.shapes
        self._path = "<stdin>" if path == STANDARD_INPUT else path
        self._times = TimeReader(log.options.date_order)
        self._source = LogFile(path, log.vocabulary, self._skip)
        self._take = CallReader(log, self._path, self._source, self._times, self._accept).take
        self._waiting: list[tuple[int, Any, AmbiguousDate]] = []
        self._heading: dict[str, Any] = {}

    def read(self) -> None:
        before, line = self._log.seen, 0
        for line, record in self._source:
            self._accept(within(self._heading, record) if self._heading else record, line)
        if self._waiting:
            self._release_waiting()
        if before == self._log.seen:
            lacking = "no record has token counts, such as usage.input_tokens or prompt_tokens"
            self._skip(0, lacking if line else "it has no records")

    def _skip(self, line: int, reason: str) -> None:
        self._log.skip(LogLine(self._path, line), reason)

    def _accept(self, record: Any, line: int) -> None:
        try:
            layout = None
            if type(record) is dict:
                layout, values = self._shapes.read(record)
                if layout is not None and (layout.has_counts or layout.is_recorded):
                    return self._take(layout, values, line, record)
            elif type(record) is not list:
                raise BrokenRecord("not a JSON object")
            members = self._shapes.members(record)
            if layout is not None and not members:
                return self._take(layout, values, line, record)
            self._log.without_usage += not members
            if type(record) is dict:
                self._note_heading(record)
            for member in members:
                self._accept(member, line)
        except BrokenRecord as error:
            self._skip(line, str(error))
        except RecursionError:
            self._skip(line, "nested too deeply")
        except AmbiguousDate as date:
            self._waiting.append((line, record, date.with_traceback(None)))
            if len(self._waiting) > MAX_WAITING:
                self._release_waiting()

    def _note_heading(self, record: dict[str, Any]) -> None:
        if type(record.get("has_more")) is bool:
            self._log.has_more.add(record["has_more"])
        kind, payload = record.get("type"), record.get("payload")
        if type(kind) is str and kind in _CODEX_HEADINGS and type(payload) is dict:
            key, name = _CODEX_HEADINGS[kind]
            self._heading = {**self._heading, name: payload.get(key)}

    def _release_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        if self._times.order is None:
            line, _, date = waiting[0]
            raise UserError(
                f"{self._path}:{line}: the date {date} is ambiguous: it may have the day or the month first; "
                "pass --date-order dmy or --date-order mdy"
            )
        for line, record, _ in waiting:
            self._accept(record, line)
