"""The rules about a cache marker that is missing, or stands where no later request can read it."""

from collections.abc import Iterator

from msgspec.structs import replace

from prefixlint.checks import wording
from prefixlint.checks.facts import facts_of
from prefixlint.checks.gain import lacks_cache
from prefixlint.checks.lengths import known_tokens
from prefixlint.checks.marker_advice import advice_for, edit_for
from prefixlint.checks.marking import Marking, Saving, markers_of
from prefixlint.checks.placement import is_unseen
from prefixlint.checks.trail import mark_on_text
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.decision import Dismissal, Gain, Grade, Reason
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.markers import key_for
from prefixlint.model.request import SHARED_PARTS, Anchor, Request, is_input
from prefixlint.model.site import Site

MISSING, WASTED = "missing-breakpoint", "wasted-breakpoint"


def check_markers(request: Request, pricing: Pricing) -> Iterator[Verdict | Dismissal]:
    """The verdict on a wasted marker, or else on a missing one. Moving the first supplies the second."""
    rules = pricing.rules
    if request.anchor < Anchor.MESSAGES:
        return
    if not request.api.takes_markers:
        yield from _uncached_endpoint(request, pricing)
    elif rules.honours_markers and not lacks_cache(request, pricing):
        marking = Marking(request, pricing)
        if found := _behind_the_input(marking) or _on_an_unsaved_message(marking) or _missing(marking):
            yield found


def _missing(marking: Marking) -> Verdict | Dismissal | None:
    """The verdict if a marker behind the shared opening, or behind the history, would save enough."""
    request = marking.request
    if request.anchor is not Anchor.CALL:
        return None
    opening = marking.saving(marking.opening) if _may_mark_the_opening(marking) else None
    may_grow = marking.needs_markers and marking.repeats_history
    is_unmarked = may_grow and max(marking.markers, default=-1) < marking.histories[0]
    turns = marking.saving(marking.stored) if is_unmarked else None
    if opening and not marking.is_conversation:
        turns = None
    saving = turns or opening
    if saving is None:
        return None
    if reason := _why_not_missing(marking):
        return Dismissal(MISSING, reason, (request.site,))
    if turns and not marking.is_conversation and not marking.is_handed_a_conversation:
        if not any(piece.part in SHARED_PARTS for piece in marking.pieces):
            return Dismissal(MISSING, Reason.MAY_BE_ONE_QUESTION, (request.site,))
        # With no marker at all, the unread system text and the messages are likely long between them.
        is_unread = any(is_unseen(piece) for piece in marking.pieces if piece.part in SHARED_PARTS)
        if marking.markers or not is_unread:
            saving = _slight(saving, Reason.MAY_BE_ONE_QUESTION)
    elif request.reuse is Reuse.ONCE and not turns:
        saving = _slight(saving, Reason.SENT_ONCE)
    first, end = marking.first_change, marking.stored if turns else marking.opening
    is_inside = opening and first and first.kind != "history" and first.part != "history"
    is_placed = (
        is_inside and first and any(p.message == first.message for p in marking.pieces[: marking.opening])
    )
    marks = (
        Mark("sent", request.site, "sent here" if marking.markers else "sent here with no cache breakpoint"),
        *([Mark("placed", first.site, "the fixed text ends here")] if first and is_placed else []),
        *(Mark("via", misuse.site, misuse.problem) for misuse in request.misuses),
        *(Mark("via", marking.pieces[at].site, "the last breakpoint") for at in marking.markers[-1:]),
        *mark_on_text(
            "stranded", marking.pieces[:end] if opening else [], "this text is not read from the cache"
        ),
    )
    ignored = [misuse.problem for misuse in request.misuses if not misuse.is_rejected]
    wanted = {"opening": opening is not None, "conversation": turns is not None}
    return Verdict(
        MISSING,
        facts_of(request, saving.gain, _evidence(marking, is_about_turns=turns is not None)),
        "; ".join([_what_is_missing(marking, opening, turns), *ignored[:1]]),
        marks,
        saving.cost,
        _cause_for_file(request.site),
        advice_for(marking, **wanted),
        start=saving.start,
        marker_edit=edit_for(marking, **wanted),
    )


def _may_mark_the_opening(marking: Marking) -> bool:
    """Whether to consider a marker at the end of the text that all conversations share.

    Not if a value rule reports the value that ends that text, or if a later marker already serves a prompt
    that is no conversation.
    """
    first = marking.first_change
    is_other_fault = first is not None and first.hole and first.part in SHARED_PARTS and not is_input(first)
    if is_other_fault and first and first.kind == "hole" and (marking.markers or not marking.needs_markers):
        return False
    is_marked_later = any(at > marking.opening for at in marking.markers)
    return not is_marked_later or marking.is_conversation or not marking.needs_markers


def _why_not_missing(marking: Marking) -> Reason | None:
    """Why a missing marker cannot be reported: unread code may add one, or the model is too uncertain."""
    request, pricing, rules = marking.request, marking.pricing, marking.pricing.rules
    if request.may_be_marked:
        return Reason.MAY_BE_MARKED
    is_claude = "anthropic" in (request.platform, request.api.maker)
    # A project's default model may be meant for another adapter, unless this call takes its route.
    is_borrowed = key_for(request, rules) not in request.api.marker_keys[:1] and (
        "/" not in rules.model or request.platform != rules.platform or not request.platform
    )
    is_named = not pricing.origin or (
        request.model is not None and (request.api.converts_markers or not is_borrowed)
    )
    # An unknown model of a known family caches as the others do.
    is_known = rules.known or "cache_control" in rules.marker_keys
    return None if is_claude or (is_named and is_known) else Reason.MODEL_NOT_SEEN


def _evidence(marking: Marking, *, is_about_turns: bool) -> Evidence:
    """`TRACED` if the model's need for a marker and the end of the shared text are both seen."""
    pricing, first = marking.pricing, marking.first_change
    # Where the provider marks the ends of messages, all rests on the text changing ahead of that end.
    is_change_traced = first is not None and first.hole is not None and first.hole.evidence is Evidence.TRACED
    is_sure = (
        "needs_marker" not in pricing.rules.unconfirmed
        and not (pricing.origin and marking.request.platform != pricing.rules.platform)
        and not (is_about_turns and (marking.obstacles or not marking.is_conversation))
        and (marking.needs_markers or is_change_traced)
    )
    return Evidence.TRACED if is_sure else Evidence.INFERRED


def _what_is_missing(marking: Marking, opening: Saving | None, turns: Saving | None) -> str:
    """The message of a `missing-breakpoint` verdict."""
    rules = marking.pricing.rules
    # A name with no row is as often a placeholder, or the model of another client.
    model = rules.model if rules.known else "this API"
    seen = known_tokens(marking.pieces[: marking.opening])
    is_counted = opening is not None and not opening.gain.rests_on_unseen
    prefix = f"a stable prefix of {wording.tokens(seen)}" if is_counted else "the stable prefix"
    if not marking.needs_markers:
        return (
            f"{model} caches only up to a breakpoint or the end of a message, "
            f"and {prefix} ends inside a message that changes"
        )
    if not marking.markers:
        what = f"{prefix} has"
        if turns:
            what = f"{prefix} and the history have" if opening else "the history has"
        return f"{model} caches only up to a breakpoint, and {what} none"
    if turns:
        return f"{model} caches only up to a breakpoint, and the whole history lies behind the last one"
    if marking.markers[0] > marking.opening:
        return f"the first breakpoint is inside the conversation, so each new one pays again for {prefix}"
    behind = wording.tokens(opening.gain.tokens if opening else 0)
    return f"{model} caches only up to a breakpoint, and {behind} of fixed text have none"


def _uncached_endpoint(request: Request, pricing: Pricing) -> Iterator[Verdict]:
    """The verdict on a call to a provider's copy of OpenAI's API, where nothing is cached."""
    pieces = request.longest_path()
    tokens, markers = known_tokens(pieces), markers_of(pieces)
    if request.anchor is not Anchor.CALL or (pricing.is_surely_short(tokens) and not markers):
        return
    yield Verdict(
        MISSING,
        facts_of(request, Gain(Grade.LIKELY)),
        "this OpenAI-compatible endpoint caches nothing, with or without a breakpoint",
        (
            Mark("sent", request.site, "sent here"),
            *(Mark("via", one.site, "this does nothing") for one in markers),
        ),
        pricing.free("no edit to the prompt saves anything at this endpoint", priced=False),
        _cause_for_file(request.site),
        "call the provider's own API, and mark the last stable block there",
    )


def _behind_the_input(marking: Marking) -> Verdict | None:
    """The verdict if every marker stands behind the call's input, and no history follows to read it."""
    request, pieces, first = marking.request, marking.pieces, marking.first_change
    if not marking.needs_markers or not marking.markers or any(piece.part == "history" for piece in pieces):
        return None
    if first is None or marking.markers[0] < marking.opening or len(pieces) != len(marking.taken):
        return None
    marker = pieces[marking.markers[0]]
    is_question = (
        is_input(first) or first.kind == "unknown" or (first.kind == "hole" and first.part == "user")
    )
    # A marker on a document that later blocks ask about is read by the next question on that document.
    later = (piece for piece in pieces[marking.markers[0] :] if piece.kind in ("hole", "unknown"))
    is_last = all(piece.hole and piece.text == first.text for piece in later)
    saving = marking.saving(marking.opening) if is_question and is_last else None
    if saving is None:
        return None
    # A system text that is sent beside these messages may have a marker of its own.
    if request.anchor is not Anchor.CALL and not any(piece.part == "system" for piece in pieces):
        saving = _slight(saving, Reason.MAY_BE_MARKED)
    label = "the only breakpoint" if len(marking.markers) == 1 else "the first breakpoint"
    marks = (Mark("made", marker.site, label), Mark("placed", first.site, "this differs in each call"))
    seen = wording.tokens(known_tokens(pieces[: marking.opening]))
    amount = "the fixed text is" if saving.gain.rests_on_unseen else f"{seen} are"
    return Verdict(
        WASTED,
        facts_of(
            request,
            saving.gain,
            Evidence.TRACED if first.hole and not first.hole.guessed else Evidence.INFERRED,
        ),
        f"{label} comes behind the input, so {amount} written each time and never read",
        # Where the input is put into the fixed text, that is the line to edit.
        marks[::-1] if marking.opening_ends_in_a_block else marks,
        saving.cost,
        marker.site,
        advice_for(marking, opening=True, conversation=False, moves=True),
        marker_edit=edit_for(marking, opening=True, conversation=False, moves=True),
    )


def _on_an_unsaved_message(marking: Marking) -> Verdict | None:
    """The verdict if the history's only marker is on a message that the next turn does not repeat."""
    request, stored = marking.request, marking.stored
    if not marking.needs_markers or request.may_be_marked or not marking.repeats_history:
        return None
    behind = [at for at in marking.markers if at > marking.histories[0]]
    saving = marking.saving(stored) if behind and behind[0] >= stored else None
    if saving is None:
        return None
    marker = marking.pieces[behind[0]]
    return Verdict(
        WASTED,
        facts_of(request, saving.gain),
        "the marked message is never stored, so each turn writes the history and none reads it",
        (
            Mark("made", marker.site, "this marks the last message"),
            Mark("placed", marking.pieces[stored].site, "which the next turn does not repeat"),
        ),
        saving.cost,
        marker.site,
        advice_for(
            marking, opening=marking.saving(marking.opening) is not None, conversation=True, moves=True
        ),
        start=saving.start,
    )


def _slight(saving: Saving, reason: Reason) -> Saving:
    return replace(saving, gain=replace(saving.gain, grade=Grade.SLIGHT, reason=reason))


def _cause_for_file(site: Site) -> Site:
    """A site that stands for the whole file, so that the verdicts on all its calls become one finding."""
    return replace(site, line=0, column=0, end_line=0, end_column=0)
