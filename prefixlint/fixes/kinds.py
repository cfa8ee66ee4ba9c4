"""What an expression is, on every path and from every caller that the index knows.

An annotation fills in what the code does not show, but proves nothing: such an answer carries a doubt.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

import libcst as cst
from msgspec import Struct
from msgspec.structs import replace

from prefixlint.fixes import flows, variables
from prefixlint.fixes.code import Code, within
from prefixlint.fixes.syntax import binder, is_logged, is_tested, last_name

MAX_STEPS = 2_000
"""Expressions looked at for one answer. Variables built from each other can take exponential time."""

Shape = Literal["nothing", "str", "path", "scalar", "entry", "set", "listing", "collection", "unknown"]
"""`nothing` is the member of an empty collection, and `entry` that of `os.scandir`.

A `scalar` may not be comparable, but prints the same in every process: a number, None, a member of an enum.
"""


class Kind(Struct, frozen=True):
    shape: Shape
    member: Shape = "unknown"
    origins: frozenset[cst.CSTNode] = frozenset()
    """For a set or listing, the expressions that make it, or the variables that are only declared so."""
    may_be_empty: bool = False
    may_be_none: bool = False
    is_declared: bool = False
    """It rests on an annotation."""


UNKNOWN, NOTHING, TEXT, PATH = Kind("unknown"), Kind("nothing", "nothing"), Kind("str"), Kind("path")
_NONE = Kind("nothing", "nothing", may_be_empty=True, may_be_none=True)

SET_METHODS = ("copy", "difference", "intersection", "symmetric_difference", "union")
SET_OPERATORS = (cst.BitOr, cst.BitAnd, cst.BitXor, cst.Subtract)

_COLLECTIONS = ("set", "listing", "collection")
_LISTINGS: dict[str, Shape] = {
    "os.listdir": "str",
    "glob.glob": "str",
    "glob.iglob": "str",
    "os.scandir": "entry",
}
_LISTING_METHODS = ("glob", "iterdir", "rglob")
_TEXT_CALLS = (
    *("builtins.str", "builtins.repr", "builtins.input"),
    *("json.dumps", "textwrap.dedent", "inspect.cleandoc"),
)
_TEXT_METHODS = ("format", "join", "lower", "lstrip", "replace", "rstrip", "strip", "title", "upper")
_ONLY_OF_TEXT = ("read", "read_text", "strftime", "isoformat", "render", "strip", "lstrip", "rstrip")
_PATH_CALLS = ("pathlib.Path", "pathlib.Path.cwd", "pathlib.Path.home")
_PATH_METHODS = ("absolute", "expanduser", "joinpath", "resolve", "with_name")
_ADD_ONE, _ADD_MANY = ("add", "append", "insert"), ("extend", "symmetric_difference_update", "update")
_READING_CALLS = ("dumps", "format", "join", "render", "isdisjoint", "issubset", "issuperset", *SET_METHODS)
_ANNOTATIONS: dict[str, Shape] = {
    **dict.fromkeys(("set", "frozenset"), "set"),
    **dict.fromkeys(("collection", "iterable", "list", "sequence", "tuple"), "collection"),
}


def _common(shapes: Iterable[Shape]) -> Shape:
    found = set(shapes) - {"nothing"}
    if len(found) <= 1:
        return found.pop() if found else "nothing"
    if found <= set(_COLLECTIONS):
        return "collection"
    return "scalar" if found <= {"str", "path", "scalar"} else "unknown"


def either(kinds: Sequence[Kind]) -> Kind:
    return Kind(
        _common(kind.shape for kind in kinds),
        _common(kind.member for kind in kinds),
        frozenset[cst.CSTNode]().union(*(kind.origins for kind in kinds)),
        any(kind.may_be_empty for kind in kinds),
        any(kind.may_be_none for kind in kinds),
        any(kind.is_declared for kind in kinds),
    )


def kind_of(code: Code, node: cst.CSTNode) -> Kind:
    return code.kept(("kind", node), lambda: _Prover(code).of(node))


def is_text(code: Code, node: cst.CSTNode) -> bool:
    kind = kind_of(code, node)
    return kind.shape == "str" and not kind.may_be_none


class _Prover:
    def __init__(self, code: Code) -> None:
        self.code, self.steps = code, 0
        self.open: set[cst.CSTNode] = set()

    def of(self, node: cst.CSTNode) -> Kind:
        self.steps += 1
        if self.steps > MAX_STEPS:
            return UNKNOWN
        if node in self.open:
            return NOTHING
        self.open.add(node)
        kind = self._expression(node)
        self.open.remove(node)
        return kind

    def _as_member(self, node: cst.CSTNode) -> Kind:
        """The kind of a collection that holds just this."""
        kind = self.of(node)
        shape = _common([kind.shape, "scalar"]) if kind.may_be_none else kind.shape
        return Kind("nothing", shape, is_declared=kind.is_declared)

    def _members_of(self, node: cst.CSTNode) -> Kind:
        kind = self.of(node)
        return Kind("nothing", "str" if kind.shape == "str" else kind.member, is_declared=kind.is_declared)

    def _collection(self, node: cst.CSTNode, shape: Shape, members: Iterable[Kind]) -> Kind:
        """The kind of a new collection, with the members that any code adds to it later."""
        is_frozen = isinstance(node, cst.Tuple | cst.GeneratorExp)
        added = [] if is_frozen else [self._added_by(each) for each in flows.uses(self.code, node)]
        origins = frozenset[cst.CSTNode]() if shape == "collection" else frozenset({node})
        return replace(either([*members, *added]), shape=shape, origins=origins)

    def _expression(self, node: cst.CSTNode) -> Kind:
        match node:
            case cst.Name(value="None"):
                return _NONE
            case cst.Name(value="True" | "False") | cst.Integer() | cst.Float():
                return Kind("scalar")
            case cst.SimpleString():
                return UNKNOWN if "b" in node.prefix else replace(TEXT, may_be_empty=not node.raw_value)
            case cst.FormattedString():
                return TEXT
            case cst.ConcatenatedString():
                return self.of(node.right)
            case cst.Await():
                return self.of(node.expression)
            case cst.Set() | cst.List() | cst.Tuple():
                members = [
                    (self._members_of if isinstance(each, cst.StarredElement) else self._as_member)(
                        each.value
                    )
                    for each in node.elements
                ]
                return self._collection(node, "set" if isinstance(node, cst.Set) else "collection", members)
            case cst.SetComp() | cst.ListComp() | cst.GeneratorExp():
                shape: Shape = "set" if isinstance(node, cst.SetComp) else "collection"
                return self._collection(node, shape, [self._as_member(node.elt)])
            case cst.IfExp():
                return either([self.of(node.body), self.of(node.orelse)])
            case cst.BooleanOperation(operator=cst.Or()):
                left = replace(self.of(node.left), may_be_empty=False, may_be_none=False)
                return either([left, self.of(node.right)])
            case cst.BinaryOperation():
                return self._operation(node)
            case cst.Call():
                return self._call(node)
            case cst.Attribute(attr=cst.Name(value="parent")) if self.of(node.value).shape == "path":
                return PATH
            case cst.Name() | cst.Attribute():
                bound = variables.binders(self.code, node)
                return either([self._bound(each) for each in bound]) if bound else UNKNOWN
        return UNKNOWN

    def _operation(self, node: cst.BinaryOperation) -> Kind:
        left, operator = self.of(node.left), node.operator
        if left.shape == "path" and isinstance(operator, cst.Divide):
            return PATH
        if left.shape == "str" and isinstance(operator, cst.Add | cst.Multiply | cst.Modulo):
            return TEXT
        right = self.of(node.right)
        if isinstance(operator, cst.Add) and right.shape == "str" and left.shape != "path":
            return TEXT
        if isinstance(operator, cst.Add) and "collection" in (left.shape, right.shape):
            return self._collection(node, "collection", map(self._members_of, (node.left, node.right)))
        if left.shape == "set" and isinstance(operator, SET_OPERATORS):
            operands = [node.left] if isinstance(operator, cst.Subtract) else [node.left, node.right]
            return self._collection(node, "set", map(self._members_of, operands))
        return UNKNOWN

    def _call(self, call: cst.Call) -> Kind:
        name = variables.dotted(self.code, call.func)
        if name in _TEXT_CALLS:
            return TEXT
        if name in _PATH_CALLS:
            return PATH
        if name in _LISTINGS:
            return Kind("listing", _LISTINGS[name], frozenset({call}))
        if name in (f"builtins.{each}" for each in ("set", "frozenset", "list", "tuple", "sorted")):
            members = (self._members_of(each.value) for each in call.args[:1])
            return self._collection(call, "set" if name.endswith("set") else "collection", members)
        if functions := variables.callees(self.code, call):
            return either([self._result(function, call) for function in functions])
        return self._method(call, call.func) if isinstance(call.func, cst.Attribute) else UNKNOWN

    def _result(self, function: cst.FunctionDef, call: cst.Call) -> Kind:
        is_awaited = isinstance(self.code.parent(call), cst.Await)
        is_plain = function.name.value != "__init__" and not within(function, cst.Yield)
        if not is_plain or bool(function.asynchronous) != is_awaited:
            return UNKNOWN
        found = [self.of(n.value) if n.value else _NONE for n in variables.results(self.code, function)]
        found += [] if _always_leaves(function.body) else [_NONE]
        return either([self._declared(function.returns, each, call) for each in found])

    def _method(self, call: cst.Call, method: cst.Attribute) -> Kind:
        name, receiver = method.attr.value, self.of(method.value)
        if receiver.shape == "unknown" and self.code.index.has_method(name):
            return UNKNOWN
        if name in _LISTING_METHODS:
            is_path = receiver.shape == "path" and not receiver.is_declared
            return Kind("listing", "path" if is_path else "unknown", frozenset({call}))
        if name in _ONLY_OF_TEXT or (name in _TEXT_METHODS and receiver.shape == "str"):
            return TEXT
        if name in ("split", "splitlines") and receiver.shape == "str":
            return self._collection(call, "collection", [Kind("nothing", "str")])
        if name in _PATH_METHODS and receiver.shape == "path":
            return replace(PATH, is_declared=receiver.is_declared)
        if name in SET_METHODS and receiver.shape == "set":
            operands = (method.value, *(each.value for each in call.args))
            return self._collection(call, "set", map(self._members_of, operands))
        return UNKNOWN

    def _added_by(self, use: cst.CSTNode) -> Kind:
        """The members that one use adds to a collection. Unknown if it goes to code that is not followed."""
        code, parent = self.code, self.code.parent(use)
        if called := code.method_called_on(use):
            name, call = called
            if name in _ADD_ONE and call.args:
                return self._as_member(call.args[-1].value)
            return either([self._members_of(each.value) for each in call.args if name in _ADD_MANY])
        if isinstance(parent, cst.AugAssign):
            return self._members_of(parent.value) if parent.target is use else NOTHING
        if taker := code.call_taking(use):
            is_reader = last_name(taker.func) in _READING_CALLS or is_logged(code, use)
            is_builtin = variables.dotted(code, taker.func).startswith("builtins.")
            return NOTHING if is_reader or is_builtin else UNKNOWN
        readers = (
            cst.For,
            cst.CompFor,
            cst.StarredElement,
            cst.BinaryOperation,
            cst.FormattedStringExpression,
        )
        is_indexed = isinstance(parent, cst.Subscript) and not binder(code, parent)
        return NOTHING if isinstance(parent, readers) or is_indexed or is_tested(code, use) else UNKNOWN

    def _bound(self, bound: cst.CSTNode) -> Kind:
        match bound:
            case cst.Assign() | cst.AnnAssign() if (home := variables.unit(self.code, bound)).kind == "class":
                bases = self.code.index.symbols.library_bases(home)
                if any(base.startswith("enum.") for base in bases):
                    return Kind("scalar")
                # A generated constructor or a metaclass can put another value in its place.
                value = self.of(bound.value) if bound.value else UNKNOWN
                if isinstance(bound, cst.AnnAssign):
                    return self._declared(bound.annotation, UNKNOWN, bound.target)
                return UNKNOWN if set(bases) - {"builtins.object", "abc.ABC"} else value
            case cst.Assign() | cst.NamedExpr():
                return self.of(bound.value)
            case cst.AnnAssign():
                value = self.of(bound.value) if bound.value else NOTHING
                return self._declared(bound.annotation, value, bound.target)
            case cst.AugAssign():
                return NOTHING  # It keeps the type, and `_added_by` sees what it adds.
            case cst.Param() if bound.star not in ("*", "**"):
                return either([self._declared(bound.annotation, k, bound.name) for k in self._passed(bound)])
            case cst.For() | cst.CompFor():
                members = self._members_of(bound.iter)
                return Kind(members.member, is_declared=members.is_declared)
            case cst.WithItem():
                opened = self.of(bound.item)
                return opened if opened.member == "entry" else UNKNOWN
        return UNKNOWN

    def _passed(self, parameter: cst.Param) -> list[Kind]:
        code = self.code
        function = code.parent(code.parent(parameter))
        default = [self.of(parameter.default)] if parameter.default else []
        calls = variables.callers(code, function) if isinstance(function, cst.FunctionDef) else None
        if not calls or not isinstance(function, cst.FunctionDef):
            return [UNKNOWN, *default]
        found = []
        for given in (variables.arguments(code, call, function) for call in calls):
            value = given and given.get(parameter.name.value)
            found += [self.of(value)] if value else [UNKNOWN] if given is None or not default else []
        return [*found, *default]

    def _declared(self, annotation: cst.Annotation | None, value: Kind, holder: cst.CSTNode) -> Kind:
        """`value`, with what is unknown about it taken from an annotation."""
        if annotation is None or "unknown" not in (value.shape, value.member):
            return value
        declared = replace(self._annotation(annotation.annotation), is_declared=True)
        if value.shape == "unknown":
            is_set = declared.shape == "set"
            return replace(declared, origins=frozenset({holder} if is_set else ()))
        is_filled_in = value.shape in _COLLECTIONS and declared.member != "unknown"
        return replace(value, member=declared.member, is_declared=True) if is_filled_in else value

    def _annotation(self, node: cst.CSTNode) -> Kind:
        match node:
            case cst.BinaryOperation(operator=cst.BitOr(), right=cst.Name(value="None")):
                return either([self._annotation(node.left), _NONE])
            case cst.Subscript():
                head = last_name(node.value).lower()
                values = [each.slice.value for each in node.slice if isinstance(each.slice, cst.Index)]
                inner = either([self._annotation(v) for v in values if not isinstance(v, cst.Ellipsis)])
                if head in ("optional", "final"):
                    return either([inner, _NONE]) if head == "optional" else inner
                member = "unknown" if inner.may_be_none else inner.shape
                return Kind(_ANNOTATIONS[head], member) if head in _ANNOTATIONS else UNKNOWN
        name = variables.dotted(self.code, node)
        if name in ("builtins.set", "builtins.frozenset"):
            return Kind("set")
        return {"builtins.str": TEXT, "pathlib.Path": PATH}.get(name, UNKNOWN)


def _always_leaves(block: cst.CSTNode | None) -> bool:
    """Whether the end of a block is never reached, where a function would return None."""
    match block:
        case cst.IndentedBlock(body=[*_, last]) | cst.SimpleStatementSuite(body=[*_, last]):
            return _always_leaves(last)
        case cst.SimpleStatementLine(body=[*_, last]):
            return _always_leaves(last)
        case cst.If():
            return _always_leaves(block.body) and _always_leaves(block.orelse)
        case cst.Try():
            return _always_leaves(block.orelse or block.body) and all(map(_always_leaves, block.handlers))
        case cst.Else() | cst.ExceptHandler() | cst.With():
            return _always_leaves(block.body)
    return isinstance(block, cst.Return | cst.Raise)
