"""CPython's `ast` as an independent account of what the lowering should find, and where."""

import ast
import re
import warnings
from collections import Counter

from msgspec.structs import astuple, replace

from prefixlint.source import ir
from prefixlint.source.journal import Journal
from prefixlint.source.module import Module
from prefixlint.source.source import python_source

SAME_SITE = {
    ast.Call: "Call", ast.Subscript: "Subscript", ast.Slice: "Slice", ast.Starred: "Starred",
    ast.List: "Display", ast.Set: "Display", ast.Tuple: "Display", ast.Dict: "DictDisplay",
    ast.ListComp: "Comprehension", ast.SetComp: "Comprehension", ast.DictComp: "Comprehension",
    ast.GeneratorExp: "Comprehension", ast.IfExp: "Conditional", ast.NamedExpr: "Walrus", ast.Yield: "Yield",
    ast.YieldFrom: "Yield", ast.Lambda: "Function", ast.FunctionDef: "Function",
    ast.AsyncFunctionDef: "Function", ast.ClassDef: "Class", ast.Assign: "Assign", ast.AnnAssign: "Assign",
    ast.AugAssign: "Augment", ast.Global: "Global", ast.Nonlocal: "Global", ast.If: "If", ast.For: "For",
    ast.AsyncFor: "For", ast.While: "While", ast.With: "With", ast.AsyncWith: "With", ast.Try: "Try",
    ast.TryStar: "Try", ast.Return: "Return", ast.Raise: "Jump", ast.Break: "Jump", ast.Continue: "Jump",
    ast.arg: "Parameter", ast.Import: "Import", ast.ImportFrom: "Import", ast.BinOp: "Operation",
    ast.BoolOp: "Operation",
}  # fmt: skip


def module_of(code):
    """A module, and the list that collects why parts of it were skipped."""
    reasons, journal = [], Journal()
    journal.skip = lambda _, reason: reason in reasons or reasons.append(reason)
    source = python_source("m.py", code if isinstance(code, bytes) else code.encode())
    return Module(source, "m", False, journal), reasons


def whole_code(definitions):
    """The statements of a module, with each class's members put back in its body."""
    return tuple(
        replace(node, body=whole_code(definition.members)) if definition.kind == "class" else node
        for definition in definitions
        for node in definition.code()
    )


def plain(node, sites=True):
    """Nested tuples, because nodes compare by identity."""
    if isinstance(node, ir.Node):
        return (type(node).__name__, *(plain(field, sites) for field in astuple(node)[not sites :]))
    return tuple(plain(item, sites) for item in node) if isinstance(node, tuple) else node


def disagreements(module):
    """What `ast` sees and the IR lacks, then names and calls that only the IR has."""
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(module.text)
    expected = Counter(_ast_facts(tree, module.text.split("\n")))
    found = Counter(_ir_facts(whole_code(module.definitions), module))
    invented = [fact for fact in found if fact not in expected and fact[0] in ("Call", "Name", "wrong site")]
    if any(isinstance(node, ast.Match | ast.ExceptHandler) for node in ast.walk(tree)):
        # Captured names have no node of their own in `ast`.
        invented = [fact for fact in invented if fact[0] != "Name"]
    return [*(expected - found), *invented]


def _ir_facts(code, module):
    pending = [(code, False)]
    while pending:
        node, in_slot = pending.pop()
        if isinstance(node, tuple):
            pending += [(item, in_slot) for item in node]
        if not isinstance(node, ir.Node):
            continue
        site = node.site
        place = None if in_slot else (site.line, site.column, site.end_line, site.end_column)
        kind, detail = type(node).__name__, None
        if isinstance(node, ir.Constant):
            detail = node.value
        elif isinstance(node, ir.Text):
            kind = "Constant"
            detail = "".join(part.value if isinstance(part, ir.Constant) else "{}" for part in node.parts)
        elif isinstance(node, ir.Attribute | ir.Name):
            detail = node.id if isinstance(node, ir.Name) else node.name
        if in_slot and isinstance(node, ir.Name):
            start = module.source.offset(site.line, site.column)
            if not module.text.startswith(node.id, start):
                yield "wrong site", node.id, site
        yield kind, detail, place
        pending.append((astuple(node)[1:], in_slot or isinstance(node, ir.Slot)))


def _ast_facts(tree, lines):
    def column(line, offset):
        return len(lines[line - 1].encode()[:offset].decode()) + 1

    def place(node):
        start, end = column(node.lineno, node.col_offset), column(node.end_lineno, node.end_col_offset)
        # `ast` counts a trailing semicolon as part of the enclosing statement.
        end = len(lines[node.end_lineno - 1][: end - 1].removesuffix(";").rstrip()) + 1
        return node.lineno, start, node.end_lineno, end

    # Before Python 3.12, `ast` has wrong positions inside f-strings.
    pending = [(tree, False)]
    while pending:
        node, in_slot = pending.pop()
        if fact := _fact(node, lines):
            yield *fact, None if in_slot else place(node)
        pending += [(child, in_slot or isinstance(node, ast.JoinedStr)) for child in _kept_children(node)]


def _fact(node, lines):
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return type(node).__name__, name
        case ast.Constant(value=bytes(value)):
            return "Constant", value.decode("latin-1")
        case ast.Constant(value=str(value)):
            return "Constant", re.sub("[\ud800-\udfff]", "\ufffd", value)
        case ast.Constant(value=None | int() | float()) if abs(node.value or 0) < 10**50:
            return "Constant", node.value
        case ast.JoinedStr(values=values):
            text = "".join(each.value if isinstance(each, ast.Constant) else "{}" for each in values)
            return "Constant", re.sub("[\ud800-\udfff]", "\ufffd", text)
        case ast.Compare(ops=operators):
            return "Compare" if len(operators) == 1 else "Operation", None
        case ast.If() if lines[node.lineno - 1].lstrip().startswith("elif"):
            return None
    return (SAME_SITE[type(node)], None) if type(node) in SAME_SITE else None


def _kept_children(node):
    """The children that the IR keeps as nodes of their own."""
    match node:
        case ast.Assert() | ast.Raise():
            return []
        case ast.Expr(value=ast.Constant() | ast.UnaryOp(op=ast.USub(), operand=ast.Constant())):
            return []
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant() | ast.UnaryOp()):
            return []
        case ast.ExceptHandler(body=body) | ast.match_case(body=body):
            return body
        case ast.Match(subject=subject, cases=cases):
            return cases if isinstance(subject, ast.Name) else [subject, *cases]
        case ast.NamedExpr(value=value):
            return [value]
        case ast.ClassDef():
            return [*node.decorator_list, *node.bases, *node.body]
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [*node.decorator_list, node.args, *filter(None, [node.returns]), *node.body]
        case ast.Delete(targets=[ast.Tuple(elts=items) | ast.List(elts=items)]):
            return items
        case ast.JoinedStr(values=values):
            return [each for each in values if isinstance(each, ast.FormattedValue)]
        case ast.FormattedValue(value=value, format_spec=spec):
            return [value, *(_kept_children(spec) if spec else [])]
        case ast.BinOp(left=ast.BinOp() as left) if type(left.op) is type(node.op):
            return [*_kept_children(left), node.right]
    return list(ast.iter_child_nodes(node))
