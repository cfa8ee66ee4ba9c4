"""Attributes, methods and construction."""

from __future__ import annotations

from functools import partial

from msgspec.structs import replace

from prefixlint.interpreter import (
    def_use,
    dicts,
    enums,
    expressions,
    fields,
    folding,
    functions,
    merging,
    names,
    opaque,
    sequences,
)
from prefixlint.interpreter.classes import ClassInfo, Field
from prefixlint.interpreter.frame import AMONG_CALLERS, Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.routines import Routine
from prefixlint.interpreter.values import (
    MISSING,
    NONE,
    Arguments,
    Class,
    Concat,
    Const,
    Dict,
    Entries,
    FilePath,
    Function,
    Instance,
    List,
    ModuleValue,
    Native,
    Placed,
    ReasonCode,
    Tuple,
    Unknown,
    Value,
    Volatile,
    computed,
    library,
)
from prefixlint.model.lifetime import Scope
from prefixlint.model.site import Site
from prefixlint.source import ir

_COPIES = frozenset({"model_copy", "copy", "_replace"})
_DUMPS = frozenset({"model_dump", "dict", "_asdict"})
_SCHEMAS = frozenset({"model_json_schema", "schema", "schema_json", "model_fields"})


def attribute(m: Machine, value: Value, name: str, site: Site, frame: Frame) -> Value:
    return m.each(value, partial(_attribute, m, name, site, frame))


def _attribute(m: Machine, name: str, site: Site, frame: Frame, value: Value) -> Value:
    match value:
        case Unknown():
            return opaque.attribute(m, value, name, site)
        case Instance():
            known = m.entries(value).known.get(name, MISSING)
            return merging.or_else(m, known, partial(_member, m, value, name, site, frame))
        case ModuleValue():
            return names.module_attribute(m, value.module, name, site)
        case Class():
            return _of_class(m, value, name, site, frame)
        case Dict():
            if frame.rendering is not None and name not in dicts.METHODS:
                return dicts.get(m, value, Const(name), MISSING, site)
            return Native(partial(dicts.method, m, value, name))
        case List() | Tuple():
            return Native(partial(sequences.method, m, value, name))
        case Const(value=None):
            return MISSING
        case Const() | Concat() | Placed() | Volatile() | FilePath() | Function():
            return m.world.semantics.attribute(m, value, name, site)
        case Native() if value.attribute is not None:
            return value.attribute(name, site)
    return Unknown("an attribute that is not modelled", site, name=name)


def _member(m: Machine, instance: Instance, name: str, site: Site, frame: Frame) -> Value:
    if name == "__class__":
        return Class(instance.cls)
    if (provided := m.world.hooks.provided(m, instance, name, site)) is not None:
        return provided
    found = instance.cls.lookup(name)
    routines = [found] if found else []
    if instance.arguments is None and (found is None or isinstance(found[1], Routine)):
        # The object may be of any subclass.
        routines += instance.cls.overrides(name)
    methods = [(info, member) for info, member in routines if isinstance(member, Routine)]
    options: list[Value] = []
    if instance.arguments is None and found is not None and isinstance(found[1], tuple):
        # A subclass may make a property of what its base declares as a field.
        heirs = instance.cls.overrides(name)
        methods = [
            (info, member) for info, member in heirs if isinstance(member, Routine) and member.is_property
        ]
        options = [fields.field(m, instance, name, site)] if methods else []
    if not methods:
        return _inherited(m, instance, name, site) or fields.field(m, instance, name, site)
    concrete = [method for method in methods if not method[1].is_abstract] or methods[:1]
    options += [
        m.later(_bound, m, _as_subclass(m, instance, info), info, routine, site, frame)
        for info, routine in concrete
    ]
    return by_class(m, options, site)


def by_class(m: Machine, options: list[Value], site: Site) -> Value:
    """A choice that the class of an object decides, which is taken to be fixed for a deployment."""
    return m.one_of(options, site, Unknown(ReasonCode.CLASS_OF_OBJECT, site, "setting"))


def _as_subclass(m: Machine, instance: Instance, info: ClassInfo) -> Instance:
    return instance if info in instance.cls.lineage else unseen_instance(m, info, instance.name)


def _bound(
    m: Machine, receiver: Value, owner: ClassInfo, routine: Routine, site: Site, frame: Frame
) -> Value:
    bound: Value | None = receiver
    if "staticmethod" in routine.decorators:
        bound = None
    elif "classmethod" in routine.decorators:
        bound = Class(receiver.cls) if isinstance(receiver, Instance) else receiver
    elif isinstance(receiver, Class):
        bound = None
    function = functions.method_of(owner, routine, bound)
    if not routine.is_property or bound is None:
        return function
    if routine.is_cached:
        frame = replace(frame, kept=frame.kept or Scope.CONVERSATION)
    return functions.enter(m, function, Arguments(site, frame))


def _inherited(m: Machine, instance: Instance, name: str, site: Site) -> Value | None:
    """The methods that pydantic models and named tuples have."""
    if name in _SCHEMAS:
        return m.world.semantics.attribute(m, Class(instance.cls), name, site)
    if name in _COPIES:
        return Native(partial(changed_copy, m, instance))
    if name == "model_dump_json":
        return Native(partial(m.world.semantics.model_as_json, m, instance))
    return Native(lambda arguments: as_dict(m, instance, arguments)) if name in _DUMPS else None


def changed_copy(m: Machine, instance: Instance, arguments: Arguments) -> Value:
    copy = m.copy(instance)
    if update := arguments.keywords.get("update"):
        dicts.update(m, copy, update, arguments.frame)
    _keep_keywords(m, copy, arguments)
    return copy


def as_dict(m: Machine, instance: Instance, arguments: Arguments, *, is_shown: bool = False) -> Value:
    """The fields that an object dumps or, if it `is_shown`, those of its `repr`."""
    if instance.arguments is None:
        return computed(
            arguments.site, Unknown("a model's fields", instance.site, name=instance.name), name="schema"
        )
    kept = chosen_fields(m, instance.cls.field_order or list(instance.arguments.keywords), arguments)
    hidden = instance.cls.declared_with(*(("repr", False) if is_shown else ("exclude", True)))
    read = partial(attribute, m, instance, site=arguments.site, frame=arguments.frame)
    return m.new_dict(
        Entries({name: m.later(read, name) for name in kept if name not in hidden}), arguments.site
    )


def _of_class(m: Machine, cls: Class, name: str, site: Site, frame: Frame) -> Value:
    found = cls.info.lookup(name)
    if found is not None:
        owner, member = found
        if isinstance(member, Routine):
            return _bound(m, cls, owner, member, site, frame)
        return class_attribute(m, owner, name, site, frame)
    if name == "__name__":
        return Const(cls.info.name, site)
    if name == "__doc__" and cls.info.node and cls.info.node.docstring:
        return Const(cls.info.node.docstring.value, cls.info.node.docstring.site)
    if name in _SCHEMAS or name == "__subclasses__":
        return m.world.semantics.attribute(m, cls, name, site)
    if bases := cls.info.library_bases:
        return opaque.attribute(m, library(bases[0], site), name, site)
    return Unknown("not found", site, name=name)


def class_attribute(m: Machine, owner: ClassInfo, name: str, site: Site, frame: Frame) -> Value:
    member = owner.own(name)
    if isinstance(member, ClassInfo):
        return Class(member)
    if isinstance(member, Routine):
        return _bound(m, Class(owner), owner, member, site, frame)
    if member is None or member[0].value is None:
        return Unknown("declared without a value", site, name=name)
    value = member[0].value
    return m.once((owner, name), lambda: expressions.evaluate(m, class_frame(owner, member), value))


def class_frame(owner: ClassInfo, field: Field) -> Frame:
    return Frame(owner.definition.module, field[1], cls=owner, kept=Scope.PROCESS)


def super_of(m: Machine, arguments: Arguments) -> Value:
    frame = arguments.frame
    while frame.parent is not None and (frame.function is None or frame.function.owner is None):
        frame = frame.parent
    function = frame.function
    if function is None or function.owner is None or not isinstance(function.receiver, Instance | Class):
        return Unknown("a base class that is not seen", arguments.site)
    receiver, owner = function.receiver, function.owner

    def inherited(name: str, site: Site) -> Value:
        found = (receiver.cls if isinstance(receiver, Instance) else receiver.info).lookup(name, owner)
        if found and isinstance(found[1], Routine):
            return _bound(m, receiver, found[0], found[1], site, arguments.frame)
        if name == "__init__":
            return Native(partial(_keep_keywords, m, receiver))
        base = owner.library_bases[0] if owner.library_bases else "builtins.object"
        return opaque.attribute(m, library(base, site), name, site)

    return Native(attribute=inherited)


def _keep_keywords(m: Machine, receiver: Value, arguments: Arguments) -> Value:
    """Store each keyword as a field, as the constructor of an unseen base class is taken to do."""
    for name, value in arguments.keywords.items():
        set_attribute(m, receiver, name, value)
    return NONE


def assign_attribute(m: Machine, owner: Value, target: ir.Attribute, value: Value, frame: Frame) -> Value:
    """`owner.name = value`, which runs the setter if the name is a property."""
    found = owner.cls.setter(target.name) if isinstance(owner, Instance) and not m.exhausted else None
    if found is None:
        return set_attribute(m, owner, target.name, value)
    info, routine = found
    setter = functions.method_of(info, routine, owner)
    seeds = frozenset({def_use.EVERY_FIELD})
    functions.enter(m, setter, Arguments(target.site, frame.snapshot(), (value,)), seeds, wants_result=False)
    return NONE


def set_attribute(m: Machine, owner: Value, name: str, value: Value) -> Value:
    table = owner if isinstance(owner, Instance) else dicts.as_dict(m, owner)
    if table is not None:
        dicts.set_item(m, table, Const(name), value)
    return NONE


def construct(m: Machine, info: ClassInfo, arguments: Arguments) -> Value:
    if info.extends("TypedDict"):
        return dicts.from_arguments(m, arguments)
    if enums.is_enum(info) and arguments.positional:
        return arguments.positional[0]
    is_named_as_settings = info.name.endswith(("Settings", "Config"))
    if is_named_as_settings and not arguments.values() and info.extends("BaseSettings"):
        return unseen_instance(m, info, "settings")
    m.steps += 1
    return Instance(
        arguments.site,
        Entries(),
        m.steps,
        m.run,
        cls=info,
        arguments=arguments,
        maker=arguments.frame,
        store=m.store,
    )


def unseen_instance(m: Machine, info: ClassInfo, name: str) -> Instance:
    def make() -> Value:
        site = info.definition.site
        maker = Frame(info.definition.module, kept=m.world.index.lifetime(site), chain=AMONG_CALLERS)
        return Instance(site, Entries(), 0, None, cls=info, arguments=None, maker=maker, store={}, name=name)

    instance = m.force(m.once((info, "instance", name), make))
    assert isinstance(instance, Instance)
    return instance


def chosen_fields(m: Machine, declared: list[str], arguments: Arguments) -> list[str]:
    """The names of the fields that pydantic's `include` and `exclude` leave."""
    for option, is_kept in (("include", True), ("exclude", False)):
        given = arguments.keywords.get(option)
        known = folding.known(m, (given,), arguments.frame) if given else None
        if known and isinstance(known[0], frozenset | list | tuple):
            declared = [name for name in declared if (name in known[0]) is is_kept]
    return declared
