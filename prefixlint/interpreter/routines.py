"""A function of the project, with what can be told from its text before it is parsed."""

from __future__ import annotations

import re
from functools import cached_property

from prefixlint.source import ir, mutations
from prefixlint.source.module import Definition
from prefixlint.source.syntax import dotted

_DECORATOR = re.compile(r"^[ \t]*@[ \t]*([\w.]+)", re.MULTILINE)
_CACHING = re.compile(r"cache|memoi[sz]e|singleton")
_STATEMENT_CALL = re.compile(r"\n[ \t]++(?:await )?+(?!log|print)((?:super\(\))?+[\w.]++)\(([^()]*+)")


class Routine:
    def __init__(self, definition: Definition | None, inline: ir.Function | None = None) -> None:
        """`inline` is a function inside `definition` or a template. Without it, the definition is one."""
        self.definition = definition
        self.inline = inline
        # Routines are shared between tasks, so one in a class's header must not read the class's body.
        self._holder = definition if definition and definition.kind != "class" else None
        self.text = self._holder.text if self._holder else ""
        self.name: str = inline.name if inline else definition.name if definition else ""

    @property
    def node(self) -> ir.Function | None:
        """None if it cannot be parsed. It is asked for anew, so that each root records that failure."""
        if self.inline or not self.definition:
            return self.inline
        code = self.definition.code()
        return code[0] if code and type(code[0]) is ir.Function else None

    @cached_property
    def line_count(self) -> int:
        if self.inline:
            return self.inline.site.end_line - self.inline.site.line + 1
        return self.text.count("\n") + 1

    @cached_property
    def decorators(self) -> frozenset[str]:
        """The last part of each decorator's name."""
        if self.inline:
            names = [dotted(decorator) for decorator in self.inline.decorators]
        else:
            header = mutations.FUNCTION_HEADER.search(self.text)
            names = _DECORATOR.findall(self.text, 0, header.start() if header else 0)
        return frozenset(name.rpartition(".")[2] for name in names)

    @property
    def is_property(self) -> bool:
        return any(name.endswith("property") or name == "computed_field" for name in self.decorators)

    @cached_property
    def is_cached(self) -> bool:
        return any(_CACHING.search(name) for name in self.decorators)

    @cached_property
    def is_abstract(self) -> bool:
        if "abstractmethod" in self.decorators:
            return True
        last = self.text.rstrip().rpartition("\n")[2].strip()
        is_stub = last.endswith((": ...", '"""')) or last in ("...", "pass") or "NotImplementedError" in last
        return (
            not self.inline
            and is_stub
            and not re.search(r"^\s*(?:return|yield) |=\s*f?\"\"\"", self.text, re.M)
        )

    @cached_property
    def code(self) -> str:
        """The text with its strings and comments blanked."""
        return self._holder.mask if self._holder else ""

    @cached_property
    def returns_itself(self) -> bool:
        return self.code.rstrip().endswith("return self")

    @cached_property
    def changed(self) -> frozenset[str]:
        """The variables whose objects it changes, and the fields (`self.name`) that it changes or sets."""
        return mutations.changed_in(self.code)

    @cached_property
    def parameters(self) -> list[str]:
        if self.inline:
            return [parameter.name for parameter in self.inline.parameters]
        return mutations.parameters_in(self.code)

    @cached_property
    def changed_parameters(self) -> list[str]:
        return mutations.changed_among(self.parameters, self.code)

    @cached_property
    def relays(self) -> list[mutations.Relay]:
        return [] if self.inline else mutations.relays_of(self.parameters, self.code)

    @cached_property
    def effect_calls(self) -> list[tuple[str, str]]:
        """The calls that open a line, each with the start of its arguments."""
        return _STATEMENT_CALL.findall(self.code)

    @cached_property
    def own_calls(self) -> frozenset[str]:
        """The methods of its own object that it calls for their effect."""
        parts = (callee.rpartition(".") for callee, _ in self.effect_calls)
        return frozenset(name for receiver, _, name in parts if receiver in ("self", "super()"))

    @property
    def may_change_objects(self) -> bool:
        return bool(self.inline or self.changed or self.effect_calls or "+=" in self.code)
