"""The report for programs. Keys are only ever added; a change to one raises `schema`."""

from collections import Counter
from enum import Enum

from msgspec.structs import asdict

from prefixlint.model.decision import Facts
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
    return json_text(
        {
            "schema": SCHEMA,
            "findings": [finding_fields(finding) for finding in report.findings],
            "prompts": [prompt_fields(prompt) for prompt in report.prompts],
            "unread_calls": list(map(call_fields, report.unread_calls)),
            "summary": summary_fields(report),
            "comparison": _comparison(report, report.comparison) if report.comparison else None,
        }
    )


def site_fields(site: Site) -> Fields:
    return asdict(site) | {"cell": site.cell or None}


def prompt_fields(prompt: Prompt) -> Fields:
    shares = stable_shares(prompt)
    return {
        "id": prompt.id,
        **site_fields(prompt.site),
        "symbol": prompt.symbol,
        "caller": site_fields(prompt.caller) if prompt.caller else None,
        "model": prompt.model,
        "model_assumed": prompt.model_assumed,
        "model_known": prompt.model_known,
        "complete": prompt.complete,
        "stable_prefix_tokens": prompt.stable_prefix_tokens,
        "minimum_tokens": prompt.minimum_tokens,
        "least_stable_prefix_tokens": prompt.least_stable_tokens,
        "tokens": prompt.size.tokens,
        "tokens_range": [prompt.size.least, prompt.size.most],
        "tool_tokens": prompt.size.tools,
        "sent": [site_fields(site) for site in prompt.sent],
        "models": list(dict.fromkeys(route.model for route in prompt.routes)),
        "stable_share": shares and round(shares[0], 3),
        "stable_share_range": shares and [round(share, 3) for share in shares],
        "markers": marker_states(prompt),
        "unseen": [_gap(each) for each in gaps(prompt)],
        "traffic": _rounded(asdict(prompt.traffic)),
        "logged_requests": prompt.logged_requests and round(prompt.logged_requests, 2),
    }


def _gap(segment: Segment) -> Fields:
    name, reason = name_and_reason(segment.text)
    site = segment.site and site_fields(segment.site)
    return {"name": name, "reason": reason, "part": segment.part, "site": site}


def call_fields(call: CandidateCall) -> Fields:
    return site_fields(call.site) | {"call": call.spelling, "reason": why_unread(call)}


def cost_fields(cost: Cost) -> Fields:
    return _rounded(
        {
            "model": cost.model,
            "model_assumed": cost.model_assumed,
            "tokens_lost": cost.tokens_lost,
            "at_least": cost.at_least,
            "usd_per_1k_requests": cost.usd_per_1k_requests,
            "usd_per_month": cost.usd_per_month,
            "usd_per_1k_history_tokens": cost.usd_per_1k_history_tokens,
            "reason": cost.reason or None,
            "assumptions": cost.assumptions,
            "obstacles": obstacles(cost),
        }
    )


def evidence_fields(finding: Finding) -> Fields | None:
    evidence = finding.evidence
    return _rounded(asdict(evidence) | {"example": evidence.example or None}) if evidence else None


def _rounded(fields: Fields) -> Fields:
    """Money to a millionth of a dollar, without the noise of binary fractions."""
    return {key: round(value, 6) if isinstance(value, float) else value for key, value in fields.items()}


def enum_name(member: Enum) -> str:
    return member.name.lower().replace("_", "-")


def _facts(facts: Facts) -> Fields:
    gain = facts.gain
    return {
        "gain": {
            "grade": enum_name(gain.grade),
            "tokens": gain.tokens,
            "range": [gain.least, gain.most],
            "history": gain.history,
        },
        "evidence": enum_name(facts.evidence),
        "use": enum_name(facts.use),
    }


def finding_fields(finding: Finding) -> Fields:
    return {
        "rule": finding.rule,
        "severity": finding.severity,
        "confidence": finding.confidence,
        "message": finding.message,
        "help": finding.help,
        "fingerprint": finding.fingerprint,
        "locations": [
            {"role": each.role, **site_fields(each.site), "label": each.label, "symbol": each.symbol}
            for each in finding.locations
        ],
        "cost": cost_fields(finding.cost),
        "prefix": asdict(finding.prefix) if finding.prefix else None,
        "prompts": finding.prompts,
        "evidence": evidence_fields(finding),
        "facts": _facts(finding.facts) if finding.facts else None,
        "reason": finding.reason and {"name": enum_name(finding.reason), "text": finding.reason.value},
        "edits": [
            site_fields(each.site) | {"text": each.text} for each in (finding.remedy or Remedy()).edits
        ],
        "fix": remedy_fields(finding.remedy) if finding.remedy else None,
    }


def remedy_fields(remedy: Remedy) -> Fields:
    return {
        "safe": remedy.safe,
        "summary": remedy.summary or None,
        "reason": remedy.reason or None,
        "move_to": site_fields(remedy.move_to) if remedy.move_to else None,
    }


def summary_fields(report: Report) -> Fields:
    severities = Counter(finding.severity for finding in report.findings)
    return {
        "files": report.files,
        "prompts": len(report.prompts),
        "prompts_partly_seen": sum(not prompt.complete for prompt in report.prompts),
        "skipped": [{"path": each.path, "reason": each.reason} for each in report.skipped],
        "incomplete": any(each.fails for each in report.skipped),
        "notices": report.notices,
        **{f"{severity}s": severities[severity] for severity in SEVERITIES},
        "notes_hidden": report.notes_hidden,
        "suppressed": report.suppressed,
        "baselined": report.baselined,
        "baseline_stale": report.baseline_stale,
        "fixed": report.fixed,
        "total": _rounded(asdict(total_cost(report))),
        "traffic": asdict(report.traffic),
        "usage": asdict(report.usage) if report.usage else None,
    }


def _comparison(report: Report, comparison: Comparison) -> Fields:
    return {
        "ref": comparison.ref,
        "commit": comparison.commit,
        "new": len(report.findings),
        "unchanged": comparison.unchanged,
        "fixed": [finding_fields(finding) for finding in comparison.fixed],
        "prompts": [
            site_fields(change.site)
            | _rounded({key: value for key, value in asdict(change).items() if key != "site"})
            for change in comparison.prompts
        ],
    }
