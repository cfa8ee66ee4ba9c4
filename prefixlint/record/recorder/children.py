"""Keeping the recorder in a child process that is given an environment of its own."""

from __future__ import annotations

import os

from .environment import SETTINGS, recording
from .journal import Contained
from .wrapping import around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ENV_POSITION = 10
"""Among the arguments of `Popen`."""


def patch_os(module: Any) -> None:
    """Keep the recorder on the real PYTHONPATH, which `os.system` and multiprocessing pass on."""

    @around(module, "putenv")
    def putenv(original: Any, name: Any, value: Any) -> None:
        if os.fsdecode(name) == "PYTHONPATH":
            value = recording({"PYTHONPATH": os.fsdecode(value)}, {})["PYTHONPATH"]
        original(name, value)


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
