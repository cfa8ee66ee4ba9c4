"""The phrases that formats share. They hold users' text as it is, so each format must escape them."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext

from prefixlint.model.decision import Gain, Grade
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.lifetime import Cadence
from prefixlint.model.report import Cost, Finding, LogEvidence, Prompt, Report, Size
from prefixlint.model.site import Site

CHANGES: dict[Cadence, str] = {
    "never": "fixed",
    "day": "every day",
    "hour": "every hour",
    "process": "per process",
    "user": "per user",
    "conversation": "per conversation",
    "minute": "every minute",
    "request": "every request",
}


EVIDENCE = {
    Evidence.TRACED: "traced",
    Evidence.INFERRED: "partly inferred",
    Evidence.NAME: "known by a name",
}
USE = {
    Reuse.REPEATED: "sent repeatedly",
    Reuse.UNKNOWN: "not known how often it is sent",
    Reuse.ONCE: "sent once in a process",
    Reuse.UNSEEN: "not seen to be sent",
    Reuse.NEVER: "never sent",
}


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def usd(amount: float) -> str:
    """Cents, or four places for less than a cent, so that a small loss never reads as none."""
    exact = Decimal(f"{amount:.9f}")
    if 0 < exact < Decimal("0.0001"):
        return "<$0.0001"
    with localcontext(rounding=ROUND_HALF_UP):
        return f"${exact:,.4f}" if 0 < exact < Decimal("0.01") else f"${exact:,.2f}"


def place(site: Site, *, column: bool = False) -> str:
    cell = f":cell {site.cell}" if site.cell else ""
    return f"{site.path}{cell}:{site.line}" + (f":{site.column}" if column else "")


def some(items: Sequence[str], limit: int) -> str:
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + rest


def unknown_models(report: Report) -> frozenset[str]:
    return frozenset(
        each.model for prompt in report.prompts for each in prompt.routes or [prompt] if not each.model_known
    )


def model_name(model: str, *, assumed: bool, known: bool) -> str:
    remarks = ["assumed"] * assumed + ["unknown model"] * (not known)
    return f"{model} ({', '.join(remarks)})" if remarks else model


def model_and_minimum(prompt: Prompt) -> str:
    name = model_name(prompt.model, assumed=prompt.model_assumed, known=prompt.model_known)
    if prompt.minimum_tokens is None:
        return f"{name} has no known minimum"
    return f"{name} caches from {count(prompt.minimum_tokens, 'token')}"


def optional_remark(prompt: Prompt) -> str:
    """` on the typical path` if the stable prefix has text that only some paths send. Else empty."""
    if any(each.in_prefix and each.optional and each.tokens for each in prompt.segments):
        return " on the typical path"
    return ""


def prefix_phrase(finding: Finding) -> str:
    if (gain := finding.prefix) is None:
        return ""
    phrase = f"{count(gain.now, 'token')} stable"
    if gain.after_fix != gain.now:
        phrase += f", {gain.after_fix:,} after the fix"
    if (span := gain.after_fix_range) and span[0] != span[1]:
        phrase += f" ({span[0]:,} to {span[1]:,}, by path)"
    return phrase if gain.minimum is None else f"{phrase}; {finding.cost.model} caches from {gain.minimum:,}"


def is_unseen(cost: Cost) -> bool:
    """Whether its figure is zero only because none of the text that it loses was seen."""
    return cost.loss is not None and not (cost.loss.tokens or cost.loss.history or cost.reason)


def price_phrase(cost: Cost) -> str:
    """The price in brief. Empty where there is none."""
    if cost.usd_per_1k_requests is None:
        return ""
    if is_unseen(cost):
        return "cost not known"
    at_least = "at least " if cost.at_least and cost.usd_per_1k_requests else ""
    month = f" ({usd(cost.usd_per_month)} a month)" if cost.usd_per_month else ""
    return f"{at_least}{usd(cost.usd_per_1k_requests)} per 1,000 requests{month}"


def cost_phrase(cost: Cost, unknown: frozenset[str]) -> str:
    """The price with its model, or the reason why there is none."""
    if is_unseen(cost):
        return "not known, since the text that it costs is not seen; `texts` can supply it"
    phrase = price_phrase(cost) or "not priced"
    if cost.model and (cost.usd_per_1k_requests is not None or cost.model in unknown):
        phrase += f" on {model_name(cost.model, assumed=cost.model_assumed, known=cost.model not in unknown)}"
    if cost.usd_per_1k_requests and cost.usd_per_1k_history_tokens:
        phrase += f", at {usd(cost.usd_per_1k_history_tokens)} for each 1,000 tokens of history"
    return f"{phrase}; {cost.reason}" if cost.reason else phrase


def standing(finding: Finding) -> str:
    """`confirmed`, `refuted` or `found in the log`. Empty where a usage log leaves the finding open."""
    evidence = finding.evidence
    if evidence and evidence.refuted:
        return "refuted"
    if evidence is None or not (evidence.confirmed or evidence.log_only):
        return ""
    return "found in the log" if evidence.log_only else "confirmed"


def _observation(evidence: LogEvidence) -> str:
    compared = count(evidence.compared, "compared request")
    if evidence.changed:
        return f"it changed in {evidence.changed:,} of {compared}, as at {evidence.example}"
    if evidence.never_read:
        return "no request read from the cache"
    return f"it did not change in {compared}" if evidence.compared else ""


def evidence_phrase(finding: Finding) -> str:
    if (evidence := finding.evidence) is None:
        return ""
    logged = count(max(round(evidence.requests), 1), "logged request")
    at_least = "at least " if finding.cost.at_least and evidence.usd else ""
    price = logged if evidence.usd is None else f"{at_least}{usd(evidence.usd)} over {logged}"
    seen = _observation(evidence)
    verdict = f"{standing(finding) or 'not confirmed'}: {seen}" if seen else standing(finding)
    return "; ".join(filter(None, (verdict, price)))


def obstacles(cost: Cost) -> list[str]:
    others = f"the same prefix also changes with {', '.join(cost.other_values)}"
    return [*cost.obstacles, *[others] * bool(cost.other_values)]


def facts_phrase(finding: Finding) -> str:
    """The three facts that decided the severity."""
    if (facts := finding.facts) is None:
        return ""
    return "; ".join((_gain_phrase(facts.gain), EVIDENCE[facts.evidence], USE[facts.use]))


def _gain_phrase(gain: Gain) -> str:
    if gain.grade is Grade.FAILURE:
        return "the request fails"
    amounts = [count(gain.tokens, "token")] * bool(gain.tokens) + ["the history"] * gain.history
    amounts += ["unseen text"] * (gain.rests_on_unseen and not gain.history)
    return f"{gain.grade.name.lower()} gain" + (f" of {' and '.join(amounts)}" if amounts else "")


def size_phrase(size: Size) -> str:
    """The typical path first, then the range."""
    phrase = count(size.tokens, "token")
    if size.most is None:
        return phrase + (f" ({size.least:,} or more)" if size.least != size.tokens else " or more")
    return phrase + (f" ({size.least:,} to {size.most:,})" if size.least != size.most else "")


def explanation(finding: Finding, unknown: frozenset[str]) -> list[tuple[str, str]]:
    """The named lines that follow a finding's message in every long format."""
    lines = (
        ("facts", facts_phrase(finding)),
        ("only a note", finding.reason.value if finding.reason else ""),
        ("prefix", prefix_phrase(finding)),
        ("cost", cost_phrase(finding.cost, unknown)),
        ("also in the way", "; ".join(obstacles(finding.cost))),
        ("log", evidence_phrase(finding)),
        ("help", finding.help),
        ("fix", finding.remedy.phrase if finding.remedy else ""),
    )
    return [(name, text) for name, text in lines if text]


def assumptions(report: Report) -> dict[str, int]:
    """Each distinct assumption and its number, in order of first use."""
    distinct = dict.fromkeys(text for finding in report.findings for text in finding.cost.assumptions)
    return {text: number for number, text in enumerate(distinct, 1)}
