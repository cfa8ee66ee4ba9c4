"""The rule about a request setting that changes within a conversation and resets the cache."""

from collections.abc import Iterator

from prefixlint.checks.evidence import facts_of
from prefixlint.checks.gain import lacks_cache
from prefixlint.checks.marking import Marking
from prefixlint.checks.verdict import Mark, Verdict
from prefixlint.cost.estimate import Pricing
from prefixlint.model.decision import Dismissal, Reason
from prefixlint.model.request import ChangingSetting, Request

RULE = "changing-settings"


def check_settings(request: Request, pricing: Pricing) -> Iterator[Verdict | Dismissal]:
    best = sorted(request.changing_settings, key=lambda setting: -setting.hole.evidence)
    for setting in {setting.spelling: setting for setting in best}.values():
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
    is_all = dict(rules.resets)[setting.name] != "messages"
    lost = "the system text and the history" if is_all else "the history"
    return Verdict(
        RULE,
        facts_of(request, saving.gain, setting.hole.evidence),
        f"`{setting.spelling}` changes between the turns of a conversation, and each change loses {lost}",
        (Mark("placed", setting.site, "set here"), Mark("made", setting.hole.made, "it depends on this")),
        saving.cost,
        setting.site,
        "keep it the same, and name the tool to use in the newest message"
        if setting.name == "tool_choice"
        else "",
        start=saving.start,
    )
