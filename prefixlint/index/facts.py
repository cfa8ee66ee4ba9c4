"""What the index keeps of one file: for each function, class and module body, where its values go.

The order of statements is dropped. In

    text = HEADER
    if debug:
        text += f"Now: {now()}"

`text` has two writes, and either may be its value. Positions are offsets into the file's text.
"""

from __future__ import annotations

from typing import Literal

from msgspec import Raw, Struct


class _Fact(Struct, array_like=True, gc=False, eq=False):
    pass


class Word(_Fact, tag=0):
    """A short string, which may be a role, a key or the end of a URL."""

    text: str


class Attr(_Fact, tag=1):
    """`base.name`, or with `is_key`, `base["name"]` and `base.get("name")`."""

    base: Term
    name: str
    is_key: bool = False


class Item(_Fact, tag=2):
    """`base[key]`, where the key is not a written string."""

    base: Term
    key: Term
    kind: Literal["member", "last", "slice"]
    start: int
    end: int


class Group(_Fact, tag=3):
    """A value made of its parts. `either` is one of them, and `sum` their concatenation or arithmetic."""

    kind: Literal["list", "tuple", "set", "either", "sum"]
    parts: list[Term]


class Text(_Fact, tag=4):
    """A string with this many written characters, and the values in its slots."""

    length: int
    slots: list[Term]


class Entry(_Fact):
    """An argument, an entry of a dict or a result. The name is empty, a keyword or key, `*` or `**`."""

    name: str
    value: Term
    start: int
    end: int


class Table(_Fact, tag=5):
    entries: list[Entry]
    start: int
    end: int


class Nested(_Fact, tag=6):
    """The function or class that is this unit of the file."""

    number: int


Term = str | int | Word | Attr | Item | Group | Text | Table | Nested | None
"""A `str` is a variable, an `int` the result of that call of the unit, and None a value of no interest."""


class Call(_Fact):
    callee: Term
    arguments: tuple[Entry, ...]
    start: int
    end: int
    is_statement: bool = False
    """Its result is dropped."""

    @property
    def name(self) -> str:
        """`f` for both `f()` and `a.f()`. Empty for a call of any other expression."""
        callee = self.callee
        return callee.name if type(callee) is Attr else callee if type(callee) is str else ""

    @property
    def receiver(self) -> Term:
        """The `a` of `a.f()` and `a[key]()`."""
        return getattr(self.callee, "base", None)


WriteKind = Literal["set", "member", "grow", "put", "count", "drop"]
"""`x = v`; `for x in v`; `x += v`; `x.append(v)` or `x[k] = v`; `x += 1`; `x.pop()` or `del x[k]`."""


class Write(_Fact):
    """`name.a["b"] = value` has the keys `a` and `b`, the field `name.a`, and the inner key `b`."""

    kind: WriteKind
    name: str
    keys: tuple[str, ...]
    field: Attr | None
    inner: tuple[str, ...]
    value: Term
    start: int
    end: int
    """Of the value, or of the target where there is none."""
    types: tuple[str, ...] = ()
    is_at_start: bool = False
    """It inserts into a list, or replaces one of its members."""
    is_of_the_last: bool = False
    """It changes the last member of a list."""


class Parameter(_Fact):
    name: str
    kind: Literal["positional", "keyword", "args", "kwargs"]
    types: tuple[str, ...]
    """The dotted names in its annotation. One that stands in `type[...]` starts with `type:`."""
    default: Term
    is_required: bool


class Loop(_Fact):
    start: int
    end: int
    """Of its body."""
    ends_on_success: bool
    """Its first pass that does not fail is its last, as in a loop that retries."""
    breaks: bool


class Import(_Fact):
    module: str
    member: str | None
    level: int


class UnitFacts(_Fact):
    """The body of a module, class, function or lambda, without the units inside it."""

    kind: Literal["module", "class", "function"]
    name: str
    parent: int
    start: int
    end: int
    parameters: list[Parameter] = []
    decorators: list[Term] = []
    types: tuple[str, ...] = ()
    """The bases of a class, or the names in a function's return annotation."""
    writes: list[Write] = []
    calls: list[Call] = []
    results: list[Entry] = []
    loops: list[Loop] = []
    imports: dict[str, Import] = {}
    stars: list[Import] = []
    outer_names: list[str] = []
    """Declared `global` or `nonlocal`."""


class FileFacts(_Fact):
    """Each unit stays packed until it is asked for. The first is the module's own body."""

    units: list[Raw]
    spans: list[tuple[int, int]]
    uses: dict[str, list[int]]
    """For each attribute, key and name that is not a local variable, the units that mention it."""
    writes: dict[str, list[int]]
    """Of those units, the ones that bind or change a variable or a field of that name."""
    defines: dict[str, list[int]]
    """For each name, the methods that have it."""
