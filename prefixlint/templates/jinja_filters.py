"""Jinja's filters and tests as the Python that they stand for.

What matters is kept: whether order is fixed, what remains of a clock, and the text of the common cases.
HTML escaping is ignored. A filter's value is used once only, or a chain of filters would grow exponentially.
"""

from collections.abc import Callable, Sequence

from msgspec import Struct

from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.templates.output import as_text, call, method
from prefixlint.templates.slots import attributes_of

MAX_INDENT = 200
"""A wider `indent` is left as an unknown filter, so that a template cannot ask for gigabytes of spaces."""

_UNCHANGED = frozenset({"safe", "e", "escape", "forceescape", "string"})
_FUNCTIONS = {
    "abs": "builtins.abs",
    "count": "builtins.len",
    "float": "builtins.float",
    "int": "builtins.int",
    "length": "builtins.len",
    "list": "builtins.list",
    "max": "builtins.max",
    "min": "builtins.min",
    "pprint": "pprint.pformat",
    "random": "random.choice",
    "reverse": "builtins.reversed",
    "round": "builtins.round",
    "sum": "builtins.sum",
}
_TEXT_METHODS = {
    "capitalize": "capitalize",
    "center": "center",
    "lower": "lower",
    "replace": "replace",
    "title": "title",
    "trim": "strip",
    "upper": "upper",
}
_DATE_FILTERS = frozenset(
    {"date", "datetime", "strftime", "dateformat", "datetimeformat", "date_format", "datetime_format"}
    | {"format_date", "format_datetime", "format_time", "timeformat"}
)
COMPARISONS = {
    **{symbol: symbol for symbol in ("==", "!=", "<", "<=", ">", ">=", "in")},
    "eq": "==",
    "equalto": "==",
    "ne": "!=",
    "sameas": "is",
    "notin": "not in",
    "lt": "<",
    "lessthan": "<",
    "le": "<=",
    "lteq": "<=",
    "gt": ">",
    "greaterthan": ">",
    "ge": ">=",
    "gteq": ">=",
}
_IDENTITY_TESTS = {
    "none": ("is", None),
    "true": ("is", True),
    "false": ("is", False),
}
_TYPE_TESTS = {"string": "builtins.str", "mapping": "builtins.dict"}


class FilterCall(Struct, frozen=True):
    """One application of a filter or a test."""

    site: Site
    name: str
    value: ir.Expr
    arguments: Sequence[ir.Expr]
    keywords: dict[str, ir.Expr]

    def argument(self, position: int, keyword: str, default: str | int | None = None) -> ir.Expr:
        if position < len(self.arguments):
            return self.arguments[position]
        return self.keywords.get(keyword, ir.Constant(self.site, default))

    @property
    def item(self) -> ir.Name:
        # No template can spell this name, so it hides none.
        return ir.Name(self.site, "<item>")

    def field(self, path: ir.Expr) -> ir.Expr:
        """What an `attribute` argument selects from each item."""
        if not isinstance(path, ir.Constant) or isinstance(path.value, int):
            return ir.Subscript(self.site, self.item, path)
        return self.item if path.value is None else attributes_of(self.item, str(path.value).split("."))

    def each(self, value: ir.Expr, *conditions: ir.Expr) -> ir.Expr:
        clause = ir.Clause(self.site, self.item, self.value, conditions)
        return ir.Comprehension(self.site, "list", None, value, (clause,))

    def on_each(self, value: ir.Expr, arguments: Sequence[ir.Expr]) -> "FilterCall":
        """The filter or test that `arguments` name, for `map` and `select`."""
        first, *rest = arguments
        name = str(first.value) if isinstance(first, ir.Constant) and first.value != "map" else "computed"
        return FilterCall(self.site, name, value, rest, {})

    def unknown(self, kind: str) -> ir.Expr:
        return call(self.site, f"template.{kind}.{self.name}", self.value, *self.arguments, **self.keywords)


def lower_test(use: FilterCall) -> ir.Expr:
    if use.name in ("defined", "undefined"):
        # A missing variable or macro argument is empty text here, and a missing attribute is None.
        missing = ir.Display(use.site, "tuple", (ir.Constant(use.site, ""), ir.Constant(use.site, None)))
        return ir.Compare(use.site, "not in" if use.name == "defined" else "in", use.value, missing)
    if use.name in _IDENTITY_TESTS:
        operator, constant = _IDENTITY_TESTS[use.name]
        return ir.Compare(use.site, operator, use.value, ir.Constant(use.site, constant))
    if use.name in COMPARISONS:
        return ir.Compare(use.site, COMPARISONS[use.name], use.value, use.argument(0, "other"))
    if use.name in _TYPE_TESTS:
        return call(use.site, "builtins.isinstance", use.value, ir.Library(use.site, _TYPE_TESTS[use.name]))
    return use.unknown("test")


def lower_filter(use: FilterCall) -> ir.Expr:
    if use.name in _UNCHANGED:
        return use.value
    if use.name in _FUNCTIONS and not use.keywords:
        return call(use.site, _FUNCTIONS[use.name], use.value, *use.arguments[: use.name == "round"])
    if use.name in _TEXT_METHODS and not use.keywords:
        return method(use.site, as_text(use.site, use.value), _TEXT_METHODS[use.name], *use.arguments)
    if use.name in _DATE_FILTERS:
        return _date(use)
    return _FILTERS[use.name](use) if use.name in _FILTERS else use.unknown("filter")


def _date(use: FilterCall) -> ir.Expr:
    pattern = use.argument(0, "format")
    if not isinstance(pattern, ir.Constant) or "%" in str(pattern.value):
        return method(use.site, use.value, "strftime", pattern)
    if pattern.value is None and "time" not in use.name:
        return method(use.site, use.value, "strftime", ir.Constant(use.site, "%Y-%m-%d"))
    return use.unknown("filter")


def _is_set(option: ir.Expr) -> bool:
    return not isinstance(option, ir.Constant) or option.value not in (None, False)


def _sort(use: FilterCall) -> ir.Expr:
    options: dict[str, ir.Expr] = {}
    if _is_set(attribute := use.argument(2, "attribute")):
        parameter = ir.Parameter(use.site, use.item.id, "positional")
        key = ir.Return(use.site, use.field(attribute))
        options["key"] = ir.Function(use.site, "<lambda>", (parameter,), (key,))
    if _is_set(reverse := use.argument(0, "reverse")):
        options["reverse"] = reverse
    return call(use.site, "builtins.sorted", use.value, **options)


def _join(use: FilterCall) -> ir.Expr:
    attribute = use.argument(1, "attribute")
    items = use.each(use.field(attribute)) if _is_set(attribute) else use.value
    return method(use.site, use.argument(0, "d", ""), "join", items)


def _json(use: FilterCall) -> ir.Expr:
    # Jinja's `tojson` sorts keys. Nunjucks's `dump` does not.
    options: dict[str, ir.Expr] = {"sort_keys": ir.Constant(use.site, use.name == "tojson")}
    if _is_set(indent := use.argument(0, "indent")):
        options["indent"] = indent
    return call(use.site, "json.dumps", use.value, **options)


def _indent(use: FilterCall) -> ir.Expr:
    width = use.argument(0, "width", 4)
    if not (isinstance(width, ir.Constant) and isinstance(width.value, int) and width.value <= MAX_INDENT):
        return use.unknown("filter")
    margin = " " * max(width.value, 0)
    text = as_text(use.site, use.value)
    if _is_set(use.argument(1, "first")):
        return call(use.site, "textwrap.indent", text, ir.Constant(use.site, margin))
    return method(
        use.site, text, "replace", ir.Constant(use.site, "\n"), ir.Constant(use.site, "\n" + margin)
    )


def _map(use: FilterCall) -> ir.Expr:
    if use.arguments:
        return use.each(lower_filter(use.on_each(use.item, use.arguments)))
    return use.each(use.field(use.argument(0, "attribute")))


def _select(use: FilterCall) -> ir.Expr:
    by_attribute = use.name.endswith("attr")
    subject = use.field(use.argument(0, "attribute")) if by_attribute else use.item
    test = use.arguments[by_attribute:]
    condition = lower_test(use.on_each(subject, test)) if test else subject
    return use.each(use.item, ir.Unary(use.site, "not", condition) if "reject" in use.name else condition)


def _default(use: FilterCall) -> ir.Expr:
    return ir.Operation(use.site, "or", (use.value, use.argument(0, "default_value", "")))


def _end(use: FilterCall) -> ir.Expr:
    index = ir.Constant(use.site, 0 if use.name == "first" else -1)
    return ir.Subscript(use.site, call(use.site, "builtins.list", use.value), index)


def _format(use: FilterCall) -> ir.Expr:
    if use.keywords:
        entries = tuple((ir.Constant(use.site, name), value) for name, value in use.keywords.items())
        return ir.Operation(use.site, "%", (use.value, ir.DictDisplay(use.site, entries)))
    return ir.Operation(use.site, "%", (use.value, ir.Display(use.site, "tuple", tuple(use.arguments))))


_FILTERS: dict[str, Callable[[FilterCall], ir.Expr]] = {
    "attr": lambda use: call(use.site, "builtins.getattr", use.value, use.argument(0, "name")),
    "dictsort": lambda use: call(use.site, "builtins.sorted", method(use.site, use.value, "items")),
    "format": _format,
    "indent": _indent,
    "items": lambda use: method(use.site, use.value, "items"),
    "join": _join,
    "map": _map,
    "sort": _sort,
    "unique": lambda use: call(
        use.site, "builtins.list", call(use.site, "builtins.dict.fromkeys", use.value)
    ),
    **dict.fromkeys(("d", "default"), _default),
    **dict.fromkeys(("dump", "tojson"), _json),
    **dict.fromkeys(("first", "last"), _end),
    **dict.fromkeys(("reject", "rejectattr", "select", "selectattr"), _select),
}
