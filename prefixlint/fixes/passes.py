"""What one use of a set or listing does with its order."""

import re

import libcst as cst

from prefixlint.fixes import variables
from prefixlint.fixes.code import Code, within
from prefixlint.fixes.kinds import NOTHING, SET_METHODS, SET_OPERATORS, Kind, kind_of
from prefixlint.fixes.syntax import binder, is_tested, is_variable, last_name, spelling
from prefixlint.index.symbols import Symbol, Variable

_ITERATES_ARGUMENT = {"list": 0, "tuple": 0, "enumerate": 0, "map": 1, "filter": 1, "dict.fromkeys": 0}
_LAZY = ("enumerate", "filter", "map")
_REDUCES = ("all", "any", "bool", "frozenset", "isinstance", "len", "max", "min", "set", "sorted", "sum")
_TAKES_SETS = (
    *SET_METHODS,
    "isdisjoint",
    "issubset",
    "issuperset",
    "difference_update",
    "intersection_update",
)
_CHANGES_SETS = ("add", "clear", "discard", "remove", "update", "symmetric_difference_update")


def _builtin(code: Code, call: cst.Call | None) -> str:
    name = variables.dotted(code, call.func) if call else ""
    return name.removeprefix("builtins.") if name.startswith("builtins.") else ""


def is_value(code: Code, node: cst.CSTNode) -> bool:
    return is_variable(code, node) if isinstance(node, cst.Name) else isinstance(node, cst.BaseExpression)


def makes_a_set(node: cst.CSTNode) -> bool:
    """Whether a set's origin is one by its syntax, and not only by the annotation of what it calls."""
    return not isinstance(node, cst.Call) or last_name(node.func) in ("set", "frozenset", *SET_METHODS)


def ignores_order(code: Code, node: cst.CSTNode) -> bool:
    parent, call = code.parent(node), code.call_taking(node)
    if called := code.method_called_on(node):
        return called[0] in (*_TAKES_SETS, *_CHANGES_SETS)
    if call and last_name(call.func) == "update" and isinstance(call.func, cst.Attribute):
        return kind_of(code, call.func.value).shape == "set"
    if call:
        # With a key, members that tie keep the order that they came in.
        is_reduced = _builtin(code, call) in _REDUCES and not variables.entry(code, call, "key")
        is_counted = (
            _builtin(code, call) in ("list", "tuple") and _builtin(code, code.call_taking(call)) == "len"
        )
        return is_reduced or is_counted or last_name(call.func) in _TAKES_SETS
    match parent:
        case cst.CompFor():
            owner = next(each for each in code.ancestors(parent) if isinstance(each, cst.BaseComp))
            return isinstance(owner, cst.SetComp) or _builtin(code, code.call_taking(owner)) in _REDUCES
        case cst.StarredElement():
            return isinstance(code.parent(parent), cst.Set)
        case cst.BinaryOperation():
            return isinstance(parent.operator, SET_OPERATORS)
        case cst.AugAssign():
            return parent.target is node or not isinstance(parent.operator, cst.AddAssign)
    return is_tested(code, node)


def copy_of(code: Code, node: cst.CSTNode) -> cst.Call | None:
    """The call that copies a set, if any. A copy nearly always has the order of the original."""
    called, call = code.method_called_on(node), code.call_taking(node)
    if called and called[0] == "copy":
        return called[1]
    return call if _builtin(code, call) in ("set", "frozenset") else None


def copied_by(code: Code, call: cst.Call) -> Kind:
    """The set of which a call makes a copy, if it does."""
    given = [each.value for each in call.args] + (
        [call.func.value] if isinstance(call.func, cst.Attribute) else []
    )
    return next((kind_of(code, each) for each in given if copy_of(code, each) is call), NOTHING)


def twins(code: Code, origin: cst.CSTNode) -> list[cst.CSTNode]:
    """Each place that has the same expression, and so the same order: `os.listdir(DOCS)`, `A | B`."""
    if isinstance(origin, cst.Name | cst.Attribute) or code.text(origin) in ("set()", "frozenset()"):
        return [origin]
    own, spelt, meant = code.home(origin).path, code.text(origin), _symbols(code, origin)
    found = _written_as(code, own, spelt)
    # Another file has the same value only through a variable of the project that both import.
    shared = next(
        (each.name for each in meant if isinstance(each, Variable) and code.index.is_global(each)), None
    )
    others = (path for path in code.project.mentioning(shared) if path != own) if shared else ()
    elsewhere = [n for path in others for n in _written_as(code, path, spelt) if _symbols(code, n) == meant]
    return [*found, *elsewhere] if origin in found else [origin, *found, *elsewhere]


def _symbols(code: Code, node: cst.CSTNode) -> list[Symbol]:
    return [variables.symbol(code, each) for each in within(node, cst.Name) if is_variable(code, each)]


def _written_as(code: Code, path: str, spelt: str) -> list[cst.CSTNode]:
    def find() -> list[cst.CSTNode]:
        nodes = (
            code.between(path, *each.span()) for each in re.finditer(re.escape(spelt), code.text_of(path))
        )
        return [each for each in nodes if isinstance(each, cst.BaseExpression) and code.text(each) == spelt]

    return code.kept((path, spelt), find)


def iterates(code: Code, node: cst.CSTNode) -> bool:
    """Whether all that is done with the value here is to go through it, in order."""
    if ignores_order(code, node):
        return False
    match parent := code.parent(node):
        case cst.For() | cst.CompFor():
            return parent.iter is node and not parent.asynchronous
        case cst.StarredElement():
            return not binder(code, node)
        case cst.AugAssign():
            return kind_of(code, parent.target).shape == "collection"
    call = code.call_taking(node)
    if call and isinstance(call.func, cst.Attribute) and call.func.attr.value == "extend":
        return kind_of(code, call.func.value).shape == "collection"
    position = _ITERATES_ARGUMENT.get(_builtin(code, call))
    if call and position is not None:
        return position < len(call.args) and call.args[position].value is node
    return is_joined(code, node)


def is_deferred(code: Code, node: cst.CSTNode) -> bool:
    """Whether the pass is a generator that is kept for later, while `sorted` would read the members now."""
    call, outer = code.call_taking(node), code.parent(code.parent(node))
    lazy = call if _builtin(code, call) in _LAZY else outer if isinstance(outer, cst.GeneratorExp) else None
    if lazy is None:
        return False
    is_consumed = iterates(code, lazy) or _builtin(code, code.call_taking(lazy)) in ("dict", "next")
    return not is_consumed or is_deferred(code, lazy)


def is_joined(code: Code, node: cst.CSTNode) -> bool:
    """Whether a collection goes to `str.join`, which proves that its members are strings."""
    match code.call_taking(node):
        case cst.Call(func=cst.Attribute(value=separator, attr=cst.Name(value="join")), args=[_]):
            return kind_of(code, separator).shape == "str"
    return False


def is_printed(code: Code, node: cst.CSTNode) -> bool:
    if isinstance(parent := code.parent(node), cst.FormattedStringExpression):
        return parent.format_spec is None
    call = code.call_taking(node)
    return call is not None and (
        _builtin(code, call) in ("str", "repr") or spelling(call.func).endswith(".format")
    )


def in_helper(code: Code, argument: cst.CSTNode) -> list[cst.CSTNode]:
    """Where a function iterates its argument, if it does nothing else with it but count and test it."""
    parameters = variables.parameters_for(code, argument)
    function = code.enclosing(parameters[0], cst.FunctionDef) if len(parameters) == 1 else None
    if function is None or len(variables.binders(code, parameters[0])) != 1:
        return []
    uses = variables.reads(code, parameters[0])
    loops = [each for each in uses if iterates(code, each) and not is_deferred(code, each)]
    counted = [each for each in uses if _builtin(code, code.call_taking(each)) == "len"]
    tested = [each for each in uses if isinstance(code.parent(each), cst.If | cst.UnaryOperation)]
    # A copy is the same only if nothing can change the original before the function has read it.
    calls = [each for each in within(function, cst.Call) if variables.callees(code, each)]
    is_at_once = not (function.asynchronous or within(function, cst.Yield) or calls)
    has_no_effect = not any(
        last_name(each.func) in (*_CHANGES_SETS, "pop") for each in within(function, cst.Call)
    )
    is_plain = is_at_once and has_no_effect and variables.is_local(code, parameters[0])
    return loops if is_plain and len(uses) == len({*loops, *counted, *tested}) else []


def joined_lines(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    """A comprehension over nothing but this collection, whose results are joined."""
    match clause := code.parent(node), (lines := code.parent(clause)):
        case cst.CompFor(inner_for_in=None), cst.GeneratorExp() | cst.ListComp():
            return lines if lines and is_joined(code, lines) else None
    return None


def _members(code: Code, node: cst.CSTNode) -> list[cst.CSTNode]:
    """The reads of the variable of a loop over the node."""
    match code.parent(node):
        case cst.For(target=cst.Name() as member) | cst.CompFor(target=cst.Name() as member):
            return variables.reads(code, member)
    return []


def prints_members(code: Code, node: cst.CSTNode) -> bool:
    call = code.call_taking(node)
    is_mapped = call is not None and [spelling(n) for n in (call.func, call.args[0].value)] == ["map", "str"]
    return is_mapped or any(is_printed(code, each) for each in (node, *_members(code, node)))


def reads_fields_of_members(code: Code, node: cst.CSTNode) -> bool:
    members = _members(code, node)
    return any(isinstance(code.parent(n), cst.Attribute) and not code.method_called_on(n) for n in members)
