"""What a node says by itself, or by its place in its statement."""

from typing import TypeGuard

import libcst as cst

from prefixlint.fixes.code import Code

_UNPACKING = (cst.Element, cst.StarredElement, cst.Tuple, cst.List)
_DECLARATIONS = (cst.Import, cst.ImportFrom, cst.Global, cst.Nonlocal)
_LOG_LEVELS = ("debug", "info", "warning", "error", "exception", "critical", "trace")
_IN_A_MESSAGE = (cst.FormattedStringExpression, cst.FormattedString, cst.ConcatenatedString, cst.Subscript)


def spelling(node: cst.CSTNode | None) -> str:
    """`a.b.c` as it is written. What is not a name leaves a leading dot."""
    if isinstance(node, cst.Attribute):
        return f"{spelling(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


def last_name(node: cst.CSTNode | None) -> str:
    return spelling(node).rpartition(".")[2]


def is_dotted_name(node: cst.CSTNode) -> bool:
    return spelling(node)[:1] not in ("", ".")


def literal(node: cst.CSTNode | None) -> str | None:
    value = node.evaluated_value if isinstance(node, cst.SimpleString) else None
    return value if isinstance(value, str) else None


def key_of(node: cst.CSTNode | None) -> str | None:
    """The name of a keyword argument, or the key of a dict's entry."""
    if isinstance(node, cst.Arg):
        return node.keyword.value if node.keyword else None
    return literal(node.key) if isinstance(node, cst.DictElement) else None


def is_sum(node: cst.CSTNode | None) -> TypeGuard[cst.BinaryOperation]:
    return isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add)


def binder(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    """The statement or clause that binds a name or attribute here. None where it is read."""
    parent = code.parent(node)
    match parent:
        case cst.AssignTarget():
            return code.parent(parent)
        case cst.AnnAssign() | cst.AugAssign() | cst.For() | cst.CompFor() | cst.NamedExpr() | cst.Del():
            return parent if parent.target is node else None
        case cst.Param() | cst.FunctionDef() | cst.ClassDef() | cst.MatchAs() | cst.MatchStar():
            return parent if parent.name is node else None
        case cst.AsName():
            return code.parent(parent)
        case cst.MatchMapping():
            return parent
    # A part of an unpacked target has no value of its own.
    return parent if isinstance(parent, _UNPACKING) and binder(code, parent) else None


def is_variable(code: Code, name: cst.Name) -> bool:
    """False for the name of an attribute or a keyword, and in an import or a `global` statement."""
    match parent := code.parent(name):
        case cst.Attribute() if parent.attr is name:
            return False
        case cst.Arg():
            return parent.keyword is not name
    return not any(isinstance(each, _DECLARATIONS) for each in code.ancestors(name))


def is_tested(code: Code, node: cst.CSTNode) -> bool:
    """Whether only the truth of a value is used, or it is compared."""
    match parent := code.parent(node):
        case cst.If() | cst.While() | cst.IfExp() | cst.CompIf() | cst.Assert():
            return parent.test is node
        case cst.UnaryOperation():
            return isinstance(parent.operator, cst.Not)
        case cst.BooleanOperation():
            return is_tested(code, parent) or (isinstance(parent.operator, cst.And) and parent.left is node)
    return isinstance(parent, cst.Comparison | cst.ComparisonTarget)


def is_logged(code: Code, node: cst.CSTNode) -> bool:
    """Whether a value only goes into a line of a log, or to the terminal."""
    while isinstance(parent := code.parent(node), _IN_A_MESSAGE) or is_sum(parent):
        node = parent
    call = code.call_taking(node)
    is_statement = isinstance(code.parent(call), cst.Expr)
    return call is not None and is_statement and last_name(call.func) in ("print", "log", *_LOG_LEVELS)


def block_of(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    """The innermost block that holds a node. None at the top level."""
    return next((each for each in code.ancestors(node) if isinstance(each, cst.BaseSuite)), None)


def statement_of(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    kinds = (cst.BaseSmallStatement, cst.BaseStatement)
    return next((each for each in code.ancestors(node) if isinstance(each, kinds)), node)


def always_precedes(code: Code, source: cst.CSTNode, target: cst.CSTNode) -> bool:
    """For two nodes of one unit, whether `target` is evaluated only after or together with `source`."""
    shared = set(code.ancestors(target))
    if block_of(code, source) not in (None, *shared):
        return False
    if statement_of(code, source) not in (target, *shared) and code.span(target) < code.span(source):
        return False
    conditions = (cst.IfExp, cst.BooleanOperation, cst.BaseComp)
    return not any(isinstance(each, conditions) and each not in shared for each in code.ancestors(source))
