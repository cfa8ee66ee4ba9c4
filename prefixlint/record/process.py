"""Running the user's command as a shell would: same input, output, signals and exit status."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

POLL_SECONDS = 0.1
GRACE_SECONDS = 2.0
"""For a command that has passed the cap to end by itself, and again after it is asked to."""

_KEYBOARD_SIGNALS = ("SIGINT", "SIGQUIT")
_SIGNALS = (*_KEYBOARD_SIGNALS, "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


def run(command: Sequence[str], environment: Mapping[str, str], must_stop: Callable[[], bool]) -> int:
    """The exit status, as a shell reports it. Raises OSError if the command cannot be started."""
    with _catching_signals() as caught:
        # The caller may have opened descriptors for the command, as `make` and `<(...)` do.
        process = subprocess.Popen(command, env=environment, close_fds=False)
        while not _ends(process, POLL_SECONDS):
            while caught:
                process.send_signal(caught.pop(0))
            if must_stop():
                for stop in (process.terminate, process.kill):
                    if not _ends(process, GRACE_SECONDS):
                        stop()
    status = process.wait()
    return status if status >= 0 else 128 - status


def _ends(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


@contextmanager
def _catching_signals() -> Iterator[list[int]]:
    """Gives the list to which signals that are meant for the command are added."""
    caught: list[int] = []

    def catch(number: int, frame: object) -> None:
        # A terminal has sent Ctrl-C to the command as well, and many servers take a second one for "abort".
        if not (signal.Signals(number).name in _KEYBOARD_SIGNALS and _has_the_terminal()):
            caught.append(number)

    numbers = [getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)]
    # A signal that is ignored, as under `nohup`, must stay so for the command to inherit that.
    before = {
        each: signal.signal(each, catch) for each in numbers if signal.getsignal(each) != signal.SIG_IGN
    }
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _has_the_terminal() -> bool:
    if os.name == "nt":
        return True
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
