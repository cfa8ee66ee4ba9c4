"""`rules/recording/`, validated and made ready for a process that has no YAML parser."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from prefixlint.catalog.loading import Facts, read_folder


class Endpoint(Facts, frozen=True):
    api: str
    path: str
    platform: str | None = None
    common: bool = False


class Http(Facts, frozen=True):
    source: str
    checked: str
    endpoints: tuple[Endpoint, ...]
    streaming_path: str
    websocket_path: str
    prompt_keys: tuple[str, ...]
    setting_keys: tuple[str, ...]
    credential_endings: tuple[str, ...]
    harmless_fields: tuple[str, ...]
    credential_parameters: tuple[str, ...]
    credential_headers: tuple[str, ...]
    server_fields: tuple[str, ...]


def encoded_facts(hosts: Sequence[str]) -> str:
    ((_, http),) = read_folder("recording", Http, ())
    return msgspec.json.encode({**msgspec.to_builtins(http), "hosts": hosts}).decode()


def provider_hosts(extensions: tuple[Path, ...]) -> list[str]:
    from prefixlint.catalog.providers import load_providers

    return [host.lower() for each in load_providers(extensions).platforms.values() for host in each.hosts]
