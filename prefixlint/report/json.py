"""The report for programs. Keys are only ever added; a change to one raises `schema`."""

from collections import Counter
from enum import Enum

from msgspec import Struct
from msgspec.structs import asdict

from prefixlint.model.decision import Facts, Reason
from prefixlint.model.remedy import Remedy
from prefixlint.model.report import (
    SEVERITIES,
    CandidateCall,
    Comparison,
    Cost,
    Finding,
    Prompt,
    Report,
    Segment,
)
from prefixlint.model.request import name_and_reason
from prefixlint.model.site import Site
from prefixlint.report.escaping import json_text
from prefixlint.report.inventory import gaps, marker_states, stable_shares, why_unread
from prefixlint.report.totals import total_cost
from prefixlint.report.wording import obstacles

SCHEMA = 1
Fields = dict[str, object]


def render(report: Report) -> str:
    return document(
        findings=list(map(finding_fields, report.findings)),
        prompts=list(map(prompt_fields, report.prompts)),
        unread_calls=list(map(call_fields, report.unread_calls)),
        summary=summary_fields(report),
        comparison=report.comparison and _comparison(report, report.comparison),
    )


def document(**fields: object) -> str:
    return json_text(plain({"schema": SCHEMA, **fields}))


def plain(value: object) -> object:
    """The model's types as JSON's. A struct gives all its fields, and an enum its name."""
    match value:
        case None | str():
            return value
        case dict():
            return {key: plain(each) for key, each in value.items()}
        case list() | tuple():
            return list(map(plain, value))
        case float():
            return round(value, 6)  # A millionth of a dollar, without the noise of binary fractions.
        case Site():
            return _site_fields(value)
        case Struct():
            return plain(asdict(value))
        case Enum():
            name = value.name.lower().replace("_", "-")
            return {"name": name, "text": value.value} if isinstance(value, Reason) else name
    return value


def picked(struct: object, *names: str) -> Fields:
    return {name: getattr(struct, name) for name in names}


def _site_fields(site: Site) -> Fields:
    return asdict(site) | {"cell": site.cell or None}


def placed(site: Site, **fields: object) -> Fields:
    """An object that has the keys of a site beside its own."""
    return _site_fields(site) | fields


def prompt_fields(prompt: Prompt) -> Fields:
    shares = stable_shares(prompt)
    return {
        "id": prompt.id,
        **_site_fields(prompt.site),
        **picked(prompt, "symbol", "caller", "model", "model_assumed", "model_known", "complete"),
        **picked(prompt, "stable_prefix_tokens", "minimum_tokens"),
        "least_stable_prefix_tokens": prompt.least_stable_tokens,
        "tokens": prompt.size.tokens,
        "tokens_range": [prompt.size.least, prompt.size.most],
        "tool_tokens": prompt.size.tools,
        **picked(prompt, "sent", "models"),
        "stable_share": shares and round(shares[0], 3),
        "stable_share_range": shares and [round(share, 3) for share in shares],
        "markers": marker_states(prompt),
        "unseen": [_gap(each) for each in gaps(prompt)],
        "traffic": prompt.traffic,
        "logged_requests": prompt.logged_requests and round(prompt.logged_requests, 2),
    }


def _gap(segment: Segment) -> Fields:
    name, reason = name_and_reason(segment.text)
    return {"name": name, "reason": reason, "part": segment.part, "site": segment.site}


def call_fields(call: CandidateCall) -> Fields:
    return placed(call.site, call=call.spelling, reason=why_unread(call))


def _cost(cost: Cost) -> Fields:
    return {
        **picked(cost, "model", "model_assumed", "tokens_lost", "at_least"),
        **picked(cost, "usd_per_1k_requests", "usd_per_month", "usd_per_1k_history_tokens"),
        "reason": cost.reason or None,
        "assumptions": cost.assumptions,
        "obstacles": obstacles(cost),
    }


def _facts(facts: Facts) -> Fields:
    gain = facts.gain
    span = [gain.least, gain.most]
    return {
        "gain": {"grade": gain.grade, "tokens": gain.tokens, "range": span, "history": gain.history},
        **picked(facts, "evidence", "use"),
    }


def finding_fields(finding: Finding) -> Fields:
    evidence, remedy = finding.evidence, finding.remedy
    return {
        **picked(finding, "rule", "severity", "confidence", "message", "help", "fingerprint"),
        "locations": [
            {"role": at.role} | placed(at.site, label=at.label, symbol=at.symbol) for at in finding.locations
        ],
        "cost": _cost(finding.cost),
        **picked(finding, "prefix", "prompts"),
        "evidence": evidence and asdict(evidence) | {"example": evidence.example or None},
        "facts": finding.facts and _facts(finding.facts),
        "reason": finding.reason,
        "edits": [placed(each.site, text=each.text) for each in (remedy.edits if remedy else ())],
        "fix": remedy and _fix(remedy),
    }


def _fix(remedy: Remedy) -> Fields:
    summary, reason = remedy.summary or None, remedy.reason or None
    return {"safe": remedy.safe, "summary": summary, "reason": reason, "move_to": remedy.move_to}


def summary_fields(report: Report) -> Fields:
    severities = Counter(finding.severity for finding in report.findings)
    return {
        "files": report.files,
        "prompts": len(report.prompts),
        "prompts_partly_seen": sum(not prompt.complete for prompt in report.prompts),
        "skipped": [picked(each, "path", "reason") for each in report.skipped],
        "incomplete": any(each.fails for each in report.skipped),
        "notices": report.notices,
        **{f"{severity}s": severities[severity] for severity in SEVERITIES},
        **picked(report, "notes_hidden", "suppressed", "baselined", "baseline_stale", "fixed"),
        "total": total_cost(report),
        **picked(report, "traffic", "usage"),
    }


def _comparison(report: Report, comparison: Comparison) -> Fields:
    return {
        "ref": comparison.ref,
        "commit": comparison.commit,
        "new": len(report.findings),
        "unchanged": comparison.unchanged,
        "fixed": [finding_fields(finding) for finding in comparison.fixed],
        "prompts": [placed(**asdict(change)) for change in comparison.prompts],
    }
