"""How one string takes part in a longer text, where that text goes, and how to take the string out."""

import re

import libcst as cst
from msgspec.structs import replace

from prefixlint.fixes import layout, variables
from prefixlint.fixes.code import Code, Span
from prefixlint.fixes.edits import Edit, Refusal
from prefixlint.fixes.moved_text import Way
from prefixlint.fixes.syntax import (
    always_precedes,
    block_of,
    is_logged,
    is_sum,
    is_tested,
    last_name,
    spelling,
)

MAX_WAYS = 200
"""Expressions that one text is followed through. A text with more readers is not one prompt's."""

_KEEPS_TEXT = ("strip", "lstrip", "rstrip")
_DEDENTS = ("textwrap.dedent", "inspect.cleandoc")


def operands(node: cst.CSTNode) -> list[cst.CSTNode]:
    if isinstance(node, cst.ConcatenatedString) or is_sum(node):
        return [*operands(node.left), *operands(node.right)]
    return [node]


def concatenation(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    while (parent := code.parent(node)) and (isinstance(parent, cst.ConcatenatedString) or is_sum(parent)):
        node = parent
    return node


def ways(code: Code, text: cst.CSTNode) -> list[tuple[Way, Way]]:
    """For each place at which a text is handed over: the last at which it grew, and that place itself."""
    start = Way(text, entered=text)
    pending, found = [(start, start)], []
    for count, (grown, way) in enumerate(pending):
        if count > MAX_WAYS:
            raise Refusal("too much code reads its text")
        if is_logged(code, way.node) or is_tested(code, way.node) or _is_measured(code, way.node):
            continue
        if longer := _longer(code, way.node):
            pending.append((replace(way, node=longer),) * 2)
        elif same := _trimmed(code, way.node):
            pending.append((grown, replace(way, node=same)))
        elif (later := _handed_on(code, way)) is not None:
            pending += [(grown, each) for each in later]
        else:
            found.append((grown, way))
    return found


def _is_measured(code: Code, node: cst.CSTNode) -> bool:
    call = code.call_taking(node)
    return call is not None and spelling(call.func) == "len"


def _trimmed(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    called, taker, parent = code.method_called_on(node), code.call_taking(node), code.parent(node)
    if called and called[0] in _KEEPS_TEXT:
        return called[1]
    if isinstance(parent, cst.Await):
        return parent
    return taker if taker and variables.dotted(code, taker.func) in _DEDENTS else None


def _longer(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    """The expression that adds more text to this one."""
    if (whole := concatenation(code, node)) is not node:
        return whole
    slot = code.parent(node)
    if isinstance(slot, cst.FormattedStringExpression) and not (slot.conversion or slot.format_spec):
        return code.parent(slot)
    return _joiner(code, node) or _last_read(code, node)


def _handed_on(code: Code, way: Way) -> list[Way] | None:
    """Where a text goes next through a variable or a `return`. None if it takes neither way."""
    node = way.node
    if variable := variables.assigned_to(code, node):
        own = variables.unit(code, node)
        return [
            replace(way, node=each) if variables.unit(code, each) is own else Way(each, way.calls, True, each)
            for each in variables.reads(code, variable)
        ]
    function = code.enclosing(node, cst.FunctionDef)
    if function is None or not isinstance(code.parent(node), cst.Return):
        return None
    calls = variables.callers(code, function)
    is_certain = len(variables.results(code, function)) == 1 and always_precedes(
        code, way.entered or node, node
    )
    if not calls or not is_certain or not all(variables.callees(code, call) == [function] for call in calls):
        return None
    is_cached = any(
        "cache" in last_name(getattr(n.decorator, "func", n.decorator)) for n in function.decorators
    )
    return [Way(call, (*way.calls, (function, call)), way.is_kept or is_cached, call) for call in calls]


def _joiner(code: Code, part: cst.CSTNode) -> cst.Call | None:
    """The `join` that alone reads the list to which a part belongs."""
    parts = code.parent(code.parent(part))
    match parts:
        case cst.Call(func=cst.Attribute(value=variable, attr=cst.Name(value="append"))):
            parts = variable
        case cst.List():
            parts = variables.assigned_to(code, parts) or parts
        case _:
            return None
    uses = (
        [parts]
        if isinstance(parts, cst.List)
        else variables.reads(code, parts) * variables.is_local(code, parts)
    )
    readers = [each for each in uses if (code.method_called_on(each) or ("",))[0] not in ("append", "extend")]
    call = code.call_taking(readers[0]) if len(readers) == 1 else None
    return call if call and spelling(call.func) == ".join" else None


def _last_read(code: Code, part: cst.CSTNode) -> cst.CSTNode | None:
    """The one read of a variable that is built up with `+=`."""
    match code.parent(part):
        case cst.AugAssign(target=variable) | cst.Assign(targets=[cst.AssignTarget(target=variable)]):
            bound = variables.binders(code, variable)
            uses = [each for each in variables.reads(code, variable) if not is_logged(code, each)]
            steps = [each for each in bound if isinstance(each, cst.AugAssign)]
            if (
                steps
                and len(bound) == len(steps) + 1
                and len(uses) == 1
                and variables.is_local(code, variable)
            ):
                return uses[0] if all(code.span(each)[1] < code.span(uses[0])[0] for each in bound) else None
    return None


def _line_dropped(code: Code, string: cst.CSTNode) -> Edit | None:
    """Removes `text += string` or `parts.append(string)`."""
    parent, call = code.parent(string), code.call_taking(string)
    if call and last_name(call.func) == "append" and isinstance(code.parent(call), cst.Expr):
        parent = code.parent(call)
    is_step = isinstance(parent, cst.AugAssign | cst.Expr) and block_of(code, parent)
    return layout.remove_statement(code, parent) if parent and is_step else None


def stands_alone(code: Code, string: cst.CSTNode, span: Span, length: int) -> bool:
    """Whether a span of a string is whole: no sentence runs on into it or out of it through `+`."""
    every = operands(concatenation(code, string))
    index = every.index(string)
    ends = re.compile(r"""(?:\\n|\n|[.!?] )["']+\Z""")
    starts = re.compile(r"""\w*["']+(?:\\n|\n)""")
    previous = every[index - 1] if span[0] == 0 and index else None
    if isinstance(previous, cst.BaseString) and not ends.search(code.text(previous)):
        return False
    is_open = span[1] == length and not re.search(r"""[.!?]["']+\Z""", code.text(string))
    return not (is_open and every[index + 1 :] and not starts.match(code.text(every[index + 1])))


def dropped(code: Code, string: cst.CSTNode) -> Edit | None:
    """The edit that removes a string from a list or a concatenation, if there is a plain one."""
    parent = code.parent(string)
    if isinstance(parent, cst.Element):
        return layout.remove(code, parent)
    every = operands(concatenation(code, string))
    index, (start, end) = every.index(string), code.outer_span(string)
    if len(every) == 1:
        return _line_dropped(code, string)
    if index + 1 < len(every):
        gap = (end, code.outer_span(every[index + 1])[0])
    else:
        gap = (code.outer_span(every[index - 1])[1], start)
    is_plain = re.fullmatch(r"[\s+\\]*", code.home(string).text[slice(*gap)])
    return code.edit(string, (min(start, gap[0]), max(end, gap[1])), "") if is_plain else None
