"""From a loss and the traffic to dollars. Requests are assumed to arrive independently, at an even rate.

The HTML report repeats these formulas in JavaScript, so the two must change together.
"""

from collections import defaultdict
from collections.abc import Sequence
from math import expm1

from prefixlint.model.lifetime import Cadence
from prefixlint.model.report import Loss, Traffic

DAY_SECONDS = 86_400
MONTH_DAYS = 30
USUAL_HISTORY_TOKENS = 2_000
"""Where no length is given: about ten messages of a chat, and far less than an agent's tool results."""
_PERIOD_SECONDS: dict[Cadence, int] = {"minute": 60, "hour": 3_600, "day": DAY_SECONDS}


def share_within(seconds: float, requests_per_day: float) -> float:
    """The chance that the previous request came at most this long ago."""
    return -expm1(-requests_per_day * seconds / DAY_SECONDS)


def miss_share(cadence: Cadence, traffic: Traffic, ttl_seconds: int) -> float:
    """The share of requests that miss because the value changed, and would otherwise hit."""
    rate = traffic.requests_per_day
    warm = traffic.within_ttl_share
    if warm is None:
        warm = 1.0 if rate is None else share_within(ttl_seconds, rate)
    if cadence == "never":
        return 0.0
    if cadence == "request":
        return warm
    if cadence not in _PERIOD_SECONDS:
        return warm / max(traffic.turns_per_conversation, 1)
    if not rate:
        return warm if cadence == "minute" else 0.0
    # A request hits today if the previous one came within the TTL and since the clock last ticked.
    period = _PERIOD_SECONDS[cadence]
    span = min(ttl_seconds, period)
    near = share_within(span, rate)
    hits = near - (near * DAY_SECONDS / rate - span * (1 - near)) / period
    could_hit = share_within(ttl_seconds, rate)
    return warm * min(max(1 - hits / could_hit, 0.0), 1.0) if could_hit else 0.0


def history_tokens(traffic: Traffic) -> int:
    return USUAL_HISTORY_TOKENS if traffic.history_tokens is None else traffic.history_tokens


def usd_per_1k_requests(loss: Loss, traffic: Traffic) -> float:
    tokens = loss.tokens + (history_tokens(traffic) if loss.history else 0)
    if loss.changed_share is None:
        share = miss_share(loss.cadence, traffic, loss.ttl_seconds)
    else:
        share = miss_share("request", traffic, loss.ttl_seconds) * loss.changed_share
    return 1000 * share * tokens * max(net_usd_per_token(loss, traffic), 0.0)


def net_usd_per_token(loss: Loss, traffic: Traffic) -> float:
    """What a token that is read saves, less its share of the writes that the fix adds. It can be negative."""
    warm = miss_share("request", traffic, loss.ttl_seconds)
    return loss.usd_per_token - loss.usd_per_cold_token * (1 - warm) / warm if warm else 0.0


def usd_per_month(usd_per_1k: float, traffic: Traffic) -> float | None:
    if traffic.requests_per_day is None:
        return None
    return usd_per_1k * traffic.requests_per_day * MONTH_DAYS / 1000


def dearest_route(losses: Sequence[Loss], traffic: Traffic) -> list[Loss]:
    """The losses on the route of a prompt that costs most."""
    routes: dict[int, list[Loss]] = defaultdict(list)
    for loss in losses:
        routes[loss.route].append(loss)
    return max(routes.values(), key=lambda route: usd_of_route(route, traffic), default=[])


def usd_of_route(losses: Sequence[Loss], traffic: Traffic) -> float:
    """The summed cost of the losses for 1,000 requests."""
    return sum((usd_per_1k_requests(loss, traffic) for loss in losses), 0.0)
