"""One-off calls that the help desk makes as a ticket moves through it."""

from .prompt_files import load_prompt
from .providers import Provider, Reply
from .tools import ESCALATE, OPEN_RETURN

POLICIES = load_prompt("policies")


def triage(provider: Provider, request_id: str, email_body: str) -> str:
    instructions = load_prompt("triage").format(request_id=request_id)
    return provider.complete(f"{instructions}\n{POLICIES}", [{"role": "user", "content": email_body}]).text


def decide_return(provider: Provider, email_body: str) -> Reply:
    system = f"{load_prompt('returns')}\n{POLICIES}"
    return provider.complete(system, [{"role": "user", "content": email_body}], [ESCALATE, OPEN_RETURN])


def summarise(provider: Provider, transcript: str) -> str:
    system = f"{load_prompt('summary')}\n{POLICIES}"
    return provider.complete(system, [{"role": "user", "content": transcript}]).text
