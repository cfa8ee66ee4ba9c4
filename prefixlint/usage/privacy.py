"""Hiding keys and prose in the few values that are printed from a log, such as models and task ids."""

import re

WITHHELD = "[withheld]"

_API_KEY = re.compile(r"\b(?:sk|gsk|xai)[-_][\w-]{0,100}[A-Za-z0-9]{20}[\w-]*|\bAIza[\w-]{30,}")
# Two UUIDs fit. A sentence, an email address and a signed token do not.
_ID = re.compile(r"[\w.:/#-]{1,80}")


def without_keys(text: str) -> str:
    return _API_KEY.sub(WITHHELD, text)


def shown_id(text: str) -> str:
    """The text if it looks like an id, with any API key hidden. Otherwise `[withheld]`."""
    return without_keys(text) if _ID.fullmatch(text) else WITHHELD
