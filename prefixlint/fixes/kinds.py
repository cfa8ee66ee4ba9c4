"""What an expression certainly is, on every path and from every caller. An annotation counts as proof."""

from collections.abc import Iterable
from typing import Literal

import libcst as cst
from msgspec import Struct
from msgspec.structs import replace

from prefixlint.fixes import names
from prefixlint.fixes.code import Code, within

MAX_STEPS = 2_000
"""Expressions looked at for one answer. Variables built from each other can take exponential time."""

Shape = Literal["nothing", "str", "path", "entry", "set", "listing", "collection", "unknown"]
"""`nothing` is the member of an empty collection, and `entry` that of `os.scandir`."""


class Kind(Struct, frozen=True):
    shape: Shape
    member: Shape = "unknown"
    origins: frozenset[cst.CSTNode] = frozenset()
    """For a set or listing, the expressions or annotations that make it one."""
    may_be_empty: bool = False
    """It may be None, or is a parameter with a default."""
    is_declared: bool = False


UNKNOWN, NOTHING, TEXT, PATH = Kind("unknown"), Kind("nothing", "nothing"), Kind("str"), Kind("path")

_COLLECTIONS = ("set", "listing", "collection")
_LISTINGS: dict[str, Shape] = {
    "os.listdir": "str",
    "glob.glob": "str",
    "glob.iglob": "str",
    "os.scandir": "entry",
}
_LISTING_METHODS = ("glob", "iterdir", "rglob")
_TEXT_CALLS = ("builtins.str", "builtins.repr", "json.dumps", "textwrap.dedent", "inspect.cleandoc")
_TEXT_METHODS = ("format", "join", "lower", "lstrip", "replace", "rstrip", "strip", "title", "upper")
_PATH_CALLS = ("pathlib.Path", "pathlib.Path.cwd", "pathlib.Path.home")
_PATH_METHODS = ("absolute", "expanduser", "joinpath", "resolve", "with_name")
_SET_OPERATORS = (cst.BitOr, cst.BitAnd, cst.BitXor, cst.Subtract)
_SET_METHODS = ("copy", "difference", "intersection", "symmetric_difference", "union")
_ADD_ONE, _ADD_MANY = ("add", "append", "insert"), ("extend", "symmetric_difference_update", "update")
_READING_METHODS = ("format", "join", "render", "isdisjoint", "issubset", "issuperset", *_SET_METHODS)
_ANNOTATIONS: dict[str, Shape] = {
    **dict.fromkeys(("set", "frozenset"), "set"),
    **dict.fromkeys(("collection", "iterable", "list", "sequence", "tuple"), "collection"),
}


def _common(shapes: Iterable[Shape]) -> Shape:
    found = set(shapes) - {"nothing"}
    if len(found) > 1:
        return "collection" if found <= set(_COLLECTIONS) else "unknown"
    return found.pop() if found else "nothing"


def either(kinds: list[Kind]) -> Kind:
    return Kind(
        _common(kind.shape for kind in kinds),
        _common(kind.member for kind in kinds),
        frozenset[cst.CSTNode]().union(*(kind.origins for kind in kinds)),
        any(kind.may_be_empty for kind in kinds),
        all(kind.is_declared or kind.member == "nothing" for kind in kinds)
        and any(kind.is_declared for kind in kinds),
    )


def kind_of(code: Code, node: cst.CSTNode) -> Kind:
    return _Prover(code).of(node)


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

    def _expression(self, node: cst.CSTNode) -> Kind:
        match node:
            case cst.SimpleString():
                return UNKNOWN if "b" in node.prefix else replace(TEXT, may_be_empty=not node.raw_value)
            case cst.FormattedString():
                return TEXT
            case cst.ConcatenatedString():
                return self.of(node.right)
            case cst.Set() | cst.List() | cst.Tuple():
                members = (
                    self.of(each.value).member
                    if isinstance(each, cst.StarredElement)
                    else self.of(each.value).shape
                    for each in node.elements
                )
                return _collection(node, isinstance(node, cst.Set), _common(members))
            case cst.SetComp() | cst.ListComp() | cst.GeneratorExp():
                return _collection(node, isinstance(node, cst.SetComp), self.of(node.elt).shape)
            case cst.IfExp():
                return either([self.of(node.body), self.of(node.orelse)])
            case cst.BooleanOperation(operator=cst.Or()):
                return either([replace(self.of(node.left), may_be_empty=False), self.of(node.right)])
            case cst.BinaryOperation():
                return self._operation(node)
            case cst.Call():
                return self._call(node)
            case cst.Attribute(attr=cst.Name(value="parent")) if self.of(node.value).shape == "path":
                return PATH
            case cst.Name() | cst.Attribute():
                return self._variable(node)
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
        if left.shape == "set" and isinstance(operator, _SET_OPERATORS):
            member = left.member if isinstance(operator, cst.Subtract) else either([left, right]).member
            return Kind("set", member, left.origins | right.origins | {node})
        return UNKNOWN

    def _call(self, call: cst.Call) -> Kind:
        name = names.dotted(self.code, call.func)
        if name in _TEXT_CALLS:
            return TEXT
        if name in _PATH_CALLS:
            return PATH
        if name in _LISTINGS:
            return Kind("listing", _LISTINGS[name], frozenset({call}))
        if name in (f"builtins.{each}" for each in ("set", "frozenset", "list", "tuple", "sorted")):
            member = self.of(call.args[0].value).member if call.args else "nothing"
            return _collection(call, name.endswith("set"), member)
        if function := names.callee(self.code, call):
            returns = [
                self.of(each.value) if each.value else UNKNOWN
                for each in within(function, cst.Return)
                if names.scope(self.code, each) is function
            ]
            return self._declared(function.returns, either(returns) if returns else UNKNOWN)
        return self._method(call, call.func) if isinstance(call.func, cst.Attribute) else UNKNOWN

    def _method(self, call: cst.Call, method: cst.Attribute) -> Kind:
        name, receiver = method.attr.value, self.of(method.value)
        is_the_projects = receiver.shape == "unknown" and self.code.project.methods_named(name)
        if is_the_projects:
            return UNKNOWN
        if name in _LISTING_METHODS:
            return Kind("listing", "path" if receiver.shape == "path" else "unknown", frozenset({call}))
        if name in ("read", "read_text", "strftime") or (name in _TEXT_METHODS and receiver.shape == "str"):
            return TEXT
        if name in ("split", "splitlines") and receiver.shape == "str":
            return Kind("collection", "str")
        if name in _PATH_METHODS and receiver.shape == "path":
            return PATH
        if name in _SET_METHODS and receiver.shape == "set":
            merged = either([receiver, *(self.of(each.value) for each in call.args)])
            return Kind("set", merged.member, merged.origins | {call})
        return UNKNOWN

    def _variable(self, node: cst.Name | cst.Attribute) -> Kind:
        code = self.code
        bound = names.binders(code, node)
        if not bound:
            original = names.of_module(code, node) if isinstance(node, cst.Attribute) else None
            return self.of(original) if original else UNKNOWN
        kind = either([self._bound(each) for each in bound])
        word = names.spelling(node).rpartition(".")[2]
        is_field = isinstance(node, cst.Attribute)
        is_shared = is_field or any(isinstance(names.scope(code, each), cst.Module) for each in bound)
        start = r"(?:\.|^[ \t]+)" if is_field else r"\."
        if is_shared and names.is_written_elsewhere(code, node, word, rf"{start}{word}\s*(?::.+)?=(?!=)"):
            return UNKNOWN
        if kind.shape not in _COLLECTIONS:
            return kind
        grown = rf"\b{word}\s*(?:\.\s*(?:{'|'.join((*_ADD_ONE, *_ADD_MANY))})\b|[|^+]=)"
        if is_shared and names.is_written_elsewhere(code, node, word, grown):
            return replace(kind, member="unknown")
        added = [self._added_by(each) for each in names.reads(code, node)]
        # An annotation vouches for what cannot be seen, but not against what can.
        seen = [each for each in added if each] if kind.is_declared else [each or "unknown" for each in added]
        return replace(kind, member=_common([kind.member, *seen]))

    def _added_by(self, read: cst.CSTNode) -> Shape | None:
        """None where the collection goes to code that could add anything."""
        code = self.code
        if called := code.method_called_on(read):
            name, call = called
            if name in _ADD_ONE and call.args:
                return self.of(call.args[-1].value).shape
            return _common(self.of(each.value).member for each in call.args if name in _ADD_MANY)
        if taker := code.call_taking(read):
            is_reader = names.spelling(taker.func).rpartition(".")[2] in _READING_METHODS
            if is_reader or names.dotted(code, taker.func).startswith("builtins."):
                return "nothing"
            parameter = parameter_for(code, read)
            if parameter is None or parameter in self.open:
                return None
            self.open.add(parameter)
            added = [self._added_by(each) for each in names.reads(code, parameter)]
            self.open.remove(parameter)
            return None if None in added else _common(filter(None, added))
        parent = code.parent(read)
        if isinstance(parent, cst.Subscript):
            return None if names.binder(code, parent) else "nothing"
        is_aliased = isinstance(
            parent, cst.Assign | cst.AnnAssign | cst.NamedExpr | cst.Element | cst.DictElement
        )
        return None if is_aliased else "nothing"

    def _bound(self, binder: cst.CSTNode) -> Kind:
        match binder:
            case cst.Assign() | cst.NamedExpr():
                return self.of(binder.value)
            case cst.AnnAssign():
                # In a class, the value may be only a default.
                is_field = isinstance(names.scope(self.code, binder), cst.ClassDef)
                value = self.of(binder.value) if binder.value and not is_field else UNKNOWN
                return self._declared(binder.annotation, value)
            case cst.AugAssign():
                return replace(self.of(binder.value), may_be_empty=False)
            case cst.Param() if binder.star not in ("*", "**"):
                kind = self._declared(binder.annotation, UNKNOWN)
                is_full = binder.default is None or self.of(binder.default) == TEXT
                return kind if is_full else replace(kind, may_be_empty=True)
            case cst.For() | cst.CompFor():
                return Kind(self.of(binder.iter).member)
            case cst.WithItem():
                opened = self.of(binder.item)
                return opened if opened.member == "entry" else UNKNOWN
            case cst.ImportAlias():
                original = names.imported(self.code, binder)
                return self.of(original) if original else UNKNOWN
        return UNKNOWN

    def _declared(self, annotation: cst.Annotation | None, value: Kind) -> Kind:
        declared = self._annotation(annotation.annotation) if annotation else UNKNOWN
        if value.shape in ("unknown", "nothing"):
            return declared
        if value.member in ("unknown", "nothing") and declared.member != "unknown":
            return replace(
                value, member=declared.member, origins=value.origins | declared.origins, is_declared=True
            )
        return value

    def _annotation(self, node: cst.CSTNode) -> Kind:
        match node:
            case cst.BinaryOperation(operator=cst.BitOr(), right=cst.Name(value="None")):
                return replace(self._annotation(node.left), may_be_empty=True)
            case cst.Subscript():
                head = names.spelling(node.value).rpartition(".")[2].lower()
                values = [each.slice.value for each in node.slice if isinstance(each.slice, cst.Index)]
                inner = either([self._annotation(v) for v in values if not isinstance(v, cst.Ellipsis)])
                if head in ("optional", "final"):
                    return replace(inner, may_be_empty=head == "optional")
                member = "unknown" if inner.may_be_empty else inner.shape
                return Kind(
                    _ANNOTATIONS.get(head, "unknown"),
                    member if head in _ANNOTATIONS else "unknown",
                    frozenset({node}),
                    is_declared=True,
                )
        name = names.dotted(self.code, node)
        if name in ("builtins.set", "builtins.frozenset"):
            return Kind("set", origins=frozenset({node}))
        return {"builtins.str": TEXT, "pathlib.Path": PATH}.get(name, UNKNOWN)


def _collection(node: cst.CSTNode, is_set: bool, member: Shape) -> Kind:
    return Kind("set", member, frozenset({node})) if is_set else Kind("collection", member)


def parameter_for(code: Code, argument: cst.CSTNode) -> cst.Name | None:
    """The parameter of a project's function that receives an argument."""
    call = code.call_taking(argument)
    function = names.callee(code, call) if call else None
    if call is None or function is None or any(each.star for each in call.args):
        return None
    positional = [*function.params.posonly_params, *function.params.params]
    if keyword := names.key_of(code.parent(argument)):
        named = (*positional, *function.params.kwonly_params)
        return next((each.name for each in named if each.name.value == keyword), None)
    has_self = positional and positional[0].name.value == "self"
    index = next(n for n, each in enumerate(call.args) if each.value is argument) + bool(has_self)
    return positional[index].name if index < len(positional) else None
