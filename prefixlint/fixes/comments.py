"""Removing an ignore comment, or the rules in it, that silence nothing."""

import re
from collections.abc import Iterator

from prefixlint.fixes.code import Code
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.model.report import Finding

_REASON = re.compile(r"[^\n]*?(?=(?<=\s)#[ \t]*[a-z]+(?::|$)|$)", re.MULTILINE)
"""Up to another tool's directive, such as `# noqa`."""


def remove_suppression(code: Code, finding: Finding) -> Iterator[Fix]:
    site, idle = finding.locations[0].site, finding.idle_rules
    module = code.project.module(site.path)
    if idle is None or module is None or not site.path.endswith(".py"):
        raise Refusal("only a well-formed comment in a Python file is removed")
    if code.report.skipped:
        raise Refusal("the finding that it silences may be in a file that was skipped")
    text, (start, end) = module.text, code.offsets(site)
    listed = re.compile(r"\[([^\]]*)\]").search(text, start, end)
    if listed and (kept := [rule for rule in re.findall(r"[\w-]+", listed[1]) if rule not in idle]):
        yield Fix(
            (Edit(site.path, *listed.span(1), ", ".join(kept)),), "remove the idle rules from the comment"
        )
        return
    reason = _REASON.match(text, end)
    assert reason
    end, line = reason.end(), text.rfind("\n", 0, start) + 1
    if text[end : end + 1] != "#":
        start = line + len(text[line:start].rstrip(" \t"))
        end = min(end + (start == line), len(text))
    yield Fix((Edit(site.path, start, end, ""),), "remove the comment")
