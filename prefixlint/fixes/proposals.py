"""The edits that may remove a finding, or the reason why there are none."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from itertools import groupby, pairwise

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.fixes import FIXERS, SAFE_FIXERS
from prefixlint.fixes.code import Code
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.fixes.files import breaks_the_syntax, why_not_editable
from prefixlint.model.decision import Grade
from prefixlint.model.report import Finding

Fixer = Callable[[Code, Finding], Iterator[Fix]]

UNPARSABLE = "the edited file would not parse"


class Offer(Struct, frozen=True):
    fixes: tuple[Fix, ...] = ()
    """The best first, and each set of edits once."""
    refusal: str = ""
    """What stopped the first fixer that gave up."""


def offer_for(
    code: Code, finding: Finding, *, unsafe: bool, writes: bool, will_do: Callable[[Fix], bool] | None = None
) -> Offer:
    """The fixes for a finding. Without `writes` they are for a patch, and may touch a read-only file.

    With `will_do`, the search ends at a fix that passes it, unless a safer one could follow.
    """
    if finding.evidence and finding.evidence.log_only:
        return Offer(refusal="only the log shows it, so no edit could be checked")
    if all(at.site.cell for at in finding.locations):
        return Offer(refusal="notebooks are not edited")
    is_slight = finding.severity == "note" and finding.facts and finding.facts.gain.grade is Grade.SLIGHT
    fixes: dict[object, Fix] = {}
    refusals = []
    names = [each for each in FIXERS.get(finding.rule, ()) if unsafe or each in SAFE_FIXERS]
    for name in names:
        try:
            for fix in _fixer(name)(code, finding):
                edits = tuple(
                    sorted(dict.fromkeys(fix.edits), key=lambda each: (each.path, each.start, each.end))
                )
                fix = replace(fix, edits=edits, key=tuple(_described(code, each) for each in edits))
                if is_slight and not fix.safe:
                    refusals.append("the gain is too small for a change to what the model reads")
                elif obstacle := _obstacle(code, fix, writes):
                    refusals.append(obstacle)
                elif unsafe or fix.safe:
                    fixes.setdefault(fix.edits, fix)
                    if will_do and will_do(fix) and (fix.safe or SAFE_FIXERS.isdisjoint(names)):
                        return Offer((fix,))
        except Refusal as refusal:
            refusals.append(str(refusal))
        except Exception as error:
            # Every report works out its fixes, and must not be lost to a fault in one.
            if os.environ.get("PREFIXLINT_DEBUG"):
                raise
            refusals.append(f"prefixlint failed to work one out ({type(error).__name__})")
    best_first = sorted(fixes.values(), key=lambda fix: not fix.safe)
    return Offer(
        tuple(best_first), next(iter(refusals), "the code is not in a form that an edit is known for")
    )


def _fixer(name: str) -> Fixer:
    module, _, function = name.partition(".")
    fixer: Fixer = getattr(import_module(f"prefixlint.fixes.{module}"), function)
    return fixer


def _described(code: Code, edit: Edit) -> tuple[str, ...]:
    """What identifies an edit without offsets: its file, definition, old text and new text."""
    text, module = code.text_of(edit.path), code.project.module(edit.path)
    definition = module.definition_at(edit.start) if module else None
    old = text[text.rfind("\n", 0, edit.start) + 1 : edit.end]
    return edit.path, definition.qualified_name if definition else "", old, edit.text


def _obstacle(code: Code, fix: Fix, writes: bool) -> str:
    """Why a fix fails one of the checks that need no analysis. Empty if it passes them."""
    if any(a.path == b.path and b.start < a.end for a, b in pairwise(fix.edits)):
        return "the edits that it needs overlap"
    for path, edits in groupby(fix.edits, lambda edit: edit.path):
        if reason := code.kept((path, writes), partial(why_not_editable, code.project, path, writes=writes)):
            return reason
        if (module := code.project.module(path)) and breaks_the_syntax(module, list(edits)):
            return UNPARSABLE
    return ""
