"""The field names of `rules/usage/`, and how a key of a log is matched against them.

A path is folded to its letters and digits, so `usage.promptTokens`, `Usage Prompt Tokens` and a nested
`prompt_tokens` are one name. It then reads as any number of wrappers followed by a field.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec.structs import astuple, replace

from prefixlint.catalog.loading import Facts, read_folder
from prefixlint.model.usage import Wait

Inclusion = Literal["always", "never", "by-default", "by-spec", "unknown"]
"""Whether the input count includes cached tokens. The user can settle the last three, and a log's own
figures the last two."""

Spellings = tuple[str, ...]

ENCLOSING = "enclosing"
"""The key under which a record is given the fields of the page, bucket or session that it belongs to."""

_SECONDS_IN = {"ms": 1e-3, "millis": 1e-3, "s": 1.0, "sec": 1.0, "seconds": 1.0, "": None}


class LogDialect(Facts, frozen=True):
    name: str
    includes_cache: Inclusion
    input: Spellings
    source: str = ""
    checked: str = ""
    platform: str | None = None
    """Where only one platform writes this dialect."""
    evidence: Spellings = ()
    """One of these must have a value for the dialect to fit. A final `*` matches any ending."""
    read: Spellings = ()
    write: Spellings = ()
    write_short: Spellings = ()
    """Writes at the default TTL. With the next two, a split of `write`."""
    write_1h: Spellings = ()
    write_12h: Spellings = ()
    output: Spellings = ()
    more_input: Spellings = ()
    """Counts that are billed as input and are not part of it. All are added."""
    more_output: Spellings = ()
    reasoning: Spellings = ()
    """Part of the output for most providers, and apart from it for some."""
    sums: bool = False
    """Every row sums some requests."""
    omits_zero: bool = False
    """A count of zero is left out of the reply."""
    total: Spellings = ()
    total_is_exact: bool = False
    """The total has each token once, so a surplus in the parts is cached tokens left in the input."""
    running_total: Spellings = ()
    """The session's tokens so far. A line on which it has not grown repeats the line before."""
    operation: Spellings = ()
    steps: Spellings = ()
    """A list of further model calls that the request caused."""
    tiers: dict[str, str] | None = None
    """Service tiers, each with a field that only it has."""

    def spellings(self) -> Iterator[str]:
        for value in astuple(self):
            if isinstance(value, tuple):
                yield from value


class Names(Facts, frozen=True):
    wrappers: Spellings = ()
    collections: Spellings = ()
    streams: Spellings = ()
    parts: Spellings = ()
    model: Spellings = ()
    platform: Spellings = ()
    tier: Spellings = ()
    speed: Spellings = ()
    surcharges: Spellings = ()
    batch: Spellings = ()
    is_batch: Spellings = ()
    time: Spellings = ()
    date: Spellings = ()
    message_id: Spellings = ()
    other_id: Spellings = ()
    task: Spellings = ()
    kind: Spellings = ()
    requests: Spellings = ()
    turns: Spellings = ()
    run: Spellings = ()
    period: Spellings = ()
    context_window: Spellings = ()
    operation: Spellings = ()
    trace_id: Spellings = ()
    span_id: Spellings = ()
    parent_id: Spellings = ()
    replayed: Spellings = ()
    gateway_hit: Spellings = ()
    gateway: Spellings = ()
    cost: Spellings = ()
    error: Spellings = ()
    status: Spellings = ()
    first_token: Spellings = ()
    duration: Spellings = ()
    start: Spellings = ()
    first_token_at: Spellings = ()
    end: Spellings = ()
    miss_reason: Spellings = ()
    missed_tokens: Spellings = ()
    recorder: Spellings = ()
    canned: Spellings = ()
    stack: Spellings = ()
    request: Spellings = ()
    tools: Spellings = ()
    schema: Spellings = ()
    system: Spellings = ()
    messages: Spellings = ()


class TierName(Facts, frozen=True):
    tier: str | None = None
    platform: str | None = None


class MissReason(Facts, frozen=True):
    cause: str
    step: str


class UsageFacts(Facts, frozen=True):
    dialects: tuple[LogDialect, ...] = ()
    names: Names = Names()
    parent_operations: Spellings = ()
    tiers: dict[str, TierName] | None = None
    reasoning_apart: Spellings = ()
    miss_reasons: dict[str, MissReason | None] | None = None


def fold(name: str) -> str:
    return re.sub(r"[^\w*]|_", "", name.lower())


class Vocabulary:
    def __init__(self, files: Iterable[UsageFacts], group_by: str | None = None) -> None:
        # The user's files are read last, and are preferred.
        files = list(files)[::-1]
        self.dialects = tuple(dialect for file in files for dialect in file.dialects)
        self.names = Names(
            **{
                role: tuple(fold(name) for file in files for name in getattr(file.names, role))
                for role in Names.__struct_fields__
            }
        )
        self.names = replace(self.names, wrappers=(*self.names.wrappers, *self.names.streams, ENCLOSING))
        self.parent_operations = {name for file in files for name in file.parent_operations}
        self.reasoning_apart = [name for file in files for name in file.reasoning_apart]
        self.tiers = {name: tier for file in files[::-1] for name, tier in (file.tiers or {}).items()}
        self.miss_reasons = {
            name: why for file in files[::-1] for name, why in (file.miss_reasons or {}).items()
        }
        self.group = (fold(group_by),) if group_by else ()
        """The field that the user groups by."""
        measures: dict[Wait, Spellings] = {
            "first token": self.names.first_token,
            "whole reply": self.names.duration,
        }
        self.waits = {
            name + unit: (measure, seconds)
            for measure, names in measures.items()
            for name in names
            for unit, seconds in _SECONDS_IN.items()
        }
        """Each name of a latency, with what it measures and its unit in seconds, if the name has one."""
        _wrappers, _collections, _streams, *roles = astuple(self.names)
        spelt = {fold(name) for dialect in self.dialects for name in dialect.spellings()}
        spelt.update(*roles, self.group, self.waits)
        self._fields = {name for name in spelt if not name.endswith("*")}
        self._open_ended = tuple(name[:-1] for name in spelt - self._fields)
        self._beginnings = {name[:end] for name in spelt for end in range(len(name))}
        self._inputs = {fold(name) for dialect in self.dialects for name in dialect.input}
        self._outputs = {fold(name) for dialect in self.dialects for name in dialect.output}

    def splits(self, path: str) -> list[tuple[str, str]]:
        """Each way to read a folded path as wrappers and a rest."""
        ends = [0]
        for end in ends:
            longer = (end + len(name) for name in self.names.wrappers if path.startswith(name, end))
            ends.extend(sorted(set(longer).difference(ends)))
        return [(path[:end], path[end:]) for end in sorted(ends)]

    def is_field(self, path: str) -> bool:
        return any(rest in self._fields or rest.startswith(self._open_ended) for _, rest in self.splits(path))

    def leads_to_field(self, path: str) -> bool:
        return any(rest in self._beginnings for _, rest in self.splits(path))

    def is_input(self, name: str) -> bool:
        return any(rest in self._inputs for _, rest in self.splits(fold(name)))

    def is_output(self, name: str) -> bool:
        return any(rest in self._outputs for _, rest in self.splits(fold(name)))

    def is_wrapper(self, name: str) -> bool:
        return any(wrappers and not rest for wrappers, rest in self.splits(fold(name)))


@cache
def load_vocabulary(extensions: tuple[Path, ...] = (), group_by: str | None = None) -> Vocabulary:
    return Vocabulary((facts for _, facts in read_folder("usage", UsageFacts, extensions)), group_by)
