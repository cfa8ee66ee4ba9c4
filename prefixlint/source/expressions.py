"""Lowers LibCST expressions to the IR.

LibCST nodes carry no positions, and its position provider is slower than its parser. So nodes are lowered in
source order while a cursor finds their tokens in the mask. Every name, keyword, number, string and bracket
must be taken, or a later search could stop inside it; other punctuation may be passed over.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from sys import intern
from typing import Any, Literal

import libcst as cst
from msgspec.structs import replace

from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.literals import string_constant, unescape
from prefixlint.source.mask import CLOSE, OPEN
from prefixlint.source.repair import JOINED_STRINGS
from prefixlint.source.source import Source

Lowered = tuple[ir.Expr, int]
"""A node and the offset where its text starts. The cursor is at its end."""

OPERATORS = {
    "Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/", "FloorDivide": "//", "Modulo": "%",
    "Power": "**", "LeftShift": "<<", "RightShift": ">>", "BitOr": "|", "BitAnd": "&", "BitXor": "^",
    "MatrixMultiply": "@", "And": "and", "Or": "or", "Not": "not", "Minus": "-", "Plus": "+",
    "BitInvert": "~", "Equal": "==", "NotEqual": "!=", "LessThan": "<", "LessThanEqual": "<=",
    "GreaterThan": ">", "GreaterThanEqual": ">=", "In": "in", "NotIn": "not in", "Is": "is",
    "IsNot": "is not",
}  # fmt: skip

_KEYWORD_CONSTANTS = {"None": None, "True": True, "False": False}
_POSTFIX: dict[type, str] = {cst.Attribute: "value", cst.Subscript: "value", cst.Call: "func"}
_STRETCH_END = re.compile(rf"[{{}}{CLOSE}]")
_SLOT_CODE_END = re.compile(r"[!:}]")
_LARGEST_INTEGER_DIGITS = 100
"""Python refuses to read or print integers of thousands of digits, and no prompt depends on one."""


class ExpressionLowering:
    def __init__(self, source: Source, mask: str, position: int) -> None:
        self.source = source
        self.mask = mask
        self.position = position
        self.saw_yield = False

    def take(self, token: str) -> int:
        """Move past the next `token`, and return where it starts."""
        start = self.mask.index(token, self.position)
        self.position = start + len(token)
        return start

    def since(self, start: int) -> Site:
        """The site from `start` to the cursor."""
        return self.source.site(start, self.position)

    def expression(self, node: cst.CSTNode) -> ir.Expr:
        return self.located(node)[0]

    def optional(self, node: cst.CSTNode | None) -> ir.Expr | None:
        return None if node is None else self.located(node)[0]

    def located(self, node: Any) -> Lowered:
        """The lowered node and its start. The start includes the node's parentheses; its site does not."""
        lower = _LOWERINGS[type(node).__name__]
        if not node.lpar:
            return lower(self, node)
        starts = [self.take("(") for _ in node.lpar]
        lowered = lower(self, node)[0]
        self.take(")")
        if isinstance(node, cst.Tuple | cst.GeneratorExp):
            lowered = replace(lowered, site=self.since(starts[-1]))
        for _ in starts[1:]:
            self.take(")")
        return lowered, starts[0]

    def parameters(self, node: cst.Parameters) -> tuple[ir.Parameter, ...]:
        lowered = [self._parameter(each, "positional") for each in (*node.posonly_params, *node.params)]
        if isinstance(node.star_arg, cst.Param):
            lowered.append(self._parameter(node.star_arg, "args"))
        lowered += [self._parameter(each, "keyword") for each in node.kwonly_params]
        if node.star_kwarg:
            lowered.append(self._parameter(node.star_kwarg, "kwargs"))
        return tuple(lowered)

    def annotation(self, node: cst.Annotation | None) -> ir.Expr | None:
        return None if node is None else self.expression(node.annotation)

    def arguments(
        self, nodes: Sequence[cst.Arg]
    ) -> tuple[tuple[ir.Expr, ...], tuple[tuple[str | None, ir.Expr], ...]]:
        positional: list[ir.Expr] = []
        keywords: list[tuple[str | None, ir.Expr]] = []
        for node in nodes:
            if node.keyword:
                self.take(node.keyword.value)
                keywords.append((node.keyword.value, self.expression(node.value)))
            elif node.star == "**":
                self.take("**")
                keywords.append((None, self.expression(node.value)))
            else:
                positional.append(self._starred(node)[0] if node.star else self.expression(node.value))
        return tuple(positional), tuple(keywords)

    def _parameter(
        self, node: cst.Param, kind: Literal["positional", "keyword", "args", "kwargs"]
    ) -> ir.Parameter:
        start = self.take(node.name.value)
        annotation = self.annotation(node.annotation)
        site = self.since(start)
        return ir.Parameter(site, node.name.value, kind, self.optional(node.default), annotation)

    def _name(self, node: cst.Name) -> Lowered:
        name = intern(node.value)
        start = self.take(name)
        site = self.source.site(start, self.position)
        if name in _KEYWORD_CONSTANTS:
            return ir.Constant(site, _KEYWORD_CONSTANTS[name]), start
        return ir.Name(site, name), start

    def _number(self, node: cst.Integer | cst.Float | cst.Imaginary) -> Lowered:
        start = self.take(node.value)
        if isinstance(node, cst.Float):
            return ir.Constant(self.since(start), float(node.value)), start
        if isinstance(node, cst.Integer) and len(node.value) <= _LARGEST_INTEGER_DIGITS:
            return ir.Constant(self.since(start), int(node.value, 0)), start
        return ir.Opaque(self.since(start), "a complex or huge number"), start

    def _ellipsis(self, _: cst.Ellipsis) -> Lowered:
        start = self.take("...")
        return ir.Opaque(self.since(start), "..."), start

    def _string(self, node: cst.SimpleString) -> tuple[ir.Constant, int]:
        quote = self.take(OPEN)
        start = quote - len(node.prefix)
        self.take(CLOSE)
        return string_constant(self.source, start, quote, self.position), start

    def _text(self, node: cst.BaseExpression) -> Lowered:
        tokens = []
        while isinstance(node, cst.ConcatenatedString):
            tokens.append(node.left)
            node = node.right
        return self._join([*tokens, node])

    def _join(self, tokens: Sequence[Any]) -> Lowered:
        parts: list[ir.Constant | ir.Slot] = []
        start = self.mask.index(OPEN, self.position) - len(tokens[0].prefix)
        for token in tokens:
            if isinstance(token, cst.SimpleString):
                parts.append(self._string(token)[0])
                continue
            self.position = self.take(OPEN) + len(token.end)
            parts += self._stretches(token.parts, token.prefix, len(token.end))
        return ir.Text(self.since(start), tuple(parts)), start

    def _stretches(self, nodes: Sequence[Any], prefix: str, closer_width: int) -> list[ir.Constant | ir.Slot]:
        """The text and slots inside an f-string or a format spec. Moves past the closing quote or brace."""
        parts: list[ir.Constant | ir.Slot] = []
        slots = (node for node in nodes if hasattr(node, "expression"))
        while True:
            stop = _STRETCH_END.search(self.mask, self.position)
            assert stop
            end = stop.start() if stop[0] == "{" else stop.end() - closer_width
            if value := unescape(self.source.text[self.position : end], prefix):
                parts.append(ir.Constant(self.source.site(self.position, end), value))
            self.position = stop.end()
            if stop[0] != "{":
                return parts
            parts += self._slot(next(slots), prefix)

    def _slot(self, node: cst.FormattedStringExpression, prefix: str) -> list[ir.Constant | ir.Slot]:
        start = self.position - 1
        value = self.expression(node.expression)
        code_end = _SLOT_CODE_END.search(self.mask, self.position)
        assert code_end
        parts: list[ir.Constant | ir.Slot] = []
        conversion = node.conversion
        if node.equal:
            label = self.source.text[start + 1 : code_end.start()]
            parts.append(ir.Constant(self.source.site(start + 1, code_end.start()), label))
            conversion = conversion or ("r" if node.format_spec is None else None)
        spec: ir.Expr | None = None
        if node.format_spec:
            spec_start = self.take(":") + 1
            pieces = self._stretches(node.format_spec, prefix, 1)
            spec = ir.Text(self.source.site(spec_start, self.position - 1), tuple(pieces))
            if len(pieces) == 1 and isinstance(pieces[0], ir.Constant):
                spec = pieces[0]
        else:
            self.take("}")
        return [*parts, ir.Slot(self.since(start), value, conversion, spec)]

    def _postfix(self, node: Any) -> Lowered:
        chain = [node]
        while type(node := getattr(node, _POSTFIX[type(node)])) in _POSTFIX and not node.lpar:
            chain.append(node)
        if type(node) is cst.Name and node.value == JOINED_STRINGS:
            value, start = self._join([argument.value for argument in chain.pop().args])
        else:
            value, start = self.located(node)
        for link in reversed(chain):
            if type(link) is cst.Attribute:
                self.take(link.attr.value)
                value = ir.Attribute(self.since(start), value, intern(link.attr.value))
            elif type(link) is cst.Call:
                opening = self.take("(")
                positional, keywords = self.arguments(link.args)
                self.take(")")
                if len(positional) == 1 and _is_bare_generator(link.args[0].value):
                    positional = (replace(positional[0], site=self.since(opening)),)
                value = ir.Call(self.since(start), value, positional, keywords)
            else:
                self.take("[")
                index = self._index(link.slice)
                self.take("]")
                value = ir.Subscript(self.since(start), value, index)
        return value, start

    def _index(self, elements: Sequence[cst.SubscriptElement]) -> ir.Expr:
        items = [self._index_item(element.slice) for element in elements]
        first, start = items[0]
        if isinstance(elements[-1].comma, cst.Comma):
            self.take(",")
        elif len(items) == 1 and not isinstance(first, ir.Starred):
            return first
        return ir.Display(self.since(start), "tuple", tuple(item for item, _ in items))

    def _index_item(self, node: Any) -> Lowered:
        if isinstance(node, cst.Index):
            return self._starred(node) if node.star else self.located(node.value)
        lower, start = self.located(node.lower) if node.lower else (None, self.mask.index(":", self.position))
        self.take(":")
        upper = self.optional(node.upper)
        if isinstance(node.second_colon, cst.Colon):
            self.take(":")
        step = self.optional(node.step)
        return ir.Slice(self.since(start), lower, upper, step), start

    def _starred(self, node: cst.StarredElement | cst.Arg | cst.Index) -> Lowered:
        start = self.take("*")
        value = self.expression(node.value)
        return ir.Starred(self.since(start), value), start

    def _elements(self, elements: Sequence[cst.BaseElement]) -> list[Lowered]:
        return [self.located(each.value if isinstance(each, cst.Element) else each) for each in elements]

    def _tuple(self, node: cst.Tuple) -> Lowered:
        items = self._elements(node.elements)
        start = items[0][1] if items else self.position
        if items and isinstance(node.elements[-1].comma, cst.Comma):
            self.take(",")
        return ir.Display(self.since(start), "tuple", tuple(item for item, _ in items)), start

    def _display(self, node: cst.List | cst.Set) -> Lowered:
        is_list = isinstance(node, cst.List)
        start = self.take("[" if is_list else "{")
        items = tuple(item for item, _ in self._elements(node.elements))
        self.take("]" if is_list else "}")
        return ir.Display(self.since(start), "list" if is_list else "set", items), start

    def _dict(self, node: cst.Dict) -> Lowered:
        start = self.take("{")
        entries: list[tuple[ir.Expr | None, ir.Expr]] = []
        for element in node.elements:
            key = self.expression(element.key) if isinstance(element, cst.DictElement) else None
            entries.append((key, self.expression(element.value)))
        self.take("}")
        return ir.DictDisplay(self.since(start), tuple(entries)), start

    def _generator(self, node: cst.GeneratorExp) -> Lowered:
        value, start = self.located(node.elt)
        clauses = self._clauses(node.for_in)
        return ir.Comprehension(self.since(start), "list", None, value, clauses), start

    def _comprehension(self, node: cst.ListComp | cst.SetComp) -> Lowered:
        is_list = isinstance(node, cst.ListComp)
        start = self.take("[" if is_list else "{")
        value, clauses = self.expression(node.elt), self._clauses(node.for_in)
        self.take("]" if is_list else "}")
        return ir.Comprehension(self.since(start), "list" if is_list else "set", None, value, clauses), start

    def _dict_comprehension(self, node: Any) -> Lowered:
        start = self.take("{")
        key = self.optional(getattr(node, "key", None))
        value, clauses = self.expression(node.value), self._clauses(node.for_in)
        self.take("}")
        if key is None:
            return ir.Opaque(self.since(start), "a comprehension that unpacks dicts"), start
        return ir.Comprehension(self.since(start), "dict", key, value, clauses), start

    def _clauses(self, node: cst.CompFor | None) -> tuple[ir.Clause, ...]:
        clauses = []
        while node:
            start = self.take_keyword("for", node.asynchronous)
            target = self.expression(node.target)
            iterable = self.after("in", node.iter)
            conditions = tuple([self.after("if", condition.test) for condition in node.ifs])
            clauses.append(ir.Clause(self.since(start), target, iterable, conditions))
            node = node.inner_for_in
        return tuple(clauses)

    def take_keyword(self, keyword: str, asynchronous: cst.Asynchronous | None) -> int:
        start = self.take("async" if asynchronous else keyword)
        if asynchronous:
            self.take(keyword)
        return start

    def after(self, keyword: str, node: cst.CSTNode) -> ir.Expr:
        """Move past `keyword`, and lower the expression that follows it."""
        self.take(keyword)
        return self.located(node)[0]

    def _operation(self, node: Any) -> Lowered:
        chain = [node]
        while type(node := node.left) is type(chain[0]) and not node.lpar:
            chain.append(node)
        chain.reverse()
        operators = [OPERATORS[type(link.operator).__name__] for link in chain]
        value, start = self.located(node)
        operands = [value]
        for link, operator, following in zip(chain, operators, [*operators[1:], None], strict=True):
            operands.append(self.after(operator, link.right))
            if following != operator:
                operands = [ir.Operation(self.since(start), operator, tuple(operands))]
        return operands[0], start

    def _unary(self, node: cst.UnaryOperation) -> Lowered:
        operator = OPERATORS[type(node.operator).__name__]
        start = self.take(operator)
        operand = self.expression(node.expression)
        number = operand.value if isinstance(operand, ir.Constant) else None
        if operator == "-" and isinstance(number, int | float):
            return ir.Constant(self.since(start), -number), start
        return ir.Unary(self.since(start), operator, operand), start

    def _comparison(self, node: cst.Comparison) -> Lowered:
        left, start = self.located(node.left)
        left_start = start
        links: list[ir.Expr] = []
        for link in node.comparisons:
            operator = OPERATORS[type(link.operator).__name__]
            for word in operator.split():
                self.take(word)
            right, right_start = self.located(link.comparator)
            links.append(ir.Compare(self.since(left_start), operator, left, right))
            left, left_start = right, right_start
        return links[0] if len(links) == 1 else ir.Operation(self.since(start), "and", tuple(links)), start

    def _conditional(self, node: cst.BaseExpression) -> Lowered:
        arms: list[tuple[ir.Expr, int, ir.Expr]] = []
        while isinstance(node, cst.IfExp) and not (arms and node.lpar):
            arms.append((*self.located(node.body), self.after("if", node.test)))
            self.take("else")
            node = node.orelse
        value = self.expression(node)
        for then, start, test in reversed(arms):
            value = ir.Conditional(self.since(start), test, then, value)
        return value, arms[0][1]

    def _walrus(self, node: cst.NamedExpr) -> Lowered:
        name = cst.ensure_type(node.target, cst.Name).value
        start = self.take(name)
        value = self.expression(node.value)
        return ir.Walrus(self.since(start), name, value), start

    def _await(self, node: cst.Await) -> Lowered:
        start = self.take("await")
        return self.expression(node.expression), start

    def _yield(self, node: cst.Yield) -> Lowered:
        self.saw_yield = True
        start = self.take("yield")
        value: ir.Expr
        if isinstance(node.value, cst.From):
            items = self.after("from", node.value.item)
            value = ir.Starred(items.site, items)
        else:
            value = self.optional(node.value) or ir.Constant(self.since(start), None)
        return ir.Yield(self.since(start), value), start

    def _lambda(self, node: cst.Lambda) -> Lowered:
        start = self.take("lambda")
        parameters = self.parameters(node.params)
        outer, self.saw_yield = self.saw_yield, False
        value = self.after(":", node.body)
        is_generator, self.saw_yield = self.saw_yield, outer
        body = (ir.Return(value.site, value),)
        return ir.Function(self.since(start), "<lambda>", parameters, body, is_generator=is_generator), start


def _is_bare_generator(node: cst.BaseExpression) -> bool:
    """The generator of `f(x for x in y)`, whose site includes the call's parentheses."""
    return type(node) is cst.GeneratorExp and not node.lpar


_LOWERINGS: dict[str, Callable[[ExpressionLowering, Any], Lowered]] = {
    name: lower
    for lower, names in (
        (ExpressionLowering._name, "Name"),
        (ExpressionLowering._number, "Integer Float Imaginary"),
        (ExpressionLowering._ellipsis, "Ellipsis"),
        (ExpressionLowering._string, "SimpleString"),
        (ExpressionLowering._text, "ConcatenatedString FormattedString TemplatedString"),
        (ExpressionLowering._postfix, "Attribute Call Subscript"),
        (ExpressionLowering._starred, "StarredElement"),
        (ExpressionLowering._tuple, "Tuple"),
        (ExpressionLowering._display, "List Set"),
        (ExpressionLowering._dict, "Dict"),
        (ExpressionLowering._generator, "GeneratorExp"),
        (ExpressionLowering._comprehension, "ListComp SetComp"),
        (ExpressionLowering._dict_comprehension, "DictComp StarredDictComp"),
        (ExpressionLowering._operation, "BinaryOperation BooleanOperation"),
        (ExpressionLowering._unary, "UnaryOperation"),
        (ExpressionLowering._comparison, "Comparison"),
        (ExpressionLowering._conditional, "IfExp"),
        (ExpressionLowering._walrus, "NamedExpr"),
        (ExpressionLowering._await, "Await"),
        (ExpressionLowering._yield, "Yield"),
        (ExpressionLowering._lambda, "Lambda"),
    )
    for name in names.split()
}
