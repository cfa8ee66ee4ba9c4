"""The small form that Python and templates are lowered to.

It keeps what decides a value and drops the rest. `await`, parentheses, docstrings, `assert` and `pass` are
gone. Chains that are deep in the syntax (`a + b + c`, `elif`, adjacent strings) are flat here.
"""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from prefixlint.model.site import Site


class Node(Struct, frozen=True, eq=False, array_like=True, tag=True, gc=False):
    site: Site


class Constant(Node, frozen=True):
    """A number, None, a bool, or one string token with its escapes decoded. Bytes are lowered as text."""

    value: str | int | float | bool | None


class Slot(Node, frozen=True):
    """A `{value!conversion:spec}` of an f-string, or the `{{ value }}` of a template, braces included."""

    value: Expr
    conversion: str | None = None
    spec: Expr | None = None


class Text(Node, frozen=True):
    """An f-string, or adjacent strings. Each constant has the site of its own stretch of the source."""

    parts: tuple[Constant | Slot, ...]


class Name(Node, frozen=True):
    id: str


class Library(Node, frozen=True):
    """A dotted name from outside the project, such as `builtins.sorted`. Template filters lower to these."""

    name: str


class Attribute(Node, frozen=True):
    value: Expr
    name: str


class Subscript(Node, frozen=True):
    value: Expr
    index: Expr


class Slice(Node, frozen=True):
    lower: Expr | None
    upper: Expr | None
    step: Expr | None


class Starred(Node, frozen=True):
    value: Expr


class Call(Node, frozen=True):
    function: Expr
    arguments: tuple[Expr, ...]
    keywords: tuple[tuple[str | None, Expr], ...]
    """None for `**value`."""


class Display(Node, frozen=True):
    kind: Literal["list", "tuple", "set"]
    items: tuple[Expr, ...]


class DictDisplay(Node, frozen=True):
    entries: tuple[tuple[Expr | None, Expr], ...]
    """None for `**value`."""


class Clause(Node, frozen=True):
    target: Expr
    iterable: Expr
    conditions: tuple[Expr, ...]


class Comprehension(Node, frozen=True):
    """A generator expression has the kind `list`."""

    kind: Literal["list", "set", "dict"]
    key: Expr | None
    value: Expr
    clauses: tuple[Clause, ...]


class Operation(Node, frozen=True):
    """A run of one binary operator, applied from the left: `+`, `%`, `|`, `and`, `or` and so on."""

    operator: str
    operands: tuple[Expr, ...]


class Unary(Node, frozen=True):
    """`not`, `-`, `+` or `~`. A negative number is a Constant."""

    operator: str
    operand: Expr


class Compare(Node, frozen=True):
    """One comparison, such as `==`, `is not` or `not in`. A chain is an `and` of these."""

    operator: str
    left: Expr
    right: Expr


class Conditional(Node, frozen=True):
    test: Expr
    then: Expr
    otherwise: Expr


class Walrus(Node, frozen=True):
    name: str
    value: Expr


class Yield(Node, frozen=True):
    """`yield from x` yields a Starred."""

    value: Expr


class Opaque(Node, frozen=True):
    """An expression that the analysis does not model."""

    reason: str


class Parameter(Node, frozen=True):
    name: str
    kind: Literal["positional", "keyword", "args", "kwargs"]
    default: Expr | None = None
    annotation: Expr | None = None
    """A quoted annotation stays a Constant."""


class Function(Node, frozen=True):
    """A `def` as a statement, or a lambda, named `<lambda>`, whose body is one Return."""

    name: str
    parameters: tuple[Parameter, ...]
    body: tuple[Stmt, ...]
    decorators: tuple[Expr, ...] = ()
    returns: Expr | None = None
    is_generator: bool = False
    docstring: Constant | None = None


class Class(Node, frozen=True):
    name: str
    bases: tuple[Expr, ...]
    body: tuple[Stmt, ...]
    decorators: tuple[Expr, ...] = ()
    docstring: Constant | None = None


class Evaluate(Node, frozen=True):
    value: Expr


class Assign(Node, frozen=True):
    targets: tuple[Expr, ...]
    value: Expr | None
    """None for a bare annotation."""
    annotation: Expr | None = None


class Augment(Node, frozen=True):
    """`target += value` has the operator `+`."""

    target: Expr
    operator: str
    value: Expr


class Delete(Node, frozen=True):
    target: Expr


class Import(Node, frozen=True):
    """One name of an import statement.

    `import a.b` binds `a` to module `a`; `import a.b as c` binds `c` to module `a.b`;
    `from ..a import b as c` binds `c` to member `b` of module `a` at level 2. A star import binds `*`.
    """

    binds: str
    module: str
    member: str | None = None
    level: int = 0


class Global(Node, frozen=True):
    names: tuple[str, ...]
    nonlocal_: bool = False


class If(Node, frozen=True):
    """An `if` with its `elif` arms. A `match` is lowered to one, with Opaque tests for complex patterns."""

    arms: tuple[tuple[Expr, tuple[Stmt, ...]], ...]
    otherwise: tuple[Stmt, ...] = ()


class For(Node, frozen=True):
    target: Expr
    iterable: Expr
    body: tuple[Stmt, ...]
    otherwise: tuple[Stmt, ...] = ()


class While(Node, frozen=True):
    test: Expr
    body: tuple[Stmt, ...]
    otherwise: tuple[Stmt, ...] = ()


class With(Node, frozen=True):
    items: tuple[tuple[Expr, Expr | None], ...]
    """Each context manager, and its `as` target."""
    body: tuple[Stmt, ...]


class Try(Node, frozen=True):
    body: tuple[Stmt, ...]
    """With the `else` block at its end."""
    handlers: tuple[tuple[Stmt, ...], ...]
    """`except E as name` starts with an assignment of an Opaque to the name."""
    final: tuple[Stmt, ...] = ()
    catches: tuple[tuple[str, ...], ...] = ()
    """For each handler, the last names of its classes. A bare `except` has none."""


class Return(Node, frozen=True):
    value: Expr | None


class Jump(Node, frozen=True):
    kind: Literal["break", "continue", "raise"]


Expr = (
    Constant
    | Text
    | Name
    | Library
    | Attribute
    | Subscript
    | Slice
    | Starred
    | Call
    | Display
    | DictDisplay
    | Comprehension
    | Operation
    | Unary
    | Compare
    | Conditional
    | Walrus
    | Yield
    | Opaque
    | Function
)
Stmt = (
    Function
    | Class
    | Evaluate
    | Assign
    | Augment
    | Delete
    | Import
    | Global
    | If
    | For
    | While
    | With
    | Try
    | Return
    | Jump
)
Body = tuple[Stmt, ...]
