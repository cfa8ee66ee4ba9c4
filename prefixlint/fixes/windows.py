"""Making a window on the history move in large steps, so that its start stays put for many turns."""

from collections.abc import Iterator

import libcst as cst

from prefixlint.fixes import variables
from prefixlint.fixes.code import Code, sites, within
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.fixes.syntax import is_dotted_name
from prefixlint.model.report import Finding

_SMALLEST_WINDOW = 12
"""Messages. Half of a smaller window is too few turns for a step to pay."""


def cut_in_steps(code: Code, finding: Finding) -> Iterator[Fix]:
    """`history[-20:]` becomes the last 11 to 20 messages. A step is even, so a turn is never split anew."""
    made = filter(None, map(code.at, sites(finding, "made")))
    edits = [edit for node in made for cut in within(node, cst.Subscript) if (edit := _in_steps(code, cut))]
    if not edits:
        raise Refusal("the window is not written as `history[-size:]`")
    yield Fix(tuple(edits), "drop the oldest messages half a window at a time")


def _in_steps(code: Code, cut: cst.Subscript) -> Edit | None:
    match cut.slice[0].slice:
        case cst.Slice(lower=cst.UnaryOperation(operator=cst.Minus()) as start, upper=None, step=None):
            size = start.expression
        case _:
            return None
    if not is_dotted_name(cut.value) or within(size, cst.Call):
        return None
    history, most, value = code.text(cut.value), code.text(size), variables.value_of(code, size)
    if isinstance(value, cst.Integer) and value.evaluated_value < _SMALLEST_WINDOW:
        raise Refusal("the window is too small to be cut in steps")
    step = str(size.evaluated_value // 4 * 2) if isinstance(size, cst.Integer) else f"max({most} // 4 * 2, 1)"
    if _is_stored_when_full(code, cut, history):
        return code.replace(start, f"-{step}")
    return code.replace(start, f"({most} - len({history})) % {step} - {most}")


def _is_stored_when_full(code: Code, cut: cst.Subscript, history: str) -> bool:
    """`if len(self.history) > size: self.history = self.history[-size:]`, which need only keep less."""
    statement, guard = code.parent(cut), code.enclosing(cut, cst.If)
    is_stored = isinstance(statement, cst.Assign) and code.text(statement.targets[0].target) == history
    return is_stored and "." in history and guard is not None and f"len({history}) >" in code.text(guard.test)
