"""Keeping the recorder in a child process that is given an environment of its own."""

from __future__ import annotations

import os

from .environment import SETTINGS, in_place_of, recording
from .journal import Contained
from .wrapping import around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ENV_POSITION = 10
"""Among the arguments of `Popen`."""


def patch_os(module: Any) -> None:
    """Keep the recorder's variables in the real environment, which `os.system` and libraries in C read."""
    put = module.putenv

    @around(module, "putenv")
    def putenv(original: Any, name: Any, value: Any) -> None:
        for variable in in_place_of(os.fsdecode(name), os.fsdecode(value)).items():
            original(*variable)

    @around(module, "unsetenv")
    def unsetenv(original: Any, name: Any) -> None:
        original(name)
        for variable in in_place_of(os.fsdecode(name), None).items():
            put(*variable)

    # From Python 3.15 on, `os.environ.clear()` does not go through `unsetenv`.
    if hasattr(module, "_clearenv"):

        @around(module, "_clearenv")
        def clearenv(original: Any) -> None:
            original()
            for variable in recording({}, SETTINGS).items():
                put(*variable)


def patch_subprocess(subprocess: Any) -> None:
    @around(subprocess.Popen, "__init__")
    def start(original: Any, process: Any, *args: Any, **kwargs: Any) -> None:
        if len(args) > _ENV_POSITION:
            args = (*args[:_ENV_POSITION], _recording(args[_ENV_POSITION]), *args[_ENV_POSITION + 1 :])
        else:
            kwargs["env"] = _recording(kwargs.get("env"))
        original(process, *args, **kwargs)


def _recording(given: Any) -> Any:
    with Contained("starting a process"):
        own = os.environ if given is None else given
        decoded = {os.fsdecode(name): os.fsdecode(value) for name, value in own.items()}
        # A recording within this one has its own log.
        wanted = recording(decoded, {name: decoded.get(name, value) for name, value in SETTINGS.items()})
        if wanted != decoded:
            return wanted
    return given
