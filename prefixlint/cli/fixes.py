"""What `check` prints for `--fix` and `--diff`."""

import sys
from pathlib import Path

from prefixlint.cli.console import emit, printable, warn
from prefixlint.errors import UserError
from prefixlint.files import write_atomically
from prefixlint.model.report import Report
from prefixlint.report import FOR_TERMINALS
from prefixlint.report.wording import count, place
from prefixlint.runner.pipeline import Options


def refuse_fix_conflicts(options: Options, format_: str) -> None:
    if options.write_baseline and (options.fix or options.diff):
        raise UserError(
            "--write-baseline cannot be used with --fix or --diff; fix first, then accept the rest"
        )
    if options.diff and options.prune_baseline:
        raise UserError("--diff writes nothing, so it cannot be used with --prune-baseline")
    if options.diff and format_ not in FOR_TERMINALS:
        raise UserError(f"--diff prints a patch, so it cannot be used with --format {format_}")


def name_fixed_files(report: Report) -> None:
    """List each changed file, since a fix can be in one that the user did not name."""
    for file in report.changes:
        warn(file.path, level="fixed")


def emit_diff(report: Report, output: Path | None) -> None:
    from prefixlint.fixes.diff import unified_diff

    patch = b"".join(unified_diff(file.path, file.old, file.new) for file in report.changes)
    if output is not None:
        write_atomically(output, patch)
    elif sys.stdout.isatty() or not hasattr(sys.stdout, "buffer"):
        # A terminal would obey an escape code in the source. A pipe needs the very bytes.
        lines = patch.decode(errors="backslashreplace").replace("\r\n", "\n").split("\n")
        emit("\n".join(printable(line.expandtabs()) for line in lines), for_console=True)
    else:
        sys.stdout.buffer.write(patch)
        sys.stdout.flush()
    for finding in report.findings:
        if finding.remedy and not finding.remedy.summary:
            where = place(finding.locations[0].site)
            warn(f"{where}: {finding.rule}: {finding.remedy.reason}", level="no fix")
    would = f"{count(report.fixed, 'finding')} in {count(len(report.changes), 'file')}"
    warn(f"would fix {would}; {count(len(report.findings), 'finding')} would remain", level="diff")
