"""What the interpreter computes with.

Values are compared by identity. Text and sequences are both runs of items, in which a Branch or a Repeat
stands for what depends on the path taken or on a loop.

Code that runs on every step tests `type(x) is C`, since msgspec's metaclass makes `isinstance` several times
slower.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING, Literal, cast, final

from msgspec import Struct, field
from msgspec.structs import replace

from prefixlint.model.lifetime import Period
from prefixlint.model.request import BEYOND_BUDGET, Hole
from prefixlint.model.site import Site

if TYPE_CHECKING:
    from prefixlint.interpreter.classes import ClassInfo
    from prefixlint.interpreter.frame import Frame
    from prefixlint.interpreter.routines import Routine
    from prefixlint.source import ir
    from prefixlint.source.module import Module

NOWHERE = Site("", 0, 0, 0, 0)


class Value(Struct, eq=False):
    def __repr__(self) -> str:
        # The default would print the whole graph of values.
        return f"<{type(self).__name__}>"


class Const(Value):
    value: str | int | float | bool | None
    site: Site = NOWHERE
    whole: Site | None = None
    """For a stretch cut from a longer text, where all of that is written."""


class RoleSwitch(Value):
    """In a template, the point at which another message starts."""

    role: str
    site: Site


class Missing(Value):
    """A key, argument or variable that one path lacks."""


class Concat(Value):
    parts: Items


class Placed(Value):
    """Text at the point where it is put into other text, or handed on."""

    value: Value
    site: Site
    label: str = ""
    """What the source calls it there."""
    among_words: bool = False
    """The text around it has words, so this is a place in a prompt and not a step in formatting."""
    given: Value | None = None
    """The value before it was turned into text. It shows that one text was built from another."""


class Dumped(Value):
    """Opens the text of a dump, and holds what was dumped: the body of an HTTP request is read from that."""

    source: Value
    site: Site


class Volatile(Value):
    hole: Hole
    form: Literal["opaque", "moment", "iso", "iso parts", "text", "seconds"] = "opaque"
    """How a clock is held, which decides what an attribute, a slice or a division keeps of it."""
    whole: Period | None = None
    """How often a clock changes once its fraction of a second, or of a quotient, is dropped."""


UnknownOrigin = Literal[
    "library", "setting", "parameter", "input", "question", "loop", "derived", "computed", "either", "opaque"
]
"""`derived` is an attribute, item or result of a `base`. `computed` is a pure function of some `inputs`, and
`either` is one of them."""


class ReasonCode(StrEnum):
    """The reasons of an `Unknown` on which decisions depend. Any other reason is only shown."""

    OUT_OF_BUDGET = BEYOND_BUDGET
    LOOP_ITEM = "the item of the loop that sends"
    CLASS_OF_OBJECT = "the class of the object"
    ARGUMENT = "an argument whose callers are not seen"
    HANDLER_ARGUMENT = "an argument of a request handler"
    CHAIN = "a chain of a framework's steps"


class Form(Enum):
    """What an unknown value is declared or seen to be."""

    LIST = auto()
    DICT = auto()
    SET = auto()
    INT = auto()
    TEXT = auto()
    TURN = auto()
    """A message that follows the system message: see `roles`."""
    HEAD = auto()
    """The first members of a list, as in `x[:5]`."""


class Shape(Struct, frozen=True, eq=False):
    """What is known of a value whose content is not."""

    form: Form | None = None
    element: ClassInfo | None = None
    """The class that the source declares for its members."""
    cause: Hole | None = None
    """Why the order or the start of its members changes."""


class Unknown(Value):
    """A value that was not worked out: why not, and where it comes from."""

    reason: ReasonCode | str
    site: Site
    origin: UnknownOrigin = "opaque"
    name: str = ""
    """A dotted name without its calls. It starts with the import name if `is_library`."""
    is_library: bool = False
    base: Value | None = None
    arguments: Arguments | None = None
    """Set on the result of a call."""
    inputs: tuple[Value, ...] = ()
    shape: Shape = Shape()
    children: dict[str, Unknown] | None = None
    """Its attributes and items that have been read: see `derived`."""
    shadow: Cell | None = None
    """A list or dict that stands in for it once the code has changed it, and holds those changes."""


class Fork(Struct, eq=False):
    """A point at which the code goes one of several ways. Values that share it go the same way."""

    kind: Literal["condition", "caller", "variant"]
    site: Site
    test: Value | None = None
    """The first arm is taken when it is true."""
    callers: tuple[Site, ...] = ()
    node: ir.Expr | None = None
    present: frozenset[tuple[str, int]] = frozenset()
    """Names that are not None, each with the arm on which that holds."""


class Choice(Value):
    fork: Fork
    arms: tuple[Value, ...]


@final
class Branch(Struct, eq=False):
    fork: Fork
    arms: tuple[Items, ...]


@final
class Repeat(Struct, eq=False):
    items: Items
    cause: Hole | None = None
    """Why the order or the start of the run changes."""
    source: Value | None = None
    """The unseen collection that it runs over."""
    grows_here: bool = False
    """Added by the loop that sends the request."""
    backwards: bool = False
    site: Site | None = None
    """The `for` statement that makes it."""


@final
class Spread(Struct, eq=False):
    """The members of a value that has not been worked out yet."""

    value: Value


Item = Value | Branch | Repeat | Spread
Items = tuple[Item, ...]
_NOT_VALUES = frozenset({Branch, Repeat, Spread})


class Tuple(Value):
    items: Items
    site: Site


class Entries(Struct, eq=False):
    known: dict[Hashable, Value] = field(default_factory=dict)
    pairs: Items = ()
    """Entries under keys that are not known, as Tuples."""
    bases: tuple[Value, ...] = ()
    """Unseen mappings that were merged in."""
    order: Hole | None = None
    """Why the order of the keys changes."""


Content = Items | Entries


class Cell(Value):
    """Something mutable. Its content is in the store, so that aliases see each other's changes."""

    site: Site
    initial: Content
    born: int
    run: Run | None
    """`born` is the step at which it was made, in the course of `run`."""
    settled: tuple[tuple[Run, Content], ...] = ()
    """The content that each lazy value which made it left in it."""


class List(Cell):
    kind: Literal["list", "set", "buffer"] = "list"
    window: Hole | None = None
    """Set on a deque with a maximum length."""


class Dict(Cell):
    factory: Value | None = None
    """Set on a `defaultdict`."""


class Instance(Cell, kw_only=True):
    """Its content holds the fields assigned on this path. The rest are worked out on demand."""

    cls: ClassInfo
    arguments: Arguments | None
    """None where the construction was not seen: the object may then be of a subclass."""
    maker: Frame
    store: dict[Cell, Content]
    """As it was when the object was made."""
    fields: dict[str, Value] = field(default_factory=dict)
    parameters: dict[Routine, dict[str, Value]] = field(default_factory=dict)
    name: str = ""
    """What the source calls an object whose construction was not seen."""
    is_lent: bool = False
    """It was handed to a function of the project that is not known, such as a hook, which may change it."""


class Function(Value):
    routine: Routine
    closure: Frame
    owner: ClassInfo | None = None
    receiver: Value | None = None
    defined: Frame | None = None
    """For a nested function with defaults, the closure as it was when they were made."""
    is_bare: bool = False
    """It is called without its decorators, as from inside one of them."""


class Class(Value):
    info: ClassInfo


class ModuleValue(Value):
    module: Module


class FilePath(Value):
    """A path that is known: relative to the project root, or as the source spells it."""

    path: str
    site: Site
    anchored: bool


class Native(Value):
    """A callable or object that the interpreter models itself."""

    call: Callable[[Arguments], Value] | None = None
    attribute: Callable[[str, Site], Value] | None = None
    bound: Arguments | None = None
    """Of a `functools.partial`: the function, and then the arguments that it was given ahead."""


class Run(Struct, eq=False, gc=False):
    """The computing of one lazy value. Cells refer to this and not to the value, which can then be freed."""

    parent: Run | None
    born: int
    """The step at which the value was defined, in the course of `parent`."""


class Lazy(Value):
    """Work that is put off until a prompt needs it, with the state in which it must be done."""

    compute: Callable[..., Value]
    given: tuple[object, ...]
    """The arguments of `compute`."""
    store: dict[Cell, Content]
    taken: dict[Fork, int]
    run: Run
    expr: ir.Expr | None = None
    result: Value | None = None
    active: bool = False
    costly: bool = False
    """A probe has already given up on it."""
    least_cost: int = 0
    """The expressions after which an attempt has given up on it."""


class Arguments(Struct, eq=False):
    site: Site
    frame: Frame
    positional: tuple[Value, ...] = ()
    keywords: dict[str, Value] = field(default_factory=dict)
    rest: tuple[Value, ...] = ()
    """Unseen `*args` and `**kwargs`."""
    node: ir.Call | None = None

    def get(self, position: int | None, keyword: str = "") -> Value | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return self.keywords.get(keyword)

    def values(self) -> tuple[Value, ...]:
        return (*self.positional, *self.keywords.values(), *self.rest)

    def after(self, bound: Arguments) -> Arguments:
        """These arguments, with those that were given to `functools.partial` along with the function."""
        positional = (*bound.positional[1:], *self.positional)
        return replace(self, positional=positional, keywords=bound.keywords | self.keywords)

    def only(self, *positional: Value) -> Arguments:
        """Other arguments for a call made at the same place."""
        return Arguments(self.site, self.frame, positional)


MISSING = Missing()
NONE = Const(None)
EMPTY = Const("")


def leaves(items: Items) -> Iterator[Value]:
    """Every value in a run of items, on whatever path."""
    for item in items:
        if type(item) is Branch:
            for arm in item.arms:
                yield from leaves(arm)
        elif type(item) is Repeat:
            yield from leaves(item.items)
        elif type(item) is Spread:
            yield item.value
        else:
            yield item


def map_items(items: Items, convert: Callable[[Value], Items]) -> Items:
    """Replace each value, keeping the branches and repeats around it. There must be no Spread."""
    result: list[Item] = []
    for item in items:
        if type(item) is Branch:
            result.append(Branch(item.fork, tuple(map_items(arm, convert) for arm in item.arms)))
        elif type(item) is Repeat:
            result.append(replace(item, items=map_items(item.items, convert)))
        elif isinstance(item, Value):
            result.extend(convert(item))
    return tuple(result)


def written_at(value: Value, otherwise: Site = NOWHERE) -> Site:
    """The site of the expression behind a lazy value."""
    return value.expr.site if isinstance(value, Lazy) and value.expr else otherwise


def plain(items: Items) -> list[Value] | None:
    """The items as a list of values, or None if any is a Branch, a Repeat or a Spread."""
    return cast("list[Value]", list(items)) if _NOT_VALUES.isdisjoint(map(type, items)) else None


def as_index(value: Value | None) -> int | None:
    """The integer that a value is, or None if it is anything else."""
    return value.value if isinstance(value, Const) and isinstance(value.value, int) else None


def computed(site: Site, *inputs: Value, name: str = "") -> Unknown:
    return Unknown("computed from other values", site, "computed", name, inputs=inputs)


def derived(base: Unknown, name: str, site: Site) -> Unknown:
    """An attribute or item of an unknown value: the same one each time, so that it can be mutated."""
    if base.children is None:
        base.children = {}
    if name not in base.children:
        dotted = f"{base.name}.{name}" if base.name and name else base.name or name
        base.children[name] = Unknown(base.reason, site, "derived", dotted, base.is_library, base)
    return base.children[name]


def library(name: str, site: Site) -> Unknown:
    return Unknown("comes from a library", site, "library", name, True)


def calls_behind(callee: Value | None) -> Iterator[Unknown]:
    """The calls that made a receiver, the latest first."""
    while isinstance(callee, Unknown):
        if callee.arguments is not None:
            yield callee
        callee = callee.base


def reshaped(value: Unknown, **changes: Form | Hole | None) -> Unknown:
    """A copy of an unknown value, with these fields of its shape changed."""
    return replace(value, shape=replace(value.shape, **changes))
