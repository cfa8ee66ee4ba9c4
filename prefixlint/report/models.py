"""The output of `prefixlint models`."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec.structs import asdict

from prefixlint.catalog.provider_schema import Citation, seconds_to_ttl
from prefixlint.cost.sheets import Sheet
from prefixlint.model.caching import CacheRules, Prices
from prefixlint.report.columns import aligned, exact
from prefixlint.report.escaping import json_text, log_text, visible
from prefixlint.report.terminal import Ink

_HEADINGS = ("", "minimum", "a hit ends at", "TTL", "input", "write", "read", "output")
_NUMBER_COLUMNS = (1, 4, 5, 6, 7)


def render_json(sheets: Sequence[Sheet]) -> str:
    return json_text({"schema": 1, "models": [_sheet_json(sheet) for sheet in sheets]})


def _prices_json(prices: Prices) -> dict[str, float]:
    return {name: float(price) for name, price in asdict(prices).items()}


def _sheet_json(sheet: Sheet) -> dict[str, object]:
    return asdict(sheet.rules) | {
        "resets": dict(sheet.rules.resets),
        "ratio": asdict(sheet.rules.ratio),
        "unconfirmed": sorted(sheet.rules.unconfirmed),
        "id": sheet.name,
        "order": sheet.facts.order,
        "ttls": [
            {"ttl_seconds": ttl, "write": None if price is None else float(price)}
            for ttl, price in sheet.writes.items()
        ],
        "prices": sheet.prices and _prices_json(sheet.prices),
        "price_tiers": [{"above": above, **_prices_json(prices)} for above, prices in sheet.tiers.items()],
        "storage": None if sheet.facts.storage is None else float(sheet.facts.storage),
        "price_source": sheet.source,
        "prices_from_config": sheet.overridden,
        "notes": sheet.notes,
        "sources": {
            fact: {
                "url": cited.citation.url,
                "date": str(cited.citation.date),
                "status": _status(sheet, fact),
            }
            for fact, cited in sorted(sheet.origins.items())
        },
    }


def _status(sheet: Sheet, fact: str) -> str:
    return sheet.origins[fact].statement.status if sheet.rules.known else "unconfirmed"


def render_list(sheets: Sequence[Sheet], hosts: Sequence[str], *, colour: bool = False) -> str:
    ink = Ink(colour)
    rows: list[Sequence[str]] = []
    headings = set()
    for (platform, title), group in groupby(sheets, lambda sheet: (sheet.rules.platform, sheet.title)):
        headings.add(len(rows))
        rows += [(f"{title} [{platform}]", *_HEADINGS[1:]), *map(_row, group), ("",) * len(_HEADINGS)]
    table = aligned(rows, right=_NUMBER_COLUMNS)
    return log_text(
        [
            *(ink("bold", line) if index in headings else line for index, line in enumerate(table)),
            "List prices in USD for a million tokens. ? marks what the provider has not confirmed.",
            "`prefixlint models NAME` gives one model with its sources and dates.",
            visible(f"For all that a host serves, name it: {', '.join(hosts)}."),
        ]
    )


def _row(sheet: Sheet) -> tuple[str, ...]:
    rules = sheet.rules

    def doubt(*fields: str) -> str:
        return "?" if rules.unconfirmed.intersection(fields) else ""

    boundary = {"breakpoint": "a marker", "message": "a message end"}.get(rules.boundary, "any token")
    if rules.interval > 1:
        boundary = f"{rules.interval:,}-token steps"
    ttls = sorted(sheet.writes, key=lambda ttl: ttl != rules.ttl_seconds)
    if not rules.caches:
        prices = (exact(sheet.prices.input), "-", "-", exact(sheet.prices.output)) if sheet.prices else "----"
        return (f"  {rules.model}", "- ", f"no cache{doubt('caches')}", "-", *prices)
    return (
        f"  {rules.model}",
        f"{rules.minimum:,}{doubt('minimum') or ' '}" if rules.minimum else "- ",
        boundary + doubt("boundary", "interval"),
        ", ".join(map(seconds_to_ttl, ttls)) + doubt("ttl_seconds"),
        *(map(exact, asdict(sheet.prices).values()) if sheet.prices else "----"),
    )


def render_sheet(sheet: Sheet, *, colour: bool = False) -> str:
    ink = Ink(colour)
    rules = sheet.rules
    same = f" ({sheet.name})" if sheet.name and sheet.name != rules.model else ""
    lines = [ink("bold", visible(f"{rules.model}{same} on {sheet.title}"))]
    if not rules.platform_known:
        lines.append(ink("warning", f"An unknown model or provider: these are {sheet.title}'s defaults."))
    elif not rules.known:
        lines.append(ink("warning", "An unknown model: these are the defaults of its family or platform."))
    citations: dict[Citation, int] = {}
    rows = []
    for label, fact, text in _facts(sheet):
        basis = "assumed"
        if cited := sheet.origins.get(fact):
            basis = f"{_status(sheet, fact)} [{citations.setdefault(cited.citation, len(citations) + 1)}]"
        rows.append((f"  {label}", text, basis))
    lines += ["", *aligned(rows), "", *_price_lines(sheet)]
    if sheet.notes:
        lines += ["", *map(visible, sheet.notes)]
    sources = (f"[{number}] {citation.url}, {citation.date}" for citation, number in citations.items())
    return log_text([*lines, "", *(ink("dim", visible(source)) for source in sources)])


def _boundary(rules: CacheRules) -> str:
    if rules.boundary == "interval":
        return f"every {rules.interval:,} tokens" if rules.interval > 1 else "at any token"
    return "only at a marker" if rules.boundary == "breakpoint" else "at a marker, or certain message ends"


def _facts(sheet: Sheet) -> Iterator[tuple[str, str, str]]:
    """A label, the name of the fact behind it, and its text."""
    rules, facts = sheet.rules, sheet.facts
    if not rules.caches:
        yield "caching", "caches", "none"
        return
    automatic = "automatic; markers count too" if rules.honours_markers else "automatic"
    yield "caching", "needs_marker", "only with a marker" if rules.needs_marker else automatic
    yield "minimum", "minimum", f"{rules.minimum:,} tokens" if rules.minimum else "none known"
    if rules.maximum:
        yield "maximum", "maximum", f"{rules.maximum:,} tokens"
    yield "a hit ends", "interval" if rules.boundary == "interval" else "boundary", _boundary(rules)
    if facts.order:
        yield "order", "order", ", ".join(facts.order)
    others = " or ".join(seconds_to_ttl(ttl) for ttl in sheet.writes if ttl != rules.ttl_seconds)
    yield "TTL", "ttl", seconds_to_ttl(rules.ttl_seconds) + (f", or {others} on request" if others else "")
    if rules.max_markers:
        order = ", the longer TTL first" if rules.longer_ttl_first else ""
        yield "markers", "max_markers", f"at most {rules.max_markers}{order}"
    if rules.look_back:
        places = "message ends" if rules.boundary == "message" else "blocks"
        yield "look-back", "look_back", f"{rules.look_back} {places}, its own included"
    for section in dict.fromkeys(section for _, section in rules.resets):
        lost = {"tools": "everything", "system": "system, messages", "messages": "messages"}[section]
        yield f"resets {lost}", "resets", ", ".join(name for name, first in rules.resets if first == section)
    if facts.marked:
        text = f"writes cost {exact(facts.marked.write)} and reads {exact(facts.marked.read)} times input"
        yield "with a marker", "marked", text
    if facts.storage is not None:
        yield "storage", "storage", f"${exact(facts.storage)} for a million tokens for an hour"
    ratio = rules.ratio
    span = f" ({ratio.low:g} to {ratio.high:g})" if ratio.low != ratio.high else ""
    yield "tokens", "ratio", f"{ratio.typical:g}{span} for each o200k_base token"


def _price_lines(sheet: Sheet) -> list[str]:
    if sheet.prices is None:
        return ["  No price is known. `prices` in the configuration sets one."]
    rows = [("  USD for a million tokens", *Prices.__struct_fields__)]
    rows.append(("  standard", *map(exact, asdict(sheet.prices).values())))
    for ttl, write in sheet.writes.items():
        if write is not None and write != sheet.prices.write:
            rows.append((f"  with the {seconds_to_ttl(ttl)} TTL", "", exact(write), "", ""))
    for above, prices in sheet.tiers.items():
        rows.append((f"  prompts over {above:,} tokens", *map(exact, asdict(prices).values())))
    sources = [f"the project's configuration ({', '.join(sheet.overridden)})"] if sheet.overridden else []
    sources += [sheet.source] if sheet.source else []
    return [*aligned(rows, right=range(1, 5)), visible(f"  From {' and '.join(sources)}.")]
