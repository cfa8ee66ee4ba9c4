"""From records to the ledger. `_take` runs once for each record of a log, so it is written for speed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from prefixlint.errors import UserError
from prefixlint.model.usage import LogLine, SkippedLine
from prefixlint.usage.bodies import flatten
from prefixlint.usage.counts import LONGEST_NO_VALUE, MAX_COUNT, NO_VALUE, BrokenRecord, read_count
from prefixlint.usage.inclusion import InclusionEvidence
from prefixlint.usage.layouts import Layout
from prefixlint.usage.ledger import Ledger, Series, pack, unpack
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.privacy import without_keys
from prefixlint.usage.prompts import PromptTracker
from prefixlint.usage.shapes import Shapes
from prefixlint.usage.sources import STANDARD_INPUT, Source, find_logs
from prefixlint.usage.times import UNDATED, AmbiguousDate, TimeReader
from prefixlint.usage.vocabulary import load_vocabulary

# More skipped lines than this are counted and not named, so that a file of rubbish cannot fill the memory.
MAX_SKIPPED = 1_000
# Records with a date such as 01/02/2026 wait for a later one that shows the order, up to this many.
MAX_WAITING = 100_000
# Providers' ids are longer. Shorter ones, such as row numbers and Ollama's `chatcmpl-123`, recur by chance.
UNIQUE_ID_LENGTH = 16

# Claude Code's name for a message that it made itself.
_SYNTHETIC_MODEL = "<synthetic>"
# Anthropic leaves these iterations out of a request's own counts.
_UNCOUNTED_STEPS = ("compaction", "advisor_message")
_EVENT_KINDS = frozenset({"message_start", "message_delta", "assistant", "result"})


class LogReader:
    def __init__(self, options: UsageOptions, prompts: PromptTracker | None = None) -> None:
        self.ledger = Ledger()
        self.prompts = prompts or PromptTracker()
        self.inclusion = InclusionEvidence(options.input_includes_cache)
        self.skipped: list[SkippedLine] = []
        self.skipped_count = 0
        self.without_usage = 0
        self.unreadable_time: LogLine | None = None
        self._options = options
        self._vocabulary = load_vocabulary(options.extend_rules)
        self._shapes = Shapes(self._vocabulary)
        self._arrivals = 0

    def read(self, logs: Sequence[str | Path]) -> None:
        for path in find_logs(logs):
            self._read_file(path)
        self.inclusion.require_settled()
        if not self._arrivals:
            raise UserError(f"no usable record: {self.skipped[0].place}: {self.skipped[0].reason}")

    def _read_file(self, path: str) -> None:
        self._path = _shown(path)
        self._times = TimeReader(self._options.date_order)
        self._source = Source(path, self._vocabulary, self._skip)
        self._waiting: list[tuple[int, Any, AmbiguousDate]] = []
        self._stream: int | None = None
        self._has_messages = False
        before = self._arrivals + self.skipped_count
        for line, record in self._source:
            self._accept(record, line)
        if self._waiting:
            self._release_waiting()
        if before == self._arrivals + self.skipped_count:
            self._skip(0, "no record has token counts, such as usage.input_tokens or prompt_tokens")

    def _skip(self, line: int, reason: str) -> None:
        self.skipped_count += 1
        if len(self.skipped) < MAX_SKIPPED:
            self.skipped.append(SkippedLine(LogLine(self._path, line), reason))

    def _accept(self, record: Any, line: int) -> None:
        try:
            if type(record) is dict:
                layout, values = self._shapes.read(record)
                if layout is not None:
                    return self._take(layout, values, line)
            elif type(record) is not list:
                raise BrokenRecord("not a JSON object")
            members = list(self._shapes.members(record))
            self.without_usage += not members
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

    def _take(self, layout: Layout, values: list[Any], line: int) -> None:
        for index in layout.loose:
            if type(values[index]) is not int:
                name, decimal_comma = layout.count_names[index], self._source.decimal_comma
                values[index] = read_count(values[index], name, decimal_comma=decimal_comma)
        model, platform, tier, speed, stamp, task, message_id = layout.context(values)
        kind = None
        for index in layout.kinds:
            if values[index] in _EVENT_KINDS:
                kind = values[index]
        values[-1] = 0
        input, read, write, write_1h, write_12h, output = layout.counts(values)
        # A negative count makes the union of the bits negative.
        if layout.has_sums or not 0 <= input | read | write | output <= MAX_COUNT:
            for index, name in layout.count_names.items():
                if not 0 <= values[index] <= MAX_COUNT:
                    read_count(values[index], name)
            for index in layout.more_input:
                input += values[index]
            for index in layout.more_output:
                output += values[index]
            split = write_1h + write_12h
            for index in layout.write_short:
                split += values[index]
            # LangChain reports no writes at all beside a split by TTL.
            if split > write:
                write = split
        values[-1] = None
        if kind and self._is_part_of_another(kind, (input, read, write, output)):
            return
        if not layout.has_input:
            raise BrokenRecord("it has an output count and no input count")
        if model == _SYNTHETIC_MODEL:
            self.without_usage += 1
            return
        try:
            time = self._times.read(stamp) if stamp else UNDATED
        except ValueError:
            time = self._other_time(stamp, layout, values, line)
        if task is None:
            task = ""
        elif type(task) is not str or len(task) <= LONGEST_NO_VALUE or not task.isascii():
            task = _task_name(task)

        key: int | None
        if type(message_id) is str and len(message_id) >= UNIQUE_ID_LENGTH:
            key = hash(message_id) >> 4
        elif type(message_id) is str and not message_id.isdecimal() and message_id.lower() not in NO_VALUE:
            key = hash((message_id, model, input, read, write)) >> 4
        elif (other_id := message_id or values[layout.other_id]) and str(other_id).lower() not in NO_VALUE:
            key = hash((str(other_id), model, time, input, read, write, output)) >> 4
        else:
            key = None
        ledger = self.ledger
        repeated = key in ledger.by_id

        try:
            model_number, number = layout.series[model, platform, tier, speed]
        except KeyError:
            model_number, number = layout.series[model, platform, tier, speed] = ledger.number(
                self._series(layout, model, platform, speed if speed == "fast" else tier)
            )
        if (cached := read + write) and (cached > input or layout.is_open):
            total = _total_less(values[layout.total], output)
            self.inclusion.weigh(ledger.series[number], input, cached, total, self._path, line)
        if layout.body is not None and not repeated and (blocks := flatten(*layout.body(values))):
            series = ledger.series[number]
            prompt = self.prompts.add(series.model, blocks, task, time, LogLine(self._path, line))
            number = ledger.number(series._replace(prompt=prompt))[1]

        self._arrivals += 1
        row = (
            task,
            model_number,
            time,
            self._arrivals,
            number,
            input,
            read,
            write,
            write_1h,
            write_12h,
            output,
        )
        if key is None:
            ledger.without_id.append(pack(row))
        elif repeated:
            ledger.merge(key, row)
        else:
            ledger.by_id[key] = pack(row)
        if kind == "message_start":
            self._stream = key
        if steps := values[layout.steps]:
            self._take_steps(steps, row[:3], ledger.series[number], key, line)

    def _series(self, layout: Layout, model: str | None, platform: str | None, tier: str | None) -> Series:
        model = without_keys((model or "").strip())
        return Series(
            model="" if model.lower() in NO_VALUE else model,
            platform=platform and platform.strip().lower(),
            tier=layout.tier or (tier and tier.strip().lower()),
            dialect=layout.dialect.name,
            inclusion=layout.dialect.includes_cache,
            reported=layout.reported or self._options.missing_cache_is_zero,
            counts_writes=layout.counts_writes,
            prompt=None,
        )

    def _other_time(self, clock: Any, layout: Layout, values: list[Any], line: int) -> float:
        """`time` may be a time of day beside a date, or a duration. An undated record still counts."""
        for text in (f"{values[layout.date]} {clock}", *(values[index] for index in layout.times)):
            try:
                return self._times.read(text)
            except ValueError:
                continue
        if self.unreadable_time is None and str(clock).strip().lower() not in NO_VALUE:
            self.unreadable_time = LogLine(self._path, line)
        return UNDATED

    def _is_part_of_another(self, kind: str, counts: tuple[int, int, int, int]) -> bool:
        """Whether an event repeats counts: Anthropic's deltas and Claude Code's results are cumulative."""
        if kind == "message_delta" and self._stream is not None:
            row: list[Any] = list(unpack(self.ledger.by_id[self._stream]))
            for position, count in zip((5, 6, 7, 10), counts, strict=True):
                row[position] = max(count, row[position])
            self.ledger.by_id[self._stream] = pack(row)
        elif kind != "result" or not self._has_messages:
            self._has_messages |= kind == "assistant"
            return False
        self.ledger.duplicates += 1
        return True

    def _take_steps(
        self, steps: list[Any], start: tuple[str, int, float], series: Series, key: int | None, line: int
    ) -> None:
        for position, step in enumerate(steps):
            if not isinstance(step, dict) or step.get("type") not in _UNCOUNTED_STEPS:
                continue
            layout, values = self._shapes.read(step)
            if layout is None:
                continue
            counts = [read_count(count or 0, "a count in iterations") for count in layout.counts(values)]
            own_model = layout.context(values)[0] or series.model
            model, number = self.ledger.number(series._replace(model=own_model, is_request=False))
            row = pack((start[0], model, start[2], self._arrivals, number, *counts))
            if key is None:
                self.ledger.without_id.append(row)
            else:
                self.ledger.by_id[hash((key, position)) >> 4] = row


def _shown(path: str) -> str:
    return "<stdin>" if path == STANDARD_INPUT else path


def _task_name(task: object) -> str:
    name = str(task).encode(errors="backslashreplace").decode().strip()
    return "" if name.lower() in NO_VALUE else name


def _total_less(total: object, output: int) -> int | None:
    try:
        return None if total is None else read_count(total, "total") - output
    except BrokenRecord:
        return None
