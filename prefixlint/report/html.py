"""The audit: one self-contained page. It reads without its script, which reprices and filters it."""

import re
from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment
from markupsafe import Markup
from msgspec import to_builtins

from prefixlint import __version__
from prefixlint.catalog.rules import load_rules
from prefixlint.cost.traffic import USUAL_HISTORY_TOKENS
from prefixlint.model.report import SEVERITIES, Finding, Report
from prefixlint.report import inventory, summary, wording
from prefixlint.report.bar import TITLE_COLUMNS, bar
from prefixlint.report.escaping import json_text, visible
from prefixlint.report.excerpt import excerpt
from prefixlint.report.pages import environment_for
from prefixlint.report.pieces import abbreviated, lifetime, size
from prefixlint.report.totals import Total, total_cost
from prefixlint.report.trail import in_flow_order

_PAGE = Path(__file__).with_name("page")


def render(report: Report) -> str:
    findings = (*report.findings, *report.hidden_notes)
    findings_in: dict[str, list[tuple[int, Finding]]] = defaultdict(list)
    for index, finding in enumerate(findings):
        for prompt_id in finding.prompts:
            findings_in[prompt_id].append((index, finding))
    rows, total = inventory.rows(report), total_cost(report)
    script = "".join(_asset(name) for name in ("money.js", "figures.js", "lists.js"))
    return (
        _environment()
        .get_template("audit.html")
        .render(
            report=report,
            total=total,
            costless=_costless_headline(report),
            only_new=_shows_only_new(report),
            findings=findings,
            findings_in=findings_in,
            rows=rows,
            sights=Counter(map(inventory.sight, report.prompts)),
            prompts={row.prompt.id: (index, row.prompt) for index, row in enumerate(rows)},
            bars=[bar(row.prompt, row.findings) for row in rows],
            rule_counts=sorted(Counter(finding.rule for finding in findings).items()),
            severity_counts=Counter(finding.severity for finding in findings),
            unknown=wording.unknown_models(report),
            rules=load_rules(),
            style=Markup(_asset("audit.css")),
            script=Markup(script),
            script_hash=Markup(b64encode(sha256(script.encode()).digest()).decode()),
            terms=Markup(_terms(findings, rows, total)),
        )
    )


def _shows_only_new(report: Report) -> bool:
    return bool(report.comparison or report.baselined or report.suppressed)


def _costless_headline(report: Report) -> tuple[str, str]:
    """What stands in place of a total of zero. It is a figure only where nothing could be hiding a cost."""
    if report.findings:
        return "Not priced", "the findings below say why"
    if _shows_only_new(report):
        return "Nothing new", "accepted and earlier findings are not counted"
    if not inventory.is_all_seen(report):
        return "Not known", "no break was found, but not everything was seen"
    return wording.usd(0), "every prompt was seen whole"


def _terms(findings: Sequence[Finding], rows: list[inventory.Row], total: Total) -> str:
    """What the script needs to work out every figure again. Findings and prompts are named by position."""
    finding_at = {finding.fingerprint: index for index, finding in enumerate(findings)}
    prompt_at = {row.prompt.id: index for index, row in enumerate(rows)}
    terms = {
        "may_be_more": total.may_be_more,
        "findings": [
            {
                "loss": None if wording.is_unseen(finding.cost) else to_builtins(finding.cost.loss),
                "at_least": finding.cost.at_least,
                "was_free": not finding.cost.usd_per_1k_requests,
                "prompt": next((prompt_at[each] for each in finding.prompts if each in prompt_at), None),
            }
            for finding in findings
        ],
        "prompts": [
            {
                "traffic": to_builtins(row.prompt.traffic),
                "pool": f"{row.prompt.pool.project}\n{row.prompt.pool.part}",
                "has_own_rate": bool(row.prompt.pool.part),
                "routes": len(row.prompt.routes),
                "losses": [
                    to_builtins(loss) | {"finding": finding_at[loss.fingerprint]} for loss in row.losses
                ],
            }
            for row in rows
        ],
    }
    return json_text(terms, indent=None).replace("<", r"\u003c")


def _asset(name: str) -> str:
    return (_PAGE / name).read_text(encoding="utf-8")


def _environment() -> Environment:
    environment = environment_for(_PAGE, _printable)
    environment.filters |= {
        "brief": lambda text: abbreviated(text, TITLE_COLUMNS),
        "count": wording.count,
        "excerpt": excerpt,
        "lifetime": lifetime,
        "number": "{:,}".format,
        "place": wording.place,
        "prose": _prose,
        "size": size,
        "trail": in_flow_order,
        "usd": wording.usd,
    }
    environment.globals |= {
        "inventory": inventory,
        "severities": SEVERITIES,
        "summary": summary,
        "usual_history": USUAL_HISTORY_TOKENS,
        "version": __version__,
        "wording": wording,
    }
    return environment


def _printable(value: object) -> object:
    return visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _prose(text: str) -> Markup:
    """Escaped text, with what stands between backticks set as code."""
    parts = re.split("`([^`]+)`", visible(text))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if i % 2 else part for i, part in enumerate(parts)
    )
