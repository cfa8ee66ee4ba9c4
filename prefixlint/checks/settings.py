"""The rule about a request setting that changes within a conversation and resets the cache."""

from collections.abc import Iterator

from msgspec.structs import replace

from prefixlint.checks.facts import facts_of
from prefixlint.checks.gain import WORTHWHILE, lacks_cache
from prefixlint.checks.marking import Marking
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.decision import Dismissal, Grade, Reason
from prefixlint.model.request import ChangingSetting, Request

RULE = "changing-settings"


def check_settings(request: Request, pricing: Pricing) -> Iterator[Verdict | Dismissal]:
    best = sorted(
        request.changing_settings, key=lambda one: (one.hole.confidence != "low", -one.hole.evidence)
    )
    by_spelling = {setting.spelling: setting for setting in best}
    for setting in by_spelling.values():
        # A mapping changes with its member, and the member is what to name.
        if any(other.startswith(f"{setting.spelling}.") for other in by_spelling):
            continue
        found = _judge(request, setting, pricing)
        sites = (setting.site, setting.hole.made)
        yield Dismissal(RULE, found, sites, f"`{setting.spelling}`") if isinstance(found, Reason) else found


def _judge(request: Request, setting: ChangingSetting, pricing: Pricing) -> Verdict | Reason:
    rules = pricing.rules
    if lacks_cache(request, pricing):
        return Reason.NO_CACHE
    if pricing.is_guessed and request.platform != rules.platform:
        return Reason.MODEL_NOT_SEEN
    if setting.name not in dict(rules.resets):
        return Reason.KEEPS_THE_CACHE
    marking = Marking(request, pricing, setting.path)
    if not marking.histories:
        return Reason.CACHED_APART
    saving = marking.saving(marking.stored, setting.name)
    if saving is None:
        return Reason.SMALL_GAIN
    gain = saving.gain
    if setting.hole.confidence == "low":
        gain = replace(gain, grade=Grade.SLIGHT, reason=Reason.MAY_STAY_THE_SAME)
    # With no marker of its own, the fixed text is lost with the messages that follow it.
    loses_text = dict(rules.resets)[setting.name] != "messages" or saving.gain.tokens >= WORTHWHILE
    lost = "the fixed text and the history" if loses_text else "the history"
    lost = lost if saving.gain.history else "the fixed text"
    return Verdict(
        RULE,
        facts_of(request, gain, setting.hole.evidence),
        f"`{setting.spelling}` changes between the turns of a conversation, and each change loses {lost}",
        (Mark("placed", setting.site, "set here"), Mark("made", setting.hole.made, "it depends on this")),
        saving.cost,
        setting.site,
        "keep it the same, and name the tool to use in the newest message"
        if setting.name == "tool_choice"
        else "",
        start=saving.start,
    )
