"""Writes rules.md from rules/*.yaml: `python docs/generate_rules.py`."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from textwrap import dedent

from prefixlint.catalog.rules import Rule, load_rules

PAGE = Path(__file__).with_name("rules.md")
INTRODUCTION = """\
<!-- Generated from rules/*.yaml by `python docs/generate_rules.py`. Edit those files, not this one. -->

# Rules

Each rule is shown with its highest [severity](output.md#severity), and an edit that mends it.
`prefixlint rule NAME` prints the whole example. [Output](output.md#terms) defines the terms."""


def render_page() -> str:
    rules = sorted(load_rules().items())
    blocks = [block.strip() for name, rule in rules for block in _section(name, rule)]
    return "\n\n".join([INTRODUCTION, *blocks]) + "\n"


def _section(name: str, rule: Rule) -> Iterator[str]:
    sources = f" ([sources](../rules/{name}.yaml))" if rule.sources else ""
    yield f"## {name}"
    yield f"**{rule.severity.capitalize()}:** {rule.summary}{sources}."
    yield rule.why
    yield f"**Advice:** {rule.advice}."
    yield "```diff\n" + "\n ...\n".join(_hunks(rule.bad.splitlines(), rule.good.splitlines())) + "\n```"
    yield rule.limits


def _hunks(bad: list[str], good: list[str]) -> Iterator[str]:
    """Each run of lines that differ, without the indentation that they share."""
    for tag, start, end, new_start, new_end in SequenceMatcher(None, bad, good).get_opcodes():
        signs = "-" * (end - start) + "+" * (new_end - new_start)
        text = dedent("\n".join(bad[start:end] + good[new_start:new_end]))
        if tag != "equal" and text.strip():
            yield "\n".join(sign + line for sign, line in zip(signs, text.split("\n"), strict=True) if line)


if __name__ == "__main__":
    PAGE.write_text(render_page(), encoding="utf-8", newline="\n")
