"""Lowers Jinja's expressions."""

from collections.abc import Iterable
from typing import TypeGuard

from jinja2 import nodes

from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.templates.jinja_filters import COMPARISONS, FilterCall, lower_filter, lower_test
from prefixlint.templates.jinja_parser import Span
from prefixlint.templates.source import Locate, check_nesting

_GLOBALS = {
    "dict": "builtins.dict",
    "namespace": "builtins.dict",
    "range": "builtins.range",
    "super": "template.super",
}


class Expressions:
    def __init__(self, spans: dict[int, Span], locate: Locate) -> None:
        self._spans = spans
        self._locate = locate

    def site(self, node: nodes.Node, around: Site) -> Site:
        span = self._spans.get(id(node))
        return self._locate(*span) if span else around

    def lower(
        self, node: nodes.Node, around: Site, depth: int = 0, subject: ir.Expr | None = None
    ) -> ir.Expr:
        """Lower an expression. `subject` is the block's text, where a filter is applied to a block."""
        check_nesting(depth)
        site = self.site(node, around)

        def part(child: nodes.Node) -> ir.Expr:
            return self.lower(child, site, depth + 1, subject)

        def parts(children: Iterable[nodes.Node]) -> tuple[ir.Expr, ...]:
            return tuple(part(child) for child in children)

        def optional(child: nodes.Node | None) -> ir.Expr | None:
            return None if child is None else part(child)

        match node:
            case nodes.Const():
                return ir.Constant(site, node.value)
            case nodes.Name():
                return ir.Name(site, node.name)
            case nodes.NSRef():
                return ir.Subscript(site, ir.Name(site, node.name), ir.Constant(site, node.attr))
            case nodes.Getattr():
                return ir.Attribute(site, part(node.node), node.attr)
            case nodes.Getitem():
                return ir.Subscript(site, part(node.node), part(node.arg))
            case nodes.Slice():
                return ir.Slice(site, optional(node.start), optional(node.stop), optional(node.step))
            case nodes.List() | nodes.Tuple():
                return ir.Display(
                    site, "list" if isinstance(node, nodes.List) else "tuple", parts(node.items)
                )
            case nodes.Dict():
                return ir.DictDisplay(site, tuple((part(pair.key), part(pair.value)) for pair in node.items))
            case nodes.Concat():
                pieces = parts(node.nodes)
                return ir.Text(site, tuple(p if _is_text(p) else ir.Slot(p.site, p) for p in pieces))
            case nodes.CondExpr():
                otherwise = optional(node.expr2) or ir.Constant(site, "")
                return ir.Conditional(site, part(node.test), part(node.expr1), otherwise)
            case nodes.BinExpr():
                return ir.Operation(site, node.operator, parts(_operands(node)))
            case nodes.Neg(node=nodes.Const(value=int() | float() as number)):
                return ir.Constant(site, -number)
            case nodes.UnaryExpr():
                return ir.Unary(site, node.operator, part(node.node))
            case nodes.Compare():
                sides = parts([node.expr, *(operand.expr for operand in node.ops)])
                steps = tuple(
                    ir.Compare(site, COMPARISONS[operand.op], left, right)
                    for operand, left, right in zip(node.ops, sides, sides[1:], strict=False)
                )
                return steps[0] if len(steps) == 1 else ir.Operation(site, "and", steps)
            case nodes.Filter() | nodes.Test():
                value = optional(node.node) or subject or ir.Constant(site, "")
                keywords = {str(keyword.key): part(keyword.value) for keyword in node.kwargs}
                use = FilterCall(site, node.name, value, parts(node.args), keywords)
                return lower_filter(use) if isinstance(node, nodes.Filter) else lower_test(use)
            case nodes.Call():
                function = part(node.node)
                if isinstance(function, ir.Name) and function.id in _GLOBALS:
                    function = ir.Library(function.site, _GLOBALS[function.id])
                starred = (ir.Starred(site, part(node.dyn_args)),) if node.dyn_args else ()
                named = tuple((keyword.key, part(keyword.value)) for keyword in node.kwargs)
                spread = ((None, part(node.dyn_kwargs)),) if node.dyn_kwargs else ()
                return ir.Call(site, function, (*parts(node.args), *starred), (*named, *spread))
        return ir.Opaque(site, f"a Jinja {type(node).__name__} expression")


def _is_text(value: ir.Expr) -> TypeGuard[ir.Constant]:
    return isinstance(value, ir.Constant) and isinstance(value.value, str)


def _operands(node: nodes.BinExpr) -> list[nodes.Expr]:
    operands = [node.right]
    while isinstance(node.left, type(node)):
        node = node.left
        operands.append(node.right)
    return [node.left, *reversed(operands)]
