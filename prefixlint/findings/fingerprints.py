"""Naming a finding so that it keeps its name when the code moves. Nothing here depends on a line number."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from prefixlint.findings.occurrences import origin
from prefixlint.findings.secrets import masked
from prefixlint.findings.source_text import excerpt
from prefixlint.model.report import Finding
from prefixlint.source.project import Project

CODE_CHARACTERS = 100
"""Enough to tell two values in a function apart. A whole call would change with every edit."""

_COMMENT_OR_STRING = re.compile(r"""("{3}|'{3}|["'])(?:(?:\\.|(?!\1).)*+\1|.*\1)|#[^\n]*""", re.DOTALL)
"""One line can hold part of a string. That ends at its last escaped quote, and nothing backtracks."""


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="backslashreplace")).hexdigest()[:16]


def unformatted(code: str) -> str:
    """The start of some code, made the same for any quotes, wrapping, trailing commas and comments."""
    code = _COMMENT_OR_STRING.sub(lambda match: match[0] if match[1] else "", code)
    code = re.sub(r"""\\?['"]""", '"', code.replace("\\\n", " ")).replace('"""', '"')
    code = re.sub(r" ?([^\w ]) ?", r"\1", " ".join(code.split()))
    code = re.sub(r",(?=[)\]}])", "", code)
    return re.sub(r'"[fFrR]{0,2}"(?![,)\]}.])', "", code)[:CODE_CHARACTERS]


def code_of(finding: Finding, project: Project) -> str:
    """The expression that makes a finding's value, unformatted and with its secrets masked."""
    made = origin(finding)
    code = excerpt(project, made.site)
    # The origin of an unused suppression is a comment.
    return unformatted(masked(code.lstrip("#")))


def fingerprinted(findings: Sequence[Finding], project: Project) -> list[Finding]:
    """The findings, in the same order, with their fingerprints.

    Equal values in one function are told apart by the text of their lines, and then by their order.
    """
    seen: Counter[str] = Counter()
    result = list(findings)
    made = map(origin, findings)
    keys = [
        digest(each.rule, at.site.path, at.symbol, code_of(each, project))
        for each, at in zip(findings, made, strict=True)
    ]
    twins = Counter(keys)

    def position(index: int) -> tuple[object, ...]:
        finding = findings[index]
        return origin(finding).site, [at.site for at in finding.locations], finding.prompts, finding.message

    for index in sorted(range(len(findings)), key=position):
        finding, key = findings[index], keys[index]
        if twins[key] > 1:
            # Numbered alone, a value that is added above an older one would take over its fingerprint.
            key = digest(key, unformatted(origin(finding).source.strip()))
        result[index] = _with_fingerprint(finding, digest(key, seen[key]))
        seen[key] += 1
    return result


def _with_fingerprint(finding: Finding, fingerprint: str) -> Finding:
    loss = finding.cost.loss and replace(finding.cost.loss, fingerprint=fingerprint)
    return replace(
        finding,
        fingerprint=fingerprint,
        cost=replace(finding.cost, loss=loss),
        occurrences=tuple(_with_fingerprint(each, fingerprint) for each in finding.occurrences),
    )
