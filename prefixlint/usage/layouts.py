"""Which value of a record is which: its dialect, and the fields around the counts."""

from collections.abc import Iterable, Sequence
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from prefixlint.usage.vocabulary import Dialect, Vocabulary, fold

ABSENT = -1
"""The index of a field that a record lacks. Its list of values ends in None."""

_SCALARS = (str, int, float)


class Field(NamedTuple):
    position: int
    path: str
    key: str
    type: type


_Level = dict[str, Field]
"""The fields behind one chain of wrappers, by name."""


class Layout:
    """The positions of the fields, for all records of one shape."""

    def __init__(
        self, dialect: Dialect, prefix: str, levels: dict[str, _Level], vocabulary: Vocabulary
    ) -> None:
        self.dialect = dialect
        self.is_open = dialect.includes_cache in ("by-spec", "unknown")
        """Whether the log's own figures decide what its input count means."""
        self._levels = levels
        own = levels[prefix]
        self._find_counts(own)
        self.total = _position(_first(own, dialect.total))
        self.steps = _position(_first(own, dialect.steps, (list,)))
        names = vocabulary.names
        # Only an object that holds the usage can give its id: any other is a user's or a tool call's.
        holders = sorted((each for each in levels if prefix.startswith(each)), key=len, reverse=True)
        nearest = [*holders, *sorted(levels.keys() - holders)]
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
        self.other_id = self._preferred(nearest, names.other_id)
        self.date = self._preferred(nearest, names.date)
        self.times = sorted({self._preferred(nearest, [name]) for name in names.time} - {ABSENT})
        self.kinds = sorted({self._nearest([each], names.kind, (str,)) for each in holders} - {ABSENT})
        tiers = {tier for tier, name in (dialect.tiers or {}).items() if fold(name) in own}
        self.tier = "batch" if self._preferred([""], names.batch) != ABSENT else min(tiers, default=None)
        self.body = self._find_body(vocabulary)
        self.series: dict[tuple[object, ...], tuple[int, int]] = {}
        """The reader's memo."""

    def _find_counts(self, own: _Level) -> None:
        dialect = self.dialect
        spelt = (
            dialect.input,
            dialect.read,
            dialect.write,
            dialect.write_1h,
            dialect.write_12h,
            dialect.output,
        )
        main = [_first(own, names) for names in spelt]
        self.counts = itemgetter(*map(_position, main))
        """Input, reads, writes, 1-hour writes, 12-hour writes and output."""
        self.reported = main[1] is not None
        self.has_input = main[0] is not None
        named = {fold(name) for name in dialect.spellings()}
        added = [
            _every(own, names, named)
            for names in (dialect.more_input, dialect.write_short, dialect.more_output)
        ]
        self.more_input, self.write_short, self.more_output = ([f.position for f in each] for each in added)
        used = [field for field in chain(main, *added) if field]
        self.count_names = {field.position: field.key for field in used}
        self.loose = [field.position for field in used if field.type is not int]
        """The counts that are not yet integers."""
        self.counts_writes = any(main[2:5]) or bool(self.write_short)
        self.has_sums = any(added) or any(main[3:5])

    def _nearest(self, prefixes: Iterable[str], names: Sequence[str], types: tuple[type, ...]) -> int:
        found = (_first(self._levels[prefix], names, types) for prefix in prefixes)
        return _position(next(filter(None, found), None))

    def _preferred(self, prefixes: Sequence[str], names: Sequence[str]) -> int:
        found = (self._nearest(prefixes, [name], _SCALARS) for name in names)
        return next((position for position in found if position != ABSENT), ABSENT)

    def _find_body(self, vocabulary: Vocabulary) -> "itemgetter[tuple[int, ...]] | None":
        """The tools, schema, system text and messages. A response may echo all but the last."""
        names = vocabulary.names
        for name in names.messages:
            for prefix, level in sorted(self._levels.items()):
                messages = _first(level, [name], (list, str))
                if messages and messages.position not in self.count_names and "usage" not in prefix:
                    others = (_first(level, each) for each in (names.tools, names.schema, names.system))
                    return itemgetter(*map(_position, others), messages.position)
        return None


def find_layout(fields: Sequence[Field], vocabulary: Vocabulary) -> Layout | None:
    """Of several sets of counts in one record, the one with cache fields is read, and then the innermost."""
    levels: dict[str, _Level] = {"": {}}
    for field in fields:
        for prefix, name in vocabulary.splits(field.path):
            levels.setdefault(prefix, {}).setdefault(name, field)
    fitting = [
        Layout(dialect, prefix, levels, vocabulary)
        for prefix, level in sorted(levels.items(), key=lambda item: -len(item[0]))
        if (dialect := _dialect_of(level, vocabulary))
    ]
    return max(fitting, key=lambda layout: (layout.has_input, layout.reported), default=None)


def _dialect_of(level: _Level, vocabulary: Vocabulary) -> Dialect | None:
    """Counts with no input, as a stream's last event has them, fit a dialect by their output."""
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
