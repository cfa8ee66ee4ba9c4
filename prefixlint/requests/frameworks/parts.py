"""Writing out the parts of a layout: arguments, results of functions, and what the library adds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial

from prefixlint.catalog.layouts import Injection, Layout, Part, Parts
from prefixlint.catalog.libraries import Object, Template
from prefixlint.interpreter.values import MISSING, Dict, List, Unknown, Value, Volatile, map_items
from prefixlint.model.lifetime import Scope
from prefixlint.model.site import Site
from prefixlint.requests import messages
from prefixlint.requests.frameworks import callbacks, decorated, described, options, registrations, slots
from prefixlint.requests.frameworks.described import DescribedObject
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.semantics import clocks
from prefixlint.source import ir


class PartWriter:
    def __init__(self, w: PieceWriter, layout: Layout, root: Value, owner: DescribedObject | None) -> None:
        """`owner` is the object that `root` holds the arguments of, unless they are those of a call."""
        self.w, self.layout, self.root, self.owner = w, layout, root, owner
        self.site = owner.site if owner else w.site

    @cached_property
    def _context(self) -> Dict:
        mappings = (options.at(self.w, self.root, path) for path in self.layout.variables)
        return slots.context_of(self.w, mappings, self.layout.plugins)

    def write(
        self,
        parts: Parts,
        write: Callable[[PieceWriter, Value], None],
        *,
        calls: bool = False,
        matters: Callable[[Injection], bool] = lambda _: True,
    ) -> bool:
        """Write each part that applies, and tell whether any argument was given.

        With `calls`, a function stands for what it returns. A value that the library adds is written only
        if it `matters`.
        """
        is_given = False
        for spelt in parts:
            part = Part(path=spelt) if isinstance(spelt, str) else spelt
            applies = True if part.decorator else self._applies(part, self.root)
            if applies is False:
                if part.path and part.unless:
                    # It is not sent as it stands, so no weaker anchor should read it either.
                    self.w.m.written.update(self.w.m.options(options.at(self.w, self.root, part.path)))
                continue
            values = list(self._values(part, calls))
            is_given |= bool(values)
            start = len(self.w.pieces)
            if part.text and (values or not part.path):
                self.w.add("text", part.text, self._site_of(part.path) or self.site)
            for value in values:
                if self.layout.takes_steps and self._is_a_task(part, value):
                    self.w.start_message("user")
                    messages.write_content(self.w, value)
                else:
                    (messages.write_content if part.continues else write)(self.w, value)
            if part.history and all(piece.kind != "history" for piece in self.w.pieces[start:]):
                self._write_history(part, is_sure=bool(applies))
            else:
                self._write_own(part, matters, is_sure=bool(applies))
        return is_given

    def _is_a_task(self, part: Part, value: Value) -> bool:
        """Whether an agent is run on an unseen value that nothing shows to be a list of earlier turns."""
        if part.history or not part.path.startswith("run.") or part.path.endswith("messages"):
            return False
        return all(
            isinstance(one, Unknown) and not messages.is_listed(one) for one in self.w.m.options(value)
        )

    def _applies(self, part: Part, root: Value) -> bool | None:
        # The library's own value is not assumed where an unseen argument may turn it off.
        if options.met(self.w, root, part.unless, if_unseen=part.injects is not None) is not False:
            return False
        return options.met(self.w, root, part.when) if part.when else True

    def _values(self, part: Part, calls: bool) -> Iterator[Value]:
        w = self.w
        found: list[Value] = []
        if part.decorator and self.owner:
            uses = decorated.decorated_by(w.m, self.owner, part.decorator)
            found = [function for function, keywords in uses if self._applies(part, keywords) is not False]
            if self.owner.call and not calls:
                found.append(registrations.registered(w.m, self.owner.call, part.decorator))
        value = options.at(w, self.root, part.path) if part.path else MISSING
        held = w.possible_members(value) if part.holds else ()
        values = [one for one in held if options.is_one_of(one, part.holds)] if part.holds else [value]
        for value in (*found, *values):
            if value is MISSING:
                continue
            if not (calls and (self.owner or part.syntax)):
                yield value
                continue
            w.m.written.add(value)
            lazy = w.m.later(partial(self._text, part, value))
            lazy.expr = getattr(value, "expr", None)
            yield lazy

    def _text(self, part: Part, value: Value, *, is_inner: bool = False) -> Value:
        w, m = self.w, self.w.m
        how = partial(slots.Filling, w, syntax=part.syntax)

        def convert(one: Value) -> Value:
            if isinstance(one, List) and not messages.holds_messages(w, one):
                items = w.members(one)
                each = partial(self._text, part, is_inner=is_inner)
                return m.new_list(map_items(items, lambda item: (m.later(partial(each, item)),)), one.site)
            if slots.is_function(m, one):
                if part.only == "text":
                    return MISSING
                kept = Scope.CONVERSATION if part.called == "conversation" else Scope.SHARED
                result = slots.called(w, one, *self._arguments_for(one), kept=kept)
                result = slots.filled(how(self._context), result) if part.fills_results else result
                return result if is_inner or not part.inner else self._text(part, result)
            if part.inner and not is_inner:
                return self._text(part, options.at(w, one, part.inner), is_inner=True)
            template = described.object_of(m, one)
            is_template = template is not None and isinstance(template.row, Template)
            # A template object is rendered for each request, as a function is called.
            if part.only == ("text" if is_template else "functions"):
                return MISSING
            return slots.filled(how(self._context), one) if is_template or part.syntax else one

        return m.each(value, convert)

    def _arguments_for(self, function: Value) -> tuple[Value, ...]:
        row = self.layout.context if isinstance(self.layout, Object) else None
        held = options.at(self.w, self.root, row.path) if row and row.path else MISSING
        return callbacks.context(self.w.m, row, function, held) if row else ()

    def _option_site(self, part: Part) -> Site:
        """Where the option that decides on a part is written, or would be."""
        node = self.owner.call.node if self.owner and self.owner.call else None
        keywords: dict[str | None, ir.Expr] = dict(node.keywords) if node else {}
        for test in part.when or part.unless:
            name = (test if isinstance(test, str) else test.path).partition(".")[0]
            if name == "run":
                return self.w.site
            if name in keywords:
                return keywords[name].site
            if site := self._site_of(name):
                return site
        return self.site

    def _site_of(self, name: str) -> Site | None:
        value = self.owner.known.get(name) if self.owner else None
        site: Site | None = getattr(getattr(value, "expr", None) or value, "site", None)
        return site if site and site.path else None

    def _write_history(self, part: Part, *, is_sure: bool) -> None:
        site = self._option_site(part)
        window = slots.hole_of(part.injects, site, is_sure=is_sure) if part.injects else None
        is_run = not isinstance(self.w.m.force(options.at(self.w, self.root, "run")), Unknown)
        stores = tuple(path for path in part.remembers if is_run or not path.startswith("run."))
        is_own = part.history == "steps" and options.met(self.w, self.root, stores) is False
        messages.write_history(self.w, site, window, grows_here=is_own)

    def _write_own(self, part: Part, matters: Callable[[Injection], bool], *, is_sure: bool) -> None:
        """Write the text, marker or changing value that the library itself adds for a part."""
        w = self.w
        if part.built_in:
            w.add("fixed", "text that the library or the server adds", self.site)
        if part.breakpoint:
            # The library may add more, unless its options say which of them mark only the opening.
            w.may_be_marked |= not (is_sure and self.layout.marks_opening)
            if is_sure:
                w.add("breakpoint", "", self._option_site(part))
        if part.injects and matters(part.injects):
            site = self._option_site(part)
            # What a library does unasked is a weaker finding than what an option asks for.
            hole = slots.hole_of(part.injects, site, is_sure=is_sure and bool(part.when))
            value: Value = Volatile(hole)
            pattern = options.at(w, self.root, part.injects.format) if part.injects.format else MISSING
            if options.met(w, self.root, (part.injects.format,)) is not False:
                each_request = Injection(rule=hole.rule, what="the time", advice=hole.advice)
                finest = Volatile(slots.hole_of(each_request, site, is_sure=is_sure))
                value = clocks.formatted(w.m, finest, pattern, site)
            w.at(site, "", partial(w.write, value))
