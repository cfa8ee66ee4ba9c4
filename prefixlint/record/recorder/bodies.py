"""A request's JSON body, and the same without its credentials."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from .facts import FACTS

REDACTED = "[redacted]"
SHORTEST_KEY = 16
"""A shorter header value is a dummy, such as "test", and may well be a word of the prompt."""

_REDACTED = REDACTED.encode()
_ENDINGS = tuple(FACTS["credential-endings"])
_SERVER_FIELDS = frozenset(FACTS["server-fields"])
_SERVER_TYPE = "mcp_server"
"""Gemini gives this as the type of a tool, where others have a field."""
# These run on JSON text, in which some encoders write `/` as `\/` and `&` as `\u0026`.
_URL = re.compile(rb':(?://|\\/\\/)(?:[^\s"\\<>]+|\\/|\\u0026)+')
_USERINFO = re.compile(rb"^(:\\?/\\?/)[^/?#]*@")
_PARAMETER = re.compile(rb"((?:[?&;#]|\\u0026)([\w.-]+)=)(?:[^&#\\]|\\/)+")
_PATH = re.compile(r"(://[^/?#]*)[/?#].+", re.DOTALL)


class Body:
    def __init__(self, data: bytes) -> None:
        self._data = data.removeprefix(codecs.BOM_UTF8)
        self._names: set[str] = set()
        self.fields: dict[str, Any] = json.loads(self._data.decode(), object_hook=self._note_names)

    def _note_names(self, fields: dict[str, Any]) -> dict[str, Any]:
        self._names.update(fields)
        if fields.get("type") == _SERVER_TYPE:
            self._names.add(_SERVER_TYPE)
        return fields

    def redacted(self, headers: Mapping[str, str]) -> bytes:
        """One line of JSON. Most bodies are passed on as they came, since encoding is the dearest step."""
        data = self._data
        if any(name in _SERVER_FIELDS or _is_credential_field(name) for name in self._names):
            cleaned = _without_credentials(self.fields)
            if cleaned != self.fields:
                data = json.dumps(cleaned, separators=(",", ":")).encode()
        for name in FACTS["credential-headers"]:
            key = headers.get(name, "").rpartition(" ")[2]
            if len(key) >= SHORTEST_KEY:
                data = data.replace(json.dumps(key)[1:-1].encode(), _REDACTED)
        if any(_clean_url(url) != url for url in set(_URL.findall(data))):
            data = _URL.sub(lambda url: _clean_url(url[0]), data)
        # A line break in JSON can only be white space between values.
        return data.replace(b"\n", b" ").replace(b"\r", b" ")


def read_body(data: bytes) -> Body | None:
    """None for anything but a JSON object."""
    try:
        body = Body(data)
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body.fields, dict) else None


def _without_credentials(value: Any, is_server: bool = False) -> Any:
    if isinstance(value, dict):
        is_server = is_server or value.get("type") == _SERVER_TYPE
        return {name: _field(name, each, is_server) for name, each in value.items()}
    if isinstance(value, list):
        return [_without_credentials(each, is_server) for each in value]
    return _PATH.sub(rf"\1/{REDACTED}", value) if is_server and isinstance(value, str) else value


def _field(name: str, value: Any, is_server: bool) -> Any:
    if name in ("properties", "$defs", "definitions") and _are_schemas(value):
        # A tool's parameter named `password` is prompt text, and holds none.
        return value
    if value and isinstance(value, (str, dict, list)) and _is_credential_field(name):
        return REDACTED
    return _without_credentials(value, is_server or name in _SERVER_FIELDS)


def _are_schemas(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(each, (dict, bool)) for each in value.values())


def _clean_url(url: bytes) -> bytes:
    return _PARAMETER.sub(_clean_parameter, _USERINFO.sub(rb"\1%s@" % _REDACTED, url))


def _clean_parameter(parameter: re.Match[bytes]) -> bytes:
    name = _folded(parameter[2].decode())
    is_credential = name in FACTS["credential-parameters"] or name.endswith(_ENDINGS)
    return parameter[1] + _REDACTED if is_credential else parameter[0]


@lru_cache(maxsize=4096)
def _is_credential_field(name: str) -> bool:
    folded = _folded(name)
    return folded.endswith(_ENDINGS) and folded not in FACTS["harmless-fields"]


def _folded(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
