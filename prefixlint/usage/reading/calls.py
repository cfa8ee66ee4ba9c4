"""From one record to a row of the ledger. `take` runs for every record, so it is written for speed."""

from collections import Counter
from collections.abc import Callable
from math import inf
from typing import Any

from msgspec.structs import replace

from prefixlint.model.usage import LoggedRequest, LogLine
from prefixlint.usage.bodies.tracker import EstimatedCounts
from prefixlint.usage.fields.counts import LONGEST_NO_VALUE, MAX_COUNT, NO_VALUE, BrokenRecord, read_count
from prefixlint.usage.fields.durations import read_duration
from prefixlint.usage.fields.layouts import ABSENT, COUNTS, RecordLayout
from prefixlint.usage.fields.record_kinds import (
    PLAIN,
    UNCOUNTED_SUM,
    RecordKind,
    has_failed,
    is_replay,
    stated_kind,
)
from prefixlint.usage.fields.shapes import within
from prefixlint.usage.fields.times import UNDATED, TimeReader
from prefixlint.usage.formats.files import LogFile
from prefixlint.usage.reading.ledger import Extras, Row, Series, pack, series_of, unpack
from prefixlint.usage.reading.log import Log

# Providers' ids are longer. Shorter ones, such as row numbers and Ollama's `chatcmpl-123`, recur by chance.
UNIQUE_ID_LENGTH = 16

# Claude Code's name for a message that it made itself.
_SYNTHETIC_MODEL = "<synthetic>"
# Anthropic leaves these iterations out of a request's own counts.
_UNCOUNTED_STEPS = ("compaction", "advisor_message")
_EVENT_TYPES = frozenset({"message_start", "message_delta", "assistant", "result", "turn.completed"})
# No model with price tiers takes a longer prompt, so a larger count is a sum. It is all ones in binary.
_LONGEST_PROMPT = 2**21 - 1
_HOUR = 3_600
# A count of nothing, or no fixed region.
_NO_SURCHARGE = NO_VALUE | {"0", "0.0", "global", "not_available"}


class CallReader:
    """Adds one file's records to the ledger. The parts of a summed record are handed to `accept`."""

    def __init__(
        self, log: Log, path: str, source: LogFile, times: TimeReader, accept: Callable[[Any, int], None]
    ) -> None:
        self._log, self._ledger, self._shapes = log, log.ledger, log.shapes
        self._path, self._source, self._times, self._accept = path, source, times, accept
        since, until = log.options.since, log.options.until
        self._period = None if since is None and until is None else (since or -inf, until or inf)
        self._stream: int | None = None
        """The key of the message whose events are being read."""
        self._is_in_stream = False
        self._has_messages = False
        self._running_total: object = None
        self._equal_sums: Counter[int] = Counter()

    def take(self, layout: RecordLayout, values: list[Any], line: int, record: dict[str, Any]) -> None:
        for index in layout.loose:
            if type(values[index]) is not int:
                name, decimal_comma = layout.count_names[index], self._source.decimal_comma
                values[index] = read_count(values[index], name, decimal_comma=decimal_comma)
        model, platform, tier, speed, stamp, task, message_id = layout.context(values)
        event = None
        for index in layout.event_types:
            if values[index] in _EVENT_TYPES:
                event = values[index]
        values[-1] = 0
        input, read, write, write_1h, write_12h, output = layout.counts(values)
        kind, requests = PLAIN, 1
        # A negative count makes the union of the bits negative.
        if layout.has_sums or not 0 <= input | read | write | output <= _LONGEST_PROMPT:
            input, write, output = _added_up(layout, values)
            if input | read | write > _LONGEST_PROMPT:
                kind = UNCOUNTED_SUM
        values[-1] = None
        if event and self._is_part_of_another(event, (input, read, write, output)):
            return
        if model == _SYNTHETIC_MODEL:
            self._log.without_usage += 1
            return
        if not (input or read or write):
            if not output and has_failed(layout.kind_fields, values):
                self._log.passed_over["failed"] += 1
                return
            if layout.has_counts and not layout.has_input:
                raise BrokenRecord("it has an output count and no input count")
        try:
            time = self._times.read(stamp) if stamp else UNDATED
        except ValueError:
            time = self._other_time(stamp, layout, values, line)
        is_bucket = layout.start != ABSENT and not time % _HOUR and self._spans_whole_hours(layout, values)
        if is_bucket or event == "turn.completed" or layout.dialect.sums:
            kind = UNCOUNTED_SUM
        is_parent = False
        if not layout.is_plain:
            described = self._describe(layout, values, event, kind, bool(input or read or write or output))
            if described is None:
                return
            kind, requests, is_parent = described
            if parts := values[layout.parts]:
                if type(parts) is dict and len(parts) == 1:
                    model = model or next(iter(parts))
                elif type(parts) is dict or len(parts) == requests:
                    return self._take_parts(parts, record, line)
        if self._period and not (time and self._period[0] <= time < self._period[1]):
            self._log.passed_over["outside" if time else "undated"] += 1
            return
        if task is None:
            task = ""
        elif type(task) is not str or len(task) <= LONGEST_NO_VALUE or not task.isascii():
            task = _task_name(task)

        key: int | None
        if type(message_id) is str and len(message_id) >= UNIQUE_ID_LENGTH:
            key = hash(message_id) >> 4
        elif type(message_id) is str and not message_id.isdecimal() and message_id.lower() not in NO_VALUE:
            # Mock servers give every reply one id, and each line that `record` wrote is a request of its own.
            key = hash((message_id, model, input, read, write, layout.is_recorded and time)) >> 4
        elif (other_id := message_id or values[layout.other_id]) and str(other_id).lower() not in NO_VALUE:
            key = hash((str(other_id), model, time, input, read, write, output)) >> 4
        elif kind.sums and time:
            # Exports of overlapping periods share rows. Within one file, equal rows are different users'.
            same = hash((model, tier, time, requests, input, read, write, output))
            self._equal_sums[same] += 1
            key = hash((same, self._equal_sums[same])) >> 4
        else:
            key = None if layout.span is None else hash((self._log.rows_read, line)) >> 4
        ledger = self._ledger
        repeated = key in ledger.by_id

        is_surcharged = False
        for index in layout.surcharges:
            if values[index] and str(values[index]).lower() not in _NO_SURCHARGE:
                is_surcharged = True
        traits = model, platform, tier, speed, kind, is_surcharged
        try:
            model_number, number = layout.series[traits]
        except KeyError:
            self._log.checksums.look_for_unread(layout, record, LogLine(self._path, line))
            tier = speed if speed == "fast" else tier
            series = series_of(layout, model, platform, tier, kind, self._log.vocabulary)
            series = series._replace(is_surcharged=is_surcharged)
            model_number, number = layout.series[traits] = ledger.number(series)
        cached = read + write
        if (total := values[layout.total]) is not None:
            if type(total) is not int:
                total = _count_or_none(total)
            if total and total != input + output + cached * layout.cache_is_apart and layout.has_output:
                counts, place = (input, read, write, output), LogLine(self._path, line)
                input, output = self._log.checksums.reconcile(
                    layout, record, model or "", counts, total, place
                )
        if not total and layout.reasoning != ABSENT:
            # With no total to go by, reasoning is outside the output only if it cannot be inside.
            reasoning = _count_or_none(values[layout.reasoning]) or 0
            output += reasoning * (reasoning > output)
        if cached and (cached > input or layout.is_open):
            self._log.inclusion.weigh(
                ledger.series[number], input, cached, total and total - output, self._path, line
            )
        if layout.body is not None and not repeated and not kind.sums:
            number, estimated = self._take_body(layout, values, number, task, time, line)
            if estimated:
                input, read, write, write_1h, write_12h = estimated
        if layout.has_counts:
            self._log.has_counts = True
        elif not ledger.series[number].estimated:
            self._log.without_usage += 1
            return

        extras = self._extras(layout, values, requests, line) if layout.has_extras or requests != 1 else None
        self._log.rows_read += 1
        row = Row(
            task=task,
            model=model_number,
            time=time,
            position=self._log.rows_read,
            series=number,
            input=input,
            read=read,
            write=write,
            write_1h=write_1h,
            write_12h=write_12h,
            output=output,
            extras=extras,
        )
        if not (layout.has_counts or layout.is_recorded):
            return self._log.uncounted.append(pack(row))
        if key is None:
            ledger.without_id.append(pack(row))
        elif repeated:
            ledger.merge(key, row)
        else:
            ledger.by_id[key] = pack(row)
        if not (layout.is_plain or repeated):
            if (span := layout.span) and key is not None:
                self._log.spans.add(
                    key, values[span.trace], values[span.id], values[span.parent], output, is_parent
                )
            if reason := values[layout.miss_reason]:
                self._log.reasons.add(number, reason, values[layout.missed_tokens], LogLine(self._path, line))
        if event == "message_start":
            self._stream = key
        if steps := values[layout.steps]:
            self._take_steps(steps, row, ledger.series[number], key)

    def _describe(
        self, layout: RecordLayout, values: list[Any], event: str | None, kind: RecordKind, has_tokens: bool
    ) -> tuple[RecordKind, int, bool] | None:
        """The record's kind, its requests, and whether it is a parent span. None if it is no call."""
        log, requests = self._log, 1
        if layout.has_kind_fields:
            if is_replay(layout.kind_fields, values):
                log.passed_over["replay"] += 1
                return None
            if (
                total := values[layout.kind_fields.running_total]
            ) is not None and total == self._running_total:
                log.ledger.duplicates += 1
                return None
            self._running_total = total
            stated, requests = stated_kind(layout.kind_fields, values, event, self._source.decimal_comma)
            kind = stated if stated.sums else stated._replace(sums=kind.sums)
            if kind.sums and not has_tokens:
                log.without_usage += 1
                return None
        if layout.span and str(values[layout.span.operation]).lower() in log.vocabulary.parent_operations:
            return kind._replace(sums=kind.sums or "uncounted"), requests, True
        return kind, requests, False

    def _spans_whole_hours(self, layout: RecordLayout, values: list[Any]) -> bool:
        """Whether its start and end are whole hours apart, as in a usage report and no single call."""
        length = read_duration(layout, values, self._times, decimal_comma=False)
        return bool(length and not length % _HOUR)

    def _extras(self, layout: RecordLayout, values: list[Any], requests: int, line: int) -> Extras:
        log = self._log
        wait = (
            read_duration(layout, values, self._times, self._source.decimal_comma) if layout.timing else 0.0
        )
        if wait is None:
            log.unreadable_wait = log.unreadable_wait or LogLine(self._path, line)
        group = 0 if layout.group == ABSENT else log.groups.number(values[layout.group])
        return Extras(requests, wait or 0.0, group)

    def _take_parts(self, parts: list[Any] | dict[str, Any], record: dict[str, Any], line: int) -> None:
        """Read the parts of a sum in its place. A part for one model is a sum of unknown size."""
        if isinstance(parts, dict):
            parts = [
                {**part, "model": name, "requests": 0} for name, part in parts.items() if type(part) is dict
            ]
        for part in parts:
            self._accept(within(record, part), line)

    def _take_body(
        self, layout: RecordLayout, values: list[Any], number: int, task: str, time: float, line: int
    ) -> tuple[int, EstimatedCounts | None]:
        """The record's series, now with its prompt, and the counts that the body gives where it has none."""
        assert layout.body is not None
        series = self._ledger.series[number]
        # An `input` beside no model is a tool's or a span's.
        if not (layout.has_counts or layout.is_recorded) and (
            self._log.has_counts or not self._has_model(series)
        ):
            return number, None
        tools, schema, system, messages = layout.body(values)
        logged = LoggedRequest(
            series.model,
            series.platform,
            tools,
            schema,
            system,
            messages,
            values[layout.request],
            values[layout.stack],
            task,
            time,
            LogLine(self._path, line),
            layout.has_counts,
            series.kind.is_canned,
        )
        prompt, counts = self._log.prompts.take(logged)
        if counts:
            if (key := (number, prompt, bool(counts.write))) not in layout.series:
                series = series._replace(estimated=True, reported=True, counts_writes=key[2], prompt=prompt)
                layout.series[key] = self._ledger.number(series)
            return layout.series[key][1], counts
        return self._ledger.with_prompt(number, prompt), None

    def _has_model(self, series: Series) -> bool:
        return bool(series.model or self._log.options.model)

    def _other_time(self, clock: Any, layout: RecordLayout, values: list[Any], line: int) -> float:
        """The time, where `clock` alone is none: with the date, or from another field. Else `UNDATED`."""
        for text in (f"{values[layout.date]} {clock}", *(values[index] for index in layout.times)):
            try:
                return self._times.read(text)
            except ValueError:
                continue
        if self._log.unreadable_time is None and str(clock).strip().lower() not in NO_VALUE:
            self._log.unreadable_time = LogLine(self._path, line)
        return UNDATED

    def _is_part_of_another(self, event: str, counts: tuple[int, int, int, int]) -> bool:
        """Whether an event repeats counts: Anthropic's deltas and Claude Code's results are cumulative."""
        if event == "message_start":
            self._stream, self._is_in_stream = None, self._period is not None
        if event == "message_delta" and self._stream is None and self._is_in_stream:
            return True  # Its start lay outside the period.
        if event == "message_delta" and self._stream is not None:
            row = unpack(self._ledger.by_id[self._stream])
            so_far = row.input, row.read, row.write, row.output
            row.input, row.read, row.write, row.output = map(max, counts, so_far)
            self._ledger.by_id[self._stream] = pack(row)
        elif event != "result" or not self._has_messages:
            self._has_messages |= event == "assistant"
            return False
        self._ledger.duplicates += 1
        return True

    def _take_steps(self, steps: list[Any], request: Row, series: Series, key: int | None) -> None:
        """Add a row for each call that the request caused and its counts leave out, as a compaction."""
        for position, step in enumerate(steps):
            if not isinstance(step, dict) or step.get("type") not in _UNCOUNTED_STEPS:
                continue
            layout, values = self._shapes.read(step)
            if layout is None or not layout.has_counts:
                continue
            logged = zip(COUNTS, layout.counts(values), strict=True)
            counts = {name: read_count(count or 0, "a count in iterations") for name, count in logged}
            own_model = layout.context(values)[0] or series.model
            model, number = self._ledger.number(series._replace(model=own_model, is_request=False))
            extras = request.extras and Extras(1, 0.0, request.extras.group)
            row = pack(replace(request, model=model, series=number, extras=extras, **counts))
            if key is None:
                self._ledger.without_id.append(row)
            else:
                self._ledger.by_id[hash((key, position)) >> 4] = row


def _added_up(layout: RecordLayout, values: list[Any]) -> tuple[int, int, int]:
    """The input, writes and output, each with the counts that are logged apart from it."""
    for index, name in layout.count_names.items():
        if not 0 <= values[index] <= MAX_COUNT:
            read_count(values[index], name)
    input, _, write, write_1h, write_12h, output = layout.counts(values)
    split = write_1h + write_12h
    for index in layout.more_input:
        input += values[index]
    for index in layout.more_output:
        output += values[index]
    for index in layout.write_short:
        split += values[index]
    # LangChain reports no writes at all beside a split by TTL.
    return input, split if split > write else write, output


def _task_name(task: object) -> str:
    name = str(task).encode(errors="backslashreplace").decode().strip()
    return "" if name.lower() in NO_VALUE else name


def _count_or_none(count: object) -> int | None:
    try:
        return int(count) if type(count) is str and count.isdecimal() else read_count(count, "")
    except (BrokenRecord, ValueError):
        return None
