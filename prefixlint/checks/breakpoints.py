"""The rules about cache markers."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.stranding import SHARED_PARTS, certain, is_input, is_unseen
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing, tokens_in
from prefixlint.model.reading import newest_message, reading
from prefixlint.model.request import Anchor, Piece, Request

_SMALLEST_MINIMUM = 512
"""Of the models that take markers. Below it, a prefix is too short whichever of them is used."""

_TTL_SECONDS = {"5m": 300, "30m": 1_800, "1h": 3_600, "12h": 43_200}


def _markers(pieces: Sequence[Piece]) -> list[Piece]:
    return [piece for piece in pieces if piece.kind == "breakpoint"]


def _reusable(pieces: list[Piece]) -> list[Piece]:
    """The start of a request, up to the newest turn or the first value that changes with each request."""
    start = pieces[: newest_message(pieces)]
    changing = (
        i
        for i, piece in enumerate(start)
        if piece.hole and piece.hole.lifetime.cadence in ("request", "minute")
    )
    return start[: next(changing, len(start))]


def check_missing(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    rules = pricing.rules
    if request.anchor is not Anchor.CALL or request.may_be_marked or _markers(request.pieces):
        return
    if not rules.needs_marker or (
        pricing.origin and request.platform != "anthropic" and request.model is None
    ):
        return
    pieces = reading(request, longest=True)
    reusable = _reusable(pieces)
    tokens = tokens_in(certain(reusable))
    has_opening = any(piece.part in SHARED_PARTS for piece in reusable)
    has_history = any(piece.kind == "history" for piece in reusable) or any(
        piece.grows_here for piece in pieces
    )
    is_long = tokens * rules.ratio.low >= pricing.minimum
    if not is_long and not (has_history and has_opening):
        return
    what = f"a stable prefix of {wording.tokens(tokens)}" if is_long else "the system prompt and the history"
    assumptions = [] if is_long else ["the prompt is only partly seen, and is assumed to reach the minimum"]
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
    is_sure = is_long and "needs_marker" not in rules.unconfirmed and rules.platform != "bedrock"
    texts = [piece for piece in reusable if piece.kind == "text"]
    marks = [Mark("sent", request.site, "sent here with no cache breakpoint")]
    marks += (
        [
            Mark(
                "stranded",
                max(texts, key=lambda piece: len(piece.text)).site,
                "this text is paid for in full each time",
            )
        ]
        if texts
        else []
    )
    message = f"{rules.model} caches only up to a breakpoint, and {what} {'has' if is_long else 'have'} none"
    # The calls of one file are twins, and are mended together.
    yield Verdict(
        "missing-breakpoint",
        "warning" if is_its_model else "note",
        "high" if is_sure else "medium",
        message,
        tuple(marks),
        cost,
        replace(request.site, line=0, column=0, end_line=0, end_column=0),
    )


def check_wasted(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    if request.anchor < Anchor.MESSAGES or not pricing.rules.needs_marker:
        return
    pieces = reading(request, longest=True)
    if any(piece.part == "history" for piece in pieces) or len(_markers(pieces)) != len(
        _markers(request.pieces)
    ):
        return
    newest = newest_message(pieces)
    fresh = next(
        (i for i, piece in enumerate(pieces) if i >= newest and piece.kind in ("hole", "unknown")), None
    )
    if fresh is None or _markers(pieces[:fresh]) or not _markers(pieces) or len(_reusable(pieces)) < newest:
        return
    is_question = is_input(pieces[fresh]) or pieces[fresh].kind == "hole"
    marker, stable = _markers(pieces)[0], tokens_in(certain(pieces[:fresh]))
    # A marker on a document that later blocks ask about is read by the next question on that document.
    is_last = all(piece.kind == "breakpoint" for piece in pieces[pieces.index(marker) :])
    if not is_question or not is_last or pricing.is_surely_short(stable):
        return
    cost = pricing.cost("request", pricing.own_tokens(stable), at_least=any(map(is_unseen, pieces[:fresh])))
    marks = (
        Mark("made", marker.site, "the only breakpoint"),
        Mark("placed", pieces[fresh].site, "this differs in each call"),
    )
    message = f"the only breakpoint comes behind the input, so {wording.tokens(stable)} are written each time and never read"
    yield Verdict("wasted-breakpoint", "warning", "medium", message, marks, cost, marker.site)


def check_invalid(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    rules = pricing.rules
    cost = pricing.free("the API rejects the request, so nothing is billed", priced=False)
    markers = _markers(reading(request, longest=True))
    if rules.max_markers is not None and len(markers) > rules.max_markers:
        extra = markers[rules.max_markers]
        is_sure = not any(marker.path or marker.repeated for marker in markers) and not pricing.origin
        # Markers under conditions are usually counted by those conditions.
        if len([marker for marker in markers if not marker.path]) >= rules.max_markers:
            marks = (
                Mark("made", extra.site, f"breakpoint {rules.max_markers + 1}"),
                *(Mark("via", one.site, "an earlier breakpoint") for one in markers[: rules.max_markers]),
            )
            message = f"the request has {len(markers)} breakpoints, and the API accepts {rules.max_markers}"
            severity = "error" if is_sure and "max_markers" not in rules.unconfirmed else "warning"
            yield Verdict(
                "invalid-breakpoints",
                severity,
                "high" if is_sure else "medium",
                message,
                marks,
                cost,
                extra.site,
            )
    lifetimes = [(marker, _TTL_SECONDS.get(marker.text or "5m")) for marker in _markers(request.pieces)]
    for index, (short, seconds) in enumerate(lifetimes if rules.longer_ttl_first else ()):
        # A marker that is short-lived on one path and long-lived on another follows a setting, as the others do.
        is_set = any(other.block == short.block and other.text != short.text for other, _ in lifetimes)
        longer = (
            other
            for other, more in lifetimes[index + 1 :]
            if seconds and more and more > seconds and other.meets(short)
        )
        if not is_set and (long := next(longer, None)):
            is_sure = not short.path and not long.path and "longer_ttl_first" not in rules.unconfirmed
            marks = (
                Mark("made", short.site, "this breakpoint has the short lifetime"),
                Mark("placed", long.site, f"and this later one lasts {long.text}"),
            )
            message = f"a {long.text} breakpoint comes behind a shorter-lived one, which the API rejects"
            yield Verdict(
                "invalid-breakpoints",
                "error" if is_sure else "warning",
                "high" if is_sure else "medium",
                message,
                marks,
                cost,
                short.site,
                "give the earlier breakpoint the longer lifetime too",
            )
            return


def check_minimum(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    rules, markers = pricing.rules, _markers(request.pieces)
    if not markers or request.anchor < Anchor.MESSAGES or rules.minimum is None or not rules.honours_markers:
        return
    marker = markers[-1]
    # Of two prompts behind one marker the shorter may fall short. Text that is merely optional counts in full.
    pieces = reading(request, marker.path, longest=True)
    if not pricing.is_surely_short(tokens_in(pieces[: pieces.index(marker)])):
        pieces = reading(request, marker.path, longest=False, skips_empty_arms=True)
    marked = pieces[: pieces.index(marker)]
    tokens = tokens_in(marked)
    if any(
        piece.kind not in ("text", "breakpoint", "fork") or piece.repeated for piece in marked
    ) or not pricing.is_surely_short(tokens):
        return
    if pricing.is_guessed and tokens * rules.ratio.high >= _SMALLEST_MINIMUM:
        return
    own, prices = pricing.own_tokens(tokens), pricing.prices
    advice = ""
    if prices is not None and prices.input:
        # Reading the minimum from the cache against paying in full for what there is now.
        pays = own * prices.input > pricing.minimum * prices.read
        advice = (
            f"growing it to {pricing.minimum:,} tokens with examples or rules that help the model would cost less than now under steady traffic; or choose a model with a lower minimum"
            if pays
            else "growing it to the minimum would cost more than it saves; remove the breakpoint, or choose a model with a lower minimum"
        )
    texts = [piece for piece in marked if piece.kind == "text"]
    marks = [Mark("made", marker.site, "this breakpoint caches nothing")]
    marks += (
        [Mark("placed", max(texts, key=lambda piece: len(piece.text)).site, "the marked text")]
        if texts
        else []
    )
    message = (
        f"the marked prefix has about {wording.tokens(own)}, and {rules.model} caches from {rules.minimum:,}"
    )
    cost = pricing.cost(
        "request", own, is_written=False, assumptions=["the same text is priced as if it could be cached"]
    )
    is_sure = not pricing.origin and "minimum" not in rules.unconfirmed
    yield Verdict(
        "below-minimum",
        "warning",
        "high" if is_sure else "medium",
        message,
        tuple(marks),
        cost,
        marker.site,
        advice,
    )
