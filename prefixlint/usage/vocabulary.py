"""The field names of `rules/usage/`, and how a key of a log is matched against them.

A path is folded to its letters and digits, so `usage.promptTokens`, `Usage Prompt Tokens` and a nested
`prompt_tokens` are one name. It then reads as any number of wrappers followed by a field.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec.structs import astuple

from prefixlint.catalog.loading import Facts, read_folder

Inclusion = Literal["always", "never", "by-default", "by-spec", "unknown"]
"""Whether the input count includes cached tokens. The user can settle the last three, and a log's own
figures the last two."""

Spellings = tuple[str, ...]


class Dialect(Facts, frozen=True):
    name: str
    includes_cache: Inclusion
    input: Spellings
    source: str = ""
    checked: str = ""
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
    total: Spellings = ()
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
    model: Spellings = ()
    platform: Spellings = ()
    tier: Spellings = ()
    speed: Spellings = ()
    batch: Spellings = ()
    time: Spellings = ()
    date: Spellings = ()
    message_id: Spellings = ()
    other_id: Spellings = ()
    task: Spellings = ()
    kind: Spellings = ()
    tools: Spellings = ()
    schema: Spellings = ()
    system: Spellings = ()
    messages: Spellings = ()


class UsageFacts(Facts, frozen=True):
    dialects: tuple[Dialect, ...] = ()
    names: Names = Names()


def fold(name: str) -> str:
    return re.sub(r"[^\w*]|_", "", name.lower())


class Vocabulary:
    def __init__(self, files: Iterable[UsageFacts]) -> None:
        # The user's files are read last, and are preferred.
        files = list(files)[::-1]
        self.dialects = tuple(dialect for file in files for dialect in file.dialects)
        self.names = Names(
            **{
                role: tuple(fold(name) for file in files for name in getattr(file.names, role))
                for role in Names.__struct_fields__
            }
        )
        _wrappers, _collections, *roles = astuple(self.names)
        spelt = {fold(name) for dialect in self.dialects for name in dialect.spellings()}.union(*roles)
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
def load_vocabulary(extensions: tuple[Path, ...] = ()) -> Vocabulary:
    return Vocabulary(facts for _, facts in read_folder("usage", UsageFacts, extensions))
