"""`prefixlint record`."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from prefixlint.cli.console import printable, warn
from prefixlint.cli.options import PATH
from prefixlint.errors import UserError
from prefixlint.report.wording import count

if TYPE_CHECKING:
    from prefixlint.record.session import Offline, Recording

DEFAULT_CAP = 200
# What a shell exits with.
EXIT_CANNOT_RUN, EXIT_NOT_FOUND = 126, 127


@click.command(
    short_help="Run a command and log its requests to models.",
    context_settings={"allow_interspersed_args": False},
)
@click.argument("words", nargs=-1, metavar="-- COMMAND...")
@click.option(
    "--output", "-o", type=PATH, metavar="FILE", help="The log. Default: a new file in .prefixlint/records/."
)
@click.option("--offline", is_flag=True, help="Give model requests a canned reply, and do not send them.")
@click.option(
    "--max-requests",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"With --offline, end the command after this many. Default: {DEFAULT_CAP}.",
)
@click.option(
    "--allow",
    multiple=True,
    metavar="HOST",
    help="With --offline, let code that cannot be recorded, such as curl or gRPC, reach this host.",
)
def command(
    words: tuple[str, ...],
    output: Path | None,
    offline: bool,
    max_requests: int | None,
    allow: tuple[str, ...],
) -> None:
    """Run COMMAND, log the requests that its Python code sends to models, and say where they differ.

    This is no sandbox: the command runs with all your rights, and does all that it does without prefixlint.
    The log holds its prompts, but no headers or credentials. The exit status is the command's.
    """
    from prefixlint.record.barrier import require_recordable
    from prefixlint.record.logfile import create_log
    from prefixlint.record.session import record

    if not words:
        raise UserError("name the command to run, as in `prefixlint record -- python app.py`")
    if (max_requests or allow) and not offline:
        raise UserError(f"{'--allow' if allow else '--max-requests'} needs --offline")
    if not all(re.fullmatch(r"[\w.-]+|::1", host) for host in allow):
        raise UserError("--allow takes one host with no scheme or port, as in `--allow localhost`")
    cap = max_requests or DEFAULT_CAP
    if offline:
        require_recordable(words)
    settings = _offline(cap, allow) if offline else None
    context = click.get_current_context()
    if shutil.which(words[0]) is None:
        exists = os.path.isfile(words[0])
        hint = f"; try `python {words[0]}`" if words[0].endswith(".py") else ""
        warn(
            f"cannot run {words[0]}: {'not an executable' if exists else 'command not found'}{hint}",
            level="error",
        )
        context.exit(EXIT_CANNOT_RUN if exists else EXIT_NOT_FOUND)
    log = create_log(output)
    try:
        recording = record(words, log, settings)
    finally:
        if not output and log.exists() and not log.stat().st_size:
            log.unlink()
    _warn_of_gaps(recording, cap)
    if recording.requests:
        _summarise(log, recording.requests)
    else:
        warn(f"nothing was recorded: {_why_nothing(recording)}")
    context.exit(recording.status)


def _offline(cap: int, allowed: tuple[str, ...]) -> "Offline":
    from prefixlint.config import find_root, load_config
    from prefixlint.record.facts import provider_hosts
    from prefixlint.record.session import Offline

    return Offline(cap, provider_hosts(load_config(find_root(Path.cwd()), None).extend_rules), allowed)


def _warn_of_gaps(recording: "Recording", cap: int) -> None:
    for fault, number in recording.faults.items():
        warn(f"the log may be incomplete: the recorder failed {count(number, 'time')} in {fault}")
    for host, number in recording.refused_hosts.items():
        warn(f"--offline has no canned reply for {count(number, 'request')} to {host}, and gave an error")
    if recording.refused_unseen:
        connections = count(recording.refused_unseen, "connection")
        warn(
            f"--offline refused {connections} from code that cannot be recorded, such as curl or gRPC;"
            " `--allow HOST` opens a host that serves no model"
        )
    if recording.was_capped:
        warn(f"ended the command after {count(cap, 'request')}; --max-requests raises the cap")


def _summarise(log: Path, requests: int) -> None:
    """Print what was recorded, on standard error, because standard output is the command's."""
    from prefixlint.cli.logs import describe_recording

    name = printable(shlex.quote(str(log)))
    print(f"\nRecorded {count(requests, 'request')} in {name}\n", file=sys.stderr)
    try:
        print(describe_recording(log).rstrip(), file=sys.stderr)
    except Exception as error:
        # The exit status must stay the command's.
        warn(f"cannot compare the requests: {error}")
    else:
        print(f"\nTo find the lines of source: prefixlint check --usage {name}", file=sys.stderr)


def _why_nothing(recording: "Recording") -> str:
    if not recording.entered_python:
        return (
            "no Python process loaded the recorder. It comes in through PYTHONPATH, which does not reach"
            " a container, `sudo`, `python -I`, or a script that sets its own"
        )
    if recording.refused_hosts:
        return "the only requests to a model were those that --offline refused"
    if recording.status:
        return (
            f"the command ended with status {recording.status} before it sent a request to a model."
            " If its SDK asks for an API key, any text will do with --offline"
        )
    return (
        "the command sent no request to a model over HTTP. It may mock its SDK, answer from a cache, call a"
        " server that was already running, or use gRPC or a WebSocket"
    )
