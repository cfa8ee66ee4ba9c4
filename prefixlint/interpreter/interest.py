"""How far a value is worth following, by what the source calls it.

Most of a program has nothing to do with its prompts. A name never decides what a value is here, only how much
of the budget it gets: what is not followed is Unknown.
"""

import re
from functools import cache

from prefixlint.source.syntax import snake

_PROMPT_MATERIAL = re.compile(
    r"prompt|messag|msgs|system|instruct|context|template|histor|conversation|tool|function|schema|skill|section"
    r"|part|block|kwargs|param|payload|body|request|persona|preamble|rule|guid|suffix|prefix|example|memor|lines"
    r"|now|time|date|stamp|variables|vars"
)
_TIME = re.compile(r"(?:^|_)(?:now|time|date|datetime|timestamp|strftime)(?:_|$)")
_DEPLOYMENT = re.compile(
    r"(?:^|_)(?:path|dir|directory|folder|root|workspace|cwd|home|api_key|token|secret|timeout|host|port|logger)$"
)


@cache
def is_prompt_material(name: str) -> bool:
    return _PROMPT_MATERIAL.search(name.lower()) is not None or name.rpartition(".")[2].isupper()


def may_be_a_time(name: str) -> bool:
    return _TIME.search(snake(name)) is not None


@cache
def is_deployment_detail(name: str) -> bool:
    """Where the program runs, which is the same for every request."""
    return _DEPLOYMENT.search(snake(name)) is not None and not is_prompt_material(name)
