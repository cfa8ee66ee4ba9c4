"""Reports built by hand, so that the formats are tested apart from the analysis."""

from msgspec.structs import replace

from prefixlint.cost.traffic import usd_per_1k_requests
from prefixlint.model.decision import Facts, Gain, Grade
from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.report import (
    SEVERITIES,
    Comparison,
    Cost,
    Finding,
    Location,
    Loss,
    PrefixGain,
    Prompt,
    PromptChange,
    Report,
    Segment,
    Skipped,
    Traffic,
)
from prefixlint.model.site import Site


def site(line=1, path="app/context.py", cell=0):
    return Site(path, line, 1, line, 2, cell)


def at(role, line, source, span, label="", path="app/context.py", cell=0):
    """A location that points at `span` within `source`."""
    column = source.index(span) + 1
    return Location(
        role, Site(path, line, column, line, column + len(span), cell), label or f"{role} here", source
    )


PLACED = at("placed", 93, "{now} ({tz})", "{now}", "placed in the system prompt here")
MADE = at("made", 77, '    now = datetime.now().strftime("%Y-%m-%d %H:%M")', "datetime.now()", "made here")
VIA = at("via", 40, "    parts.append(self.identity())", "self.identity()", "returned here")
STRANDED = at("stranded", 1, "# Guidelines", "# Guidelines", "5,570 tokens", "app/guide.md")
SENT = at(
    "sent", 153, "    client.responses.create(**call)", "client.responses.create", "sent here", "app/llm.py"
)

LOSS = Loss("minute", 5570, history=True, usd_per_token=1.5e-6, ttl_seconds=300, fingerprint="clock")
COST = Cost(
    "gpt-4.1",
    model_assumed=False,
    tokens_lost=5570,
    at_least=False,
    usd_per_1k_requests=11.355,
    usd_per_1k_history_tokens=1.5,
    assumptions=("every request falls in a new minute",),
    loss=LOSS,
)
CLOCK = Finding(
    "clock-in-prefix",
    "error",
    "high",
    "the time changes every minute, ahead of 5,570 tokens that could be cached",
    "move it to the newest user message, or keep only the date",
    (PLACED, MADE, VIA, STRANDED, SENT),
    COST,
    PrefixGain(72, 5642, 1024),
    prompts=("chat",),
    fingerprint="clock",
    facts=Facts(
        Gain(Grade.CERTAIN, 5570, 5570, history=True), Evidence.TRACED, Evidence.TRACED, Reuse.REPEATED
    ),
)
SEGMENTS = (
    Segment("text", "system", "You are a support agent.\nNow: ", 72, site(90), in_prefix=True),
    Segment("hole", "system", "the time", 0, MADE.site, "minute"),
    Segment("text", "system", "# Guidelines\n" + "Be brief. " * 900 + "The end.", 5570, STRANDED.site),
    Segment("breakpoint", "system", "5m", 0, site(150, "app/llm.py")),
    Segment("history", "history", "earlier turns", 0, None),
    Segment("unknown", "user", "question", 0, site(140, "app/llm.py"), optional=True),
)
CHAT = Prompt(
    "chat",
    SENT.site,
    "Agent.reply",
    "gpt-4.1",
    model_assumed=False,
    model_known=True,
    complete=False,
    stable_prefix_tokens=72,
    minimum_tokens=1024,
    segments=SEGMENTS,
    losses=(LOSS,),
)
REPORT = Report((CLOCK,), (CHAT,), files=212, notes_hidden=2)
COMPARISON = Comparison(
    "origin/main",
    "0123456789abcdef",
    fixed=(replace(CLOCK, rule="unstable-order", message="a set has no fixed order", fingerprint="set"),),
    unchanged=3,
    prompts=(
        PromptChange(SENT.site, "Agent.reply", 5642, 72, 0.0, 8.355),
        PromptChange(site(5), "same", 10, 10, 0.0, 0.0),
        PromptChange(site(6), "added", None, 2000, None, 0.0),
        PromptChange(site(7), "removed", 300, None, 1.0, None),
    ),
)


def report_with(**changes):
    """The sample report, with some fields of its one finding changed."""
    return replace(REPORT, findings=(replace(CLOCK, **changes),))


def report_full_of(text):
    """A report with `text` in every field that can hold something of the user's."""
    where = Site(text, 3, 1, 3, len(text) + 1)
    locations = tuple(
        Location(role, replace(where, line=line, end_line=line), text, text, text)
        for line, role in enumerate(("placed", "made", "via", "stranded", "sent"), 3)
    )
    cost = replace(COST, model=text, reason=text, assumptions=(text,))
    finding = replace(CLOCK, message=text, help=text, locations=locations, cost=cost, prompts=(text,))
    segments = tuple(replace(segment, text=text, part=text, site=where) for segment in SEGMENTS)
    prompt = replace(CHAT, id=text, site=where, symbol=text, model=text, segments=segments)
    comparison = Comparison(text, "0123456789", (finding,), 0, (PromptChange(where, text, 1, 2, 1.0, 2.0),))
    return Report((finding,), (prompt,), 1, (Skipped(text, text),), comparison=comparison)


def large_report(size):
    """`size` findings, each in a prompt of its own, in the order that a run gives them."""
    kinds = (
        ("clock-in-prefix", "error", "minute"),
        ("unstable-order", "warning", "process"),
        ("random-in-prefix", "error", "request"),
        ("user-data-in-prefix", "note", "user"),
    )
    findings, prompts = [], []
    for number in range(size):
        rule, severity, cadence = kinds[number % len(kinds)]
        name, path = f"f{number}", f"service{number % 10}/agent{number}.py"
        loss = replace(LOSS, cadence=cadence, tokens=1100 + 7 * number, fingerprint=name)
        placed = replace(PLACED, site=replace(PLACED.site, path=path))
        amount = usd_per_1k_requests(loss, Traffic())
        cost = replace(COST, loss=loss, tokens_lost=loss.tokens, usd_per_1k_requests=amount)
        changes = {"locations": (placed, MADE, SENT), "cost": cost, "prompts": (name,), "fingerprint": name}
        findings.append(replace(CLOCK, rule=rule, severity=severity, **changes))
        prompts.append(replace(CHAT, id=name, site=site(153, path), losses=(loss,)))
    findings.sort(key=lambda each: (SEVERITIES.index(each.severity), -each.cost.usd_per_1k_requests))
    return Report(tuple(findings), tuple(prompts), files=size)
