"""What it costs that a stretch of a prompt is not read from the cache."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby

from msgspec.structs import replace

from prefixlint.cost.traffic import miss_share, usd_per_1k_requests, usd_per_month
from prefixlint.model.caching import CacheRules, Prices
from prefixlint.model.lifetime import Cadence
from prefixlint.model.report import Cost, Loss, Traffic
from prefixlint.model.request import Piece
from prefixlint.tokens import count_tokens

USUAL_MINIMUM = 1024
"""Taken where a model's own minimum is not known."""

_MILLION = 1_000_000


def tokens_in(pieces: Sequence[Piece]) -> int:
    """The text that is known, in o200k_base. Neighbouring pieces are counted as one text."""
    runs = groupby(pieces, key=lambda piece: (piece.kind in ("text", "fork"), piece.block))
    return sum(
        count_tokens("".join(piece.text for piece in run if piece.kind == "text"))
        for key, run in runs
        if key[0]
    )


class Pricing:
    """The model, prices and traffic that one request is judged by."""

    def __init__(
        self,
        rules: CacheRules,
        origin: str,
        traffic: Traffic,
        find_prices: Callable[[], Prices | None],
        *,
        is_guessed: bool = False,
    ) -> None:
        """`origin` says why the model is assumed, and is empty if it is not."""
        self.rules, self.origin, self.traffic = rules, origin, traffic
        self.is_guessed = is_guessed
        """Nothing near the request names the model."""
        self._find_prices = find_prices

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

    def readable(self, tokens: int) -> int:
        """How much of a fully seen prefix of this length a hit covers, in the model's own tokens."""
        own = self.own_tokens(tokens)
        return 0 if self.is_surely_short(tokens) else own - own % self.rules.interval

    def free(self, reason: str, *, priced: bool = True) -> Cost:
        """A finding that costs nothing as things are, or whose cost cannot be told."""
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
        is_read: bool = True,
        at_least: bool = False,
        assumptions: Sequence[str] = (),
    ) -> Cost:
        """`tokens` are paid for at the write price or else the input price, and could be read or else not written."""
        traffic, prices = self.traffic, self.prices
        lacks_history = history and traffic.history_tokens is None
        lost = tokens + ((traffic.history_tokens or 0) if history else 0)
        notes = [*self._about_model(), *assumptions, *self._about_traffic(cadence)]
        if history and not lacks_history:
            notes.append(f"the history has {traffic.history_tokens:,} tokens")
        cost = Cost(
            self.rules.model,
            bool(self.origin),
            lost,
            at_least or lacks_history,
            None,
            assumptions=tuple(notes),
        )
        if prices is None:
            return replace(
                cost,
                reason=f"no price is known for {self.rules.model}; set `model` or `prices` in the config",
            )
        paid, better = prices.write if is_written else prices.input, prices.read if is_read else prices.input
        loss = Loss(cadence, tokens, history, float(paid - better) / _MILLION, self.rules.ttl_seconds)
        usd = usd_per_1k_requests(loss, traffic)
        per_history = usd_per_1k_requests(replace(loss, tokens=1000, history=False), traffic)
        return replace(
            cost,
            usd_per_1k_requests=usd,
            usd_per_month=usd_per_month(usd, traffic),
            usd_per_1k_history_tokens=per_history if lacks_history else None,
            reason=self._why_nothing(loss) if not per_history else "",
            assumptions=(
                *notes,
                f"${paid.normalize():f} in place of ${better.normalize():f} for a million tokens",
            ),
            loss=loss,
        )

    def _why_nothing(self, loss: Loss) -> str:
        if not loss.usd_per_token:
            return f"{self.rules.model} has no discount for cached tokens"
        if not miss_share(loss.cadence, self.traffic, loss.ttl_seconds) and loss.cadence in ("day", "hour"):
            return f"the cache is rebuilt only once {'a day' if loss.cadence == 'day' else 'an hour'}"
        return "requests are too far apart to share a cache"

    def _about_model(self) -> tuple[str, ...]:
        notes = [f"{self.rules.model} is assumed: {self.origin}"] if self.origin else []
        if not self.rules.known:
            notes.append(f"{self.rules.model} is an unknown model, so its cache rules are assumed")
        return tuple(notes)

    def _about_traffic(self, cadence: Cadence) -> list[str]:
        traffic = self.traffic
        if cadence in ("conversation", "user", "process"):
            notes = [f"one request in {traffic.turns_per_conversation:g} starts a conversation and misses"]
        else:
            notes = (
                ["every request misses"]
                if cadence in ("request", "minute") and traffic.requests_per_day is None
                else []
            )
        if traffic.requests_per_day is not None:
            notes.append(f"{traffic.requests_per_day:,.0f} requests a day")
        return notes
