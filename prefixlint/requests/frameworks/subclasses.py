"""The methods that a class of the project inherits from `str`, `string.Template` or Jinja's classes."""

from __future__ import annotations

from msgspec.structs import replace

from prefixlint.interpreter import objects, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Instance, Value
from prefixlint.model.site import Site
from prefixlint.semantics import formatting, jinja_api, tools

_METHODS = {
    "builtins.str": ("format", "format_map", "replace", "strip"),
    "string.Template": ("substitute", "safe_substitute", "template"),
    **dict.fromkeys(jinja_api.TEMPLATES, ("render", "render_async")),
    **dict.fromkeys(jinja_api.ENVIRONMENTS, ("from_string", "get_template", "select_template")),
}
_NAMES = frozenset(name for names in _METHODS.values() for name in names)


def inherited(m: Machine, instance: Instance, name: str, site: Site) -> Value | None:
    given, cls = instance.arguments, instance.cls
    if name not in _NAMES or given is None or cls.lookup(name):
        return None
    base = next((one for one in cls.library_bases if name in _METHODS.get(one, ())), None)
    source = given.get(0, "template")
    if base in jinja_api.ENVIRONMENTS:
        # The keywords that its constructor hands on to the base class are kept as its fields.
        handed = tools.fields_after_init(m, instance)
        value = jinja_api.environment(m, replace(given, keywords=given.keywords | handed))
    elif base is None or source is None:
        return None
    elif base in jinja_api.TEMPLATES:
        value = jinja_api.template(m, given)
    elif base == "string.Template":
        own = cls.lookup("delimiter") and objects.attribute(m, instance, "delimiter", site, given.frame)
        value = formatting.dollar_template(m, source, (own and text.literal(m, own)) or "$")
    else:
        value = source
    return objects.attribute(m, value, name, site, given.frame)
