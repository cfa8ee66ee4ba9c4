"""The sentences that close a report: counts, what was left out or not seen, and the total."""

from collections import Counter

from prefixlint.model.report import SEVERITIES, Comparison, PromptChange, Report
from prefixlint.report.totals import total_cost
from prefixlint.report.wording import count, standing, usd


def summary(report: Report) -> list[str]:
    """The closing lines. They hold no text of the user's, so they need no escaping."""
    lines = [
        " ".join(filter(None, (outcome(report), coverage(report)))),
        log_sentence(report),
        total_sentence(report),
        fixable_sentence(report),
    ]
    return [line for line in lines if line]


def outcome(report: Report, *, hint: bool = True) -> str:
    """The counts, such as `2 errors, 1 suppressed.` With `hint`, it names the option that shows notes."""
    severities = Counter(finding.severity for finding in report.findings)
    new = "new " if report.comparison else ""
    parts = [count(severities[severity], new + severity) for severity in SEVERITIES if severities[severity]]
    # With no prompt there was nothing to judge, which is not the same as all being well.
    if not parts and report.prompts:
        parts.append(f"No {new}findings")
    stale = count(report.baseline_stale, "stale baseline entry", "stale baseline entries")
    left_out = (
        (report.fixed, f"{report.fixed:,} fixed"),
        (report.notes_hidden, f"{count(report.notes_hidden, 'note')} hidden{' (--notes)' * hint}"),
        (report.suppressed, f"{report.suppressed:,} suppressed"),
        (report.baselined, f"{report.baselined:,} in the baseline"),
        (report.baseline_stale, stale),
    )
    parts += [phrase for number, phrase in left_out if number]
    return f"{', '.join(parts)}." if parts else ""


def fixable_sentence(report: Report) -> str:
    fixes = [each.remedy for each in report.findings if each.remedy and each.remedy.summary]
    safe = sum(fix.safe for fix in fixes)
    parts = [f"{safe:,} with --fix"] if safe else []
    if len(fixes) > safe:
        parts.append(f"{len(fixes):,} with --fix --unsafe-fixes")
    return f"Fixable: up to {', '.join(parts)} (--diff previews)." if parts else ""


def coverage(report: Report) -> str:
    files = count(report.files, "file")
    if report.prompts:
        partly = sum(not prompt.complete for prompt in report.prompts)
        seen = f"{count(len(report.prompts), 'prompt')} in {files}"
        seen += f", {partly:,} only partly seen." if partly else "."
    else:
        seen = f"No prompts found in {files}, so no prompt was checked."
    if report.unread_calls:
        seen += f" {count(len(report.unread_calls), 'call')} not understood."
    return f"{seen} {count(len(report.skipped), 'file')} skipped." if report.skipped else seen


def log_sentence(report: Report) -> str:
    if (log := report.usage) is None:
        return ""
    fates = (
        (log.matched, "matched to a prompt"),
        (log.shared, "shared among the prompts that could have sent them"),
        (log.requests - log.matched - log.shared, "from no prompt that was found"),
    )
    standings = Counter(map(standing, report.findings))
    found = ", ".join(f"{count(standings[name], 'finding')} {name}" for name in sorted(standings) if name)
    requests = ", ".join(f"{number:,} {fate}" for number, fate in fates if number)
    return f"Usage log of {count(log.requests, 'request')}: {requests}." + (f" {found}." if found else "")


def total_sentence(report: Report) -> str:
    total = total_cost(report)
    if not total.prompts:
        return ""
    at_least = "at least " if total.at_least else ""
    target = "1 prompt" if total.prompts == 1 else f"each of {total.prompts:,} prompts"
    sentence = f"Avoidable cost: {at_least}{usd(total.usd_per_1k_requests)} for 1,000 requests to {target}"
    if total.usd_per_month is not None:
        bound = "up to " if total.traffic_is_shared and not total.may_be_more else at_least
        sentence += f"; {bound}{usd(total.usd_per_month)} a month"
        if total.prompts_without_traffic:
            sentence += f" for the {total.prompts - total.prompts_without_traffic:,} with known traffic"
        if total.traffic_is_shared and total.may_be_more:
            sentence += ", if all requests go to the dearest"
    if total.unpriced_findings:
        sentence += f" ({count(total.unpriced_findings, 'finding')} not priced)"
    return f"{sentence}."


def comparison_sentence(report: Report, comparison: Comparison) -> str:
    """The counts for `--base`. It quotes the user's ref, so it needs escaping."""
    return (
        f"Compared with {comparison.ref} ({comparison.commit[:10]}): {len(report.findings):,} new, "
        f"{len(comparison.fixed):,} fixed, {comparison.unchanged:,} unchanged."
    )


def changed_prompts(comparison: Comparison) -> list[PromptChange]:
    return [
        change
        for change in comparison.prompts
        if change.stable_before != change.stable_after or change.usd_per_1k_before != change.usd_per_1k_after
    ]


def prefix_change(change: PromptChange) -> str:
    before, after = change.stable_before, change.stable_after
    if before is None:
        return f"{count(after or 0, 'token')} (new prompt)"
    if after is None:
        return f"was {count(before, 'token')} (prompt removed)"
    if before == after:
        return f"{count(after, 'token')} (unchanged)"
    return f"{before:,} -> {count(after, 'token')} ({after - before:+,})"


def cost_change(change: PromptChange) -> str:
    before, after = change.usd_per_1k_before, change.usd_per_1k_after
    if before is None:
        return "not priced" if after is None else usd(after)
    if after is None:
        return f"was {usd(before)}"
    if usd(before) == usd(after):
        return f"{usd(after)} (unchanged)"
    return f"{usd(before)} -> {usd(after)} ({'+' if after > before else '-'}{usd(abs(after - before))})"
