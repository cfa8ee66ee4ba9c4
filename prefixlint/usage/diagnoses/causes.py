"""Why a hit rate is low or a bill is high, each with its evidence and the next step."""

from bisect import bisect_right
from collections.abc import Iterator
from statistics import median

from prefixlint.catalog.provider_schema import seconds_to_ttl, ttl_to_seconds
from prefixlint.catalog.providers import Providers
from prefixlint.model.caching import Boundary, CacheRules
from prefixlint.model.usage import Diagnosis, Difference, DifferenceKind, ObservedPrompt, Totals
from prefixlint.usage.billing.conversations import Conversations
from prefixlint.usage.billing.traffic import RequestStream

# One request cannot hit, and two can be a cold start in parallel.
MIN_REQUESTS = 3
# A cause is named once it touches this share of the requests or gaps.
NOTABLE_SHARE = 0.25
# With a hit rate this high, long gaps are doing no harm.
HEALTHY_HIT_RATE = 0.8
# Output dominates from this share of the bill.
OUTPUT_SHARE = 0.5
# A rarer difference is a release or a change of date. It is listed with its prompt and not diagnosed.
FREQUENT_DIFFERENCE = 0.05
# Unchanged text that goes unread is named from this share of a prompt's tokens. Its length is estimated from
# characters, and a provider that caches automatically misses now and then.
UNREAD_SHARE = 0.15

_MOVE_IT = "Move it to the newest user message, behind everything that stays the same."
_APPEND_ONLY = "Only append to the history: send earlier messages exactly as they were first sent."
DIFFERENCES: dict[DifferenceKind, tuple[str, str]] = {
    "time": ("a time", "Move it to the newest user message, or keep only the date."),
    "id": ("an id", "Send it as metadata, or move it to the newest user message."),
    "number": ("a number", _MOVE_IT),
    "key-order": ("the order of keys", "Build the object in one order, or dump it with sort_keys=True."),
    "tool-order": ("the order of the tools", "Sort the tools by name."),
    "item-order": ("the order of items", "Sort the items before they are joined."),
    "white-space": ("white space", "Build the text in one place, with the same spaces and line endings."),
    "tools": ("the set of tools", "Send the same tools each time."),
    "dropped-message": ("a dropped message", "Cut the history rarely and in large steps, not on every turn."),
    "inserted-message": ("an inserted message", _APPEND_ONLY),
    "edited-message": ("an edited message", _APPEND_ONLY),
    "text": ("the text", _MOVE_IT),
    "setting": ("a setting", "Keep it the same through a conversation: each change resets the cache."),
}
"""What differs, and what to do about it."""

_TO_READ_IT: dict[Boundary, str] = {
    "breakpoint": "A hit ends only where an earlier request put a marker. Mark the last block that every "
    "request shares and, in a conversation, the newest message.",
    "message": "A hit ends only at a marker or at the end of a message. Give the fixed text a message of its "
    "own, or mark its end.",
    "interval": "The text is the same, so look for a setting or a cache key that changes between requests.",
}
_EXTEND_IT = (
    "If they share text, extend it past the minimum with examples, or use a model with a lower one. "
    "`prefixlint cost` shows whether that pays."
)
_FIND_THE_LINE = "Run `prefixlint check --usage LOG` to find what changes in the prefix."


def diagnose_model(
    name: str,
    stream: RequestStream,
    conversations: Conversations,
    providers: Providers,
) -> Iterator[Diagnosis]:
    found = (
        _no_reads(stream),
        _unread_writes(stream),
        _under_minimum(stream),
        _long_gaps(stream, conversations, providers),
        _growth(conversations),
        _output(stream.totals),
    )
    return (Diagnosis(each[0], name, *each[1:]) for each in found if each)


_Found = tuple[str, str, str, str] | None
"""A diagnosis without its model: name, message, evidence and next step."""


def _no_reads(stream: RequestStream) -> _Found:
    totals = stream.totals
    if totals.read_tokens or totals.reported_requests < MIN_REQUESTS:
        return None
    step = _FIND_THE_LINE
    if not stream.rules.caches:
        step = "This model has no prompt cache on this platform. Only another model can save here."
    elif totals.requests_under_minimum == totals.requests:
        step = "Every prompt is too short to be cached: see below-minimum."
    elif stream.within_ttl_share == 0:
        step = "Every entry expires before the next request: see gaps-exceed-ttl."
    elif stream.rules.needs_marker and not totals.write_tokens:
        step = "This model caches nothing without a marker. Put one on the last block that stays the same."
    return (
        "reads-always-zero",
        "no request reads from the cache",
        f"0 of {totals.reported_tokens:,} prompt tokens were read, in {totals.reported_requests:,} requests.",
        step,
    )


def _unread_writes(stream: RequestStream) -> _Found:
    totals = stream.totals
    loss = -(totals.usd_saved or 0)
    if not totals.write_tokens or totals.requests < MIN_REQUESTS or (totals.read_tokens and loss <= 0):
        return None
    price = f" That costs {loss / totals.usd_uncached:.0%} more than no cache." if loss > 0 else ""
    return (
        "writes-never-read",
        f"cache writes are {'seldom' if totals.read_tokens else 'never'} read",
        f"{totals.write_tokens:,} tokens were written and {totals.read_tokens:,} read.{price}",
        "Put the breakpoint ahead of whatever changes. If no prefix is used again within the TTL, "
        "turn caching off for these calls.",
    )


def _under_minimum(stream: RequestStream) -> _Found:
    totals, rules = stream.totals, stream.rules
    small = totals.requests_under_minimum
    if not small or small < totals.requests * NOTABLE_SHARE:
        return None
    unconfirmed = " (unconfirmed)" * ("minimum" in rules.unconfirmed)
    return (
        "below-minimum",
        "prompts are under the minimum for caching",
        f"{small:,} of {totals.requests:,} prompts are shorter than {rules.minimum:,} tokens{unconfirmed}.",
        _EXTEND_IT,
    )


def _long_gaps(stream: RequestStream, conversations: Conversations, providers: Providers) -> _Found:
    """Gaps longer than the TTL. Turns are checked too: a history expires even where the prefix is warm."""
    ttl, totals = stream.ttl_seconds, stream.totals
    is_too_short = totals.requests_under_minimum == totals.requests
    if (totals.hit_rate or 0) >= HEALTHY_HIT_RATE or is_too_short or not stream.rules.caches:
        return None
    for between, gaps in (("requests", stream.gaps), ("turns of a conversation", sorted(conversations.gaps))):
        late = gaps[bisect_right(gaps, ttl) :]
        if len(late) < max(len(gaps) * NOTABLE_SHARE, MIN_REQUESTS - 1):
            continue
        offered = providers.lookup(stream.rules.model, stream.rules.platform).facts().write or {}
        longest = max(map(ttl_to_seconds, offered), default=0)
        step = "Send the requests closer together or as a batch, and pay for no writes that expire."
        if 2 * (saved := bisect_right(late, longest)) >= len(late):
            step = (
                f"A TTL of {seconds_to_ttl(longest)} would bridge {saved:,} of them; "
                f"`prefixlint cost --gap {_duration(median(late))}` shows whether it pays."
            )
        unconfirmed = ", unconfirmed" * ("ttl_seconds" in stream.rules.unconfirmed)
        return (
            "gaps-exceed-ttl",
            f"gaps between {between} are longer than the TTL",
            f"{len(late):,} of {len(gaps):,} gaps exceed the TTL ({seconds_to_ttl(ttl)}{unconfirmed}); "
            f"their median is {_duration(median(late))}.",
            step,
        )
    return None


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f}m" if seconds < 7_200 else f"{seconds / 3_600:.0f}h"


def _growth(conversations: Conversations) -> _Found:
    if (growth := conversations.largest_growth) is None:
        return None
    others = conversations.growing - 1
    return (
        "unbounded-history",
        "history grows without bound",
        f"One conversation grew from {growth.first:,} to {growth.last:,} tokens over {growth.turns:,} "
        f"turns and was never cut.{f' So did those of {others:,} more.' if others else ''}",
        "Summarise the history when it passes a limit. Do it rarely: a window that slides on every turn "
        "loses the cache.",
    )


def _output(totals: Totals) -> _Found:
    if not totals.usd or (share := totals.usd_output / totals.usd) <= OUTPUT_SHARE:
        return None
    return (
        "output-dominates",
        "output dominates the bill",
        f"Output is {share:.0%} of it, and no cache lowers that part.",
        "Ask for shorter answers, lower the reasoning effort, or compare a cheaper model with --vs-model.",
    )


def where(difference: Difference) -> str:
    """A difference's place in words, such as `the system text (block 1, character 12)`."""
    if difference.kind == "setting":
        return f"`{difference.part}`"
    part = {"tools": "the tools", "schema": "the output schema", "system": "the system text"}.get(
        difference.part, f"a message from the {difference.part}"
    )
    return f"{part} (block {difference.block + 1}, character {difference.offset + 1:,})"


def diagnose_prompt(number: int, prompt: ObservedPrompt, providers: Providers) -> Iterator[Diagnosis]:
    model = prompt.traffic.model
    rules = providers.rules_for(model, prompt.traffic.platform)
    for difference in prompt.differences:
        if difference.count >= prompt.compared * FREQUENT_DIFFERENCE:
            yield Diagnosis(
                "requests-differ",
                model,
                f"requests of prompt {number} first differ in {DIFFERENCES[difference.kind][0]}",
                f"{difference.count:,} of {prompt.compared:,} differ from the request before, in "
                f"{where(difference)}. Compare {difference.previous_place} with {difference.place}.",
                step_for(difference, prompt, rules),
            )
    for found in filter(None, (_unread_prefix(number, prompt, rules), _short_prefix(number, prompt, rules))):
        yield Diagnosis(found[0], model, *found[1:])


def step_for(difference: Difference, prompt: ObservedPrompt, rules: CacheRules) -> str:
    step = DIFFERENCES[difference.kind][1]
    if difference.kind == "tools" and rules.tool_restriction:
        step += f" To offer fewer, use {rules.tool_restriction}."
    if not rules.discounted:
        return "Mending it saves nothing, because this model has no discount for cached tokens."
    if not prompt.is_cacheable:
        return f"{step} That alone saves nothing: the text that they share is too short to be cached."
    return step


def _unread_prefix(number: int, prompt: ObservedPrompt, rules: CacheRules) -> _Found:
    totals = prompt.traffic.totals
    if totals.reported_requests < MIN_REQUESTS or not rules.discounted:
        return None
    if (share := prompt.unread_tokens / max(totals.reported_tokens, 1)) < UNREAD_SHARE:
        return None
    return (
        "prefix-not-read",
        f"prompt {number} opens with unchanged text that is not read from the cache",
        f"About {prompt.unread_tokens:,} tokens, {share:.0%} of its input, repeated the start of a request "
        "within the TTL and were paid for again.",
        _TO_READ_IT[rules.boundary],
    )


def _short_prefix(number: int, prompt: ObservedPrompt, rules: CacheRules) -> _Found:
    """Prompts that pass the minimum, while the text that they share does not."""
    totals = prompt.traffic.totals
    if prompt.is_cacheable or totals.read_tokens or not (rules.known and rules.discounted and rules.minimum):
        return None
    if (
        totals.reported_requests < MIN_REQUESTS
        or totals.requests_under_minimum >= totals.requests * NOTABLE_SHARE
    ):
        return None
    if prompt.repeated_tokens * totals.requests < totals.prompt_tokens * UNREAD_SHARE:
        return None
    return (
        "below-minimum",
        f"the text that requests of prompt {number} share is under the minimum for caching",
        f"They share about {prompt.repeated_tokens:,} tokens, and the minimum is {rules.minimum:,}.",
        _EXTEND_IT,
    )
