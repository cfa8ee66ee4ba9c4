"""SARIF 2.1.0, for code scanning services and editors."""

from urllib.parse import quote

from prefixlint import __version__
from prefixlint.catalog.rules import Rule, load_rules
from prefixlint.model.remedy import Remedy
from prefixlint.model.report import Finding, Location, Report, Skipped
from prefixlint.model.site import Site
from prefixlint.report.annotation import in_file, located, message_lines
from prefixlint.report.escaping import json_text, visible
from prefixlint.report.json import Fields, finding_fields, plain
from prefixlint.report.trail import in_flow_order
from prefixlint.report.wording import unknown_models

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_PROPERTIES = ("confidence", "cost", "evidence", "fix")
_FINGERPRINT_KEYS = ("prefixlint/v1", "primaryLocationLineHash")
"""GitHub reads only the second, and without it opens a new alert whenever the line is edited."""


def render(report: Report) -> str:
    # A rule from `extend-rules` is known here only by its findings.
    rules = {each.rule: Rule(summary=each.rule, advice=each.help) for each in report.findings} | load_rules()
    names = sorted(rules)
    unknown = unknown_models(report)
    state = {"baselineState": "new"} if report.comparison else {}
    driver = {
        "name": "prefixlint",
        "version": __version__,
        "rules": [_descriptor(name, rules[name]) for name in names],
    }
    notifications = [_notification(skipped) for skipped in report.skipped]
    notifications += [{"level": "warning", "message": _message(visible(each))} for each in report.notices]
    is_whole = not any(each.fails for each in report.skipped)
    run = {
        "tool": {"driver": driver},
        "invocations": [{"executionSuccessful": is_whole, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(each, names.index(each.rule), unknown) | state for each in report.findings],
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _descriptor(name: str, rule: Rule) -> Fields:
    why = " ".join(rule.why.split()) or rule.summary
    prose = "\n\n".join(filter(None, (why, f"Fix: {rule.advice}.", " ".join(rule.limits.split()))))
    examples = [(title, code) for title, code in (("Bad", rule.bad), ("Good", rule.good)) if code]
    return {
        "id": name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": why},
        "help": {
            "text": prose,
            "markdown": prose + "".join(f"\n\n{title}:\n\n```python\n{code}```" for title, code in examples),
        },
        "defaultConfiguration": {"level": rule.severity},
        "properties": {"tags": ["performance", "prompt-caching"]},
    }


def _result(finding: Finding, rule_index: int, unknown: frozenset[str]) -> Fields:
    first, *others = finding.locations
    fields = finding_fields(finding)
    result: Fields = {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _message("\n".join(message_lines(finding, unknown))),
        "locations": [_location(first)],
        "relatedLocations": [{"id": number, **_location(each)} for number, each in enumerate(others, 1)],
        "partialFingerprints": dict.fromkeys(_FINGERPRINT_KEYS, finding.fingerprint),
        "properties": plain({name: fields[name] for name in _PROPERTIES if fields[name]}),
    }
    if finding.remedy and finding.remedy.edits:
        result["fixes"] = [_fix(finding.remedy)]
    if len(steps := _flow(finding)) > 1:
        thread = {"locations": [{"location": _location(step)} for step in steps]}
        result["codeFlows"] = [{"threadFlows": [thread]}]
    return result


def _fix(remedy: Remedy) -> Fields:
    replacements: dict[str, list[Fields]] = {}
    for edit in remedy.edits:
        replacement: Fields = {"deletedRegion": _region(edit.site), "insertedContent": {"text": edit.text}}
        replacements.setdefault(edit.site.path, []).append(replacement)
    changes = [
        {"artifactLocation": _artifact(path), "replacements": each} for path, each in replacements.items()
    ]
    return {"description": _message(remedy.phrase), "artifactChanges": changes}


def _flow(finding: Finding) -> list[Location]:
    """The way into the first prompt. Other `placed` and `sent` locations are branches, not later steps."""
    steps: list[Location] = []
    for location in in_flow_order(finding):
        is_branch = location.role != "via" and any(step.role == location.role for step in steps)
        if location.role != "stranded" and not is_branch:
            steps.append(location)
    return steps


def _notification(skipped: Skipped) -> Fields:
    return {
        "level": "warning",
        "message": _message(visible(f"skipped: {skipped.reason}")),
        "locations": [{"physicalLocation": {"artifactLocation": _artifact(skipped.path)}}],
    }


def _location(location: Location) -> Fields:
    site = location.site
    return {
        "physicalLocation": {"artifactLocation": _artifact(site.path), "region": _region(in_file(site))},
        "message": _message(visible(located(location.label, site))),
    }


def _artifact(path: str) -> Fields:
    return {"uri": quote(path, errors="backslashreplace")}


def _region(site: Site) -> Fields:
    return {
        "startLine": site.line,
        "startColumn": site.column,
        "endLine": site.end_line,
        "endColumn": site.end_column,
    }


def _message(text: str) -> Fields:
    """In a SARIF message, braces mark placeholders and `[text](target)` is a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", r"]\(")}
