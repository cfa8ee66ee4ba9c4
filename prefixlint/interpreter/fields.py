"""The fields of objects.

A field holds what its constructor left in it, or what any other writer may have left since.
"""

from __future__ import annotations

import re
from functools import partial

from msgspec.structs import replace

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.routes import MESSAGES
from prefixlint.index.units import CONSTRUCTORS
from prefixlint.interpreter import (
    callers,
    calls,
    declared,
    expressions,
    functions,
    limits,
    merging,
    objects,
    opaque,
    provenance,
    run_once,
    text,
)
from prefixlint.interpreter.classes import ClassInfo, Field
from prefixlint.interpreter.frame import AMONG_CALLERS, CallChain, Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.routines import Routine
from prefixlint.interpreter.values import (
    MISSING,
    Arguments,
    Concat,
    Const,
    Entries,
    Instance,
    Lazy,
    Run,
    Unknown,
    Value,
    Volatile,
    library,
)
from prefixlint.interpreter.writers import Update, from_earlier_calls, with_writers
from prefixlint.model.lifetime import EACH_RUN, Scope
from prefixlint.model.site import Site
from prefixlint.source import ir
from prefixlint.source.syntax import last_name

_FIELD_MAKERS = frozenset({"field", "Field", "PrivateAttr", "ib", "attrib"})

# On an object that was not seen being made, these record when it was, and are data like its other fields.
_RECORD_FIELDS = re.compile(r"(?:^|_)(?:at|id|uuid|timestamp|created|updated|modified)$|^last_")

_PARTS = frozenset({"system", "section", "tools", "description", "messages"})

_SETTINGS_CLASS = ("Setting", "Settings", "Config", "Configuration", "Options")


def field(m: Machine, instance: Instance, name: str, site: Site) -> Value:
    if name not in instance.fields:
        run = Run(instance.run, instance.born)
        instance.fields[name] = Lazy(_budgeted_field, (m, instance, name, site), instance.store, {}, run)
    return instance.fields[name]


def _budgeted_field(m: Machine, instance: Instance, name: str, site: Site) -> Value:
    compute = partial(_field, m, instance, name, site)
    if instance.arguments is not None:
        return compute()
    m.refuse_probe()
    is_long = any(sort in ("system", "tools") for sort in m.world.index.field_sorts(name)) or _may_instruct(
        m, instance.cls, name
    )
    if is_long:
        return m.sharing(compute)
    if m.world.index.field_sorts(name) or provenance.is_prompt_material(
        m.world.index.carried_by_field(instance.cls.definition.site, name)
    ):
        return m.within(limits.STEPS_PER_SLOT, compute)
    return m.attempt(limits.EXPRESSIONS_PER_VALUE, compute) or _unknown_field(instance, name, site)


def _field(m: Machine, instance: Instance, name: str, site: Site) -> Value:
    is_unseen = instance.arguments is None
    if m.exhausted:
        return m.out_of_budget(site)
    cls, label = instance.cls, f"{instance.name or 'self'}.{name}"
    outlives_the_request = is_unseen or instance.maker.kept is not Scope.SHARED
    state = provenance.state(m, cls, name) if outlives_the_request else None
    if state and (isinstance(state, Volatile) or not _may_instruct(m, cls, name)):
        return state
    writers = [(info, method) for info in cls.lineage for method in info.writers_of(name)]
    value = _declared(m, instance, name, site)
    if any(_constructs(cls, method) for _, method in writers):
        value = _constructed(m, instance, name, value)
    others = [(info, method) for info, method in writers if not _constructs(cls, method)]
    if is_unseen:
        others += [(info, method) for info in cls.subclasses for method in info.writers_of(name)]
    if outlives_the_request or value is MISSING:
        runs: list[Update] = [
            partial(_run_method, m, instance, name, info, method)
            for info, method in others
            if _is_worth_running(m, method, name, is_state=state is not None)
        ]
        runs += _outer_writers(m, instance, name) if is_unseen or instance.is_lent else []
        if runs or others or state:
            value = with_writers(
                m, value, runs, state if isinstance(state, Unknown) else from_earlier_calls(label, site)
            )
    elif instance.is_lent and (runs := _outer_writers(m, instance, name)):
        value = with_writers(m, value, runs, from_earlier_calls(label, site))
    value = merging.or_else(m, value, lambda: _not_set(m, instance, name, site))
    found = instance.cls.lookup(name)
    if found and isinstance(found[1], tuple) and found[1][0].annotation is not None:
        return declared.refine(m, value, found[1][0].annotation, objects.class_frame(found[0], found[1]))
    return value


def _may_instruct(m: Machine, cls: ClassInfo, name: str) -> bool:
    return provenance.has_instructions(m.world.index.carried_by_field(cls.definition.site, name))


def _is_worth_running(m: Machine, writer: Routine, name: str, *, is_state: bool) -> bool:
    """Whether a method that writes a field may put prompt text in it, or reshape its messages."""
    index, site = m.world.index, (writer.inline or writer.definition or m).site
    sorts = index.field_sorts(name)
    if any(sort in MESSAGES for sort in sorts):
        # What a history holds is not read, so only the writers that may cut it or open it matter.
        return index.shapes_messages(site, name)
    carried = index.carried_by_writer(site, name)
    if is_state:
        return provenance.has_instructions(carried)
    return provenance.is_prompt_material(carried) or any(sort in provenance.WHOLE_PARTS for sort in sorts)


def _outer_writers(m: Machine, instance: Instance, name: str) -> list[Update]:
    """Code outside the class that sets the field or adds to it, as in `agent.prompt += text`."""
    index, cls = m.world.index, instance.cls
    if cls.inline or _PARTS.isdisjoint(index.field_sorts(name)):
        return []
    # Nothing shows that the call which an object was handed to is this writer.
    chain = replace(AMONG_CALLERS, doubtful=instance.arguments is not None)
    return [
        partial(_written_at, m, site, chain, is_added)
        for site, is_added in index.outer_writers(cls.definition.site, name)
        if provenance.is_prompt_material(index.carried(site))
    ]


def _written_at(m: Machine, site: Site, chain: CallChain, is_added: bool, old: Value) -> Value:
    if not is_added:
        return callers.value_at(m, site, chain)
    return Concat((old, callers.value_at(m, site, chain))) if text.is_text(old) else old


def _in_subclasses(m: Machine, instance: Instance, name: str, default: Value, site: Site) -> Value:
    """A choice of `default` and the values that subclasses declare for a field."""
    options: list[Value] = [
        m.later(_default, m, instance, info, member, name)
        for info, member in instance.cls.overrides(name)
        if isinstance(member, tuple) and member[0].value
    ]
    options = [default, *options] if default is not MISSING or not options else options
    return objects.by_class(m, options, site)


def _constructs(cls: ClassInfo, method: Routine) -> bool:
    """Whether a method is a constructor of the class, or is called by one for its effect."""
    constructors = (info.own(name) for info in cls.lineage for name in CONSTRUCTORS)
    return _is_a_validator(method) or any(
        isinstance(one, Routine) and (one is method or method.name in one.own_calls) for one in constructors
    )


def _is_a_validator(method: Routine) -> bool:
    """Whether pydantic runs a method as it makes an object. One that writes to `self` runs last."""
    return "model_validator" in method.decorators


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
        if instance.arguments is None:
            return _in_subclasses(m, instance, name, MISSING, site)
        if own_constructor:
            return MISSING
        return instance.arguments.keywords.get(name, MISSING)
    owner, member = found
    if not isinstance(member, tuple):
        return objects.class_attribute(m, owner, name, site, instance.maker)
    default: Value = m.later(_default, m, instance, owner, member, name) if member[0].value else MISSING
    is_generated = member[0].annotation is not None and not own_constructor

    def pick(arguments: Arguments) -> Value:
        given = _argument(instance.cls, arguments, name)
        if instance.arguments is None and _is_of_a_turn(m, instance.cls, arguments, name):
            return _unknown_field(instance, name, site)
        unseen = _unknown_field(instance, name, site) if arguments.rest else MISSING
        return merging.or_else(m, given, lambda: unseen if default is MISSING else default)

    if instance.arguments is not None:
        return pick(instance.arguments) if is_generated or name in instance.arguments.keywords else default
    literal = m.force(default) if _is_literal(member[0].value) else None
    default = _in_subclasses(m, instance, name, default, site)
    if not is_generated:
        return default
    if _RECORD_FIELDS.search(name) or (isinstance(literal, Const) and isinstance(literal.value, bool)):
        return _unknown_field(instance, name, site)
    index, where = m.world.index, instance.cls.definition.site
    is_material = bool(index.field_sorts(name)) or provenance.is_prompt_material(
        index.carried_by_field(where, name)
    )
    is_given = is_material and index.is_given(where, name)
    given = (
        callers.from_callers(m, where, 1, pick, instance.maker.kept, constructs=True) if is_given else None
    )
    options = [value for value in (default, given) if value is not None and value is not MISSING]
    if given is None or default is not MISSING:
        options.append(_unknown_field(instance, name, site))
    return m.one_of(options, site, Unknown("an option of its class", site, "setting"))


def _argument(cls: ClassInfo, arguments: Arguments, name: str) -> Value:
    """What a call of a generated constructor passes for a field."""
    position = cls.field_order.index(name) if arguments.positional and name in cls.field_order else None
    return arguments.get(position, name) or MISSING


def _is_of_a_turn(m: Machine, cls: ClassInfo, arguments: Arguments, name: str) -> bool:
    """Whether a field is the text of a message that is made with another role than the system's.

    A converter reads it of any message, and would put the turns of the whole program in the system text.
    """
    words = load_conventions()
    role = text.literal(m, _argument(cls, arguments, "role")) if name in words.content else None
    return words.role(role or "") not in (None, "system")


def _is_literal(expr: ir.Expr | None) -> bool:
    if isinstance(expr, ir.Call) and last_name(expr.function) in _FIELD_MAKERS:
        return all(name != "default_factory" for name, _ in expr.keywords)
    return isinstance(expr, ir.Constant)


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
    writers = (one for info in reversed(instance.cls.lineage) for one in info.writers_of(name))
    validators = dict.fromkeys(one.name for one in writers if _is_a_validator(one))
    for constructor in (*CONSTRUCTORS, *validators):
        found = instance.cls.lookup(constructor)
        if found is None or not isinstance(found[1], Routine):
            continue
        function = functions.method_of(found[0], found[1], instance)
        maker = instance.maker.without_stack()
        if (
            maker.chain.level
            and maker.kept in EACH_RUN
            and m.world.index.keeps_a_history(found[0].definition.site)
        ):
            maker.kept = Scope.CONVERSATION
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
    function = functions.method_of(owner, method, instance)
    outer = Frame(
        None, kept=run_once.by_callers(m, (method.inline or method.definition or m).site), chain=AMONG_CALLERS
    )
    functions.run_uncalled(m, function, outer, {f"self.{name}"}, None)
    return m.entries(instance).known.get(name, old)
