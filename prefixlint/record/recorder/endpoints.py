"""Telling a request to a model from all the others that a program makes."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from .facts import FACTS

UNCACHED_APIS = ("embeddings", "gemini-embeddings", "token-count", "uncached")
"""Not logged, but held back under --offline."""

_PROMPT_KEYS = [f'"{key}"'.encode() for key in FACTS["prompt-keys"]]


class Endpoint(NamedTuple):
    api: str
    platform: str | None = None
    model: str | None = None
    streams: bool = False
    is_common: bool = False
    """Other services have such a path too, so only the body can tell."""


@lru_cache(maxsize=256)
def by_path(path: str) -> Endpoint | None:
    path = unquote(path).rstrip("/")
    for each in FACTS["endpoints"]:
        if found := re.search(each["path"], path):
            streams = bool(re.search(FACTS["streaming-path"], path))
            model = found.groupdict().get("model")
            return Endpoint(each["api"], each["platform"], model, streams, each["common"])
    return None


def may_be_prompt(body: bytes) -> bool:
    """A quick test that spares most other requests the parser."""
    return body[:64].lstrip().startswith(b"{") and any(key in body for key in _PROMPT_KEYS)


def is_prompt(body: dict[str, Any]) -> bool:
    return any(key in body for key in FACTS["prompt-keys"]) and any(
        key in body for key in FACTS["setting-keys"]
    )


def is_model_socket(path: str) -> bool:
    return bool(re.search(FACTS["websocket-path"], path))


def is_provider(host: str, port: int | None) -> bool:
    host = host.lower().rstrip(".")
    return any(fnmatchcase(f"{host}:{port}" if ":" in each else host, each) for each in FACTS["hosts"])
