"""`usage --vs`: whether a change made the hit rate, the cost and the wait better or worse."""

from collections.abc import Iterator
from math import hypot

from prefixlint.model.usage import Change, LogComparison, Measure, Trend, UsageReport
from prefixlint.usage.billing.samples import HIT_RATE, USD_PER_REQUEST, WAITS

# Smaller changes are called the same: in points of hit rate, and as a share of a cost or a wait.
LEAST_POINTS = 0.02
LEAST_SHARE = 0.05
# A change of fewer standard errors than this may be chance.
DEVIATIONS = 2
# Requests that differ this much in length are other traffic, and their costs say little about the cache.
_OTHER_TRAFFIC = 0.25


def compare(logs: tuple[str, str], before: UsageReport, after: UsageReport) -> LogComparison:
    notes = []
    if before.span and after.span and after.span[1] < before.span[0]:
        logs, before, after = (logs[1], logs[0]), after, before
        notes.append(f"{logs[0]} is the older log, so it is taken as the one before.")
    assert before.measures is not None and after.measures is not None
    # The cache model leaves nothing to chance. Nor does a cache that goes from no reads at all to some.
    is_exact = all(each.totals.estimated_requests == each.totals.requests for each in (before, after))
    is_switched = bool(before.totals.read_tokens) != bool(after.totals.read_tokens)
    first_token, whole_reply = WAITS.values()
    is_timed = {
        name: all(each.value for each in (before.measures[name], after.measures[name]))
        for name in WAITS.values()
    }
    wait = whole_reply if is_timed[whole_reply] and not is_timed[first_token] else first_token
    changes = tuple(
        _change(name, before.measures[name], after.measures[name], is_sure)
        for name, is_sure in ((HIT_RATE, is_exact or is_switched), (USD_PER_REQUEST, is_exact), (wait, False))
    )
    outcomes = {change.outcome for change in changes}
    ranked: tuple[Trend, ...] = ("worse", "better", "unclear", "same", "unknown")
    verdict = next(outcome for outcome in ranked if outcome in outcomes)
    notes += _unlike(before, after)
    return LogComparison(
        logs, before, after, changes, "mixed" if outcomes >= {"better", "worse"} else verdict, tuple(notes)
    )


def _change(name: str, before: Measure, after: Measure, is_sure: bool) -> Change:
    outcome: Trend = "unknown"
    if before.value is not None and after.value is not None:
        gain = after.value - before.value if name == HIT_RATE else before.value - after.value
        least = LEAST_POINTS if name == HIT_RATE else LEAST_SHARE * before.value
        if abs(gain) <= least:
            outcome = "same"
        elif not is_sure and abs(gain) < DEVIATIONS * hypot(before.error, after.error):
            outcome = "unclear"
        else:
            outcome = "better" if gain > 0 else "worse"
    return Change(name, before.value, after.value, outcome)


def _unlike(before: UsageReport, after: UsageReport) -> Iterator[str]:
    """Notes on what else differs between the logs, and moves the cost whatever the cache does."""
    old, new = before.totals, after.totals
    if {name for name, _ in before.models} != {name for name, _ in after.models}:
        yield "The logs are not of the same models."
    if bool(old.estimated_requests) != bool(new.estimated_requests):
        yield "Only one log has the provider's counts, so its output is in the cost and the other's is not."
    elif not (old.uncounted_rows or new.uncounted_rows):
        for kind, *tokens in (
            ("prompt", old.prompt_tokens, new.prompt_tokens),
            ("reply", old.output_tokens, new.output_tokens),
        ):
            first, second = tokens[0] / old.requests, tokens[1] / new.requests
            if abs(first - second) > _OTHER_TRAFFIC * max(first, second):
                lengths = f"{first:,.0f} to {second:,.0f} tokens"
                yield f"The mean {kind} went from {lengths}, which also moves the cost."
