"""What a report assumes or leaves out, so that no figure is silently wrong."""

from collections.abc import Iterator

from prefixlint.model.usage import Totals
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
    if undated and undated.requests:
        unreadable = (
            f" The time at {reader.unreadable_time} cannot be read." if reader.unreadable_time else ""
        )
        yield f"{_of(undated.requests, totals)} no time: listed as undated, at today's prices.{unreadable}"
    if options.vs_model:
        yield (
            f"{options.vs_model} is given the same token counts, writes and hits, "
            "though its tokenizer and cache may differ."
        )
    if reader.prompts.ungrouped:
        yield f"{_of(reader.prompts.ungrouped, totals)} a body that went uncompared: too many prompts."


def _of(number: int, totals: Totals) -> str:
    if number == totals.requests:
        return "The request has" if number == 1 else f"All {number:,} requests have"
    return f"{number:,} of {totals.requests:,} requests {'has' if number == 1 else 'have'}"
