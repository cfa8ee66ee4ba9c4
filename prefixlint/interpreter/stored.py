"""Values that outlive a request: the fields of objects, and globals that functions change.

Such a value is what its constructor left in it, or what any other writer may have left since.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from prefixlint.interpreter import (
    callers,
    calls,
    declared,
    expressions,
    functions,
    history,
    interest,
    limits,
    merging,
    objects,
    opaque,
)
from prefixlint.interpreter.classes import ClassInfo, Field
from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.routines import Routine
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Choice,
    Const,
    Dict,
    Entries,
    Fork,
    Function,
    Instance,
    Item,
    Lazy,
    List,
    Repeat,
    Tuple,
    Unknown,
    Value,
    derived,
    library,
)
from prefixlint.model.lifetime import Scope
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.module import Definition, Module
from prefixlint.source.syntax import MUTATORS, last_name

if TYPE_CHECKING:
    from prefixlint.interpreter.world import World

_FIELD_MAKERS = frozenset({"field", "Field", "PrivateAttr", "ib", "attrib"})

# On an object that was not seen being made, these record when it was, and are data like its other fields.
_RECORD_FIELDS = re.compile(r"(?:^|_)(?:at|id|uuid|timestamp|created|updated|modified)$|^last_")

_SHAPES_A_HISTORY = re.compile(
    r"\[\s*(?:-|len\().*:|:\s*-|pop\([01]\)|popleft|maxlen|[\"']system[\"']|System"
)

_SETTINGS_CLASS = ("Setting", "Settings", "Config", "Configuration", "Options")

Writer = Callable[[Value], Value]
"""Runs one writer on the value as it was, and gives the value as it is left."""


def field(m: Machine, instance: Instance, name: str, site: Site) -> Value:
    if name not in instance.fields:
        compute = partial(_field, m, instance, name, site)
        instance.fields[name] = Lazy(compute, instance.store, {}, instance.run, instance.born)
    return instance.fields[name]


def _field(m: Machine, instance: Instance, name: str, site: Site) -> Value:
    is_unseen = instance.arguments is None
    if is_unseen:
        m.refuse_probe()
    if m.exhausted:
        return m.out_of_budget(site)
    if is_unseen and interest.is_deployment_detail(name) and not _is_class_constant(instance.cls, name):
        return Unknown("a setting", site, "setting", name)
    writers = [(info, method) for info in instance.cls.lineage for method in info.writers_of(name)]
    value = _declared(m, instance, name, site)
    if any(_constructs(instance.cls, method) for _, method in writers):
        value = _constructed(m, instance, name, value)
    others = [(info, method) for info, method in writers if not _constructs(instance.cls, method)]
    if is_unseen and value is MISSING and not others:
        heirs = instance.cls.subclasses[: limits.OVERRIDES]
        others = [(info, method) for info in heirs for method in info.writers_of(name)]
    telling = [(info, method) for info, method in others if _is_worth_running(method, name, is_unseen)]
    if others and not telling:
        value = _with_writers(m, value, [], f"self.{name}", site)
    elif telling and (is_unseen or instance.maker.kept is not Scope.SHARED or value is MISSING):
        runs = [partial(_run_method, m, instance, name, info, method) for info, method in telling]
        label = f"{instance.name or 'self'}.{name}"
        value = _with_writers(m, value, [] if m.is_spent(1) else runs, label, site)
    value = merging.or_else(m, value, lambda: _not_set(m, instance, name, site))
    found = instance.cls.lookup(name)
    if found and isinstance(found[1], tuple) and found[1][0].annotation is not None:
        return declared.refine(m, value, found[1][0].annotation, objects.class_frame(found[0], found[1]))
    return value


def _is_worth_running(writer: Routine, name: str, is_unseen: bool) -> bool:
    # What a history holds is not read, so only the writers that may cut it or open it matter.
    if history.HISTORY_NAME.search(name) and not _SHAPES_A_HISTORY.search(writer.text):
        return False
    is_minor = is_unseen and not interest.is_prompt_material(name)
    return not is_minor or writer.line_count <= limits.NEAR_CALLER_LINES // 2


def _is_class_constant(cls: ClassInfo, name: str) -> bool:
    """A path that is built from `__file__` leads to the project's own files."""
    return any(re.search(rf"{name}\b.*(?:__file__|resources)", info.definition.text) for info in cls.lineage)


def _constructs(cls: ClassInfo, method: Routine) -> bool:
    """Whether it is a constructor, or a method that one calls for its effect."""
    constructors = (info.own(name) for info in cls.lineage for name in functions.CONSTRUCTORS)
    return any(
        isinstance(one, Routine) and (one is method or method.name in one.own_calls) for one in constructors
    )


def _not_set(m: Machine, instance: Instance, name: str, site: Site) -> Value:
    bases = [base for base in instance.cls.library_bases if m.world.sdks.knows(base)]
    if bases:
        return opaque.attribute(m, library(bases[0], site), name, site)
    return _unknown_field(instance, name, site)


def _unknown_field(instance: Instance, name: str, site: Site) -> Unknown:
    is_setting = instance.cls.name.endswith(_SETTINGS_CLASS)
    owner = instance.name or instance.cls.name
    return Unknown(
        "a field whose value is not seen", site, "setting" if is_setting else "opaque", f"{owner}.{name}"
    )


def _declared(m: Machine, instance: Instance, name: str, site: Site) -> Value:
    """The value that a generated constructor, or the class body, gives a field."""
    found = instance.cls.lookup(name)
    own_constructor = instance.cls.lookup("__init__") is not None
    if found is None:
        if own_constructor or instance.arguments is None:
            return MISSING
        return instance.arguments.keywords.get(name, MISSING)
    owner, member = found
    if not isinstance(member, tuple):
        return objects.class_attribute(m, owner, name, site, instance.maker)
    default = m.later(partial(_default, m, instance, owner, member, name)) if member[0].value else MISSING
    is_generated = member[0].annotation is not None and not own_constructor

    def pick(arguments: Arguments) -> Value:
        given = arguments.keywords.get(name, MISSING)
        if arguments.positional and name in (order := instance.cls.field_order):
            given = arguments.get(order.index(name)) or given
        unseen = _unknown_field(instance, name, site) if arguments.rest else MISSING
        return merging.or_else(m, given, lambda: unseen if default is MISSING else default)

    if instance.arguments is not None:
        return pick(instance.arguments) if is_generated or name in instance.arguments.keywords else default
    if not is_generated:
        return _in_subclasses(m, instance, name, default, site)
    literal = m.force(default) if _is_literal(member[0].value) else None
    if _RECORD_FIELDS.search(name) or (isinstance(literal, Const) and isinstance(literal.value, bool)):
        return _unknown_field(instance, name, site)
    target = callers.constructor_target(instance.cls, name)
    is_small = default is MISSING and len(instance.cls.field_order) <= limits.OVERRIDES
    level = 1 if interest.is_prompt_material(name) else limits.CALLER_LEVELS - 1
    given = callers.from_callers(m, replace(target, keyword="") if is_small else target, level, pick)
    options = [value for value in (default, given) if value is not None and value is not MISSING]
    if given is None or default is not MISSING:
        options.append(_unknown_field(instance, name, site))
    return m.one_of(options, site, Unknown("an option of its class", site, "setting"))


def _is_literal(expr: ir.Expr | None) -> bool:
    if isinstance(expr, ir.Call) and last_name(expr.function) in _FIELD_MAKERS:
        return all(name != "default_factory" for name, _ in expr.keywords)
    return isinstance(expr, ir.Constant)


def _in_subclasses(m: Machine, instance: Instance, name: str, default: Value, site: Site) -> Value:
    heirs = [info for info in instance.cls.subclasses if isinstance(info.own(name), tuple)]
    if len(heirs) > limits.OVERRIDES:
        return Unknown("set by many subclasses", site, "setting", name)
    options = [objects.class_attribute(m, info, name, site, instance.maker) for info in heirs]
    options = [default, *options] if default is not MISSING or not options else options
    return m.one_of(options, site, Unknown("the class of the object", site, "setting"))


def _default(m: Machine, instance: Instance, owner: ClassInfo, member: Field, name: str) -> Value:
    node, frame = member[0].value, objects.class_frame(owner, member)
    if not (isinstance(node, ir.Call) and last_name(node.function) in _FIELD_MAKERS):
        return objects.class_attribute(m, owner, name, member[0].site, frame)
    keywords = dict(node.keywords)
    if factory := keywords.get("default_factory") or keywords.get("factory"):
        maker = replace(frame, kept=instance.maker.kept)
        return calls.call(m, expressions.evaluate(m, frame, factory), Arguments(factory.site, maker))
    default = keywords.get("default") or next(iter(node.arguments), None)
    if default is None or isinstance(default, ir.Opaque):
        return MISSING
    return expressions.evaluate(m, frame, default)


def _constructed(m: Machine, instance: Instance, name: str, declared_value: Value) -> Value:
    m.write(instance, Entries({name: declared_value}))
    seeds = frozenset({f"self.{name}"})
    for constructor in functions.CONSTRUCTORS:
        found = instance.cls.lookup(constructor)
        if found is None or not isinstance(found[1], Routine):
            continue
        function = Function(found[1], Frame(found[0].definition.module), found[0], instance)
        maker = replace(instance.maker, stack=())
        if instance.arguments is None:
            functions.run_uncalled(m, function, maker, seeds, None)
        else:
            given = instance.arguments if constructor == "__init__" else instance.arguments.only()
            functions.enter(m, function, replace(given, frame=maker), seeds, wants_result=False)
    return m.entries(instance).known.get(name, MISSING)


def _run_method(
    m: Machine, instance: Instance, name: str, owner: ClassInfo, method: Routine, old: Value
) -> Value:
    m.write(instance, Entries({name: old}))
    function = Function(method, Frame(owner.definition.module), owner, instance)
    outer = Frame(None, kept=Scope.CONVERSATION, level=limits.CALLER_LEVELS - 2)
    functions.run_uncalled(m, function, outer, {f"self.{name}"}, None)
    return m.entries(instance).known.get(name, old)


def global_with_writers(m: Machine, module: Module, name: str, initial: Value) -> Value:
    writers = _writers_of_global(m.world, module, name)
    if not writers:
        return initial

    def run(writer: Definition, old: Value) -> Value:
        function = functions.function_of(m, writer)
        outer = Frame(None, kept=Scope.PROCESS, level=limits.CALLER_LEVELS - 2)
        frame, _ = functions.run_uncalled(m, function, outer, {name}, None, preset={name: old})
        return frame.variables.get(name, old)

    value = m.force(initial)
    if not isinstance(value, Const | List | Dict) and not any("global " in found.text for found in writers):
        return value
    m.refuse_probe()
    return _with_writers(m, value, [partial(run, writer) for writer in writers], name, writers[0].site)


def _writers_of_global(world: World, module: Module, name: str) -> list[Definition]:
    # Fixed text first makes the search quick, and most globals are never changed.
    use = re.compile(
        rf"{name}(?:(?<=global {name})|(?<=, {name})(?=[,\n])|\[|\.(?:{'|'.join(sorted(MUTATORS))})\()"
    )
    holders = (module.definition_at(found.start()) for found in use.finditer(module.mask))
    return [
        holder
        for holder in dict.fromkeys(holders)
        if holder is not None and holder.kind == "function"
        if re.search(rf"global [^\n]*\b{name}\b", holder.text)
        or (name in world.routine(holder).changed and not _shadows(name, holder.text))
    ]


def _shadows(name: str, text: str) -> bool:
    assigned, parameter = rf"{name}[ \t]*(?::[^=\n]+)?=(?!=)", rf"(?:async )?def [^)]*\b{name}\b"
    return re.search(rf"^[ \t]*(?:{assigned}|{parameter})", text, re.M) is not None


def _with_writers(m: Machine, initial: Value, writers: Sequence[Writer], name: str, site: Site) -> Value:
    earlier = Unknown("kept from earlier calls", site, name=name)
    fork = Fork("variant", site, earlier)
    extra = [m.out_of_budget(site)] if len(writers) > limits.WRITERS else []

    def combine(first: Value) -> Value:
        if isinstance(first, List | Dict):
            return _grown(m, first, writers[: limits.WRITERS], earlier, fork)
        old = earlier if isinstance(first, Const) and isinstance(first.value, int | float) else first
        written = [m.later(partial(writer, old)) for writer in writers[: limits.WRITERS]]
        arms = (*([] if first is MISSING else [first]), *written, *extra)
        return m.one_of(arms if written else (*arms, earlier), site, earlier)

    return combine(MISSING) if initial is MISSING else m.each(initial, combine)


def _with_changed_keys(before: Entries, after: Entries, fork: Fork) -> Entries:
    changed = {
        key: Choice(fork, (before.known.get(key, MISSING), value))
        for key, value in after.known.items()
        if before.known.get(key) is not value
    }
    return replace(before, known=before.known | changed)


def _grown(m: Machine, first: List | Dict, writers: Sequence[Writer], earlier: Unknown, fork: Fork) -> Value:
    """A list or dict with what each writer adds to it, and beside it what any of them makes of it anew."""
    member = derived(earlier, "", earlier.site)
    content, site = m.read(first), first.site
    if isinstance(content, Entries):
        start: tuple[Item, ...] = (*content.pairs, Repeat((Tuple((member, member), site),), source=earlier))
    else:
        start = (*content, Repeat((member,), source=earlier))

    def holding(items: tuple[Item, ...]) -> Value:
        cell = m.copy(first)
        cell.initial = replace(content, pairs=items) if isinstance(content, Entries) else items
        return cell

    def options_of(value: Value) -> list[Value]:
        return m.within(limits.STEPS_PER_INPUT, lambda: list(m.options(value)))

    added: list[Item] = []
    anew: list[Value] = []
    for writer in writers:
        for option in options_of(m.later(partial(writer, holding(start)))):
            now = m.read(option) if type(option) is type(first) and isinstance(option, List | Dict) else None
            items = now.pairs if isinstance(now, Entries) else now
            if isinstance(now, Entries) and isinstance(content, Entries):
                content = _with_changed_keys(content, now, fork)
            if items is not None and items[: len(start)] == start:
                added.extend(items[len(start) :])
            elif not isinstance(option, Const):
                anew.append(option)
    grown = holding((*start, Repeat(tuple(added), source=earlier)) if added else start)
    return m.one_of([grown, *anew], fork.site, earlier)
