"""What it costs that a stretch of a prompt is not read from the cache."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import groupby

from msgspec.structs import replace

from prefixlint.catalog.provider_schema import seconds_to_ttl
from prefixlint.cost.bill import MILLION
from prefixlint.cost.traffic import (
    history_tokens,
    miss_share,
    net_usd_per_token,
    usd_per_1k_requests,
    usd_per_month,
)
from prefixlint.model.caching import CacheRules, Prices
from prefixlint.model.lifetime import EACH_TURN, Cadence
from prefixlint.model.report import Cost, Loss, Traffic
from prefixlint.model.request import Piece
from prefixlint.tokens import count_tokens

USUAL_MINIMUM = 1024
"""Taken where a model's own minimum is not known."""


def tokens_in(pieces: Sequence[Piece]) -> int:
    """The o200k_base tokens of the pieces' known text. Adjacent pieces are counted as one text."""
    runs = groupby(pieces, key=lambda piece: (piece.kind in ("text", "fork"), piece.block))
    return sum(
        count_tokens("".join(piece.text for piece in run if piece.kind == "text"))
        for (is_text, _), run in runs
        if is_text
    )


def _dollars(price: Decimal) -> str:
    """A price with at least two decimals, and any further ones that it has."""
    dollars, _, fraction = f"{price.normalize():,f}".partition(".")
    return f"${dollars}.{fraction:0<2}"


class Pricing:
    """The model, prices and traffic that one request is judged by."""

    def __init__(
        self,
        rules: CacheRules,
        origin: str,
        traffic: Traffic,
        find_prices: Callable[..., Prices | None],
        *,
        is_guessed: bool = False,
        is_served: bool = False,
        doubts: Callable[[], Sequence[str]] = tuple,
    ) -> None:
        """`origin` says why the model is assumed, and is empty if the code names it.

        `find_prices` may be given `prompt_tokens` and `ttl_seconds`. `doubts` returns caveats on the prices.
        """
        self.rules, self.origin, self.traffic = rules, origin, traffic
        self.is_guessed = is_guessed
        """Nothing near the request names the model."""
        self._is_served = is_served
        self._find_prices, self._doubts = find_prices, doubts

    @cached_property
    def prices(self) -> Prices | None:
        return self._find_prices()

    @property
    def minimum(self) -> int:
        return self.rules.minimum or USUAL_MINIMUM

    def own_tokens(self, tokens: int) -> int:
        return round(tokens * self.rules.ratio.typical)

    def is_surely_short(self, tokens: int) -> bool:
        return tokens * self.rules.ratio.high < self.minimum

    def free(self, reason: str, *, priced: bool = True) -> Cost:
        """A cost of zero or, if not `priced`, an unknown cost, with the reason."""
        usd = 0.0 if priced else None
        month = usd_per_month(0.0, self.traffic) if priced else None
        return Cost(
            self.rules.model,
            bool(self.origin),
            0,
            False,
            usd,
            month,
            reason=reason,
            assumptions=self._about_model(),
        )

    def cost(
        self,
        cadence: Cadence,
        tokens: int,
        *,
        history: bool = False,
        is_written: bool = True,
        at_least: bool = False,
        assumptions: Sequence[str] = (),
        obstacles: Sequence[str] = (),
        prompt_tokens: int = 0,
        start: int = 0,
        behind: Sequence[Piece] = (),
        padded_to: int = 0,
    ) -> Cost:
        """The cost of paying the write or input price for `tokens` that could be read from the cache.

        `at_least` says that the count is a lower bound. `prompt_tokens` is the length of all the fixed text,
        which chooses the price tier. `start` is what is read now. `behind` is the rest of the request, whose
        markers choose the TTL. `padded_to` is the length that the text must be grown to.
        """
        traffic = self.traffic
        whole = max(prompt_tokens, start + tokens) + history * history_tokens(traffic)
        named = {piece.text for piece in behind if piece.kind == "breakpoint"}
        ttl = max((each for each in self.rules.marker_ttls if seconds_to_ttl(each) in named), default=None)
        prices = self._find_prices(prompt_tokens=whole, ttl_seconds=ttl)
        lacks_history = history and traffic.history_tokens is None
        notes = [*self._about_model(), *assumptions, *self._about_traffic(cadence)]
        if history:
            hint = "; set `history-tokens`" if lacks_history else ""
            verb = "is assumed to have" if lacks_history else "has"
            notes.append(f"the history {verb} {history_tokens(traffic):,} tokens{hint}")
        most = self.rules.maximum
        if most and start + tokens + history * history_tokens(traffic) >= most:
            # More text or a longer history would add nothing.
            tokens, history, at_least = max(most - start, 0), False, False
            notes.append(f"{self.rules.model} caches at most {most:,} tokens")
        lost = tokens + ((traffic.history_tokens or 0) if history else 0)
        # A price is a lower bound only if nothing that it assumes could turn out lower.
        knows_gaps = traffic.requests_per_day is not None or traffic.within_ttl_share is not None
        rules = self.rules
        knows_cache = rules.known and rules.platform_known and "boundary" not in rules.unconfirmed
        is_bound = knows_gaps and knows_cache and cadence in EACH_TURN
        is_bound = is_bound and not (self.origin or lacks_history or obstacles)
        cost = Cost(
            self.rules.model,
            bool(self.origin),
            lost,
            at_least and is_bound,
            None,
            assumptions=tuple(notes),
            obstacles=tuple(obstacles),
        )
        if prices is None:
            return replace(
                cost,
                reason=f"no price is known for {self.rules.model}; set `model` or `prices` in the config",
            )
        paid = prices.write if is_written else prices.input
        growth = Decimal(padded_to) / tokens if padded_to else 1
        loss = Loss(
            cadence,
            tokens,
            history,
            max(float(paid - prices.read * growth), 0.0) / MILLION,
            ttl or rules.ttl_seconds,
            changed_share=0.0 if self._outlasts_conversations(cadence) else None,
            usd_per_cold_token=float(prices.write * growth - paid) / MILLION,
        )
        if padded_to and not loss.usd_per_token:
            return self.free(f"reading {padded_to:,} tokens would cost more than paying for these in full")
        rates = f"{_dollars(paid)} in place of {_dollars(prices.read)} for a million tokens"
        return self._priced(replace(cost, assumptions=(*notes, rates, *self._doubts())), loss)

    def measured(self, cost: Cost, changed_share: float) -> Cost:
        """The cost, repriced with the share of requests in which a log shows that the value changed."""
        if cost.loss is None:
            return cost
        notes = tuple(note for note in cost.assumptions if note not in self._about_misses(cost.loss.cadence))
        return self._priced(replace(cost, assumptions=notes), replace(cost.loss, changed_share=changed_share))

    def _priced(self, cost: Cost, loss: Loss) -> Cost:
        traffic = self.traffic
        lacks_history = loss.history and traffic.history_tokens is None
        usd = usd_per_1k_requests(loss, traffic)
        per_history = usd_per_1k_requests(replace(loss, tokens=1000, history=False), traffic)
        return replace(
            cost,
            usd_per_1k_requests=usd,
            usd_per_month=usd_per_month(usd, traffic),
            usd_per_1k_history_tokens=per_history if lacks_history else None,
            reason=self._why_nothing(loss) if not per_history else "",
            loss=loss,
        )

    def raises_the_bill(self, cost: Cost) -> bool:
        """Whether at this traffic the writes that a fix adds cost more than its reads save."""
        loss = cost.loss
        return loss is not None and loss.usd_per_cold_token > 0 >= net_usd_per_token(loss, self.traffic)

    def _outlasts_conversations(self, cadence: Cadence) -> bool:
        """A script starts a process for each conversation, but a server's process has many."""
        return cadence == "process" and self._is_served

    def _why_nothing(self, loss: Loss) -> str:
        if not loss.usd_per_token:
            return f"{self.rules.model} has no discount for cached tokens"
        if self._outlasts_conversations(loss.cadence):
            return "each of the server's processes builds a cache of its own, and then keeps it"
        if loss.changed_share == 0:
            return "it did not change between the logged requests"
        if not miss_share(loss.cadence, self.traffic, loss.ttl_seconds) and loss.cadence in ("day", "hour"):
            return f"the cache is rebuilt only once {'a day' if loss.cadence == 'day' else 'an hour'}"
        return "requests are too far apart to share a cache"

    def _about_model(self) -> tuple[str, ...]:
        notes = [f"{self.rules.model} is assumed: {self.origin}"] if self.origin else []
        if not self.rules.known:
            notes.append(f"{self.rules.model} is an unknown model, so its cache rules are assumed")
        return tuple(notes)

    def _about_misses(self, cadence: Cadence) -> list[str]:
        traffic = self.traffic
        if self._outlasts_conversations(cadence):
            return ["each process gets enough requests to keep its cache warm"]
        if cadence in ("conversation", "user", "process"):
            turns = traffic.turns_per_conversation
            share = "every request" if turns == 1 else f"one request in {round(turns, 1):g}"
            return [f"{share} starts a {'process' if cadence == 'process' else 'conversation'} and misses"]
        is_known = traffic.requests_per_day is not None or traffic.within_ttl_share is not None
        return ["every request misses"] if cadence in EACH_TURN and not is_known else []

    def _about_traffic(self, cadence: Cadence) -> list[str]:
        rate = self.traffic.requests_per_day
        if rate is None:
            return self._about_misses(cadence)
        figure = f"{rate:,.0f}" if rate >= 1 else f"{rate:.2g}"
        return [*self._about_misses(cadence), f"{figure} {'request' if figure == '1' else 'requests'} a day"]
