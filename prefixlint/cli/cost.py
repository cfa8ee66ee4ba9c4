"""`prefixlint cost`: what a workload would cost with a prefix cache, and without."""

from decimal import Decimal
from pathlib import Path

import click

from prefixlint.cli import cost_values as values
from prefixlint.cli.console import emit, wants_colour
from prefixlint.cli.options import text_or_json_option
from prefixlint.config import find_root, load_config
from prefixlint.errors import UserError

# The unit in which `check` prices a finding.
DEFAULT_REQUESTS = 1000
_PER_MILLION = {"million": 1, "thousand": 1000}

_EXAMPLES = """\b
Examples:
  prefixlint cost --model claude-sonnet-4-6 --prefix-tokens 8000 --input-tokens 150 --gap 7m
  prefixlint cost --model gpt-5.4 --vs-model gpt-6.1-sol --prefix-tokens 8k --input-tokens 200 --turns 20
  prefixlint cost --price input=1,write=1.25,read=0.1 --vs-price read=0.05 --prefix-tokens 8k --hit-rate 0.9
"""


@click.command(
    "cost", epilog=_EXAMPLES, short_help="Work out what a workload costs with and without a cache."
)
@click.option(
    "--prefix-tokens", type=values.TOKENS, required=True, help="Tokens that every request opens with."
)
@click.option("--input-tokens", type=values.TOKENS, default=0, help="Fresh tokens in each request.")
@click.option("--output-tokens", type=values.TOKENS, default=0, help="Tokens in each reply.")
@click.option(
    "--requests", type=values.REQUESTS, help="Requests in all. Default: 1,000, or one conversation."
)
@click.option("--turns", type=values.TURNS, help="Requests in each conversation, whose history grows.")
@click.option("--hit-rate", type=values.SHARE, help="The share of requests that read the prefix.")
@click.option("--gap", type=values.GAP, help="Requests come evenly, this far apart: 90s, 7m, 2h.")
@click.option("--requests-per-day", type=values.RATE, help="Requests come at random, at this average rate.")
@click.option("--ttl", type=values.TTL, help="How long an unused entry lasts. Default: the model's.")
@click.option("--storage-hours", type=values.HOURS, default=0, help="Hours for which a cache object is kept.")
@click.option("--model", metavar="NAME", help="Take the prices, minimum and TTLs of this model.")
@click.option(
    "--price", type=values.PRICES, help="Own prices: input, write, read, output, storage, write-1h."
)
@click.option("--vs-model", metavar="NAME", help="Compare with this model.")
@click.option("--vs-price", type=values.PRICES, help="Compare with these prices changed.")
@click.option(
    "--per",
    type=click.Choice(list(_PER_MILLION), case_sensitive=False),
    default="million",
    help="The tokens that a given price buys. Default: million.",
)
@click.option("--currency", type=values.CURRENCY, default="USD", help="Of the given prices. Default: USD.")
@text_or_json_option
@click.option(
    "--config", "config_path", type=click.Path(path_type=Path), help="Read settings from this file."
)
def command(
    prefix_tokens: int,
    input_tokens: int,
    output_tokens: int,
    requests: int | None,
    turns: int | None,
    hit_rate: Decimal | None,
    gap: Decimal | None,
    requests_per_day: Decimal | None,
    ttl: int | None,
    storage_hours: Decimal,
    model: str | None,
    price: dict[str, Decimal] | None,
    vs_model: str | None,
    vs_price: dict[str, Decimal] | None,
    per: str,
    currency: str,
    format_: str,
    config_path: Path | None,
) -> None:
    """Split a bill into input, cache writes, cache reads, output and storage, beside the bill with no cache.

    A miss writes the prefix. With no --hit-rate, --gap or --requests-per-day, only the first request misses.
    """
    from prefixlint.catalog.providers import load_providers
    from prefixlint.cost.calculator import Workload, quote
    from prefixlint.cost.offers import make_offer
    from prefixlint.report.calculator import Calculation, render_json, render_text

    timings = {"--hit-rate": hit_rate, "--gap": gap, "--requests-per-day": requests_per_day}
    timed_by = [option for option, value in timings.items() if value is not None]
    if len(timed_by) > 1:
        raise UserError(f"{timed_by[0]} and {timed_by[1]} both set the hit rate; give one")
    if any(name is not None and not name.strip() for name in (model, vs_model)):
        raise UserError("a model's name cannot be empty")
    config = load_config(find_root(Path.cwd()), config_path)
    providers = load_providers(config.extend_rules)
    assumptions = []
    if not timed_by and config.requests_per_day:
        requests_per_day = Decimal(str(config.requests_per_day))
        assumptions.append("the requests-per-day of the project's configuration")
    work = Workload(
        prefix=prefix_tokens,
        input=input_tokens,
        output=output_tokens,
        requests=requests or turns or DEFAULT_REQUESTS,
        turns=turns or 1,
        hit_rate=hit_rate,
        gap_seconds=gap,
        requests_per_day=requests_per_day,
        storage_hours=storage_hours,
    )

    given, changed = (
        {k: v * _PER_MILLION[per] for k, v in (each or {}).items()} for each in (price, vs_price)
    )
    if "storage" in given | changed and not storage_hours:
        raise UserError("a storage price is for an hour; say how many with --storage-hours")
    in_dollars = currency == "USD"
    # A list with its own input price stands alone. Anything less amends the project's prices.
    if "input" not in given:
        if config.prices and in_dollars:
            given = config.prices | given
            assumptions.append("the prices of the project's configuration")
        model = model or config.model
        if model is None and not given.keys() >= {"input", "read"}:
            model = providers.reference_model(None)
            assumptions.append(f"the model is {model}; name another with --model, or give --price")
    offer = make_offer(
        work, providers, model, given, ttl_seconds=ttl, in_dollars=in_dollars, option="--price"
    )
    other = None
    if vs_model or changed:
        other = make_offer(
            work,
            providers,
            vs_model or model,
            changed if vs_model else given | changed,
            ttl_seconds=ttl,
            in_dollars=in_dollars,
            option="--vs-price",
            is_rival=vs_model is not None,
        )
    ratio = providers.token_ratio(model, vs_model) if model and vs_model else 1
    if ratio != 1:
        assumptions.append(f"{vs_model} counts {ratio:.3g} times as many tokens as {model} for the same text")
    elif model and vs_model and providers.rules_for(model).ratio != providers.rules_for(vs_model).ratio:
        assumptions.append("both models get the same token counts, though their tokenizers differ")
    result = Calculation(
        quote=quote(work, offer),
        vs=quote(work.recounted(ratio), other) if other else None,
        currency=currency,
        per=per,
        assumptions=tuple(assumptions),
    )
    as_text = format_ == "text"
    emit(render_text(result, colour=wants_colour()) if as_text else render_json(result), for_console=as_text)
