"""The kinds of case in which a changing value is too often harmless, or its fix pointless, for a warning.

A finding of one of these kinds is a note. docs/accuracy.md lists them.
"""

from prefixlint.checks.doubts import choices, order, stakes, stamps, trails
from prefixlint.checks.doubts.case import Case
from prefixlint.checks.stranding import Stranding
from prefixlint.model.request import Hole

_DOUBTS = (*trails.DOUBTS, *stakes.DOUBTS, *stamps.DOUBTS, *order.DOUBTS, *choices.DOUBTS)


def is_doubtful(behind: Stranding, hole: Hole) -> bool:
    case = Case(behind, hole)
    return any(doubt(case) for doubt in _DOUBTS)
