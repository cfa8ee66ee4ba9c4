"""Following one object through variables, fields, arguments and results, to all that is done with it."""

from collections.abc import Callable

import libcst as cst

from prefixlint.fixes import variables
from prefixlint.fixes.code import Code
from prefixlint.fixes.syntax import binder, is_tested


def uses(
    code: Code, start: cst.CSTNode, stops: Callable[[cst.CSTNode], bool] = lambda node: False
) -> list[cst.CSTNode]:
    """The expressions at which the object is used, is lost from sight, or `stops` holds."""
    seen, found = {start: None}, []
    pending = [start]
    while pending:
        node = pending.pop()
        later = None if stops(node) else onward(code, node)
        if later is None:
            found.append(node)
        for each in later or ():
            if each not in seen:
                seen[each] = None
                pending.append(each)
    return code.in_order(found)


def onward(code: Code, node: cst.CSTNode) -> list[cst.CSTNode] | None:
    """The expressions that get the same object from this one. None where it is not just handed on."""
    if is_tested(code, node):
        return None
    match parent := code.parent(node):
        case cst.Assign() if parent.value is node:
            return _readers(code, [each.target for each in parent.targets])
        case cst.AnnAssign() if parent.value is node:
            return _readers(code, [parent.target])
        case cst.NamedExpr() if parent.value is node:
            later = _readers(code, [parent.target])
            return later and [*later, parent]
        case cst.Param():
            return _readers(code, [parent.name])
        case cst.IfExp() | cst.BooleanOperation() | cst.Await():
            return [parent]
        case cst.WithItem(asname=cst.AsName(name=name)):
            return _readers(code, [name])
        case cst.Return():
            function = code.enclosing(parent, cst.FunctionDef)
            calls = variables.callers(code, function) if function else None
            return None if calls is None else [*calls]
        case cst.Arg():
            parameters = variables.parameters_for(code, node)
            return _readers(code, [*parameters]) if parameters else None
    return None


def _readers(code: Code, targets: list[cst.CSTNode]) -> list[cst.CSTNode] | None:
    """The reads of these variables, `x` in `x |= y` included. None unless all are known."""
    every = [variables.occurrences(code, target) for target in targets]
    found = (each for group in every for each in group)
    return [n for n in found if isinstance(binder(code, n), cst.AugAssign | None)] if all(every) else None
