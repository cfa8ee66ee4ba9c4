"""From a node to the other nodes that the index says it is tied to: bindings, reads, callers and callees.

The index says what a name means, but keeps no places of reads. So those of a local variable come from the
syntax tree. For a global or a field, a search for the word picks the definitions that are worth parsing.
"""

import re
from collections.abc import Callable, Iterable, Iterator

import libcst as cst

from prefixlint.fixes.code import Code, within
from prefixlint.fixes.syntax import binder, is_dotted_name, is_variable, key_of, last_name, literal, spelling
from prefixlint.index.arguments import open_parameters
from prefixlint.index.symbols import Symbol, Variable
from prefixlint.index.units import Unit

MAX_MENTIONS = 200
"""Of one variable or field in the project. Each must be parsed, so a commoner one counts as unknown."""

_TRANSPARENT_DECORATORS = frozenset({"cache", "lru_cache", "staticmethod", "classmethod"})

Mention = tuple[str, int]


def unit(code: Code, node: cst.CSTNode) -> Unit:
    """The function, class or module in which a node is evaluated."""
    found = code.index.unit_at(code.home(node).path, code.span(node)[0])
    assert found
    inner, first = node, code.parent(node)
    for outer in code.ancestors(node):
        if isinstance(outer, cst.FunctionDef | cst.Lambda | cst.ClassDef):
            is_parameter = isinstance(first, cst.Param) and first.name is node
            is_in_header = not (inner is outer.body or is_parameter or isinstance(inner, cst.Decorator))
            return found.parent if is_in_header and found.parent else found
        inner = outer
    return found


def symbol(code: Code, node: cst.CSTNode) -> Symbol:
    """What a name means, or an attribute of a module."""
    return code.index.symbol(unit(code, node), spelling(node).split(".")) if is_dotted_name(node) else None


def dotted(code: Code, node: cst.CSTNode) -> str:
    """The full name of something that is built in, or comes from outside the project. Otherwise empty."""
    found = symbol(code, node)
    return found if isinstance(found, str) else ""


def is_builtin(code: Code, node: cst.CSTNode, name: str) -> bool:
    """Whether `name`, written beside the node, would be the builtin."""
    return code.index.symbol(unit(code, node), [name]) == f"builtins.{name}"


def is_local(code: Code, node: cst.CSTNode) -> bool:
    """Whether it is a variable that only its own function or module body mentions."""
    own, every = unit(code, node), occurrences(code, node)
    return isinstance(node, cst.Name) and bool(every) and all(unit(code, each) is own for each in every)


def occurrences(code: Code, node: cst.CSTNode) -> list[cst.CSTNode]:
    """Where the project reads or binds the same variable or field. Empty unless all of them are known."""
    found = symbol(code, node)
    if isinstance(node, cst.Name):
        own = comprehension_of(code, node)
        if own or (isinstance(found, Variable) and found.unit.kind == "function"):
            return code.kept((own, node.value, found), lambda: _of_local(code, node, own))
    if isinstance(found, Variable) and found.unit.kind == "module":
        return code.kept(found, lambda: _of_global(code, found))
    name = last_name(node)
    owners = (found.unit,) if isinstance(found, Variable) else tuple(_classes_of_owner(code, node))
    return code.kept((owners, name), lambda: _of_field(code, owners, name)) if owners else []


def _of_local(code: Code, name: cst.Name, comprehension: cst.CSTNode | None) -> list[cst.CSTNode]:
    alike = (each for each in code.home(name).names.values() if each.value == name.value)
    return code.in_order(
        each
        for each in alike
        if is_variable(code, each)
        and comprehension_of(code, each) is comprehension
        and (comprehension or symbol(code, each) == symbol(code, name))
    )


def comprehension_of(code: Code, name: cst.Name) -> cst.CSTNode | None:
    """The comprehension that binds a name, if any. The index takes such a name for its function's."""
    path = [name, *code.ancestors(name)]
    for outer in path:
        clause = outer.for_in if isinstance(outer, cst.BaseComp) and outer.for_in.iter not in path else None
        while clause:
            if any(each.value == name.value for each in within(clause.target, cst.Name)):
                return outer
            clause = clause.inner_for_in
    return None


def _classes_of_owner(code: Code, node: cst.CSTNode) -> list[Unit]:
    """For `x.field`, the classes that `x` is known to have."""
    if not (isinstance(node, cst.Attribute) and is_dotted_name(node)):
        return []
    return code.index.classes(unit(code, node), spelling(node.value).split("."))


def mentions(code: Code, word: str, paths: Iterable[str]) -> Iterator[Mention]:
    """Where the word stands in code, and not in a string or comment. Nothing is parsed."""
    # A search is many times quicker for a pattern that starts with fixed text.
    pattern = re.compile(rf"{re.escape(word)}(?!\w)(?<!\w{re.escape(word)})")
    for module in filter(None, map(code.project.module, paths)):
        yield from ((module.path, found.start()) for found in pattern.finditer(module.mask))


def _references(
    code: Code, places: list[Mention], is_same: Callable[[cst.CSTNode], bool]
) -> list[cst.CSTNode]:
    """The names and attributes at those places that pass the test. Empty if one cannot be looked at."""
    found: list[cst.CSTNode] = []
    for path, offset in places if len(places) <= MAX_MENTIONS else ():
        tree = code.tree(path, offset)
        if tree is None:
            return []
        name = tree.names.get(offset)
        parent = code.parent(name)
        if isinstance(parent, cst.Attribute) and parent.attr is name:
            found += [parent] * is_same(parent)
        elif name and is_variable(code, name) and not comprehension_of(code, name):
            found += [name] * is_same(name)
    return found


def _qualifier(code: Code, place: Mention) -> tuple[Unit | None, list[str] | None]:
    """The unit of a mention, and the names ahead of it in `a.b.word`. None where they are not all names."""
    path, offset = place
    module = code.project.module(path)
    assert module
    before = module.mask[module.mask.rfind("\n", 0, offset) + 1 : offset]
    ahead = re.split(r"[^\w.]", before)[-1].split(".")[:-1]
    return code.index.unit_at(path, offset), None if "" in ahead else ahead


def _of_global(code: Code, variable: Variable) -> list[cst.CSTNode]:
    words, places = [variable.name], list[Mention]()
    for word in words:
        for place in mentions(code, word, code.project.mentioning(word)):
            at, ahead = _qualifier(code, place)
            if at is None or ahead is None:
                continue
            words += [
                alias for alias, of in at.facts.imports.items() if of.member == word and alias not in words
            ]
            # In the header of a definition, a name belongs to the unit around it.
            if any(code.index.symbol(each, [*ahead, word]) == variable for each in (at, at.parent) if each):
                places.append(place)
    return _references(code, places, lambda node: symbol(code, node) == variable)


def _of_field(code: Code, owners: tuple[Unit, ...], name: str) -> list[cst.CSTNode]:
    """The attributes of this name, except on objects that are known to be of an unrelated class."""
    if code.project.sources_matching(name, re.compile(rf"""attr\w*\([^()]*["']{re.escape(name)}["']""")):
        return []

    def is_related(classes: list[Unit]) -> bool:
        return not classes or any(code.index.symbols.are_related(a, b) for a in owners for b in classes)

    def may_be_it(place: Mention) -> bool:
        at, ahead = _qualifier(code, place)
        if at is None or ahead is None:
            return True
        return is_related(code.index.classes(at, ahead)) if ahead else at.kind == "class" and is_related([at])

    places = list(filter(may_be_it, mentions(code, name, code.project.mentioning(name))))
    return _references(code, places, lambda node: True)


def binders(code: Code, node: cst.CSTNode) -> list[cst.CSTNode]:
    return [bound for each in occurrences(code, node) if (bound := binder(code, each))]


def reads(code: Code, node: cst.CSTNode) -> list[cst.CSTNode]:
    return [each for each in occurrences(code, node) if not binder(code, each)]


def assigned_to(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    """The variable whose only value is this node."""
    match code.parent(node):
        case cst.Assign(targets=[cst.AssignTarget(target=target)]) | cst.AnnAssign(target=target):
            return target if target is not node and len(binders(code, target)) == 1 else None
    return None


def value_of(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    """The one value of a variable, or else the node itself."""
    match binders(code, node):
        case [cst.Assign(value=value) | cst.AnnAssign(value=cst.BaseExpression() as value)]:
            return value
    return node


def entry(code: Code, holder: cst.CSTNode | None, key: str) -> cst.BaseExpression | None:
    """A keyword argument of a call or a value of a dict, also through `**` of a dict that is written out."""
    members = holder.args if isinstance(holder, cst.Call) else getattr(holder, "elements", ())
    for member in reversed(members):
        if key_of(member) == key:
            return member.value
        if isinstance(member, cst.StarredDictElement) or getattr(member, "star", "") == "**":
            written = value_of(code, member.value)
            is_changed = any(_subscript_of(code, each) == key for each in reads(code, member.value))
            if written is not holder and not is_changed and (found := entry(code, written, key)):
                return found
    return None


def _subscript_of(code: Code, node: cst.CSTNode) -> str | None:
    """The key in `node["key"]`."""
    match code.parent(node):
        case cst.Subscript(slice=[cst.SubscriptElement(slice=cst.Index(value=key))]):
            return literal(key)
    return None


def _definition(code: Code, function: Unit) -> cst.FunctionDef | None:
    """The node of a function. None for a class or lambda, or if a decorator may change what it does."""
    if function.kind != "function" or not _TRANSPARENT_DECORATORS.issuperset(function.decorators):
        return None
    node = code.between(function.file.module.path, function.facts.start, function.facts.start + 1)
    return node if isinstance(node, cst.FunctionDef) else None


def callees(code: Code, call: cst.Call, *, skips_abstract: bool = False) -> list[cst.FunctionDef]:
    """All the functions that a call may run. Empty unless each is a plain function of the project."""
    targets = code.index.callees(unit(code, call), *code.span(call))
    targets = [each for each in targets if not (skips_abstract and "abstractmethod" in each.unit.decorators)]
    found = [None if each.is_candidate else _definition(code, each.unit) for each in targets]
    is_rebound = isinstance(call.func, cst.Name) and any(
        not isinstance(each, cst.FunctionDef) for each in binders(code, call.func)
    )
    return list(filter(None, found)) if all(found) and not is_rebound else []


def callers(code: Code, function: cst.FunctionDef) -> list[cst.Call] | None:
    """All the calls in the project that may run a function. None if there may be others."""
    own = unit(code, function)
    found = code.index.callers(own) if _definition(code, own) else None
    if found is None or len(found) > MAX_MENTIONS or any(each.skipped for each in found):
        return None
    nodes = (code.between(each.unit.file.module.path, each.call.start, each.call.end) for each in found)
    calls = [node for node in nodes if isinstance(node, cst.Call)]
    return calls if len(calls) == len(found) else None


def arguments(code: Code, call: cst.Call, function: cst.FunctionDef) -> dict[str, cst.BaseExpression] | None:
    """What a call gives for each named parameter. None where `*` or `**` hides that."""
    own = unit(code, function)
    # `Class.method(obj, ...)` passes the object itself.
    is_unbound = isinstance(call.func, cst.Attribute) and spelling(call.func.value) == getattr(
        own.owner, "name", 0
    )
    if any(each.star for each in call.args) or (is_unbound and own.receiver and not own.decorators):
        return None
    positional = (each.name for each in open_parameters(own) if each.kind == "positional")
    given = dict(zip(positional, (each.value for each in call.args if not each.keyword), strict=False))
    return given | {each.keyword.value: each.value for each in call.args if each.keyword}


def parameters_for(code: Code, argument: cst.CSTNode, *, skips_abstract: bool = False) -> list[cst.Name]:
    """The parameter that receives an argument, in each function that the call may run. Empty if unknown."""
    call = code.call_taking(argument)
    functions = callees(code, call, skips_abstract=skips_abstract) if call else []
    found = [
        each.name
        for function in functions
        for each in (*function.params.posonly_params, *function.params.params, *function.params.kwonly_params)
        if call and (arguments(code, call, function) or {}).get(each.name.value) is argument
    ]
    return found if len(found) == len(functions) else []


def results(code: Code, function: cst.FunctionDef) -> list[cst.Return]:
    own = unit(code, function)
    return [each for each in within(function, cst.Return) if unit(code, each) is own]
