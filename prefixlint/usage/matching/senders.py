"""Which rebuilt requests sent a logged one: by its call stack, then by its text, then by its model."""

import posixpath
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from enum import IntEnum
from functools import cache, lru_cache
from itertools import takewhile
from typing import Literal, NamedTuple

from prefixlint.catalog.providers import Providers, fold
from prefixlint.model.request import Anchor, Request
from prefixlint.model.site import Site
from prefixlint.model.usage import Block
from prefixlint.source.project import Project
from prefixlint.usage.bodies.stacks import Stack, StackFrame, route_of
from prefixlint.usage.matching.blanks import blank_request
from prefixlint.usage.matching.recognition import ESSENTIAL, MIN_KNOWN, Recogniser

Basis = Literal["stack", "text", "elimination", "model"]
"""Its call is on the stack; its text is known; no other prompt could have sent it; it has no body."""

MAX_SECTIONS = 8
"""Other rebuilt texts in one body that are searched for a value, the longest first."""

# How well a logged model fits a call.
_NAMED, _UNSAID, _SAME_PLATFORM, _COMPATIBLE, _FOREIGN = range(5)


class Senders(NamedTuple):
    requests: tuple[int, ...]
    """Indices. There are several where nothing in a record tells them apart."""
    basis: Basis


class _Tie(IntEnum):
    """How near a frame of the stack is to a site. Lines move when code is edited after it was recorded."""

    NONE = 0
    FUNCTION = 1
    LINE = 2


_UNTIED = (_Tie.NONE,) * 3


class _Ties(NamedTuple):
    ranks: dict[int, tuple[_Tie, ...]]
    """Of each request that is on the stack: the ties of its caller, of its own site, and of its calls."""
    lines: tuple[Site, ...]
    """The project's lines on the stack, the innermost first."""


class SenderFinder:
    def __init__(self, providers: Providers, requests: Sequence[Request], project: Project) -> None:
        self.requests = list(requests)
        """It grows by a blank request for each recorded call that no rebuilt request answers for."""
        self.sections: dict[Senders, dict[int, None]] = defaultdict(dict)
        """The other requests whose text the bodies hold. Each was rebuilt as a part, apart from the whole."""
        self.stacks: dict[Senders, tuple[Site, ...]] = {}
        self._providers, self._project, self._rebuilt = providers, project, requests
        self._recogniser = Recogniser(requests)
        self._blanks: dict[object, int] = {}
        self._fit = cache(self._work_out_fit)
        self._symbol_at = cache(project.symbol_at)
        self._ties = lru_cache(4096)(self._work_out_ties)
        self._files: dict[str, list[str]] = defaultdict(list)
        for path in project.sources:
            self._files[posixpath.basename(path)].append(path)

    def senders(self, model: str, blocks: Sequence[Block], stack: Stack) -> Senders:
        ties = self._ties(stack)
        scores = self._recogniser.scores(blocks, frozenset(ties.ranks))
        senders = self._by_stack(model, blocks, scores, stack) or self._by_text(model, scores)
        if ties.lines:
            self.stacks.setdefault(senders, ties.lines)
        sections = self.sections[senders]
        for index in sorted(scores, key=lambda index: -scores[index]):
            is_section = scores[index] >= MIN_KNOWN and self.requests[index].anchor < Anchor.CALL
            if is_section and index not in senders.requests and len(sections) < MAX_SECTIONS:
                sections[index] = None
        return senders

    def _by_stack(
        self, model: str, blocks: Sequence[Block], scores: dict[int, int], stack: Stack
    ) -> Senders | None:
        ties = self._ties(stack)
        if not ties.lines:
            return None
        tied = {index: score for index, score in scores.items() if index in ties.ranks}
        # The index misses some routes, so a text that makes up most of the instructions counts as sent here.
        system = sum(len(block.text) for block in blocks if block.part == "system")
        instructions = system or len(blocks[-1].text)
        least = max(instructions / 2, MIN_KNOWN, max(tied.values(), default=0) + ESSENTIAL)
        untied = {i: s for i, s in scores.items() if s >= least and self.requests[i].anchor < Anchor.CALL}
        ranks = {
            index: (
                *ties.ranks.get(index, _UNTIED),
                self.requests[index].anchor,
                -self._fit(model, index),
                score,
            )
            for index, score in _about_best(untied or tied).items()
        }
        if ranks:
            return Senders(_best(ranks), "stack")
        if any(score >= MIN_KNOWN and self.requests[i].anchor is Anchor.CALL for i, score in scores.items()):
            return None  # The call has moved since, or the stack ends short of it, as it does at a queue.
        return Senders((self._blank(ties.lines[0], route_of(stack)),), "stack")

    def _by_text(self, model: str, scores: dict[int, int]) -> Senders:
        is_known = any(score >= MIN_KNOWN for score in scores.values())
        ranks = {
            index: (self.requests[index].anchor, -fit, score)
            for index, score in _about_best(scores).items()
            if (fit := self._fit(model, index)) < _FOREIGN or is_known
        }
        return Senders(_best(ranks), "text" if is_known else "elimination")

    def _blank(self, call: Site, route: Hashable) -> int:
        """The index of the blank request for one route to a call. It is added when first needed."""
        key = call, route
        if key not in self._blanks:
            self._blanks[key] = len(self.requests)
            self.requests.append(blank_request(call))
        return self._blanks[key]

    def _work_out_ties(self, stack: Stack) -> _Ties:
        frames = [frame._replace(path=path) for frame in stack if (path := self._file_of(frame))]

        def tie(site: Site) -> _Tie:
            own = [frame for frame in frames if frame.path == site.path]
            if not own or not (own := [f for f in own if f.is_in(self._symbol_at(site))]):
                return _Tie.NONE
            return _Tie.LINE if any(site.line <= f.line <= site.end_line for f in own) else _Tie.FUNCTION

        ranks: dict[int, tuple[_Tie, ...]] = {}
        for index, request in enumerate(self._rebuilt if frames else ()):
            calls = max(map(tie, (*request.sent, *request.also_sent, *request.built)), default=_Tie.NONE)
            own, caller = tie(request.site), tie(request.caller) if request.caller else None
            if own or calls or caller:
                # One whose caller is not on the stack ranks below one that any caller may reach.
                ranks[index] = (own if caller is None else caller, own, calls)
        return _Ties(ranks, tuple(dict.fromkeys(filter(None, map(self._line_of, frames)))))

    def _file_of(self, frame: StackFrame) -> str | None:
        """The project's file whose path ends most like the frame's, since a log may be made elsewhere."""
        parts = frame.path.split("/")[::-1]

        def alike(path: str) -> int:
            pairs = zip(path.split("/")[::-1], parts, strict=False)
            return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

        paths = self._files.get(parts[0], [])
        if frame.installed_path:
            # The project itself may be installed. A library's file of the same name is not its own.
            paths = [path for path in paths if f"/{path}".endswith(f"/{frame.installed_path}")]
        return max(paths, key=lambda path: (alike(path), -path.count("/")), default=None)

    def _line_of(self, frame: StackFrame) -> Site | None:
        """Where the frame is in today's code: its line, or else a rebuilt call in its function."""
        calls = [
            site
            for request in self._rebuilt
            for site in (*request.sent, request.site)
            if site.path == frame.path and frame.is_in(self._symbol_at(site))
        ]
        if holding := [site for site in calls if site.line <= frame.line <= site.end_line]:
            return holding[0]
        text = self._project.read_text(frame.path) or ""
        line = "".join(text.split("\n")[frame.line - 1 : frame.line]).rstrip()
        site = Site(frame.path, frame.line, len(line) - len(line.lstrip()) + 1, frame.line, len(line) + 1)
        if "(" in line and frame.is_in(self._symbol_at(site)):
            return site
        return min(calls, key=lambda site: abs(site.line - frame.line), default=None)

    def by_model(self, model: str, logged: Sequence[str]) -> list[int]:
        """The requests that may have sent a model: those that name it or none, else the nearest fit."""
        fits = {index: self._fit(model, index) for index in range(len(self._rebuilt))}
        if _NAMED in fits.values():
            return [index for index, fit in fits.items() if fit <= _UNSAID]
        free = [index for index in fits if all(self._fit(other, index) != _NAMED for other in logged)]
        for limit in (_SAME_PLATFORM, _COMPATIBLE):
            if found := [index for index in free if fits[index] <= limit]:
                return found
        return []

    def _work_out_fit(self, model: str, index: int) -> int:
        request, providers = self.requests[index], self._providers
        if not model:
            return _UNSAID
        if request.model and self._name(request.model) == self._name(model):
            return _NAMED
        logged = providers.lookup(model)
        platform = providers.platforms.get(request.platform or "")
        if (
            platform is None
            or logged.name is None
            or {logged.platform, logged.maker} & {request.platform, *platform.serves}
        ):
            return _SAME_PLATFORM if request.model else _UNSAID
        # Others serve a well-known API too, but a call that names a model does not get a rival's closed one.
        is_rival = bool(request.model) and providers.platforms[logged.maker].closed_models
        return _COMPATIBLE if platform.compatible_servers and not is_rival else _FOREIGN

    def _name(self, model: str) -> str:
        """The model's id without its release date."""
        found = self._providers.lookup(model)
        return fold(found.name or found.bare_id)


def _about_best(scores: dict[int, int]) -> dict[int, int]:
    """The requests whose score is near the best. A small lead may be chance."""
    best = max(scores.values(), default=0)
    least = max(best - ESSENTIAL, MIN_KNOWN) if best >= MIN_KNOWN else min(best, 0)
    return {index: score for index, score in scores.items() if score >= least}


def _best(ranks: Mapping[int, tuple[int, ...]]) -> tuple[int, ...]:
    best = max(ranks.values(), default=None)
    return tuple(index for index, rank in sorted(ranks.items()) if rank == best)
