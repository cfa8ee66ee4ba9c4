"""Which value of a record is which: its dialect, and the fields around the counts."""

from collections.abc import Iterable, Sequence
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from prefixlint.model.usage import Wait
from prefixlint.usage.fields.vocabulary import ENCLOSING, LogDialect, Vocabulary, fold

ABSENT = -1
"""The index of a field that a record lacks. Its list of values ends in None."""

COUNTS = ("input", "read", "write", "write_1h", "write_12h", "output")

_SCALARS = (str, int, float)
_FLAGS = (*_SCALARS, bool)
_UNCOUNTED = LogDialect(name="uncounted", includes_cache="never", input=())


class Field(NamedTuple):
    position: int
    path: str
    key: str
    type: type


_Level = dict[str, Field]
"""The fields behind one chain of wrappers, by name."""


class KindFields(NamedTuple):
    """The positions of the fields which show that a record is not one plain call to a model."""

    requests: int
    turns: int
    run: int
    period: int
    context_window: int
    is_batch: int
    replayed: int
    gateway_hit: int
    gateway: int
    cost: int
    error: int
    status: int
    canned: int
    running_total: int


class SpanFields(NamedTuple):
    """The positions of the fields that place a record in a trace."""

    operation: int
    trace: int
    id: int
    parent: int


class Timing(NamedTuple):
    """What a log's latencies measure."""

    measure: Wait
    unit: float | None
    """In seconds. None where the name of the field does not say."""
    key: str


class RecordLayout:
    """The positions of the fields, for all records of one shape."""

    def __init__(
        self, dialect: LogDialect, prefix: str, levels: dict[str, _Level], vocabulary: Vocabulary
    ) -> None:
        self.dialect = dialect
        self.is_open = dialect.includes_cache in ("by-spec", "unknown")
        """Whether the log's own figures decide what its input count means."""
        self.cache_is_apart = dialect.includes_cache == "never"
        self._levels = levels
        own = levels[prefix]
        self._find_counts(own)
        self.total = _position(_first(own, dialect.total))
        self.reasoning = _position(_first(own, dialect.reasoning))
        self.steps = _position(_first(own, dialect.steps, (list,)))
        names = vocabulary.names
        self.surcharges = [field.position for field in _every(own, names.surcharges, set())]
        # Only an object that holds the usage can give its id: any other is a user's or a tool call's.
        holders = sorted((each for each in levels if prefix.startswith(each)), key=len, reverse=True)
        nearest = [*holders, *sorted(levels.keys() - holders, key=lambda each: (ENCLOSING in each, each))]
        beside = [each for each in nearest if ENCLOSING not in each]
        self.context = itemgetter(
            self._nearest(nearest, names.model, (str,)),
            self._nearest(nearest, names.platform, (str,)),
            self._nearest(nearest, names.tier, (str,)),
            self._nearest(holders, names.speed, (str,)),
            self._preferred(nearest, names.time),
            self._preferred(nearest, names.task),
            self._nearest(holders, names.message_id, _SCALARS),
        )
        """The model, platform, service tier, speed, time, task id and message id."""
        self.other_id = self._preferred(beside, names.other_id)
        self.date = self._preferred(nearest, names.date)
        self.times = sorted({self._preferred(nearest, [name]) for name in names.time} - {ABSENT})
        self.event_types = sorted({self._nearest([each], names.kind, (str,)) for each in holders} - {ABSENT})
        tiers = {tier for tier, name in (dialect.tiers or {}).items() if fold(name) in own}
        self.tier = "batch" if self._preferred([""], names.batch) != ABSENT else min(tiers, default=None)
        self.by_day = self.times == [self.date]
        """It has a date and no time, as a table of daily sums does."""
        self.is_recorded = self._preferred([""], names.recorder) != ABSENT
        """It was written by `prefixlint record`, and so holds the provider's own usage object."""
        self.body, self.request = self._find_body(vocabulary)
        self.stack = self._nearest([""], names.stack, (list,))
        self.parts = self._nearest(holders, names.parts, (list, dict))
        self.group = self._nearest(nearest, vocabulary.group, (*_FLAGS, list))
        self.miss_reason = self._nearest(beside, names.miss_reason, (str,))
        self.missed_tokens = self._nearest(beside, names.missed_tokens, (int,))
        kind_fields = KindFields(
            requests=self._preferred(holders, names.requests),
            turns=self._preferred(holders, names.turns),
            run=self._preferred(holders, names.run),
            period=self._preferred(nearest, names.period),
            context_window=self._nearest(holders, names.context_window, (str,)),
            is_batch=self._nearest(holders, names.is_batch, (str, bool)),
            replayed=self._preferred(holders, names.replayed),
            gateway_hit=self._nearest(beside, names.gateway_hit, _FLAGS),
            gateway=self._preferred(beside, names.gateway),
            cost=self._preferred(beside, names.cost),
            error=self._nearest(beside, names.error, (*_FLAGS, dict)),
            status=self._preferred(beside, names.status),
            canned=self._nearest([""], names.canned, (bool,)),
            running_total=_position(_first(own, dialect.running_total)),
        )
        self.kind_fields = kind_fields
        # A status matters only where there are no tokens, and nearly every reply has one.
        self.has_kind_fields = set(kind_fields._replace(error=ABSENT, status=ABSENT)) != {ABSENT}
        span = SpanFields(
            self._nearest(beside, (*names.operation, *map(fold, dialect.operation)), (str,)),
            self._preferred(beside, names.trace_id),
            self._preferred(["", "context"] if "context" in levels else [""], names.span_id),
            self._preferred(beside, names.parent_id),
        )
        self.span = span if set(span._replace(id=ABSENT)) != {ABSENT} else None
        self.timing, self.wait, self.start = self._find_timing(beside, vocabulary)
        """`wait` is the position of a latency or, where `start` is present, of a time after that."""
        self.has_extras = bool(self.timing) or self.group != ABSENT
        self.is_plain = not (self.has_kind_fields or self.span) and {self.parts, self.miss_reason} == {ABSENT}
        self.series: dict[tuple[object, ...], tuple[int, int]] = {}
        """The ledger's numbers for the models and series that records of this shape have had."""

    def _find_counts(self, own: _Level) -> None:
        dialect = self.dialect
        main = {name: _first(own, getattr(dialect, name)) for name in COUNTS}
        self.counts = itemgetter(*map(_position, main.values()))
        """Picks `COUNTS` from the values of a record."""
        self.reported = main["read"] is not None
        self.has_input = main["input"] is not None
        self.has_output = main["output"] is not None
        self.has_counts = dialect is not _UNCOUNTED
        named = {fold(name) for name in dialect.spellings()}
        added = [
            _every(own, names, named)
            for names in (dialect.more_input, dialect.write_short, dialect.more_output)
        ]
        self.more_input, self.write_short, self.more_output = ([f.position for f in each] for each in added)
        used = [field for field in chain(main.values(), *added) if field]
        self.count_names = {field.position: field.key for field in used}
        self.loose = [field.position for field in used if field.type is not int]
        """The counts that are not yet integers."""
        has_long_writes = bool(main["write_1h"] or main["write_12h"])
        self.counts_writes = bool(main["write"]) or has_long_writes or bool(self.write_short)
        self.has_sums = any(added) or has_long_writes

    def _nearest(self, prefixes: Iterable[str], names: Sequence[str], types: tuple[type, ...]) -> int:
        """The position of the first field of these names and types, trying each prefix in turn."""
        found = (_first(self._levels[prefix], names, types) for prefix in prefixes)
        return _position(next(filter(None, found), None))

    def _preferred(self, prefixes: Sequence[str], names: Sequence[str]) -> int:
        """The position of the earliest of `names`, in the record or else in the page around it."""
        own = [prefix for prefix in prefixes if ENCLOSING not in prefix]
        found = (self._nearest(among, [name], _SCALARS) for among in (own, prefixes) for name in names)
        return next((position for position in found if position != ABSENT), ABSENT)

    def _find_body(self, vocabulary: Vocabulary) -> "tuple[itemgetter[tuple[int, ...]] | None, int]":
        """A getter for the tools, schema, system text and messages, and the position of their object.

        Only messages prove a request, since a response may echo the rest.
        """
        names = vocabulary.names
        for name in names.messages:
            for prefix, level in sorted(self._levels.items()):
                messages = _first(level, [name], (list, str))
                if not messages or messages.position in self.count_names:
                    continue
                if "usage" not in prefix and ENCLOSING not in prefix:
                    others = (_first(level, each) for each in (names.tools, names.schema, names.system))
                    whole = _first(self._levels[""], [prefix], (dict,))
                    return itemgetter(*map(_position, others), messages.position), _position(whole)
        return None, ABSENT

    def _find_timing(self, prefixes: Sequence[str], vocabulary: Vocabulary) -> tuple[Timing | None, int, int]:
        """What the latency measures, its position, and that of a start time to subtract from it.

        The time to the first token is preferred: a whole reply's depends mostly on its length.
        """
        names = vocabulary.names
        start = self._preferred(prefixes, names.start)
        moments: dict[Wait, Sequence[str]] = {"first token": names.first_token_at, "whole reply": names.end}
        for wanted, later in moments.items():
            for level in map(self._levels.__getitem__, prefixes):
                for name in sorted(level.keys() & vocabulary.waits.keys()):
                    measure, unit = vocabulary.waits[name]
                    if measure == wanted and level[name].type in _SCALARS:
                        return Timing(measure, unit, level[name].key), level[name].position, ABSENT
            if ABSENT not in (start, end := self._preferred(prefixes, later)):
                return Timing(wanted, 1.0, ""), end, start
        return None, ABSENT, ABSENT


def find_layout(fields: Sequence[Field], vocabulary: Vocabulary) -> RecordLayout | None:
    """The layout of a record with these fields. None if it has neither counts nor a request body.

    Of several sets of counts in one record, the one with cache fields is read, and then the innermost.
    """
    levels: dict[str, _Level] = {"": {}}
    for field in fields:
        for prefix, name in vocabulary.splits(field.path):
            levels.setdefault(prefix, {}).setdefault(name, field)
    fitting = [
        RecordLayout(dialect, prefix, levels, vocabulary)
        for prefix, level in sorted(levels.items(), key=lambda item: -len(item[0]))
        if ENCLOSING not in prefix and (dialect := _dialect_of(level, vocabulary))
    ]
    if fitting:
        return max(fitting, key=lambda layout: (layout.has_input, layout.reported, layout.has_output))
    uncounted = RecordLayout(_UNCOUNTED, "", levels, vocabulary)
    return uncounted if uncounted.body else None


def _dialect_of(level: _Level, vocabulary: Vocabulary) -> LogDialect | None:
    """The dialect whose input count is here or else, as in a stream's last event, whose output is."""
    evident = [d for d in vocabulary.dialects if not d.evidence or _every(level, d.evidence, set())]
    by_input = [dialect for dialect in evident if _first(level, dialect.input)]
    by_output = (dialect for dialect in evident if _first(level, dialect.output))
    return max(by_input, key=lambda d: bool(_first(level, d.read)), default=None) or next(by_output, None)


def _first(level: _Level, names: Iterable[str], types: tuple[type, ...] | None = None) -> Field | None:
    found = (level.get(fold(name)) for name in names)
    return next((field for field in found if field and (types is None or field.type in types)), None)


def _every(level: _Level, names: Iterable[str], claimed: set[str]) -> list[Field]:
    """The fields that are named, and those that a `*` matches and nothing else claims."""
    folded = list(map(fold, names))
    beginnings = tuple(name[:-1] for name in folded if name.endswith("*"))
    return [
        field
        for name, field in level.items()
        if name in folded or (name.startswith(beginnings) and name not in claimed and field.type in _SCALARS)
    ]


def _position(field: Field | None) -> int:
    return ABSENT if field is None else field.position
