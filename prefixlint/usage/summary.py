"""Logs in, a report out."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from prefixlint.catalog.providers import Providers, load_providers
from prefixlint.config import unknown_name
from prefixlint.cost.prices import Tariff
from prefixlint.errors import UserError
from prefixlint.model.usage import Observed, Totals, UsageReport
from prefixlint.usage.billing.bills import Bills
from prefixlint.usage.billing.pricing import price_series
from prefixlint.usage.billing.traffic import days_covered, model_streams, observe_model, observe_prompts
from prefixlint.usage.bodies.tracker import PromptTracker
from prefixlint.usage.diagnoses.causes import diagnose_model, diagnose_prompt
from prefixlint.usage.diagnoses.latency import diagnose_latency, latencies_of
from prefixlint.usage.diagnoses.notes import notes_on
from prefixlint.usage.diagnoses.regressions import diagnose_fall
from prefixlint.usage.diagnoses.stated_reasons import with_stated_reasons
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.reading.groups import GroupNames
from prefixlint.usage.reading.reader import read_logs


def observe(
    logs: Sequence[str | Path], options: UsageOptions | None = None, tracker: PromptTracker | None = None
) -> Observed:
    """The traffic that `check` takes from logs. Its excerpts are prompt text, and must not be printed."""
    return summarise(logs, options or UsageOptions(), tracker).observed


def summarise(
    logs: Sequence[str | Path], options: UsageOptions, tracker: PromptTracker | None = None
) -> UsageReport:
    """`logs` are files, folders, or `-` for standard input."""
    providers = load_providers(options.extend_rules)
    _check_names(options, providers)
    log = read_logs(logs, options, tracker)
    ledger = log.ledger
    # The ledger's index is freed before the price lists are loaded.
    rows = ledger.drain()
    series = ledger.settled_series(options.missing_cache_is_zero)
    bills = Bills(price_series(series, log.inclusion.includes_cache, options, providers), rows, options)

    totals = bills.by(lambda _: None)[None]
    days = bills.by(lambda bucket: bucket.day)
    cells = bills.by(lambda bucket: (bucket.day, bucket.priced.name))
    days_by_model = [
        (*key, cells[key]) for key in sorted(cells, key=lambda key: (_day_order(key[0]), key[1]))
    ]
    streams = model_streams(bills)
    by_cost = sorted(streams, key=lambda name: -(streams[name].totals.usd or 0))
    covered = days_covered(list(streams.values()))
    prompts = observe_prompts(bills, log.prompts.groups, covered)

    dated = defaultdict(list)
    for day, name, day_totals in days_by_model:
        if day:
            dated[name].append((day, day_totals))
    diagnoses = [
        each
        for number, prompt in enumerate(prompts, 1)
        for each in diagnose_prompt(number, prompt, providers)
    ]
    for name in by_cost:
        diagnoses += diagnose_model(name, streams[name], bills.conversations[name], providers)
        diagnoses += diagnose_fall(name, dated[name])
        diagnoses += diagnose_latency(name, bills.samples)
    diagnoses = with_stated_reasons(
        diagnoses, log.reasons, bills.all_series, {name: streams[name].totals for name in by_cost}
    )
    spans = [stream.span for stream in streams.values() if stream.span]

    return UsageReport(
        totals=totals,
        days=tuple((day, days[day]) for day in sorted(days, key=_day_order)),
        models=tuple((name, streams[name].totals) for name in by_cost),
        days_by_model=tuple(days_by_model),
        costliest_tasks=bills.costliest_tasks,
        diagnoses=tuple(diagnoses),
        observed=Observed(
            models=tuple(
                observe_model(each, bills.conversations[name], covered) for name, each in streams.items()
            ),
            prompts=tuple(prompts),
            skipped=tuple(sorted(log.skipped)),
            skipped_count=log.skipped_count,
        ),
        notes=tuple(notes_on(log, bills, totals, days.get(None), options)),
        duplicates=ledger.duplicates,
        lines_without_usage=log.without_usage,
        vs=_describe_vs(options),
        latencies=tuple(each for name in by_cost for each in latencies_of(name, bills.samples)),
        group_by=options.group_by,
        groups=tuple(_group_totals(options.group_by, bills, log.groups)) if options.group_by else (),
        span=(min(spans)[0], max(end for _, end in spans)) if spans else None,
        measures=bills.samples.measures() if options.is_compared else None,
    )


def _check_names(options: UsageOptions, providers: Providers) -> None:
    """A misspelt name is refused before a long log is read."""
    if options.platform is not None and options.platform not in providers.platforms:
        raise UserError(unknown_name("platform", options.platform, providers.platforms))
    named = (
        (options.model, options.platform, options.prices, "--price"),
        (options.vs_model, None, options.vs_prices, "--vs-price"),
    )
    for model, platform, prices, option in named:
        if model is not None and not Tariff(providers.rules_for(model, platform), providers, prices).at():
            raise UserError(f"no price is known for `{model}`; see `prefixlint models`, or give {option}")


def _day_order(day: str | None) -> tuple[bool, str]:
    return day is None, day or ""


def _describe_vs(options: UsageOptions) -> str | None:
    prices = ",".join(f"{kind}={price.normalize():f}" for kind, price in (options.vs_prices or {}).items())
    return " with ".join(filter(None, (options.vs_model, prices))) or None


def _group_totals(field: str, bills: Bills, names: GroupNames) -> list[tuple[str | None, Totals]]:
    """The totals for `--group-by`, the costliest first. `day` and `model` mean those of the report."""
    groups: list[tuple[str | None, Totals]]
    if field.lower() == "day":
        groups = list(bills.by(lambda bucket: bucket.day).items())
    elif field.lower() == "model":
        groups = list(bills.by(lambda bucket: bucket.priced.name or None).items())
    else:
        groups = [(names.labels[number], totals) for number, totals in bills.by_group().items()]
        if all(label is None for label, _ in groups):
            raise UserError(f"--group-by: no record has a value for `{field}`; give a nested field as a.b.c")
    return sorted(groups, key=lambda group: (-(group[1].usd or 0), -group[1].requests, group[0] or ""))
