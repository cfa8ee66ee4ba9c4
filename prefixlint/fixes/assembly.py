"""How one string takes part in a longer text, and how to take it out."""

import re

import libcst as cst

from prefixlint.fixes import layout, names
from prefixlint.fixes.code import Code, Span
from prefixlint.fixes.edits import Edit

_KEEPS_TEXT = ("strip", "lstrip", "rstrip")


def _operands(code: Code, node: cst.CSTNode) -> list[cst.CSTNode]:
    if isinstance(node, cst.ConcatenatedString) or _is_sum(node):
        assert isinstance(node, cst.ConcatenatedString | cst.BinaryOperation)
        return [*_operands(code, node.left), *_operands(code, node.right)]
    return [node]


def _is_sum(node: cst.CSTNode | None) -> bool:
    return isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add)


def concatenation(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    while (parent := code.parent(node)) and (isinstance(parent, cst.ConcatenatedString) or _is_sum(parent)):
        node = parent
    return node


def whole_text(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    """The largest expression that only adds to the text or trims it."""
    node = concatenation(code, node)
    called, taker = code.method_called_on(node), code.call_taking(node)
    if called and called[0] in _KEEPS_TEXT:
        return whole_text(code, called[1])
    if taker and names.dotted(code, taker.func) in ("textwrap.dedent", "inspect.cleandoc"):
        return whole_text(code, taker)
    outer = _joiner(code, node) or _last_read(code, node)
    return whole_text(code, outer) if outer else node


def _is_local(code: Code, node: cst.CSTNode) -> bool:
    own = names.scope(code, node)
    is_here = all(names.scope(code, each) is own for each in names.occurrences(code, node))
    return isinstance(node, cst.Name) and isinstance(own, cst.FunctionDef) and is_here


def _joiner(code: Code, part: cst.CSTNode) -> cst.Call | None:
    """The `join` that alone reads the list to which a part belongs."""
    parts = code.parent(code.parent(part))
    match parts:
        case cst.Call(func=cst.Attribute(value=variable, attr=cst.Name(value="append"))):
            parts = variable
        case cst.List():
            parts = names.assigned_to(code, parts) or parts
        case _:
            return None
    uses = (
        [parts] if isinstance(parts, cst.List) else names.reads(code, parts) if _is_local(code, parts) else []
    )
    readers = [each for each in uses if (code.method_called_on(each) or ("",))[0] not in ("append", "extend")]
    call = code.call_taking(readers[0]) if len(readers) == 1 else None
    return call if call and names.spelling(call.func) == ".join" else None


def _last_read(code: Code, part: cst.CSTNode) -> cst.CSTNode | None:
    """The one read of a variable that is built up with `+=`."""
    match code.parent(part):
        case cst.AugAssign(target=variable) | cst.Assign(targets=[cst.AssignTarget(target=variable)]):
            bound, uses = names.binders(code, variable), names.reads(code, variable)
            steps = [each for each in bound if isinstance(each, cst.AugAssign)]
            if steps and len(bound) == len(steps) + 1 and len(uses) == 1 and _is_local(code, variable):
                return uses[0] if all(code.span(each)[1] < code.span(uses[0])[0] for each in bound) else None
    return None


def _line_dropped(code: Code, string: cst.FormattedString) -> Edit | None:
    """Removes `text += string` or `parts.append(string)`, where that is all that its line holds."""
    line = code.enclosing(string, cst.SimpleStatementLine)
    block = code.parent(line)
    if line is None or not isinstance(block, cst.IndentedBlock) or len(block.body) == 1:
        return None
    text, (start, end) = code.home(string).text, code.span(string)
    before = re.search(r"(?m)^[ \t]*\w+(?: *\+= *|\.append\()\Z", text[:start])
    after = re.compile(r"\)?[ \t]*\n").match(text, end)
    return code.edit(string, (before.start(), after.end()), "") if before and after else None


def stands_alone(code: Code, string: cst.FormattedString, span: Span, length: int) -> bool:
    """A sentence that touches an end of its string must not run on in the next one."""
    operands = _operands(code, concatenation(code, string))
    index = operands.index(string)
    ends = re.compile(r"""(?:\\n|\n|[.!?] )["']+\Z""")
    starts = re.compile(r"""\w*["']+(?:\\n|\n)""")
    previous = operands[index - 1] if span[0] == 0 and index else None
    if isinstance(previous, cst.BaseString) and not ends.search(code.text(previous)):
        return False
    is_open = span[1] == length and not re.search(r"""[.!?]["']+\Z""", code.text(string))
    return not (is_open and operands[index + 1 :] and not starts.match(code.text(operands[index + 1])))


def dropped(code: Code, string: cst.FormattedString) -> Edit | None:
    """Removes a string of which nothing is left from a list or a concatenation."""
    parent = code.parent(string)
    if isinstance(parent, cst.Element):
        return layout.remove(code, parent)
    operands = _operands(code, concatenation(code, string))
    index, (start, end) = operands.index(string), code.outer_span(string)
    if len(operands) == 1:
        return _line_dropped(code, string)
    if index + 1 < len(operands):
        gap = (end, code.outer_span(operands[index + 1])[0])
    else:
        gap = (code.outer_span(operands[index - 1])[1], start)
    is_plain = re.fullmatch(r"[\s+\\]*", code.home(string).text[slice(*gap)])
    return code.edit(string, (min(start, gap[0]), max(end, gap[1])), "") if is_plain else None
