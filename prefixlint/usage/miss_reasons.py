"""The reasons that a provider itself gives for its misses. They come before any that is inferred."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from prefixlint.model.usage import Diagnosis, LogLine, Totals
from prefixlint.usage.falls import dollars
from prefixlint.usage.privacy import shown_id
from prefixlint.usage.vocabulary import MissReason, Vocabulary

if TYPE_CHECKING:
    from prefixlint.usage.accounts import Account

# These guess at a cause, so they give way where the provider has explained half of a model's unread tokens.
_GUESSES = frozenset({"reads-always-zero", "writes-never-read", "prefix-not-read"})
_EXPLAINED_SHARE = 0.5
# Providers know about ten reasons. A field with more values than this holds something else.
_MAX_REASONS = 50


class MissReasons:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._known = dict(vocabulary.miss_reasons)
        self._requests: Counter[tuple[int, str]] = Counter()
        """By series and reason, like the two that follow."""
        self._tokens: Counter[tuple[int, str]] = Counter()
        self._first: dict[tuple[int, str], LogLine] = {}

    def add(self, series: int, reason: str, missed_tokens: int | None, place: LogLine) -> None:
        if reason not in self._known and len(self._known) < _MAX_REASONS:
            self._known[reason] = MissReason(
                cause=f"the reason is `{shown_id(reason)}`", step="Look the reason up in the provider's docs."
            )
        if self._known.get(reason):
            self._requests[series, reason] += 1
            self._tokens[series, reason] += max(missed_tokens or 0, 0)
            self._first.setdefault((series, reason), place)

    def ahead_of(
        self, inferred: Sequence[Diagnosis], accounts: Sequence["Account"], models: Mapping[str, Totals]
    ) -> list[Diagnosis]:
        stated, explained = [], set()
        for model, totals in models.items():
            keys = [key for key in self._requests if accounts[key[0]].name == model]
            requests: Counter[str] = Counter()
            tokens: Counter[str] = Counter()
            for key in keys:
                requests[key[1]] += self._requests[key]
                tokens[key[1]] += self._tokens[key]
            unread = totals.reported_tokens - totals.read_tokens
            if (
                keys
                and max(tokens.total() / max(unread, 1), requests.total() / totals.requests)
                >= _EXPLAINED_SHARE
            ):
                explained.add(model)
            for reason, number in requests.most_common():
                first = min(self._first[key] for key in keys if key[1] == reason)
                stated.append(
                    self._diagnosis(model, reason, number, min(tokens[reason], unread), first, totals)
                )
        return [
            *stated,
            *(each for each in inferred if not (each.model in explained and each.name in _GUESSES)),
        ]

    def _diagnosis(
        self, model: str, reason: str, requests: int, tokens: int, first: LogLine, totals: Totals
    ) -> Diagnosis:
        why = self._known[reason]
        assert why is not None
        evidence = f"It gave `{shown_id(reason)}` for {requests:,} of {totals.requests:,} requests, "
        evidence += f"first at {first}."
        usd = None
        if tokens:
            evidence += f" It puts the loss at {tokens:,} tokens."
            if totals.usd is not None:
                usd = round(
                    float(totals.usd_over_reads) * tokens / (totals.reported_tokens - totals.read_tokens), 10
                )
                evidence += f" Reading them would have saved {dollars(usd)}." * (usd > 0)
        return Diagnosis(
            "provider-miss-reason", model, f"the provider says that {why.cause}", evidence, why.step, usd
        )
