"""Snippets that are moved out of one text, written as an f-string for the place where they arrive.

The values in them must mean the same there. So a local variable is replaced by its value, a parameter by its
argument, and a missing import is added.
"""

import re
import textwrap
from collections.abc import Mapping, Sequence

import libcst as cst
from msgspec import Struct

from prefixlint.fixes import layout, variables
from prefixlint.fixes.code import Code, within
from prefixlint.fixes.edits import Edit, Refusal
from prefixlint.fixes.snippets import Snippet
from prefixlint.fixes.syntax import (
    always_precedes,
    binder,
    block_of,
    is_dotted_name,
    is_variable,
    spelling,
    statement_of,
)
from prefixlint.fixes.template import Template
from prefixlint.index.symbols import Variable

_FIELD = re.compile(r"\$?\{\{?\s*(?P<name>\w+)(?P<spec>[!:][^{}]*+)?\s*\}\}?|\$(?P<bare>\w+)")
_ATOMS = (cst.Name, cst.Attribute, cst.Call, cst.Subscript, cst.BaseString, cst.BaseNumber)


class SlotValue(Struct, frozen=True):
    node: cst.CSTNode
    spec: str = ""
    """What follows it in its slot: `!r`, `:%H:%M`."""


class Way(Struct, frozen=True):
    """An expression that holds a text, and how the text came to it."""

    node: cst.CSTNode
    calls: tuple[tuple[cst.FunctionDef, cst.Call], ...] = ()
    """The functions that returned it, the innermost first, each with its call."""
    is_kept: bool = False
    """It was stored, and is read at other times than it is made."""
    entered: cst.CSTNode | None = None
    """Where it first stands in the present unit."""


def slot_name(template: Template, at: int) -> tuple[str, str]:
    """The name and the format of a slot of a template."""
    field = _FIELD.fullmatch(template.text, *template.slots[at].span)
    if field is None:
        raise Refusal("its slot in the template is more than a name")
    return field["name"] or field["bare"], field["spec"] or ""


def parts_of(
    code: Code, template: Template, snippets: Sequence[Snippet], given: Mapping[str, cst.CSTNode]
) -> list[str | SlotValue]:
    """The snippets as plain text and values. `given` has what fills the slots of a template."""
    parts: list[str | SlotValue] = []
    for start, end in (snippet.span for snippet in snippets):
        view = template.view
        indent = view[view.rfind("\n", 0, start) + 1 : start]
        text = textwrap.dedent((indent if indent.isspace() else "") + view[start:end])
        if re.search(r"[{}\\]", text):
            raise Refusal("its passage holds braces or escapes, which would have to be written anew")
        runs = re.split("[\x01-\x05]", text)
        parts += ["\n\n" * bool(parts) + runs[0]]
        for at, run in zip((at for at in template.slots if start <= at < end), runs[1:], strict=True):
            parts += [_value(code, template, at, given), run]
    return parts


def _value(code: Code, template: Template, at: int, given: Mapping[str, cst.CSTNode]) -> SlotValue:
    slot = template.slots[at]
    if slot.node is None:
        name, spec = slot_name(template, at)
        if name not in given:
            raise Refusal(f"what fills `{name}` is not written in the call that fills the template")
        return SlotValue(given[name], spec)
    spec = template.text[code.outer_span(slot.node.expression)[1] : slot.span[1] - 1]
    if slot.node.equal or "{" in spec:
        raise Refusal("its slot prints its own source, or has a format that is computed")
    return SlotValue(slot.node.expression, spec)


class MovedText:
    """Text and values, as source code that means the same at `target`."""

    def __init__(
        self, code: Code, parts: Sequence[str | SlotValue], way: Way, target: cst.CSTNode, *, is_clock: bool
    ) -> None:
        """A clock may be read at any time. Any other value must be made just as often as before."""
        self._code, self._way, self._target, self._is_clock = code, way, target, is_clock
        self._home = variables.unit(code, target)
        self._nodes = [part.node for part in parts if isinstance(part, SlotValue)]
        self.edits: list[Edit] = []
        """Imports that it needs, and assignments and imports that nothing needs any more."""
        entered = way.entered or way.node
        # The question is often added to the history just before the call that has the system text.
        is_just_before = block_of(code, entered) is block_of(code, target) and always_precedes(
            code, target, entered
        )
        is_plain = always_precedes(code, entered, statement_of(code, entered))
        if not (always_precedes(code, entered, target) or (is_just_before and is_plain)):
            raise Refusal("it is put into the prompt only on some paths")
        loops = (each for each in code.ancestors(target) if isinstance(each, cst.For | cst.While))
        self._is_later = way.is_kept or any(each not in code.ancestors(entered) for each in loops)
        self._parts = [part if isinstance(part, str) else (self._slot(part),) for part in parts]

    def _slot(self, value: SlotValue) -> str:
        source = self._spelt(value.node)
        if re.search(r"[\n\\#]", source):
            raise Refusal("its expression cannot stand in an f-string")
        needs_brackets = not isinstance(value.node, _ATOMS) and re.search(r"[:!{]", source)
        return f"{{({source}){value.spec}}}" if needs_brackets else f"{{{source}{value.spec}}}"

    def _spelt(self, node: cst.CSTNode) -> str:
        code = self._code
        if self._is_later and not self._is_clock and within(node, cst.Call):
            raise Refusal("it would be made again for each request")
        if within(node, cst.Await) and variables.unit(code, node) is not self._home:
            raise Refusal("it is awaited, in another function than the user's message")
        source, (start, _) = code.text(node), code.outer_span(node)
        names = (
            n
            for n in within(node, cst.Name)
            if is_variable(code, n) and not variables.comprehension_of(code, n)
        )
        for name in sorted(names, key=code.span, reverse=True):
            first, last = (at - start for at in code.span(name))
            source = source[:first] + self._name(name, is_whole=name is node) + source[last:]
        return source

    def _name(self, name: cst.Name, *, is_whole: bool) -> str:
        code = self._code
        meant = variables.symbol(code, name)
        if name.value in ("None", "True", "False"):
            return name.value
        if code.index.is_global(meant) and variables.unit(code, name) is not self._home:
            return self._global(name)
        if not isinstance(meant, Variable) or code.index.symbol(self._home, [name.value]) == meant:
            self._check_unchanged(name)
            return name.value
        value = self._replacement(name, meant)
        source = self._spelt(value) if value else "self"
        return source if is_whole or value is None or isinstance(value, _ATOMS) else f"({source})"

    def _check_unchanged(self, name: cst.Name) -> None:
        code = self._code
        first, last = sorted((code.span(name)[0], code.span(self._target)[1]))
        for each in variables.occurrences(code, name) if variables.unit(code, name) is self._home else ():
            parent, called = code.parent(each), code.method_called_on(each)
            is_set = isinstance(parent, cst.Subscript | cst.Attribute) and binder(code, parent)
            is_mutated = called and isinstance(code.parent(called[1]), cst.Expr) and name.value != "self"
            is_between = first < code.span(each)[0] < last and variables.unit(code, each) is self._home
            if is_between and (binder(code, each) or is_set or is_mutated):
                raise Refusal(f"`{name.value}` changes before the user's message is made")

    def _replacement(self, name: cst.Name, meant: Variable) -> cst.CSTNode | None:
        """What stands for a variable of a function that the text has left. None for the same `self`."""
        code = self._code
        call, function = next(
            ((c, f) for f, c in self._way.calls if variables.unit(code, f) is meant.unit), (None, None)
        )
        bound = variables.binders(code, name)
        if call and function and len(bound) == 1 and isinstance(bound[0], cst.Param):
            if name.value == meant.unit.receiver:
                value = call.func.value if isinstance(call.func, cst.Attribute) else None
            else:
                given = variables.arguments(code, call, function)
                value = None if given is None else given.get(name.value, bound[0].default)
            # The argument stays in the call, so it must be one that can be evaluated twice.
            is_repeatable = (
                value and (not within(value, cst.Call) or self._is_clock) and spelling(value) != "super"
            )
            if value and is_repeatable:
                return value
        elif name.value == meant.unit.receiver == self._home.receiver == "self" and self._way.is_kept:
            return None
        elif len(bound) == 1 and (written := variables.value_of(code, name)) is not name:
            is_only_read = len(variables.reads(code, name)) == 1
            removal = layout.remove_statement(code, bound[0]) if is_only_read else None
            if (removal or self._is_clock) and always_precedes(code, written, name):
                self.edits += [removal] if removal else []
                self._nodes += [written] if removal else []
                return written
        raise Refusal(f"`{name.value}` is not at hand where the user's message is made")

    def _global(self, name: cst.Name) -> str:
        code, word = self._code, name.value
        meant, there = variables.symbol(code, name), code.index.symbol(self._home, [word])
        if there == meant:
            return word
        own = variables.unit(code, name)
        source = own.home_of(word).facts.imports.get(word)
        parent = code.parent(name)
        # `import a.b` binds only `a`, so the statement cannot be told from the name.
        is_nested = isinstance(parent, cst.Attribute) and f"import {spelling(parent)}" in code.home(name).text
        if there is None and source and isinstance(meant, str) and not is_nested:
            statement = (
                f"from {source.module} import {source.member}" if source.member else f"import {source.module}"
            )
            alias = f" as {word}" if word != (source.member or source.module) else ""
            self.edits.append(layout.add_import(code, self._target, statement + alias))
        elif (
            there is None
            and isinstance(meant, Variable)
            and meant.name == word
            and (module := self._spelling_of(meant))
        ):
            self.edits.append(layout.add_import(code, self._target, f"from {module} import {word}"))
        else:
            raise Refusal(f"`{word}` is not at hand where the user's message is made")
        is_gone = all(
            any(first <= at < last for first, last in map(code.span, self._nodes))
            or (tree := code.tree(path, at)) is None
            or not is_variable(code, tree.names[at])
            for path, at in variables.mentions(code, word, [own.file.module.path])
        )
        if source and is_gone and is_dotted_name(name):
            self.edits += filter(None, [layout.remove_import(code, name)])
        return word

    def _spelling_of(self, variable: Variable) -> str:
        """How the target's file already names the variable's module, so that no import cycle is added."""
        top = self._home.file.unit()
        for source in top.facts.imports.values():
            if (
                source.member
                and self._code.index.symbols.files.imported(source, top) is variable.unit.file.module
            ):
                return "." * source.level + source.module
        return ""

    def source(self, quote: str, lead: str = "", indent: str | None = None) -> str | None:
        """The inside of an f-string. None if a value holds its quote. With `indent`, lines are real ones."""
        written = []
        for part in (lead, *self._parts):
            if isinstance(part, tuple):
                if quote in part[0]:
                    return None
                written.append(part[0])
            else:
                text = part.replace(quote[0], "\\" + quote[0]).replace("\t", "\\t")
                written.append(
                    text.replace("\n", "\\n") if indent is None else re.sub(r"\n(?!\n)", f"\n{indent}", text)
                )
        return "".join(written)

    def literal(self, lead: str = "", ahead: str = "") -> str:
        """An f-string. `ahead` is source that opens it."""
        own = self._code.home(self._target).quote
        for quote in (own, '"', "'", '"""'):
            if (source := self.source(quote, lead)) is not None:
                return f"f{quote}{ahead}{source}{quote}"
        raise Refusal("its expression cannot stand in an f-string")
