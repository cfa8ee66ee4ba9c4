"""What `record` says at the end: each prompt's shared prefix, its first difference, and what to do."""

import os
from collections.abc import Iterator
from pathlib import Path

from prefixlint.catalog.providers import load_providers
from prefixlint.model.usage import ObservedPrompt
from prefixlint.report.wording import count
from prefixlint.usage.diagnoses.causes import DIFFERENCES, FREQUENT_DIFFERENCE, diagnose_prompt, where
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.summary import observe

SHOWN_PROMPTS = 10


def summary_lines(log: Path, options: UsageOptions) -> Iterator[str]:
    """A few lines for each prompt in a log. They hold no text from any request."""
    prompts = observe([log], options).prompts
    for number, prompt in enumerate(prompts[:SHOWN_PROMPTS], 1):
        traffic = prompt.traffic
        requests = count(traffic.requests, "request")
        yield f"{_sender(prompt)}: {requests} to {traffic.model or 'an unnamed model'}"
        for label, text in _rows(number, prompt, options):
            yield f"  {label + ':':18}{text}"
    if len(prompts) > SHOWN_PROMPTS:
        yield f"`prefixlint usage` lists the other {len(prompts) - SHOWN_PROMPTS:,} prompts."


def _sender(prompt: ObservedPrompt) -> str:
    here = Path.cwd().as_posix() + "/"
    places = [place.removeprefix(here) for place in prompt.stack]
    # The call itself is often in a wrapper that all prompts share.
    elsewhere = [place for place in places if place.rpartition(":")[0] != places[0].rpartition(":")[0]]
    places[1:] = (elsewhere or places[1:])[:1]
    return ", called from ".join(places) or f"{os.path.basename(prompt.place.path)}:{prompt.place.line}"


def _rows(number: int, prompt: ObservedPrompt, options: UsageOptions) -> Iterator[tuple[str, str]]:
    totals = prompt.traffic.totals
    whole = round(totals.prompt_tokens / totals.requests)
    if not prompt.compared:
        yield "shared prefix", f"not known from one request, of about {whole:,} tokens"
        yield "next step", "Run it so that this prompt is sent at least twice, with different input."
        return
    read = "" if totals.hit_rate is None else f"; {totals.hit_rate:.0%} of all input"
    read += read and (" would be read" if totals.estimated_requests else " was read") + " from the cache"
    yield "shared prefix", f"about {min(prompt.shared_tokens, whole):,} of {whole:,} tokens{read}"
    frequent = [each for each in prompt.differences if each.count >= prompt.compared * FREQUENT_DIFFERENCE]
    if frequent:
        first = frequent[0]
        share = f"{first.count:,} of {prompt.compared:,} compared"
        yield "first difference", f"{DIFFERENCES[first.kind][0]}, in {where(first)}; {share}"
    else:
        yield "first difference", "none ahead of the newest message"
    providers = load_providers(options.extend_rules)
    steps = [each.next_step for each in diagnose_prompt(number, prompt, providers)][:1]
    rules = providers.rules_for(prompt.traffic.model, prompt.traffic.platform)
    if rules.needs_marker and prompt.is_cacheable and not (totals.read_tokens or totals.write_tokens):
        steps = [*steps * bool(frequent), "Add a cache marker: this model caches nothing without one."]
    if steps:
        yield "next step", " ".join(steps)
    elif not prompt.is_cacheable:
        yield "next step", "None: the text that these requests share is too short for this model to cache."
    elif totals.read_tokens:
        yield "prefix held for", _length(prompt.seconds)
        yield (
            "next step",
            "Run `prefixlint check`: a slower change, as of a clock or a date, would not show here.",
        )
    else:
        yield "next step", "Record a longer run, and see `prefixlint usage` for why nothing is read."


def _length(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1)):
        if seconds >= size:
            return count(int(seconds // size), unit)
    return "under a second"
