"""The usage logs that `check` is given."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from prefixlint.config import find_root, load_config
from prefixlint.errors import UserError
from prefixlint.runner.logs import Logs
from prefixlint.runner.pipeline import Options
from prefixlint.runner.selection import PathSelection
from prefixlint.usage.options import DateOrder, UsageOptions

if TYPE_CHECKING:
    from prefixlint.model.usage import Observed


def with_logs(
    selections: list[PathSelection],
    options: Options,
    output: Path | None,
    settings: Mapping[str, object],
    *,
    usage: tuple[str, ...],
    input_includes_cache: bool | None,
    date_order: DateOrder | None,
) -> list[PathSelection]:
    """The targets with the logs of `--usage`, checked first. `settings` are the command line's."""
    if not usage:
        if input_includes_cache is not None or date_order:
            raise UserError("--date-order and --input-includes-cache say how to read a log; give --usage too")
        return selections
    from prefixlint.cli.usage import protect_logs, warn_of_skipped_lines
    from prefixlint.usage.formats.files import STANDARD_INPUT, find_logs

    if len(selections) > 1:
        roots = f"{selections[0].root} and {selections[1].root}"
        raise UserError(f"a log is divided among the prompts of one project, and these paths are in {roots}")
    if options.fix or options.diff:
        raise UserError("a log shows the code before a fix, and cannot confirm one; fix without --usage")
    paths = find_logs(usage)
    if options.base is not None and any(p == STANDARD_INPUT or not os.path.isfile(p) for p in paths):
        raise UserError("--base reads a log twice, which a pipe does not allow; save the log to a file")
    if output:
        protect_logs(usage, output)
    told = False

    def tell_skipped(observed: "Observed") -> None:
        nonlocal told
        if not told:
            warn_of_skipped_lines(observed)
        told = True

    reading = UsageOptions(input_includes_cache=input_includes_cache, date_order=date_order)
    logs = Logs(usage, reading, bool(settings["model"]), bool(settings["requests_per_day"]), tell_skipped)
    return [replace(selections[0], logs=logs)]


def describe_recording(log: Path) -> str:
    """The closing summary of `record`, for a log with at least one request that did not fail."""
    from prefixlint.report.escaping import visible
    from prefixlint.report.usage.recording import summary_lines

    settings = load_config(find_root(Path.cwd()), None)
    options = UsageOptions(
        default_model=settings.model, prices=settings.prices, extend_rules=settings.extend_rules
    )
    return "".join(f"{visible(line)}\n" for line in summary_lines(log, options))
