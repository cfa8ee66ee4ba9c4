"""The rules about cache markers."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.evidence import facts_of
from prefixlint.checks.placement import certain, changes_each_turn, is_input, is_unseen
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import USUAL_MINIMUM, Pricing, tokens_in
from prefixlint.model.decision import Facts, Gain, Grade
from prefixlint.model.facts import Evidence
from prefixlint.model.reading import newest_message, reading
from prefixlint.model.report import Cost, Role
from prefixlint.model.request import SHARED_PARTS, Anchor, Piece, Request

_SMALLEST_MINIMUM = 512
"""Of the models that take markers. Below it, a prefix is too short whichever of them is used."""

_TTL_SECONDS = {"5m": 300, "30m": 1_800, "1h": 3_600, "12h": 43_200}


def _facts(request: Request, grade: Grade, is_sure: bool) -> Facts:
    return facts_of(request, Gain(grade), Evidence.TRACED if is_sure else Evidence.INFERRED)


def _markers(pieces: Sequence[Piece]) -> list[Piece]:
    return [piece for piece in pieces if piece.kind == "breakpoint"]


def _reusable(pieces: list[Piece]) -> list[Piece]:
    """The start of a request, up to the newest turn or the first value that changes with each request."""
    start = pieces[: newest_message(pieces)]
    changing = (i for i, piece in enumerate(start) if piece.hole and changes_each_turn(piece.hole))
    return start[: next(changing, len(start))]


def _mark_on_text(role: Role, pieces: Sequence[Piece], label: str) -> list[Mark]:
    """A mark on the longest text, if there is any."""
    texts = [piece for piece in pieces if piece.kind == "text"]
    return [Mark(role, max(texts, key=lambda piece: len(piece.text)).site, label)] if texts else []


def check_missing(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    rules = pricing.rules
    if request.anchor is not Anchor.CALL or request.may_be_marked or _markers(request.pieces):
        return
    is_claude = "anthropic" in (request.platform, request.maker)
    may_be_another_model = pricing.origin and not is_claude and request.model is None
    if not rules.needs_marker or may_be_another_model:
        return
    pieces = reading(request, longest=True)
    reusable = _reusable(pieces)
    tokens = tokens_in(certain(reusable))
    has_opening = any(piece.part in SHARED_PARTS for piece in reusable)
    grows = any(piece.grows_here for piece in pieces)
    has_history = grows or any(piece.kind == "history" for piece in reusable)
    minimum = pricing.minimum if rules.known else max(pricing.minimum, USUAL_MINIMUM)
    is_long = tokens * rules.ratio.low >= minimum
    if not is_long and not (has_history and has_opening):
        return
    what = f"a stable prefix of {wording.tokens(tokens)}" if is_long else "the system prompt and the history"
    assumptions = [] if is_long else [wording.PARTLY_SEEN]
    least = tokens_in(certain(_reusable(reading(request, longest=False))))
    cost = pricing.cost(
        "request",
        pricing.own_tokens(least or tokens),
        history=has_history,
        is_written=False,
        at_least=any(map(is_unseen, reusable)) or least < tokens,
        assumptions=[*assumptions, "the one write of each cache entry is left out"],
    )
    # A client for many vendors may never be used with the model that is its default.
    is_its_model = not pricing.origin or request.platform == rules.platform
    # Messages that are passed in may be one short question. With tools, or in a loop, they grow.
    is_reused = (
        (is_long and tokens >= USUAL_MINIMUM) or grows or any(piece.part == "tools" for piece in reusable)
    )
    is_sure = is_long and "needs_marker" not in rules.unconfirmed and rules.platform != "bedrock"
    marks = (
        Mark("sent", request.site, "sent here with no cache breakpoint"),
        *_mark_on_text("stranded", reusable, "this text is paid for in full each time"),
    )
    # A name with no row is as often a placeholder, or the model of another client.
    provider = rules.model if rules.known else "this API"
    message = f"{provider} caches only up to a breakpoint, and {what} {'has' if is_long else 'have'} none"
    # The calls of one file are twins, and are mended together.
    yield Verdict(
        "missing-breakpoint",
        _facts(
            request,
            Grade.LIKELY if is_its_model and is_reused and request.takes_markers else Grade.SLIGHT,
            is_sure,
        ),
        message,
        marks,
        cost,
        replace(request.site, line=0, column=0, end_line=0, end_column=0),
        "" if request.takes_markers else "call the provider's own API, and mark the last stable block there",
    )


def check_wasted(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    if request.anchor < Anchor.MESSAGES or not pricing.rules.needs_marker:
        return
    pieces = reading(request, longest=True)
    markers = _markers(pieces)
    if not markers or len(markers) != len(_markers(request.pieces)):
        return
    if any(piece.part == "history" for piece in pieces):
        return
    newest = newest_message(pieces)
    fresh = next((i for i in range(newest, len(pieces)) if pieces[i].kind in ("hole", "unknown")), None)
    if fresh is None or _markers(pieces[:fresh]) or len(_reusable(pieces)) < newest:
        return
    is_question = is_input(pieces[fresh]) or pieces[fresh].kind == "hole"
    marker, stable = markers[0], tokens_in(certain(pieces[:fresh]))
    # A marker on a document that later blocks ask about is read by the next question on that document.
    is_last = all(piece.kind == "breakpoint" for piece in pieces[pieces.index(marker) :])
    if not is_question or not is_last or pricing.is_surely_short(stable):
        return
    cost = pricing.cost("request", pricing.own_tokens(stable), at_least=any(map(is_unseen, pieces[:fresh])))
    marks = (
        Mark("made", marker.site, "the only breakpoint"),
        Mark("placed", pieces[fresh].site, "this differs in each call"),
    )
    amount = wording.tokens(stable)
    message = f"the only breakpoint comes behind the input, so {amount} are written each time and never read"
    # A system text that is sent beside these messages may have a marker of its own.
    is_whole = request.anchor is Anchor.CALL or any(piece.part == "system" for piece in pieces)
    yield Verdict(
        "wasted-breakpoint",
        _facts(request, Grade.LIKELY if is_whole else Grade.SLIGHT, False),
        message,
        marks,
        cost,
        marker.site,
    )


def check_invalid(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    yield from _too_many(request, pricing)
    if pricing.rules.longer_ttl_first:
        yield from _short_lived_first(request, pricing)


def _rejected(pricing: Pricing) -> Cost:
    return pricing.free("the API rejects the request, so nothing is billed", priced=False)


def _too_many(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    most, markers = pricing.rules.max_markers, _markers(reading(request, longest=True))
    # Markers under conditions are usually counted by those conditions.
    if most is None or len(markers) <= most or sum(not marker.path for marker in markers) < most:
        return
    extra = markers[most]
    is_sure = not any(marker.path or marker.repeated for marker in markers) and not pricing.origin
    marks = (
        Mark("made", extra.site, f"breakpoint {most + 1}"),
        *(Mark("via", one.site, "an earlier breakpoint") for one in markers[:most]),
    )
    yield Verdict(
        "invalid-breakpoints",
        _facts(request, Grade.FAILURE, is_sure and "max_markers" not in pricing.rules.unconfirmed),
        f"the request has {len(markers)} breakpoints, and the API accepts {most}",
        marks,
        _rejected(pricing),
        extra.site,
    )


def _short_lived_first(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    pair = next(_misordered(_markers(request.pieces)), None)
    if pair is None:
        return
    short, long = pair
    is_sure = not short.path and not long.path and "longer_ttl_first" not in pricing.rules.unconfirmed
    marks = (
        Mark("made", short.site, "this breakpoint has the short lifetime"),
        Mark("placed", long.site, f"and this later one lasts {long.text}"),
    )
    yield Verdict(
        "invalid-breakpoints",
        _facts(request, Grade.FAILURE, is_sure),
        f"a {long.text} breakpoint comes behind a shorter-lived one, which the API rejects",
        marks,
        _rejected(pricing),
        short.site,
        "give the earlier breakpoint the longer lifetime too",
    )


def _misordered(markers: Sequence[Piece]) -> Iterator[tuple[Piece, Piece]]:
    """Each marker with a longer-lived one that is sent behind it."""
    lifetimes = [(marker, _TTL_SECONDS.get(marker.text or "5m", 0)) for marker in markers]
    for index, (short, seconds) in enumerate(lifetimes):
        # A lifetime that differs from path to path follows a setting, as the other markers' do.
        is_set = any(other.block == short.block and other.text != short.text for other in markers)
        if seconds and not is_set:
            longer = (other for other, more in lifetimes[index + 1 :] if more > seconds)
            yield from ((short, other) for other in longer if other.meets(short))


def check_minimum(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    rules, markers = pricing.rules, _markers(request.pieces)
    if not markers or request.anchor < Anchor.MESSAGES or rules.minimum is None or not rules.honours_markers:
        return
    marker = markers[-1]
    # Of two prompts behind one marker the shorter may fall short. Merely optional text counts in full.
    pieces = reading(request, marker.path, longest=True)
    if not pricing.is_surely_short(tokens_in(pieces[: pieces.index(marker)])):
        pieces = reading(request, marker.path, longest=False, skips_empty_arms=True)
    marked = pieces[: pieces.index(marker)]
    tokens = tokens_in(marked)
    is_seen = all(piece.kind in ("text", "breakpoint", "fork") and not piece.repeated for piece in marked)
    if not is_seen or not tokens or not pricing.is_surely_short(tokens):
        return
    if pricing.is_guessed and tokens * rules.ratio.high >= _SMALLEST_MINIMUM:
        return
    own = pricing.own_tokens(tokens)
    marks = (
        Mark("made", marker.site, "this breakpoint caches nothing"),
        *_mark_on_text("placed", marked, "the marked text"),
    )
    message = (
        f"the marked prefix has about {wording.tokens(own)}, and {rules.model} caches from {rules.minimum:,}"
    )
    cost = pricing.cost(
        "request", own, is_written=False, assumptions=["the same text is priced as if it could be cached"]
    )
    is_sure = not pricing.origin and "minimum" not in rules.unconfirmed
    # A marker in code with other callers is for their prompts, and one in a chat may be joined by more.
    has_history = any(piece.kind == "history" for piece in pieces)
    ahead = request.pieces[: request.pieces.index(marker)]
    may_be_longer = any(is_unseen(piece) and piece.meets(marker) for piece in ahead)
    yield Verdict(
        "below-minimum",
        _facts(
            request,
            Grade.SLIGHT
            if request.caller or may_be_longer or (has_history and request.may_be_marked)
            else Grade.LIKELY,
            is_sure,
        ),
        message,
        marks,
        cost,
        marker.site,
        _advice_on_growing(own, pricing),
    )


def _advice_on_growing(own_tokens: int, pricing: Pricing) -> str:
    """Weighs reading the minimum from the cache against paying in full for what there is now."""
    prices = pricing.prices
    if prices is None or not prices.input:
        return ""
    if own_tokens * prices.input > pricing.minimum * prices.read:
        return (
            "remove the breakpoint if calls are rare; under steady traffic, "
            f"growing it to {pricing.minimum:,} tokens with examples or rules that help the model "
            "would cost less than now"
        )
    return (
        "growing it to the minimum would cost more than it saves; "
        "remove the breakpoint, or choose a model with a lower minimum"
    )
