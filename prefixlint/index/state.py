"""Fields that are written between two requests, with a count, a reply or what a model hands to a tool."""

from collections.abc import Callable

from msgspec import Struct

from prefixlint.index.context import Context
from prefixlint.index.facts import Group, Table, Term
from prefixlint.index.flow import Cursor, Demand
from prefixlint.index.objects import Instance
from prefixlint.index.provenance import Carried
from prefixlint.index.routes import Routes
from prefixlint.index.scopes import Scope
from prefixlint.model.site import Site


class State(Struct, frozen=True):
    """A write to a field that runs between two requests, with a value that differs each time."""

    site: Site
    is_counted: bool
    key: str
    """The entry of the field that is written, if it is one alone."""


def _is_arithmetic(term: Term) -> bool:
    """Whether a term is a variable, a field or a sum of such. A list or an object only holds its count."""
    if isinstance(term, Group):
        return term.kind == "sum" and all(map(_is_arithmetic, term.parts))
    return not isinstance(term, Table | int)


def state_of(
    routes: Routes,
    context: Context,
    walk_in: Callable[[Scope], tuple[Carried, Cursor]],
    instance: Instance,
    field: str,
) -> State | None:
    """The first such write to a field. `walk_in` starts a walk that finds what a written value is made of."""
    for scope, write in routes.graph.writers(instance.cls, field):
        if write.kind == "drop" or context.constructs(scope, write):
            continue
        walk, at = walk_in(scope)
        walk.changed(at, write, (), Demand("any"))
        found = walk.result()
        is_counted = found.is_counted and write.kind != "put" and _is_arithmetic(write.value)
        is_between_requests = found.is_replied and (
            context.is_in_a_sending_loop(scope, write.start)
            or context.runs_between(scope, routes.sends_of(iter(routes.field_nodes.get(field, ()))))
        )
        if is_counted or is_between_requests:
            site, key = scope.site(write.start, write.end), next(iter(write.inner), "")
            return State(site, is_counted and not found.is_replied, key)
    return None
