"""The command line. Each command is `command` in the module of its name, imported only when it runs."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click

from prefixlint import __version__
from prefixlint.cli.console import tolerate_any_text, warn
from prefixlint.errors import UserError

COMMANDS = ("check", "prompts", "show", "why", "init", "rule", "models", "cost", "record", "usage")

EXIT_UNUSABLE = 2
# What a shell reports for a program that SIGINT or SIGPIPE ended.
EXIT_INTERRUPTED = 130
EXIT_PIPE_CLOSED = 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            command: click.Command = import_module(f"{__name__}.{cmd_name}").command
            return command
        if ctx.resilient_parsing:
            return None
        if os.path.exists(cmd_name):
            raise UserError(f"`{cmd_name}` is not a command; did you mean `prefixlint check {cmd_name}`?")
        from prefixlint.config import unknown_name

        raise UserError(unknown_name("command", cmd_name, COMMANDS))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _ending_as_a_shell_expects(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _ending_as_a_shell_expects(ctx):
            return super().invoke(ctx)

    def main(self, args: Sequence[str] | None = None, *_: Any, **extra: Any) -> NoReturn:
        tolerate_any_text()
        extra |= {"prog_name": "prefixlint", "standalone_mode": False}
        try:
            status = super().main(args, **extra) or 0
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
            status = EXIT_UNUSABLE
        except click.ClickException as error:
            status = _fail(error.format_message())
        except UserError as error:
            status = _fail(str(error))
        except (click.Abort, KeyboardInterrupt):
            status = EXIT_INTERRUPTED
        except SystemExit:
            raise
        except BaseException as error:  # A panic in a Rust extension is no Exception.
            if os.environ.get("PREFIXLINT_DEBUG") == "1":
                raise
            status = _fail(_unexpected(error))
        sys.exit(status)


@contextmanager
def _ending_as_a_shell_expects(ctx: click.Context) -> Iterator[None]:
    """Exit with 130 on Ctrl-C and 141 on a closed pipe. click's 1 would mean findings."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        ctx.exit(EXIT_INTERRUPTED)
    except BrokenPipeError:
        _discard_output()
        ctx.exit(EXIT_PIPE_CLOSED)


def _unexpected(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        _discard_output()
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    what = f"{type(error).__name__}: {error}"
    return f"prefixlint failed with {what}. This is a bug; PREFIXLINT_DEBUG=1 shows where"


def _fail(message: str) -> int:
    warn(" ".join(message.split()), level="error")
    return EXIT_UNUSABLE


def _discard_output() -> None:
    """Send standard output nowhere, or Python would meet the same failure again as it exits."""
    if sys.__stdout__ and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, "-V", "--version", message="prefixlint %(version)s")
def main() -> None:
    """Find code that silently breaks LLM prompt caching, and what each break costs.

    Exit status: 0 nothing to act on, 1 findings, 2 a wrong call or unusable input.
    """
