"""What a name is bound to. Unlike the analysis, which follows one request, this sees every binding."""

import re

import libcst as cst

from prefixlint.fixes.code import Code, within

_UNPACKING = (cst.Element, cst.StarredElement, cst.Tuple, cst.List)
_HARMLESS_DECORATORS = ("functools.cache", "functools.lru_cache", "builtins.staticmethod")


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
        case cst.ImportAlias():
            return None if parent.asname else parent
        case cst.MatchMapping():
            return parent
        case cst.Attribute() if parent.value is node and code.enclosing(node, cst.ImportAlias):
            return binder(code, parent)
    # A part of an unpacked target has no value of its own.
    return parent if isinstance(parent, _UNPACKING) and binder(code, parent) else None


def is_variable(code: Code, name: cst.Name) -> bool:
    match parent := code.parent(name):
        case cst.Attribute():
            return parent.attr is not name
        case cst.Arg():
            return parent.keyword is not name
    return not isinstance(parent, cst.ImportFrom)


def scope(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    """The function, class, comprehension or module in which a node is evaluated."""
    path = [node]
    for outer in code.ancestors(node):
        match outer:
            case cst.FunctionDef() | cst.Lambda() | cst.ClassDef():
                first = code.parent(node)
                is_parameter = isinstance(first, cst.Param) and first.name is node and path[-1] is not node
                if path[-1] is outer.body or is_parameter:
                    return outer
            case cst.BaseComp():
                is_assigned = isinstance(first := code.parent(node), cst.NamedExpr) and first.target is node
                if outer.for_in.iter not in path and not is_assigned:
                    return outer
        path.append(outer)
    return path[-1]


def _variables(code: Code, name: cst.Name) -> list[cst.Name]:
    return [each for each in code.home(name).names[name.value] if is_variable(code, each)]


def _in_scope(code: Code, name: cst.Name) -> list[cst.CSTNode]:
    every = _variables(code, name)
    scopes = {each: scope(code, each) for each in every}
    declaring = {scopes[each] for each in every if isinstance(code.parent(each), cst.NameItem)}
    binding = {scopes[each] for each in every if binder(code, each)} - declaring

    def owner(each: cst.Name) -> cst.CSTNode:
        first = outer = scopes[each]
        while not isinstance(outer, cst.Module):
            if outer in binding and (outer is first or not isinstance(outer, cst.ClassDef)):
                break
            outer = scope(code, outer)
        return outer

    own = owner(name)
    return [each for each in every if owner(each) is own]


def occurrences(code: Code, node: cst.CSTNode) -> list[cst.CSTNode]:
    """Where the file reads or binds the same variable. For `self.x`, that is `x` of any object or class."""
    match node:
        case cst.Name():
            return _in_scope(code, node)
        case cst.Attribute(value=cst.Name() as owner, attr=attr) if _is_own_class(code, owner):
            found: list[cst.CSTNode] = []
            for each in code.home(node).names[attr.value]:
                parent = code.parent(each)
                if isinstance(parent, cst.Attribute) and parent.attr is each:
                    found.append(parent)
                elif is_variable(code, each) and isinstance(scope(code, each), cst.ClassDef):
                    found.append(each)
            return found
    return []


def _is_own_class(code: Code, name: cst.Name) -> bool:
    return name.value in ("self", "cls") or [type(each) for each in binders(code, name)] == [cst.ClassDef]


def binders(code: Code, node: cst.CSTNode) -> list[cst.CSTNode]:
    return [bound for each in occurrences(code, node) if (bound := binder(code, each))]


def reads(code: Code, node: cst.CSTNode) -> list[cst.CSTNode]:
    return [each for each in occurrences(code, node) if not binder(code, each)]


def assigned_to(code: Code, node: cst.CSTNode) -> cst.CSTNode | None:
    """The variable whose only value is this node."""
    match code.parent(node):
        case cst.Assign(targets=[cst.AssignTarget(target=target)]) | cst.AnnAssign(target=target):
            return target if len(binders(code, target)) == 1 else None
    return None


def value_of(code: Code, node: cst.CSTNode) -> cst.CSTNode:
    """The one value of a variable, or else the node itself."""
    match binders(code, node):
        case [cst.Assign(value=value) | cst.AnnAssign(value=cst.BaseExpression() as value)]:
            return value
    return node


def spelling(node: cst.CSTNode | None) -> str:
    """`a.b.c` as it is written. What is not a name leaves a leading dot."""
    if isinstance(node, cst.Attribute):
        return f"{spelling(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


def dotted(code: Code, node: cst.CSTNode) -> str:
    """The full name of something that is imported or built in. Empty for anything else."""
    if isinstance(node, cst.Attribute):
        return (start := dotted(code, node.value)) and f"{start}.{node.attr.value}"
    if not isinstance(node, cst.Name):
        return ""
    found = {_imported_name(code, each) for each in binders(code, node)}
    if not found:
        return "" if _may_be_star_imported(code, node, node.value) else f"builtins.{node.value}"
    return found.pop() if len(found) == 1 else ""


def _imported_name(code: Code, alias: cst.CSTNode) -> str:
    if not isinstance(alias, cst.ImportAlias):
        return ""
    name, statement = spelling(alias.name), code.parent(alias)
    if isinstance(statement, cst.ImportFrom):
        return "." * len(statement.relative) + f"{spelling(statement.module)}.{name}".lstrip(".")
    return name if alias.asname else name.partition(".")[0]


def _may_be_star_imported(code: Code, node: cst.CSTNode, name: str) -> bool:
    if not re.search(r"\bimport\s*\*", code.home(node).text):
        return False
    return is_written_elsewhere(code, node, name, rf"(?:def|class|as|import)\s+{name}\b|\b{name}\s*=(?!=)")


def is_builtin(code: Code, node: cst.CSTNode, name: str) -> bool:
    """Whether `name`, written beside the node, would be the builtin."""
    visible = {node, *code.ancestors(node)}
    named = [each for each in code.home(node).names.get(name, ()) if is_variable(code, each)]
    is_rebound = any(
        isinstance(code.parent(each), cst.NameItem) or (binder(code, each) and scope(code, each) in visible)
        for each in named
    )
    return not is_rebound and not _may_be_star_imported(code, node, name)


def is_written_elsewhere(code: Code, node: cst.CSTNode, word: str, pattern: str) -> bool:
    """Whether the code of another file that has the word matches the pattern."""
    others = (path for path in code.project.mentioning(word) if path != code.home(node).path)
    modules = filter(None, map(code.project.module, others))
    return any(re.search(pattern, module.mask, re.MULTILINE) for module in modules)


def imported(code: Code, alias: cst.CSTNode) -> cst.Name | None:
    """Where another file of the project binds what `from ... import` takes from it."""
    statement = code.parent(alias)
    if not (isinstance(alias, cst.ImportAlias) and isinstance(statement, cst.ImportFrom)):
        return None
    return _global(code, alias, _imported_name(code, alias))


def of_module(code: Code, attribute: cst.Attribute) -> cst.Name | None:
    """Likewise for `module.name`."""
    return _global(code, attribute, dotted(code, attribute))


def _global(code: Code, user: cst.CSTNode, full_name: str) -> cst.Name | None:
    importer = code.project.module(code.home(user).path)
    path, _, name = full_name.lstrip(".").rpartition(".")
    level = len(full_name) - len(full_name.lstrip("."))
    module = code.project.find_module(path, importer, level) if importer and (path or level) else None
    file = code.file(module.path) if module and module is not importer else None
    found = file.names.get(name, ()) if file else ()
    return next((n for n in found if binder(code, n) and isinstance(scope(code, n), cst.Module)), None)


def callee(code: Code, call: cst.Call) -> cst.FunctionDef | None:
    """The project's plain function or method that a call certainly runs."""
    node: cst.CSTNode | None = call.func
    seen = set()
    while node and node not in seen:
        seen.add(node)
        match binders(code, node):
            case [cst.ImportAlias() as alias]:
                node = imported(code, alias)
            case [cst.ClassDef(decorators=[], keywords=[]) as owner]:
                methods = (each for each in owner.body.body if isinstance(each, cst.FunctionDef))
                return next((each for each in methods if each.name.value == "__init__"), None)
            case [] if isinstance(node, cst.Attribute):
                node = of_module(code, node)
            case [cst.FunctionDef(asynchronous=None) as function]:
                marks = [each.decorator for each in function.decorators]
                names = [dotted(code, mark.func if isinstance(mark, cst.Call) else mark) for mark in marks]
                is_overridden = (
                    isinstance(node, cst.Attribute) and len(code.project.methods_named(node.attr.value)) > 1
                )
                is_plain = set(names) <= set(_HARMLESS_DECORATORS) and not within(function, cst.Yield)
                return function if is_plain and not is_overridden else None
    return None


def literal(node: cst.CSTNode | None) -> str | None:
    value = node.evaluated_value if isinstance(node, cst.SimpleString) else None
    return value if isinstance(value, str) else None


def key_of(node: cst.CSTNode | None) -> str | None:
    """Of a keyword argument or an entry of a dict."""
    if isinstance(node, cst.Arg):
        return node.keyword.value if node.keyword else None
    return literal(node.key) if isinstance(node, cst.DictElement) else None


def entry(code: Code, holder: cst.CSTNode | None, key: str) -> cst.BaseExpression | None:
    """A keyword argument of a call or a value of a dict, also through `**` of a dict that is written out."""
    members = holder.args if isinstance(holder, cst.Call) else getattr(holder, "elements", ())
    for member in reversed(members):
        if key_of(member) == key:
            return member.value
        if isinstance(member, cst.StarredDictElement) or getattr(member, "star", "") == "**":
            written = value_of(code, member.value)
            is_changed = f'{spelling(member.value)}["{key}"]' in code.home(member).text.replace("'", '"')
            if written is not holder and not is_changed and (found := entry(code, written, key)):
                return found
    return None
