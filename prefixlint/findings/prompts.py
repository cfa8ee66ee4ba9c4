"""Describing a prompt for the report: its segments, its sizes, its routes, and what it loses in all."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from prefixlint.checks.lengths import known_tokens, likely_lengths
from prefixlint.checks.stable_prefix import stable_prefix, stable_start
from prefixlint.checks.verdict import Verdict
from prefixlint.cost.estimate import Pricing, tokens_in
from prefixlint.findings.sizes import size_of, written_length
from prefixlint.model.lifetime import CADENCES
from prefixlint.model.report import CandidateCall, Loss, MarkerState, Prompt, Route, Segment, Size
from prefixlint.model.request import JSON_PARTS, ForkPath, Piece, Request, has_kind, is_input, newest_message
from prefixlint.model.site import Site

_FAR_MORE = 1.5
"""Routes that see the same text differ by less than this, through their optional sections."""

_A_SECTION = 400
"""Characters. With less, such as a request to sum up, it is the same agent's last call."""

_A_GLIMPSE = 3
"""A route that sees this many times fewer tokens of tools than another has not read its whole list."""


def _path_of_worst_hole(request: Request) -> ForkPath:
    holes = ((piece.hole, piece.path) for piece in request.pieces if piece.hole and not is_input(piece))
    worst = max(holes, key=lambda pair: CADENCES.index(pair[0].lifetime.cadence), default=None)
    return worst[1] if worst else ()


def describe(request: Request, pricing: Pricing, name: str, symbol: str) -> Prompt:
    """The report's entry for one request, as a prompt with one route."""
    shown = request.longest_path(_path_of_worst_hole(request))
    stable, always = ({*map(id, pieces)} for pieces in (stable_start(shown), stable_prefix(request)))
    least = [piece for piece in request.shortest_path() if id(piece) in always and not piece.repeated]
    opening = shown[: newest_message(shown)] or shown
    gaps = {id(piece) for piece in opening if piece.kind in ("unknown", "fixed")}
    usual = request.typical_path()
    rules = pricing.rules
    sent = tuple(dict.fromkeys((*request.sent, *request.also_sent)))
    size = size_of(request)
    is_assumed = bool(pricing.origin)
    markers = _marker_state(request, pricing, size)
    return Prompt(
        name,
        request.site,
        symbol,
        rules.model,
        is_assumed,
        rules.known,
        # Without its call, anything may be sent around a text.
        complete=not gaps and bool(sent) and has_kind(shown, "text"),
        stable_prefix_tokens=known_tokens(stable_start(usual)),
        minimum_tokens=rules.minimum,
        segments=tuple(
            _segment(replace(piece, likely_length=length), id(piece) in stable, id(piece) in gaps)
            for piece, length in zip(shown, likely_lengths(shown), strict=True)
            if piece.kind != "fork"
        ),
        traffic=pricing.traffic,
        token_ratio=rules.ratio.typical,
        caller=request.caller,
        least_stable_tokens=tokens_in(least),
        size=size,
        sent=sent,
        routes=(Route(request.site, request.caller, rules.model, is_assumed, rules.known, markers),),
        files=_files_of(request),
        written=written_length(request),
        most_stable_tokens=known_tokens(stable_start(usual, past_unknowns=True)),
        is_cut_short=request.is_cut_short,
        is_handed_over=request.is_handed_over,
    )


def _marker_state(request: Request, pricing: Pricing, size: Size) -> MarkerState:
    rules = pricing.rules
    if not (rules.caches and rules.discounted):
        return "no-cache"
    if has_kind(request.pieces, "breakpoint"):
        return "marked" if rules.honours_markers else "ignored"
    has_history = has_kind(request.pieces, "history")
    if size.most is not None and not has_history and pricing.is_surely_short(size.most):
        return "too-short"
    if not rules.needs_marker:
        return "automatic"
    return "unknown" if request.may_be_marked and not request.calls_lack_markers else "missing"


def unread(calls: Iterable[CandidateCall], prompts: Sequence[Prompt]) -> tuple[CandidateCall, ...]:
    """The calls that send none of the prompts."""
    read: dict[str, set[Site]] = defaultdict(set)
    for prompt in prompts:
        for site in (*prompt.sent, *(route.site for route in prompt.routes)):
            read[site.path].add(site)
    return tuple(call for call in calls if not any(map(call.site.holds, read[call.site.path])))


def _files_of(request: Request) -> tuple[str, ...]:
    sites = [request.site, request.caller or request.site, *request.sent, *request.built]
    for piece in request.pieces:
        sites += (piece.site, *piece.via, *((piece.hole.made, *piece.hole.via) if piece.hole else ()))
    return tuple(sorted({site.path for site in sites}))


def merged(routes: Sequence[Prompt]) -> Prompt:
    """One prompt from its routes. It is the first, with the others' sizes, losses and files added."""
    first = _completed(routes[0], routes)
    # A view without its call lacks the tools and more, and an adapter's lacks the text. Neither is a size.
    sizes = [
        each.size
        for each in routes
        if each is routes[0] or (bool(each.sent) == bool(first.sent) and _text_tokens(each))
    ]
    bounds = [size.most for size in sizes if size.most is not None]
    return replace(
        first,
        size=replace(
            first.size,
            least=min(size.least for size in sizes),
            most=max(*bounds, first.size.tokens) if len(bounds) == len(sizes) else None,
        ),
        losses=tuple(
            replace(loss, route=number, model=each.model)
            for number, each in enumerate(routes)
            for loss in each.losses
        ),
        sent=tuple(sorted({site for each in routes for site in each.sent})),
        routes=tuple(dict.fromkeys(route for each in routes for route in each.routes)),
        files=tuple(sorted({path for each in routes for path in each.files})),
    )


def _completed(first: Prompt, routes: Sequence[Prompt]) -> Prompt:
    """A partly seen prompt, with the tools and the text of whichever route sees far more of them."""
    if first.size.most is not None:
        return first

    # A route with the same text may only have taken other paths for typical, which makes it no better.
    others = () if _sends_no_tools(first, routes) else routes
    with_tools = (each for each in others if each.size.tools > _FAR_MORE * first.size.tools)
    with_text = (
        each
        for each in routes
        if each.written > _FAR_MORE * first.written
        or not _text_tokens(first)
        # Where the budget ran out, the typical path may be the one that was not read.
        or (first.is_cut_short and _text_tokens(each) > _FAR_MORE * _text_tokens(first))
    )
    least = max(each.size.tools for each in routes) / _A_GLIMPSE
    # Tools that are seen beside this text are surer than those of a call that any prompt may reach.
    tools = max(
        (first, *with_tools),
        key=lambda each: (each.size.tools > least and _text_tokens(each) > 0, each.size.tools),
    )
    text = max((first, *with_text), key=_text_tokens)
    if tools is text is first:
        return first

    def prefix(of_tools: int, of_text: int) -> int:
        """What a route takes for the stable start of its text stands behind the tools."""
        if of_tools < tools.size.tools:
            return of_tools
        return tools.size.tools + max(of_text - text.size.tools, 0)

    stable = prefix(tools.stable_prefix_tokens, text.stable_prefix_tokens)
    return replace(
        first,
        segments=(
            *(each for each in tools.segments if each.part in JSON_PARTS),
            *(
                replace(each, in_prefix=each.in_prefix and stable >= tools.size.tools)
                for each in text.segments
                if each.part not in JSON_PARTS
            ),
        ),
        complete=False,
        stable_prefix_tokens=stable,
        least_stable_tokens=(tools if tools.size.tools else text).least_stable_tokens,
        most_stable_tokens=prefix(tools.most_stable_tokens, text.most_stable_tokens),
        size=replace(first.size, tokens=tools.size.tools + _text_tokens(text), tools=tools.size.tools),
    )


def _sends_no_tools(first: Prompt, routes: Sequence[Prompt]) -> bool:
    """Whether it is handed over without tools, and the routes that hand over theirs lack some of its text."""
    is_bare = first.is_handed_over and all(each.part != "tools" for each in first.segments)
    with_tools = [each.written for each in routes if each.is_handed_over and each.size.tools]
    return is_bare and bool(with_tools) and first.written - max(with_tools) > _A_SECTION


def _text_tokens(prompt: Prompt) -> int:
    return prompt.size.tokens - prompt.size.tools


def _segment(piece: Piece, in_prefix: bool, is_gap: bool) -> Segment:
    is_optional = bool(piece.path) or piece.repeated
    kind = "hole" if piece.kind in ("fixed", "fork") else piece.kind
    words = piece.hole.what if piece.hole and piece.kind == "hole" else piece.text
    tokens = known_tokens([piece])
    cadence = piece.hole.lifetime.cadence if piece.hole else "never"
    return Segment(
        kind,
        piece.part,
        words,
        tokens,
        piece.site,
        cadence,
        is_optional,
        in_prefix,
        is_gap,
        piece.is_cut_short,
    )


def losses_of(verdicts: Sequence[tuple[str, Verdict]]) -> tuple[Loss, ...]:
    """The losses of verdicts, which are given with their fingerprints, in the order of charging.

    Notes come last. Ahead of them, those that miss most often come first, and of those the earliest.
    """
    priced = [
        (verdict.severity == "note", replace(verdict.cost.loss, fingerprint=fingerprint, start=verdict.start))
        for fingerprint, verdict in verdicts
        if verdict.cost.loss
    ]
    priced.sort(key=lambda row: (row[0], -CADENCES.index(row[1].cadence), row[1].start))
    return tuple(loss for _, loss in priced)
