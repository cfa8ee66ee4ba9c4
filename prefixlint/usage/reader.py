"""From records to the ledger. `_take` runs once for each record of a log, so it is written for speed."""

from collections import Counter
from collections.abc import Sequence
from math import inf
from pathlib import Path
from typing import Any

from prefixlint.errors import UserError
from prefixlint.model.usage import LoggedRequest, LogLine, SkippedLine
from prefixlint.usage.checksums import Checksums
from prefixlint.usage.counts import LONGEST_NO_VALUE, MAX_COUNT, NO_VALUE, BrokenRecord, read_count
from prefixlint.usage.groups import GroupNames
from prefixlint.usage.inclusion import InclusionEvidence
from prefixlint.usage.layouts import ABSENT, Layout
from prefixlint.usage.ledger import Ledger, Row, Series, pack, series_of, unpack
from prefixlint.usage.marks import PLAIN, UNCOUNTED_SUM, has_failed, is_replay, nature_of
from prefixlint.usage.miss_reasons import MissReasons
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.prompts import PromptTracker
from prefixlint.usage.shapes import Shapes, within
from prefixlint.usage.sources import STANDARD_INPUT, Source, find_logs
from prefixlint.usage.spans import Spans
from prefixlint.usage.times import UNDATED, AmbiguousDate, TimeReader
from prefixlint.usage.vocabulary import load_vocabulary
from prefixlint.usage.waits import read_wait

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
_EVENT_KINDS = frozenset({"message_start", "message_delta", "assistant", "result", "turn.completed"})
# Codex names its session and model on lines of their own, ahead of the counts.
_CODEX_HEADINGS = {"session_meta": ("id", "session_id"), "turn_context": ("model", "model")}
# No model with price tiers takes a longer prompt, so a larger count is a sum. It is all ones in binary.
_LONGEST_PROMPT = 2**21 - 1


class LogReader:
    def __init__(self, options: UsageOptions, prompts: PromptTracker | None = None) -> None:
        self.vocabulary = load_vocabulary(options.extend_rules, options.group_by)
        self.ledger = Ledger()
        self.prompts = prompts or PromptTracker(options)
        self.inclusion = InclusionEvidence(options.input_includes_cache)
        self.checksums = Checksums(self.vocabulary, options.input_includes_cache)
        self.reasons = MissReasons(self.vocabulary)
        self.groups = GroupNames()
        self.skipped: list[SkippedLine] = []
        self.skipped_count = 0
        self.without_usage = 0
        self.passed_over = dict.fromkeys(("parent", "replay", "failed", "outside", "undated"), 0)
        """Records that are rightly left out. The last two are those that `--since` or `--until` excludes."""
        self.has_more: set[bool] = set()
        """What the pages of an API's results say about further pages."""
        self.unreadable_time: LogLine | None = None
        self.unreadable_wait: LogLine | None = None
        self._options = options
        has_period = options.since is not None or options.until is not None
        self._period = (options.since or -inf, options.until or inf) if has_period else None
        self._shapes = Shapes(self.vocabulary)
        self._spans = Spans()
        self._arrivals = 0
        self._uncounted: list[bytes] = []
        """Rows for bodies with no counts. Beside records with counts, they are those calls again."""
        self._has_counts = False

    def read(self, logs: Sequence[str | Path]) -> None:
        for path in find_logs(logs):
            self._read_file(path)
        self.inclusion.require_settled()
        ledger = self.ledger
        for key in self._spans.repeats():
            self.passed_over["parent"] += ledger.by_id.pop(key, None) is not None
        self._spans = Spans()
        if self._has_counts:
            self.without_usage += len(self._uncounted)
        else:
            ledger.without_id += self._uncounted
        self._uncounted = []
        if not (ledger.by_id or ledger.without_id):
            raise UserError(self._why_empty())

    def _why_empty(self) -> str:
        passed = self.passed_over
        if passed["outside"] or passed["undated"]:
            undated = f", and {passed['undated']:,} have no time" * bool(passed["undated"])
            return f"--since and --until leave no record: {passed['outside']:,} lie outside them{undated}"
        if passed["failed"] or passed["replay"]:
            return "no usable record: every request failed, or was answered from a gateway's cache"
        return f"no usable record: {self.skipped[0].place}: {self.skipped[0].reason}"

    def _read_file(self, path: str) -> None:
        self._path = _shown(path)
        self._times = TimeReader(self._options.date_order)
        self._source = Source(path, self.vocabulary, self._skip)
        self._waiting: list[tuple[int, Any, AmbiguousDate]] = []
        self._stream: int | None = None
        self._is_in_stream = False
        self._has_messages = False
        self._heading: dict[str, Any] = {}
        self._running_total: object = None
        self._equal_sums: Counter[int] = Counter()
        before = self._seen()
        for line, record in self._source:
            self._accept(within(self._heading, record) if self._heading else record, line)
        if self._waiting:
            self._release_waiting()
        if before == self._seen():
            self._skip(0, "no record has token counts, such as usage.input_tokens or prompt_tokens")

    def _seen(self) -> int:
        return self._arrivals + self.skipped_count + sum(self.passed_over.values())

    def _skip(self, line: int, reason: str) -> None:
        self.skipped_count += 1
        if len(self.skipped) < MAX_SKIPPED:
            self.skipped.append(SkippedLine(LogLine(self._path, line), reason))

    def _accept(self, record: Any, line: int) -> None:
        try:
            layout = None
            if type(record) is dict:
                layout, values = self._shapes.read(record)
                if layout is not None and layout.has_counts:
                    return self._take(layout, values, line, record)
            elif type(record) is not list:
                raise BrokenRecord("not a JSON object")
            members = self._shapes.members(record)
            if layout is not None and not members:
                return self._take(layout, values, line, record)
            self.without_usage += not members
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
            self.has_more.add(record["has_more"])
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

    def _take(self, layout: Layout, values: list[Any], line: int, record: dict[str, Any]) -> None:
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
        nature, requests = PLAIN, 1
        # A negative count makes the union of the bits negative.
        if layout.has_sums or not 0 <= input | read | write | output <= _LONGEST_PROMPT:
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
            if input | read | write > _LONGEST_PROMPT:
                nature = UNCOUNTED_SUM
        values[-1] = None
        if kind and self._is_part_of_another(kind, (input, read, write, output)):
            return
        if model == _SYNTHETIC_MODEL:
            self.without_usage += 1
            return
        if not (input or read or write):
            if not output and has_failed(layout.marks, values):
                self.passed_over["failed"] += 1
                return
            if layout.has_counts and not layout.has_input:
                raise BrokenRecord("it has an output count and no input count")
        try:
            time = self._times.read(stamp) if stamp else UNDATED
        except ValueError:
            time = self._other_time(stamp, layout, values, line)
        if kind == "turn.completed":
            nature = UNCOUNTED_SUM
        is_parent = False
        if not layout.is_plain:
            if layout.is_marked:
                if self._is_no_call(layout, values):
                    return
                stated, requests = nature_of(layout.marks, values, kind, self._source.decimal_comma)
                nature = stated if stated.sums else stated._replace(sums=nature.sums)
                if nature.sums and not (input or read or write or output):
                    self.without_usage += 1
                    return
            if (
                layout.span
                and str(values[layout.span.operation]).lower() in self.vocabulary.parent_operations
            ):
                is_parent, nature = True, nature._replace(sums=nature.sums or "uncounted")
            if parts := values[layout.parts]:
                if type(parts) is dict and len(parts) == 1:
                    model = model or next(iter(parts))
                elif type(parts) is dict or len(parts) == requests:
                    return self._take_parts(parts, record, line)
        if self._period and not (time and self._period[0] <= time < self._period[1]):
            self.passed_over["outside" if time else "undated"] += 1
            return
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
        elif nature.sums and time:
            # Exports of overlapping periods share rows. Within one file, equal rows are different users'.
            same = hash((model, tier, time, requests, input, read, write, output))
            self._equal_sums[same] += 1
            key = hash((same, self._equal_sums[same])) >> 4
        else:
            key = None if layout.span is None else hash((self._arrivals, line)) >> 4
        ledger = self.ledger
        repeated = key in ledger.by_id

        try:
            model_number, number = layout.series[model, platform, tier, speed, nature]
        except KeyError:
            self.checksums.look_for_unread(layout, record, LogLine(self._path, line))
            model_number, number = layout.series[model, platform, tier, speed, nature] = ledger.number(
                series_of(
                    layout, model, platform, speed if speed == "fast" else tier, nature, self.vocabulary
                )
            )
        cached = read + write
        if (total := values[layout.total]) is not None:
            if type(total) is not int:
                total = _count_or_none(total)
            if total and total != input + output + cached * layout.cache_is_apart and layout.has_output:
                counts, place = (input, read, write, output), LogLine(self._path, line)
                input, output = self.checksums.reconcile(layout, record, model or "", counts, total, place)
        if cached and (cached > input or layout.is_open):
            self.inclusion.weigh(
                ledger.series[number], input, cached, total and total - output, self._path, line
            )
        if layout.body is not None and not repeated and not nature.sums:
            number, worked_out = self._take_body(layout, values, number, task, time, line)
            if worked_out:
                input, read, write, write_1h, write_12h = worked_out
        if layout.has_counts:
            self._has_counts = True
        elif not ledger.series[number].estimated:
            self.without_usage += 1
            return

        extras = None
        if layout.has_extras or requests != 1:
            latency = (
                read_wait(layout, values, self._times, self._source.decimal_comma) if layout.timing else 0.0
            )
            if latency is None:
                latency, self.unreadable_wait = 0.0, self.unreadable_wait or LogLine(self._path, line)
            group = self.groups.number(values[layout.group]) if layout.group != ABSENT else 0
            extras = (requests, latency, group)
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
            extras,
        )
        if not (layout.has_counts or layout.is_recorded):
            return self._uncounted.append(pack(row))
        if key is None:
            ledger.without_id.append(pack(row))
        elif repeated:
            ledger.merge(key, row)
        else:
            ledger.by_id[key] = pack(row)
        if not (layout.is_plain or repeated):
            if (span := layout.span) and key is not None:
                self._spans.add(
                    key, values[span.trace], values[span.id], values[span.parent], output, is_parent
                )
            if reason := values[layout.miss_reason]:
                self.reasons.add(number, reason, values[layout.missed_tokens], LogLine(self._path, line))
        if kind == "message_start":
            self._stream = key
        if steps := values[layout.steps]:
            self._take_steps(steps, row, ledger.series[number], key)

    def _is_no_call(self, layout: Layout, values: list[Any]) -> bool:
        if is_replay(layout.marks, values):
            self.passed_over["replay"] += 1
            return True
        if (total := values[layout.marks.running_total]) is None:
            return False
        is_repeat, self._running_total = total == self._running_total, total
        self.ledger.duplicates += is_repeat
        return is_repeat

    def _take_parts(self, parts: list[Any] | dict[str, Any], record: dict[str, Any], line: int) -> None:
        """Parts by model are sums too, of a number of requests that is not given."""
        if isinstance(parts, dict):
            parts = [
                {**part, "model": name, "requests": 0} for name, part in parts.items() if type(part) is dict
            ]
        for part in parts:
            self._accept(within(record, part), line)

    def _take_body(
        self, layout: Layout, values: list[Any], number: int, task: str, time: float, line: int
    ) -> tuple[int, tuple[int, int, int, int, int] | None]:
        """The record's series, now with its prompt, and the counts that the body gives where it has none."""
        assert layout.body is not None
        series = self.ledger.series[number]
        # An `input` beside no model is a tool's or a span's.
        if not (layout.has_counts or layout.is_recorded) and (
            self._has_counts or not self._has_model(series)
        ):
            return number, None
        tools, schema, system, messages = layout.body(values)
        logged = LoggedRequest(
            *(series.model, series.platform, tools, schema, system, messages),
            *(values[layout.request], values[layout.stack], task, time, LogLine(self._path, line)),
            *(layout.has_counts, series.nature.is_canned),
        )
        prompt, counts = self.prompts.take(logged)
        if counts:
            if (key := (number, prompt, bool(counts[2]))) not in layout.series:
                series = series._replace(estimated=True, reported=True, counts_writes=key[2], prompt=prompt)
                layout.series[key] = self.ledger.number(series)
            return layout.series[key][1], counts
        return self.ledger.with_prompt(number, prompt), None

    def _has_model(self, series: Series) -> bool:
        return bool(series.model or self._options.model)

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
        if kind == "message_start":
            self._stream, self._is_in_stream = None, self._period is not None
        if kind == "message_delta" and self._stream is None and self._is_in_stream:
            return True  # Its start lay outside the period.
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

    def _take_steps(self, steps: list[Any], request: Row, series: Series, key: int | None) -> None:
        for position, step in enumerate(steps):
            if not isinstance(step, dict) or step.get("type") not in _UNCOUNTED_STEPS:
                continue
            layout, values = self._shapes.read(step)
            if layout is None or not layout.has_counts:
                continue
            counts = [read_count(count or 0, "a count in iterations") for count in layout.counts(values)]
            own_model = layout.context(values)[0] or series.model
            model, number = self.ledger.number(series._replace(model=own_model, is_request=False))
            extras = request[-1] and (1, 0.0, request[-1][2])
            row = pack((request[0], model, request[2], self._arrivals, number, *counts, extras))
            if key is None:
                self.ledger.without_id.append(row)
            else:
                self.ledger.by_id[hash((key, position)) >> 4] = row


def _shown(path: str) -> str:
    return "<stdin>" if path == STANDARD_INPUT else path


def _task_name(task: object) -> str:
    name = str(task).encode(errors="backslashreplace").decode().strip()
    return "" if name.lower() in NO_VALUE else name


def _count_or_none(total: object) -> int | None:
    try:
        return int(total) if type(total) is str and total.isdecimal() else read_count(total, "total")
    except (BrokenRecord, ValueError):
        return None
