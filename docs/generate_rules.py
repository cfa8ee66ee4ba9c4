"""Writes rules.md from rules/*.yaml: `python docs/generate_rules.py`."""

from collections.abc import Iterator
from pathlib import Path

from prefixlint.catalog.rules import Rule, Source, load_rules

PAGE = Path(__file__).with_name("rules.md")
INTRODUCTION = """\
<!-- Generated from rules/*.yaml by `python docs/generate_rules.py`. Edit those files, not this one. -->

# Rules

`prefixlint rule NAME` explains one rule. The severity given is the highest that a rule reports.

A rule about a value lists its sources:

- *Calls* are matched after imports are resolved. Whatever is derived from one changes as it does.
- *Methods* are matched on any object whose class is not in the project.
- *Commands* are programs that a subprocess runs.
- *Names* apply only to a value whose origin is not seen. They match the end of its dotted name in snake case,
  so `request.user.name` is a `user_name`."""


def render_page() -> str:
    rules = sorted(load_rules().items())
    index = ["| Rule | Severity | Reports |", "|---|---|---|"]
    index += [f"| [`{name}`](#{name}) | {rule.severity} | {rule.summary} |" for name, rule in rules]
    blocks = [INTRODUCTION, "\n".join(index)]
    blocks += [block.strip() for name, rule in rules for block in _section(name, rule)]
    return "\n\n".join(blocks) + "\n"


def _section(name: str, rule: Rule) -> Iterator[str]:
    yield f"## {name}"
    yield f"{rule.summary}."
    yield rule.why
    yield f"**Advice:** {rule.advice}."
    yield f"Reported:\n\n```python\n{rule.bad}```"
    yield f"Not reported:\n\n```python\n{rule.good}```"
    yield rule.limits
    if rule.sources:
        yield "<details><summary>Sources</summary>"
        yield "\n".join(
            ["| Value | Changes with each | Found by |", "|---|---|---|", *map(_row, rule.sources)]
        )
        yield "</details>"


def _row(source: Source) -> str:
    kinds = {
        "Calls": source.calls,
        "Methods": source.methods,
        "Commands": source.commands,
        "Names": source.names,
    }
    lists = [f"{kind}: {', '.join(f'`{name}`' for name in names)}" for kind, names in kinds.items() if names]
    return f"| {source.what} | {source.changes} | {'<br>'.join(lists)} |"


if __name__ == "__main__":
    PAGE.write_text(render_page(), encoding="utf-8", newline="\n")
