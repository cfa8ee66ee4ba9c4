"""Patching each library as the program imports it, so that start-up pays for none of them."""

from __future__ import annotations

import sys
from _thread import get_ident
from importlib import import_module

from .environment import OFFLINE, SETTINGS, restore_own_proxies
from .journal import STARTED, Contained, note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

# A library's module, and the module and function here that patch it.
_CLIENTS = {
    "httpx": ("clients.httpx", "patch"),
    "httpx2": ("clients.httpx", "patch"),
    "urllib3.connectionpool": ("clients.urllib3", "patch"),
    "aiohttp.connector": ("clients.aiohttp", "patch"),
    "http.client": ("clients.standard", "patch"),
    "subprocess": ("children", "patch_subprocess"),
    "os": ("children", "patch_os"),
}
_OFFLINE_ONLY = {"socket": ("clients.sockets", "patch_socket"), "ssl": ("clients.sockets", "patch_tls")}
_STACKS = {
    "threading": ("stacks", "patch_threads"),
    "concurrent.futures.thread": ("stacks", "patch_executor"),
    "asyncio.base_events": ("stacks", "patch_loop"),
    "uvloop": ("stacks", "patch_loop"),
}
_PATCHES = {**_CLIENTS, **_STACKS, **(_OFFLINE_ONLY if OFFLINE in SETTINGS else {})}


def install() -> None:
    sys.meta_path.insert(0, _Finder())
    # A .pth file runs before `sitecustomize`, and may have imported anything.
    for name in [name for name in _PATCHES if name in sys.modules]:
        _patch(name, sys.modules[name])
    if OFFLINE in SETTINGS:
        restore_own_proxies()
    note(STARTED)


def _patch(name: str, module: ModuleType) -> None:
    with Contained(f"patching {name}"):
        where, function = _PATCHES[name]
        getattr(import_module(f".{where}", __package__), function)(module)
        return
    if OFFLINE in SETTINGS and name not in _STACKS:
        # Not an ImportError, which programs catch.
        raise RuntimeError(f"prefixlint record --offline cannot hold back the requests of this {name}")


class _Finder:
    def __init__(self) -> None:
        self._searching: set[tuple[int, str]] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # The finders of tracing libraries ask all the others too, this one included.
        if name not in _PATCHES or (get_ident(), name) in self._searching:
            return None
        self._searching.add((get_ident(), name))
        try:
            finders = [each for each in sys.meta_path if hasattr(each, "find_spec")]
            spec = next(filter(None, (each.find_spec(name, path, target) for each in finders)), None)
        finally:
            self._searching.remove((get_ident(), name))
        if spec and spec.loader:
            spec.loader = _Loader(name, spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, name: str, loader: Any) -> None:
        self._name, self._loader = name, loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _patch(self._name, module)
