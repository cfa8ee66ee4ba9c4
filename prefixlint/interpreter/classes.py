"""The class hierarchy of the project. Members are found by name, and parsed only when they are used."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from prefixlint.index import imports
from prefixlint.interpreter.routines import Routine
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import dotted, statements

if TYPE_CHECKING:
    from prefixlint.interpreter.world import World

Field = tuple[ir.Assign, Definition]
"""A statement of a class body, and the definition that holds it."""

_NO_BEHAVIOUR = ("abc.", "typing.Generic", "typing.Protocol", "typing_extensions.Protocol")


class ClassInfo:
    def __init__(self, world: World, definition: Definition, inline: ir.Class | None) -> None:
        """`inline` is a class inside `definition`. Without it, the definition is the class."""
        self.world = world
        self.definition = definition
        self.inline = inline
        self.name: str = inline.name if inline else definition.name
        self._members: dict[str, Routine | Field | ClassInfo | None] = {}
        self._overrides: dict[str, list[tuple[ClassInfo, Routine | Field | ClassInfo]]] = {}

    @cached_property
    def node(self) -> ir.Class | None:
        return self.inline or next(
            (node for node in self.definition.code() if isinstance(node, ir.Class)), None
        )

    @cached_property
    def _bases(self) -> list[ClassInfo | str]:
        bases: list[ClassInfo | str] = []
        for base in self.node.bases if self.node else ():
            found = imports.resolve(self.world.project, self.definition.module, dotted(base))
            if isinstance(found, Definition) and found.kind == "class":
                bases.append(self.world.class_info(found))
            elif isinstance(found, str) and not found.startswith(_NO_BEHAVIOUR):
                bases.append(found)
        return bases

    @cached_property
    def lineage(self) -> list[ClassInfo]:
        """The class and its bases in the project. A shared base comes after all that extend it."""
        order: list[ClassInfo] = []

        def visit(info: ClassInfo, trail: tuple[ClassInfo, ...]) -> None:
            if info not in trail and info not in order:
                for base in reversed(info._bases):
                    if isinstance(base, ClassInfo):
                        visit(base, (*trail, info))
                order.append(info)

        visit(self, ())
        return order[::-1]

    @cached_property
    def library_bases(self) -> list[str]:
        return [base for info in self.lineage for base in info._bases if isinstance(base, str)]

    def extends(self, *endings: str) -> bool:
        return any(base.endswith(endings) for base in self.library_bases)

    @cached_property
    def subclasses(self) -> list[ClassInfo]:
        world = self.world
        found = map(
            world.project.definition_at, () if self.inline else world.index.subclasses(self.definition.site)
        )
        return [world.class_info(one) for one in found if one and one.kind == "class"]

    def overrides(self, name: str) -> list[tuple[ClassInfo, Routine | Field | ClassInfo]]:
        """The members of this name that subclasses define, each with its class."""
        if name not in self._overrides:
            self._overrides[name] = [(info, member) for info in self.subclasses if (member := info.own(name))]
        return self._overrides[name]

    def own(self, name: str) -> Routine | Field | ClassInfo | None:
        if name not in self._members:
            self._members[name] = self._find(name)
        return self._members[name]

    def _find(self, name: str) -> Routine | Field | ClassInfo | None:
        found: list[Routine | Field | ClassInfo] = []
        for holder in [self.definition] if self.inline else self.definition.binding(name):
            if not self.inline and holder.name == name:
                is_class = holder.kind == "class"
                found.append(self.world.class_info(holder) if is_class else self.world.routine(holder))
                continue
            for node in statements(self.inline.body if self.inline else holder.code()):
                if isinstance(node, ir.Function) and node.name == name:
                    found.append(self.world.routine(holder, node))
                elif isinstance(node, ir.Assign) and any(dotted(target) == name for target in node.targets):
                    found.append((node, holder))
        secondary = {"setter", "deleter", "overload"}
        usable = [item for item in found if not (isinstance(item, Routine) and item.decorators & secondary)]
        return usable[-1] if usable else None

    def lookup(
        self, name: str, after: ClassInfo | None = None
    ) -> tuple[ClassInfo, Routine | Field | ClassInfo] | None:
        """The member that an instance sees, and the class that defines it. `after` is for `super()`."""
        start = self.lineage.index(after) + 1 if after in self.lineage else 0
        for info in self.lineage[start:]:
            if member := info.own(name):
                return info, member
        return None

    @cached_property
    def methods(self) -> list[Routine]:
        if self.inline:
            nodes = [node for node in self.inline.body if isinstance(node, ir.Function)]
            return [self.world.routine(self.definition, node) for node in nodes]
        return list(map(self.world.routine, self.definition.members_holding("function")))

    def setter(self, name: str) -> tuple[ClassInfo, Routine] | None:
        """The method that an assignment to a property runs, and the class that defines it."""
        for info in self.lineage:
            if info.inline or info.definition.members_holding("function", f"@{name}.setter"):
                found = (one for one in info.methods if one.name == name and "setter" in one.decorators)
                if method := next(found, None):
                    return info, method
        return None

    def writers_of(self, field: str) -> list[Routine]:
        """The class's own methods that assign or change a field."""
        if self.inline:
            return [method for method in self.methods if f"self.{field}" in method.changed]
        return list(map(self.world.routine, self.definition.methods_changing(field)))

    @cached_property
    def assignments(self) -> list[ir.Assign]:
        """The assignments and bare annotations of the class's own body."""
        own = (node for one in self.definition.members_holding("statement") for node in one.code())
        return [node for node in (self.inline.body if self.inline else own) if isinstance(node, ir.Assign)]

    @cached_property
    def field_order(self) -> list[str]:
        """The positional parameters of a generated constructor."""
        nodes = (node for info in reversed(self.lineage) for node in info.assignments)
        fields = (node for node in nodes if node.annotation and "ClassVar" not in dotted(node.annotation))
        return list(dict.fromkeys(dotted(node.targets[0]) for node in fields))

    def declared_with(self, option: str, setting: bool) -> set[str]:
        """The fields whose declaration sets an option, as `field(repr=False)` does."""
        nodes = (node for info in self.lineage for node in info.assignments)
        given = (
            (node, dict(node.value.keywords).get(option)) for node in nodes if isinstance(node.value, ir.Call)
        )
        return {
            dotted(node.targets[0])
            for node, one in given
            if isinstance(one, ir.Constant) and one.value is setting
        }
