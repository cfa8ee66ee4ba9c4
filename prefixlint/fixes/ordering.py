"""Sorting a set or a directory listing where it is iterated.

The collection itself keeps its type, so code that uses it as a set or calls `next` on it is not affected.
Only an expression that is unordered for every caller is sorted: a helper that also takes lists is left alone.
"""

import re
from collections.abc import Iterator

import libcst as cst

from prefixlint.fixes import names
from prefixlint.fixes.code import Code, sites
from prefixlint.fixes.edits import Edit, Fix
from prefixlint.fixes.kinds import Kind, kind_of, parameter_for
from prefixlint.model.report import Finding

_UNORDERED = ("set", "listing")
_ITERATES_ARGUMENT = {"list": 0, "tuple": 0, "enumerate": 0, "map": 1, "filter": 1, "dict.fromkeys": 0}
_RETURN_LISTS = ("os.listdir", "glob.glob")
_BY_NAME = ", key=lambda entry: entry.name"


def sort_members(code: Code, finding: Finding) -> Iterator[Fix]:
    made, trail = sites(finding, "made"), sites(finding, "made", "placed", "via")
    near: list[cst.CSTNode] = []
    far: list[cst.CSTNode] = []
    for path in dict.fromkeys(at.site.path for at in finding.locations if at.role != "stranded"):
        file = code.file(path)
        for node in file.parents if file and file.is_exact else ():
            if not isinstance(node, cst.BaseExpression) or not _shows_order(code, node):
                continue
            kind = kind_of(code, node)
            if kind.shape not in _UNORDERED:
                continue
            function = code.enclosing(node, cst.FunctionDef)
            is_near = function is None or code.overlaps(function, trail)
            is_declared_here = (
                function and is_near and any(code.enclosing(o, cst.Param) for o in kind.origins)
            )
            if is_declared_here or any(code.overlaps(origin, made) for origin in kind.origins):
                (near if is_near else far).append(node)
    # Uses on the finding's own trail come first, so that a log line elsewhere is not edited for nothing.
    on_trail = [node for node in near if code.overlaps(node, trail)]
    groups = dict.fromkeys(tuple(group) for group in (on_trail, near, near + far) if group)
    for safe in (True, False):
        for group in groups:
            if edits := _sorting(code, group, safe):
                yield Fix(edits, safe)


def _iterates(code: Code, node: cst.CSTNode) -> bool:
    """Whether all that is done with the value here is to go through it, in order."""
    match parent := code.parent(node):
        case cst.For() | cst.CompFor():
            owner = code.parent(parent)
            is_reduced = isinstance(owner, cst.SetComp) or _is_reduced(code, owner)
            return parent.iter is node and not parent.asynchronous and not is_reduced
        case cst.StarredElement():
            return not isinstance(code.parent(parent), cst.Set) and not names.binder(code, node)
    call = code.call_taking(node)
    if call is None or _is_reduced(code, call):
        return False
    position = _ITERATES_ARGUMENT.get(names.dotted(code, call.func).removeprefix("builtins."))
    if position is not None:
        return position < len(call.args) and call.args[position].value is node
    return _is_joined(code, node)


def _is_reduced(code: Code, node: cst.CSTNode | None) -> bool:
    call = code.call_taking(node) if node else None
    return call is not None and names.spelling(call.func) in ("all", "any", "len", "set", "sorted", "sum")


def _is_joined(code: Code, node: cst.CSTNode) -> bool:
    """`str.join` raises on any other member, so it proves that all are strings."""
    match code.call_taking(node):
        case cst.Call(func=cst.Attribute(value=separator, attr=cst.Name(value="join")), args=[_]):
            return kind_of(code, separator).shape == "str"
    return False


def _is_printed(code: Code, node: cst.CSTNode) -> bool:
    match parent := code.parent(node):
        case cst.FormattedStringExpression():
            return parent.format_spec is None
    call = code.call_taking(node)
    return call is not None and (
        names.spelling(call.func) in ("str", "repr") or names.spelling(call.func).endswith(".format")
    )


def _inside_helper(code: Code, node: cst.CSTNode) -> list[cst.CSTNode]:
    """Where a function iterates this argument, if it does nothing with it that a list would not allow."""
    if not isinstance(node, cst.Name | cst.Attribute | cst.Set | cst.SetComp | cst.Call):
        return []
    parameter = parameter_for(code, node)
    if parameter is None or len(names.binders(code, parameter)) > 1:
        return []
    uses = [use for each in names.reads(code, parameter) for use in _through_field(code, each)]
    iterating = [each for each in uses if _iterates(code, each)]
    others = [each for each in uses if each not in iterating and not _is_reduced(code, each)]
    is_tested = all(isinstance(code.parent(each), cst.If | cst.UnaryOperation) for each in others)
    return iterating if is_tested and kind_of(code, parameter).shape not in _UNORDERED else []


def _through_field(code: Code, node: cst.CSTNode) -> list[cst.CSTNode]:
    """The reads of the field in which a value is stored, if no other file has them. Otherwise the node."""
    field = names.assigned_to(code, node)
    if not isinstance(field, cst.Attribute):
        return [node]
    word = field.attr.value
    return (
        [node] if names.is_written_elsewhere(code, field, word, rf"\.{word}\b") else names.reads(code, field)
    )


def _is_fresh_list(code: Code, node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Call) and names.dotted(code, node.func) in _RETURN_LISTS


def _shows_order(code: Code, node: cst.CSTNode) -> bool:
    if _is_fresh_list(code, node):
        return not _is_reduced(code, node)
    if not isinstance(
        code.parent(node),
        cst.For | cst.CompFor | cst.StarredElement | cst.Arg | cst.FormattedStringExpression,
    ):
        return False
    return _iterates(code, node) or _is_printed(code, node) or bool(_inside_helper(code, node))


def _sorting(code: Code, nodes: tuple[cst.CSTNode, ...], safe: bool) -> tuple[Edit, ...]:
    edits: dict[Edit, None] = {}
    for node in nodes:
        kind = kind_of(code, node)
        if any(origin is not node and origin in nodes and kind.shape == "listing" for origin in kind.origins):
            continue
        # Two passes over one set agree, as for a header and its row, so they are sorted alike or not at all.
        function = code.enclosing(node, cst.FunctionDef)
        passes = [each for each in names.reads(code, node) if _shows_order(code, each)] or [node]
        twins = [each for each in passes if code.enclosing(each, cst.FunctionDef) is function]
        found = _sorted(code, twins, kind, safe, is_only_pass=len(passes) == 1)
        if found is None:
            return ()
        edits |= dict.fromkeys(found)
    return tuple(edits)


def _sorted(
    code: Code, twins: list[cst.CSTNode], kind: Kind, safe: bool, *, is_only_pass: bool
) -> list[Edit] | None:
    first = twins[0]
    slots = (code.enclosing(each, cst.FormattedStringExpression) for each in twins)
    # `{x=}` prints its own source.
    if not names.is_builtin(code, first, "sorted") or any(slot and slot.equal for slot in slots):
        return None
    is_lazy = kind.shape == "listing" and not all(_is_fresh_list(code, each) for each in kind.origins)
    if is_lazy and (
        len(names.reads(code, first)) > 1 or _is_printed(code, first) or _is_deferred(code, first)
    ):
        return None
    if safe and (
        _is_order_relied_on(code, first)
        or (kind.shape == "set" and any(_is_printed(code, each) for each in twins))
    ):
        return None
    passes = [inner for each in twins for inner in _inside_helper(code, each) or [each]]
    if kind.member in ("str", "path") or any(_is_joined(code, each) for each in passes):
        key = ""
    elif kind.member == "entry":
        key = _BY_NAME
    elif is_only_pass and kind.shape == "set" and (lines := _joined_lines(code, first)):
        return list(_wrapped(code, lines, ""))
    elif kind.shape == "listing" or any(_is_printed(code, n) or _prints_members(code, n) for n in passes):
        # Members of mixed types cannot be compared, but their text can.
        key = ", key=str"
    elif safe:
        return None
    else:
        key = ""
    if "str" in key and not names.is_builtin(code, first, "str"):
        return None
    return [edit for each in twins for edit in _wrapped(code, each, key)]


def _is_deferred(code: Code, node: cst.CSTNode) -> bool:
    """A generator that is kept for later reads the folder later, and raises there if it is missing."""
    parent = code.parent(node)
    outer = code.parent(parent)
    is_lazy = isinstance(outer, cst.GeneratorExp) or (
        isinstance(outer, cst.Call) and names.spelling(outer.func) in ("enumerate", "filter", "map")
    )
    return is_lazy and outer is not None and not _iterates(code, outer)


def _is_order_relied_on(code: Code, node: cst.CSTNode) -> bool:
    """`zip` pairs the members with something in the order that they have now."""
    calls = filter(None, map(code.call_taking, names.reads(code, node)))
    return any(re.search(r"zip|iter$", names.spelling(call.func)) for call in calls)


def _joined_lines(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    """A comprehension over nothing but this collection, whose results are joined."""
    match clause := code.parent(node), (lines := code.parent(clause)):
        case cst.CompFor(inner_for_in=None), cst.GeneratorExp() | cst.ListComp():
            return lines if lines and _is_joined(code, lines) else None
    return None


def _prints_members(code: Code, node: cst.CSTNode) -> bool:
    match code.parent(node):
        case cst.For(target=cst.Name() as member) | cst.CompFor(target=cst.Name() as member):
            return any(_is_printed(code, each) for each in names.reads(code, member))
    call = code.call_taking(node)
    return call is not None and [names.spelling(n) for n in (call.func, call.args[0].value)] == ["map", "str"]


def _wrapped(code: Code, node: cst.CSTNode, key: str) -> tuple[Edit, ...]:
    call = code.call_taking(node)
    if call and names.dotted(code, call.func) == "builtins.list":
        return code.replace(call.func, "sorted"), *([code.append(node, key)] if key else [])
    return code.wrap(node, "sorted(", f"{key})")
