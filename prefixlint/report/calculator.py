"""The output of `prefixlint cost`."""

from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal, localcontext

from msgspec import Struct
from msgspec.structs import asdict

from prefixlint.catalog.provider_schema import seconds_to_ttl
from prefixlint.cost.bill import Bill, saving
from prefixlint.cost.calculator import PRECISION, Quote, cold_requests
from prefixlint.report.columns import aligned, exact
from prefixlint.report.escaping import json_text, log_text, visible
from prefixlint.report.terminal import Ink
from prefixlint.report.wording import count

# Amounts are shown exactly where this many digits of the total allow, and always to the cent.
SIGNIFICANT_DIGITS = 5
_PARTS = {
    "input": "input",
    "write": "cache writes",
    "read": "cache reads",
    "output": "output",
    "storage": "storage",
}


class Calculation(Struct, frozen=True):
    quote: Quote
    vs: Quote | None
    currency: str
    per: str
    """`million` or `thousand`: the unit in which the text shows prices."""
    assumptions: tuple[str, ...]

    @property
    def quotes(self) -> tuple[Quote, ...]:
        return (self.quote, self.vs) if self.vs else (self.quote,)


def _assumptions(result: Calculation) -> list[str]:
    own = (text for quote in result.quotes for text in quote.offer.assumptions)
    return list(dict.fromkeys((*result.assumptions, *own)))


def render_json(result: Calculation) -> str:
    document = _quote_json(result.quote)
    if result.vs:
        share = saving(result.quote.bill.total, result.vs.bill.total)
        document["vs"] = _quote_json(result.vs) | {"saving_over_first": _number(share)}
    return json_text(document | {"currency": result.currency, "assumptions": _assumptions(result)})


def _number(amount: Decimal | None) -> float | None:
    return None if amount is None else float(amount)


def _quote_json(quote: Quote) -> dict[str, object]:
    bill, choices, work = quote.bill, quote.ttl_choices, quote.work
    return {
        "usd": {part: float(getattr(bill, part)) for part in (*_PARTS, "total")},
        "usd_uncached": float(bill.uncached),
        "break_even_uses": quote.break_even_uses,
        "saving": _number(saving(bill.uncached, bill.total)),
        "caching_costs_more": bill.total > bill.uncached,
        "one_use": {"usd": float(quote.one_use.total), "usd_uncached": float(quote.one_use.uncached)},
        "model": quote.offer.model,
        "prices": {name: float(price) for name, price in asdict(quote.prices).items()},
        "below_minimum": work.prefix < quote.offer.minimum,
        "tokens": {"prefix": work.prefix, "input": work.input, "output": work.output},
        "requests": work.requests,
        "hit_rate": float(quote.hit_rate),
        "ttl_seconds": quote.offer.ttl_seconds,
        "best_ttl_seconds": choices[0].ttl_seconds if choices and choices[0].total < bill.uncached else None,
        "ttls": [
            {
                "ttl_seconds": choice.ttl_seconds,
                "hit_rate": float(choice.hit_rate),
                "usd": float(choice.total),
            }
            for choice in choices
        ],
    }


def render_text(result: Calculation, *, colour: bool = False) -> str:
    ink = Ink(colour)
    with localcontext(prec=PRECISION, rounding=ROUND_HALF_UP):
        header, *rows = _table(result)
        lines = [*_workload(result.quote), "", ink("bold", header), *rows]
        for label, quote in zip(_labels(result), result.quotes, strict=True):
            heading = [ink("bold", visible(label))] if result.vs else []
            indent = "  " * len(heading)
            lines += ["", *heading, *(indent + visible(line) for line in _verdicts(result, quote))]
        if result.vs:
            lines += ["", ink("bold", visible(_comparison(result, result.vs)))]
    if assumptions := _assumptions(result):
        lines += ["", *(ink("dim", visible(f"Assumed: {text}.")) for text in assumptions)]
    return log_text(lines)


def _workload(quote: Quote) -> Iterator[str]:
    work = quote.work
    yield (
        f"{count(work.requests, 'request')} of {work.prefix:,} prefix, {work.input:,} fresh"
        f" and {work.output:,} output tokens."
    )
    if work.turns > 1:
        growth = count(work.input + work.output, "token")
        yield f"A conversation has {work.turns:,} turns, and its history grows by {growth} with each."
    if work.gap_seconds is not None:
        gap = work.gap_seconds
        time = seconds_to_ttl(int(gap)) if gap and not gap % 1 else f"{exact(gap)}s"
        yield f"Requests come evenly, {time} apart."
    elif work.requests_per_day is not None:
        yield f"Requests come at random, {exact(work.requests_per_day)} a day."
    elif work.hit_rate is None:
        cold = "two requests are" if cold_requests(work, quote.offer.rules) > 1 else "request is"
        yield f"Only the first {cold} taken to miss; --hit-rate, --gap or --requests-per-day changes that."


def _labels(result: Calculation) -> list[str]:
    labels = [quote.offer.model or "your prices" for quote in result.quotes]
    return [labels[0], "other prices"] if result.vs and labels[0] == labels[1] else labels


def _places(*amounts: Decimal) -> int:
    needed = max(-int(amount.normalize().as_tuple().exponent) for amount in amounts)
    return max(2, min(needed, SIGNIFICANT_DIGITS - 1 - max(amounts).adjusted()))


def _amounts(result: Calculation, *amounts: Decimal) -> list[str]:
    """Amounts that a sentence sets side by side, to the same number of places."""
    figures = (f"{amount:,.{_places(*amounts)}f}" for amount in amounts)
    return [f"${figure}" if result.currency == "USD" else f"{figure} {result.currency}" for figure in figures]


def _percent(share: Decimal) -> str:
    rounded = round(abs(share) * 100, 1)
    if not rounded and share:
        return "under 0.1%"
    return "over 99.9%" if rounded == 100 and abs(share) < 1 else f"{exact(rounded)}%"


def _table(result: Calculation) -> list[str]:
    parts = [part for part in _PARTS if part != "storage" or result.quote.work.storage_hours]
    bills = [quote.bill for quote in result.quotes]
    places = _places(*(getattr(bill, part) for bill in bills for part in (*parts, "total", "uncached")))
    unit = Decimal(1000 if result.per == "thousand" else 1)
    columns = [[result.currency, *(_PARTS[part] for part in parts), "total"]]
    for label, quote in zip(_labels(result), result.quotes, strict=True):
        bill = quote.bill
        prices = asdict(quote.prices) | {"storage": quote.offer.storage}
        plain = Bill(input=bill.uncached - bill.output, output=bill.output)
        columns.append([f"per {result.per}", *(exact(prices[part] / unit) for part in parts), ""])
        for heading, each in ((label if result.vs else "with cache", bill), ("no cache", plain)):
            amounts = (getattr(each, part) for part in (*parts, "total"))
            columns.append([heading, *(f"{amount:,.{places}f}" if amount else "-" for amount in amounts)])
    if not result.vs and result.quote.offer.model:
        columns[0][0] = f"{result.quote.offer.model}, {result.currency}"
    return aligned(list(zip(*columns, strict=True)), right=range(1, len(columns)))


def _verdicts(result: Calculation, quote: Quote) -> Iterator[str]:
    bill, offer, work = quote.bill, quote.offer, quote.work
    share = saving(bill.uncached, bill.total)
    (difference, _) = _amounts(result, abs(bill.uncached - bill.total), bill.uncached)
    hits = f"At a hit rate of {_percent(quote.hit_rate)}"
    hits += f" ({seconds_to_ttl(offer.ttl_seconds)} TTL)" if quote.ttl_choices else ""
    if bill.total > bill.uncached:
        extra = f", or {_percent(share)}," if share else ""
        yield f"{hits}, caching costs more than it saves: it adds {difference}{extra} to the bill."
    elif share:
        yield f"{hits}, caching saves {difference}, or {_percent(share)} of the whole bill."
    else:
        yield "Caching saves nothing."
    if not offer.rules.caches:
        yield "This model has no prompt cache that requests fill."
    elif work.prefix < offer.minimum:
        later = "caching starts once the history passes it" if bill.write else "it is never cached"
        yield f"The prefix is under the minimum of {offer.minimum:,} tokens, so {later}."
    elif work.prefix and quote.break_even_uses is None:
        yield "It never breaks even, because a read costs no less than ordinary input."
    elif quote.break_even_uses:
        cached, plain = _amounts(result, quote.one_use.total, quote.one_use.uncached)
        once = "one use costs the same either way"
        if quote.one_use.total != quote.one_use.uncached:
            once = f"one use costs {cached} against {plain}"
        yield f"The prefix breaks even at {count(quote.break_even_uses, 'use')}; {once}."
    if quote.ttl_choices and bill.write:
        yield _ttl_advice(result, quote)


def _ttl_advice(result: Calculation, quote: Quote) -> str:
    best, *others = quote.ttl_choices
    if best.total >= quote.bill.uncached:
        return "No TTL on offer saves money at this traffic."
    name = seconds_to_ttl(best.ttl_seconds)
    if not others:
        return f"The only TTL on offer is {name}."
    totals = _amounts(result, *(choice.total for choice in quote.ttl_choices))
    against = " and ".join(
        f"{total} with {seconds_to_ttl(choice.ttl_seconds)}"
        for choice, total in zip(others, totals[1:], strict=True)
    )
    return (
        f"The best TTL is {name}: {totals[0]} at a hit rate of {_percent(best.hit_rate)}, against {against}."
    )


def _comparison(result: Calculation, vs: Quote) -> str:
    label = _labels(result)[1]
    second, first = _amounts(result, vs.bill.total, result.quote.bill.total)
    if vs.bill.total == result.quote.bill.total:
        return f"With {label} the bill is the same, {first}."
    share = saving(result.quote.bill.total, vs.bill.total)
    change = f", which is {_percent(share)} {'less' if share > 0 else 'more'}" if share else ""
    return f"With {label} the bill is {second} against {first}{change}."
