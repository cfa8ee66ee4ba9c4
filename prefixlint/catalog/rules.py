"""Each rule's documentation and, for a value rule, its sources."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from prefixlint.catalog.loading import Facts, read_folder
from prefixlint.errors import UserError
from prefixlint.model.lifetime import Cadence
from prefixlint.model.report import Severity


class Source(Facts, frozen=True):
    """Where a volatile value comes from."""

    what: str
    """A noun phrase for messages: `the time`."""
    changes: Cadence = "request"
    calls: tuple[str, ...] = ()
    """Dotted names of functions or attributes, after imports are resolved."""
    methods: tuple[str, ...] = ()
    """Method names, on a receiver that the analysis cannot see into."""
    commands: tuple[str, ...] = ()
    """Programs whose output is the value, when a subprocess runs them."""
    names: tuple[str, ...] = ()
    """Snake-case endings of the name of a variable, key or slot whose value is not seen."""
    mostly_stable: bool = False
    """On one machine it keeps its value until something is edited, so a change is likely and not sure."""
    kind: Literal["value", "order", "listing", "arrival"] = "value"
    """`order` is a collection whose members are fixed and whose order is not.

    So are a `listing` of files, and results in the order of their `arrival`.
    """


class Rule(Facts, frozen=True):
    """A file in `extend-rules` that has a built-in rule's name needs only `sources`."""

    summary: str = ""
    severity: Severity = "warning"
    """The highest that it reports."""
    why: str = ""
    advice: str = ""
    bad: str = ""
    good: str = ""
    limits: str = ""
    sources: tuple[Source, ...] = ()


@cache
def load_rules(extensions: Sequence[Path] = ()) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for name, rule in read_folder("", Rule, extensions):
        if name in rules:
            rules[name] = replace(rules[name], sources=rule.sources + rules[name].sources)
        elif rule.summary:
            rules[name] = rule
        else:
            raise UserError(f"extend-rules: {name} is no built-in rule, so its file needs a summary")
    return rules
