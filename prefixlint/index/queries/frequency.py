"""Questions about how often code runs, and for how long what it makes is kept."""

from __future__ import annotations

from prefixlint.index.flow import Demand
from prefixlint.index.lifetimes import kept_by_loops, made_for
from prefixlint.index.queries.linked import Linked, question
from prefixlint.model.evidence import Reuse
from prefixlint.model.lifetime import Scope
from prefixlint.model.site import Site


class FrequencyQueries(Linked):
    @question
    def reuse(self, site: Site) -> Reuse:
        """Whether the code at a site is seen to run repeatedly, once or never."""
        found = self._locate(site)
        return self._frequency.reuse(found[0], found[1]) if found else Reuse.UNKNOWN

    @question
    def is_served(self, site: Site) -> bool:
        """Whether a server's endpoint leads to the code at a site."""
        found = self._locate(site)
        return found is not None and self._frequency.is_served(found[0])

    @question
    def is_handed_off(self, function: Site) -> bool:
        """Whether a function sends, so that the calls which give it a request are entry points."""
        return self._unit(function) in self._frequency.sending

    @question
    def is_handler(self, function: Site) -> bool:
        unit = self._unit(function)
        return unit is not None and self._frequency.is_handler(unit)

    @question
    def turn_calls(self, site: Site) -> tuple[tuple[Site, ...], ...]:
        """The chains of calls by which the code of a turn gets to the function around a site."""
        unit = self._unit(site)
        ways = self._frequency.turn_calls(unit) if unit else ()
        return tuple(tuple(one.site(offset, offset) for one, offset in way) for way in ways)

    @question
    def answers_one_turn(self, function: Site) -> bool:
        """Whether a function's sending loops, if any, take the model's steps and not a user's turns."""
        unit = self._unit(function)
        return (
            unit is not None and kept_by_loops(self._routes, self._frequency, unit) is not Scope.CONVERSATION
        )

    @question
    def runs_each_turn(self, function: Site) -> bool:
        unit = self._unit(function)
        return unit is not None and self._frequency.runs_each_turn(unit)

    @question
    def is_in_a_sending_loop(self, site: Site) -> bool:
        found = self._locate(site)
        return found is not None and self._frequency.is_in_a_sending_loop(found[0], found[1])

    @question
    def is_outside_the_loop(self, site: Site) -> bool:
        """Whether a site is in a function that sends in a loop, but is not in that loop."""
        unit = self._unit(site)
        is_looping = unit is not None and self._frequency.has_a_sending_loop(unit)
        return is_looping and not self.is_in_a_sending_loop(site)

    @question
    def made_for(self, function: Site) -> Scope:
        """For how long the parts of a request that a function makes are used."""
        unit = self._unit(function)
        return made_for(self._routes, self._frequency, unit) if unit else Scope.SHARED

    @question
    def is_unused(self, function: Site) -> bool:
        """Whether nothing names a function, in a project whose requests are seen to be made without it."""
        unit = self._unit(function)
        return unit is not None and self._frequency.is_unused(unit)

    @question
    def keeps_a_history(self, cls: Site) -> bool:
        """Whether the objects of a class collect the turns of a conversation, and start with none."""
        unit = self._unit(cls)
        constructor = unit and self._graph.constructor(unit)
        if not constructor:
            return False
        fields, variables = self._routes.fields, self._routes.variables.get(constructor, {})
        is_given = any(Demand("messages") in variables.get(name, ()) for name in constructor.parameters)
        made = (one.unit for call in constructor.calls for one in self._graph.targets(constructor, call))
        parts = filter(None, (self._graph.constructor(one) for one in made if one.kind == "class"))
        own = (one.field.name for part in (constructor, *parts) for one in part.facts.writes if one.field)
        return not is_given and any(Demand("messages") in fields.get(name, ()) for name in own)

    @question
    def lifetime(self, cls: Site) -> Scope:
        """For how long an object of a class lives."""
        unit = self._unit(cls)
        return self._frequency.lifetime(unit) if unit else Scope.CONVERSATION

    @question
    def sending_calls(self, definition: Site) -> tuple[Site, ...]:
        """The calls in a definition in whose course a request is sent."""
        units = self._frequency.sending_by_path.get(definition.path, ())
        sites = (
            one.site(call.start, call.end) for one in units for call in self._frequency.sending_calls(one)
        )
        return tuple(sorted(filter(definition.holds, sites)))
