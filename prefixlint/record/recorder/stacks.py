"""The call stack of a request, continued through the code that started its task or thread.

Frameworks send from a task or a pool of their own, whose stack holds no frame of the application.
"""

from __future__ import annotations

import os
import sys
from _thread import _local
from functools import lru_cache
from weakref import WeakKeyDictionary

from .journal import Contained
from .wrapping import around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

    Stack = list[tuple[CodeType, int]]

MOST_FRAMES = 100
"""A task that starts its successor would otherwise hand on a stack that grows for ever."""

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_RECORDER = os.path.dirname(__file__) + os.sep
_PLUMBING = (
    *("httpx/", "httpx2/", "requests/", "urllib3/", "aiohttp/", "anyio/", "tenacity/", "pluggy/", "_pytest/"),
    *("openai/", "anthropic/", "google/genai/", "botocore/", "aiobotocore/"),
)

_task_origins: WeakKeyDictionary[Any, Stack] = WeakKeyDictionary()
_job = _local()


def current() -> Stack:
    """Innermost first."""
    task = _current_task()
    origin = _task_origins.get(task) if task else None
    # Beyond a task's own frames lies whatever runs the loop.
    outermost = getattr(task.get_coro(), "cr_frame", None) if origin is not None else None
    if origin is None:
        origin = getattr(_job, "origin", None) or _thread_origin()
    stack = []
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if _is_shown(frame.f_code.co_filename):
            stack.append((frame.f_code, frame.f_lineno))
        frame = None if frame is outermost else frame.f_back
    stack += origin
    # The application is at either end, and frameworks in between.
    del stack[MOST_FRAMES // 2 : -MOST_FRAMES // 2]
    return stack


def describe(stack: Stack) -> list[dict[str, object]]:
    return [
        {
            "file": _absolute(code.co_filename),
            "line": line,
            "function": getattr(code, "co_qualname", code.co_name),
        }
        for code, line in stack
    ]


def patch_threads(threading: Any) -> None:
    @around(threading.Thread, "start")
    def start(original: Any, thread: Any) -> Any:
        with Contained("following a thread"):
            # A worker of a library's pool goes on to serve callers other than the one that started it.
            if not type(thread).__module__.startswith("anyio"):
                thread._prefixlint_origin = current()
        return original(thread)


def patch_executor(futures: Any) -> None:
    @around(futures.ThreadPoolExecutor, "submit")
    def submit(original: Any, executor: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        origin: Stack = []
        with Contained("following a thread"):
            origin = current()
        # The pool of Python 3.14 that runs other interpreters pickles its jobs.
        if type(executor).__name__ == "InterpreterPoolExecutor":
            return original(executor, function, *args, **kwargs)

        def job(*args: Any, **kwargs: Any) -> Any:
            _job.origin = origin
            return function(*args, **kwargs)

        return original(executor, job, *args, **kwargs)


def patch_loop(module: Any) -> None:
    @around(getattr(module, "BaseEventLoop", None) or module.Loop, "create_task")
    def create_task(original: Any, *args: Any, **kwargs: Any) -> Any:
        task = original(*args, **kwargs)
        with Contained("following a task"):
            _task_origins[task] = current()
        return task


def _current_task() -> Any:
    asyncio = sys.modules.get("asyncio")
    loop = hasattr(asyncio, "current_task") and asyncio._get_running_loop()  # type: ignore[union-attr]
    return asyncio.current_task(loop) if asyncio and loop else None


def _thread_origin() -> Stack:
    threading = sys.modules.get("threading")
    return getattr(threading.current_thread(), "_prefixlint_origin", []) if threading else []


@lru_cache(maxsize=4096)
def _is_shown(file: str) -> bool:
    _, is_installed, within = file.replace(os.sep, "/").rpartition("-packages/")
    if file.startswith(("<frozen", _RECORDER)):
        return False
    return not within.startswith(_PLUMBING) if is_installed else not file.startswith(_STANDARD_LIBRARY)


@lru_cache(maxsize=4096)
def _absolute(file: str) -> str:
    return file if file.startswith("<") else os.path.abspath(file)
