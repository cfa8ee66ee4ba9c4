"""What a report assumes or leaves out, so that no figure is silently wrong."""

from collections import Counter
from collections.abc import Iterator

from prefixlint.model.usage import Totals
from prefixlint.usage.accounts import SPECIAL_TIERS, Account
from prefixlint.usage.billing import Books
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.reader import LogReader


def notes_on(
    reader: LogReader, books: Books, totals: Totals, undated: Totals | None, options: UsageOptions
) -> Iterator[str]:
    if silent := totals.requests_without_cache_fields:
        bound = ""
        if totals.hit_rate:
            bound = f" If all of them missed, it is {totals.read_tokens / totals.prompt_tokens:.1%}."
        yield (
            f"{_of(silent, totals)} no cache fields: priced as ordinary input, and left out of the hit rate."
            f"{bound} Gemini and Groq omit the field on a miss; --missing-cache-is-zero counts it so."
        )
    yield from reader.inclusion.notes()
    if totals.unpriced_requests:
        yield f"{_of(totals.unpriced_requests, totals)} no price and no part in a cost; see --price."
    unlisted = any(bucket.card and bucket.account.tariff.source is None for bucket in books.buckets)
    if unlisted and "output" not in (options.prices or {}):
        yield "Output is left out of the costs, for want of a price; add output=N to --price."
    yield from _doubtful_prices(books, totals)
    if undated and undated.requests:
        unreadable = (
            f" The time at {reader.unreadable_time} cannot be read." if reader.unreadable_time else ""
        )
        yield f"{_of(undated.requests, totals)} no time: listed as undated, at today's prices.{unreadable}"
    if options.vs_model:
        ratios = {account.name: account.vs_ratio for account in books.accounts if account.vs_ratio != 1}
        counts = "".join(
            f"; it counts {ratio:.3g} tokens for each of {name}" for name, ratio in ratios.items()
        )
        yield f"{options.vs_model} is given the same text and hits, though its cache may differ{counts}."
    tariffs = (
        tariff for account in books.accounts for tariff in (account.tariff, account.vs_tariff) if tariff
    )
    for doubt in dict.fromkeys(doubt for tariff in tariffs for doubt in tariff.doubts()):
        yield f"{doubt[0].upper()}{doubt[1:]}."
    if reader.prompts.ungrouped:
        yield f"{_of(reader.prompts.ungrouped, totals)} a body that went uncompared: too many prompts."


def _doubtful_prices(books: Books, totals: Totals) -> Iterator[str]:
    uncounted = 0
    plain: Counter[str] = Counter()
    for bucket in books.buckets:
        series, tariff = bucket.account.series, bucket.account.tariff
        if bucket.card is None or not series.is_request:
            continue
        if series.reported and not series.counts_writes and _pays_for_writes(bucket.account):
            uncounted += bucket.counts[0]
        if series.tier in SPECIAL_TIERS and tariff.at(service_tier=series.tier) == tariff.at():
            plain[series.tier] += bucket.counts[0]
    if uncounted:
        yield f"{_of(uncounted, totals)} no count of cache writes, which cost extra: the bill may be higher."
    for tier, number in sorted(plain.items()):
        yield f"{_of(number, totals)} the {tier} tier, for which no discount or premium is applied."


def _pays_for_writes(account: Account) -> bool:
    """A model that caches at fixed intervals has no writes to count, whatever `--price` says of them."""
    prices = account.tariff.at()
    return account.rules.boundary != "interval" and prices is not None and prices.write > prices.input


def _of(number: int, totals: Totals) -> str:
    if number == totals.requests:
        return "The request has" if number == 1 else f"All {number:,} requests have"
    return f"{number:,} of {totals.requests:,} requests {'has' if number == 1 else 'have'}"
