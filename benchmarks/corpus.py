"""Real faults found, and harmless places flagged, in published wheels: `python -m benchmarks.corpus`.

The cases in cases.json are model-labelled. A fault is found when an error or warning of one of its rules
has a `made`, `placed` or `sent` location within two lines of one of its places. A harmless place is flagged
when such a location is on its line. For the other linters a finding of any rule and severity counts.
"""

import json
import random
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.downloads import PEERS, Release, add_folder_options, fetch_tree, install_peers
from benchmarks.linters import Line, RunFailed, run_peer, run_prefixlint

FAULT_SLACK_LINES = 2
COUNTED_ROLES = ("made", "placed", "sent")

Finding = dict[str, Any]
Reports = dict[str, dict[str, Any]]
"""prefixlint's JSON report for each tree."""


@dataclass(frozen=True)
class Case:
    id: str
    release: Release
    fault: bool
    rules: tuple[str, ...]
    places: tuple[Line, ...]

    def is_hit(self, lines: Iterable[Line]) -> bool:
        slack = FAULT_SLACK_LINES if self.fault else 0
        return any(
            path == own_path and abs(line - own_line) <= slack
            for path, line in lines
            for own_path, own_line in self.places
        )


@dataclass
class Outcome:
    """What the linters said about one tree. One that failed has an entry in `failures` and nothing else."""

    report: dict[str, Any] | None = None
    cpu: float | None = None
    peers: dict[str, list[Line]] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def hits(self, linter: str, case: Case) -> bool | None:
        if linter in self.peers:
            return case.is_hit(self.peers[linter])
        if linter != "prefixlint" or self.report is None:
            return None
        return case.is_hit(
            (location["path"], location["line"])
            for finding in actionable(self.report)
            if finding["rule"] in case.rules
            for location in finding["locations"]
            if location["role"] in COUNTED_ROLES
        )


def load_cases() -> list[Case]:
    groups = json.loads(Path(__file__).with_name("cases.json").read_bytes())
    return [
        Case(
            case["id"],
            Release(case["package"], case["version"]),
            group == "faults",
            tuple(case["rules"]),
            tuple((path, int(line)) for path, line in (place.split(":") for place in case["at"])),
        )
        for group, cases in groups.items()
        for case in cases
    ]


def choose(names: Sequence[str]) -> tuple[list[Case], list[Release]]:
    cases = load_cases()
    extra = {Release(*name.split("==", 1)) for name in names if "==" in name}
    chosen = set() if names else set(cases)
    for name in names:
        matches = [case for case in cases if name in (case.id, case.release.package, str(case.release))]
        if not matches and "==" not in name:
            sys.exit(f"{name} is no case or package of cases.json; name another release as PACKAGE==VERSION")
        chosen.update(matches)
    return [case for case in cases if case in chosen], sorted(extra | {case.release for case in chosen})


def actionable(report: dict[str, Any]) -> list[Finding]:
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def lint(tree: Path, peers: Sequence[Path], saved: Reports | None) -> Outcome:
    outcome = Outcome()
    if saved is None:
        try:
            outcome.report, usage = run_prefixlint(tree)
            outcome.cpu = usage.cpu
        except RunFailed as failure:
            outcome.failures.append(str(failure))
    elif tree.name in saved:
        outcome.report = saved[tree.name]
    else:
        outcome.failures.append("not in the loaded file")
    for command in peers:
        try:
            outcome.peers[command.name], _ = run_peer(command, tree)
        except RunFailed as failure:
            outcome.failures.append(str(failure))
    print(f"checked {tree.name}", file=sys.stderr)
    return outcome


def print_table(rows: Sequence[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
    print()


def print_cases(cases: Sequence[Case], outcomes: dict[Release, Outcome], linters: Sequence[str]) -> None:
    for fault, title, hit, no_hit in (
        (True, "Fault", "found", "missed"),
        (False, "Harmless", "flagged", "quiet"),
    ):
        group = [case for case in cases if case.fault == fault]
        if not group:
            continue
        words = {True: hit, False: no_hit, None: "FAILED"}
        rows = [
            [case.id, *(words[outcomes[case.release].hits(name, case)] for name in linters)] for case in group
        ]
        # A run that failed is left out of the total, so that it cannot pass for silence on a harmless place.
        totals = [
            f"{column.count(hit)} of {len(column) - column.count(words[None])}"
            for column in list(zip(*rows, strict=True))[1:]
        ]
        print_table([[title, *linters], *rows, [f"Total {hit}", *totals]])


def print_packages(outcomes: dict[Release, Outcome], peers: Sequence[str]) -> None:
    heading = ["Package", "errors", "warnings", "prompts", "skipped", "CPU s"]
    rows: list[list[object]] = [[*heading, *peers]]
    for release, outcome in outcomes.items():
        own: list[object] = ["-"] * (len(heading) - 1)
        if outcome.report is not None:
            severities = [finding["severity"] for finding in outcome.report["findings"]]
            summary = outcome.report["summary"]
            own = [severities.count("error"), severities.count("warning"), summary["prompts"]]
            own += [len(summary["skipped"]), "-" if outcome.cpu is None else f"{outcome.cpu:.1f}"]
        theirs = [len(outcome.peers[name]) if name in outcome.peers else "-" for name in peers]
        rows.append([release, *own, *theirs])
    print_table(rows)


def identity(tree: str, finding: Finding) -> str:
    """By position, which a pinned tree keeps, so that new wording or fingerprints make no difference."""
    first = finding["locations"][0]
    place = f"{tree}/{first['path']}:{first['line']}:{first['column']}"
    return f"{place} {finding['severity']}[{finding['rule']}]"


def print_changes(before: Reports, after: Reports) -> None:
    trees = sorted(before.keys() & after.keys())
    old, new = (
        {identity(tree, finding): finding["message"] for tree in trees for finding in actionable(side[tree])}
        for side in (before, after)
    )
    added, removed = new.keys() - old.keys(), old.keys() - new.keys()
    for key in sorted(added | removed):
        print(f"+ {key} {new[key]}" if key in added else f"- {key} {old[key]}")
    print(f"{len(added)} added and {len(removed)} removed, in the {len(trees)} trees that both runs have\n")


def print_sample(reports: Reports, folder: Path, size: int, seed: int) -> None:
    pool = [(tree, finding) for tree in sorted(reports) for finding in actionable(reports[tree])]
    sample = random.Random(seed).sample(pool, min(size, len(pool)))
    print(f"{len(sample)} of {len(pool)} errors and warnings, seed {seed}\n")
    for number, (tree, finding) in enumerate(sample, 1):
        print(f"{number}. {identity(tree, finding)} ({finding['confidence']}) {finding['message']}")
        for location in finding["locations"]:
            lines = (folder / tree / location["path"]).read_bytes().splitlines()
            source = lines[location["line"] - 1].decode(errors="replace").strip()
            print(f"   {location['role']:8} {location['path']}:{location['line']}  {source[:160]}")
        print()


def saved_reports(path: str) -> Reports:
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        sys.exit(f"cannot read {path}: {error}")


def parse_arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.corpus", description=__doc__)
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        help="case ids, packages, PACKAGE-VERSION, or PACKAGE==VERSION for any other wheel",
    )
    add_folder_options(parser)
    add("--no-peers", action="store_true", help="run prefixlint alone")
    add("--jobs", type=int, default=1, metavar="N", help="trees to check at once")
    add("--save", type=Path, metavar="FILE", help="write prefixlint's reports")
    add("--load", type=saved_reports, metavar="FILE", help="use saved reports instead of running prefixlint")
    add("--against", type=saved_reports, metavar="FILE", help="list findings added and removed since then")
    add("--sample", type=int, default=0, metavar="N", help="print N random errors and warnings, to label")
    add("--seed", type=int, default=1, help="of the sample (default: %(default)s)")
    options = parser.parse_args()
    if options.jobs < 1 or options.sample < 0:
        parser.error("--jobs and --sample must be positive")
    return options


def main() -> int:
    options = parse_arguments()
    cases, releases = choose(options.names)
    trees = [fetch_tree(release, options.trees) for release in releases]
    peers = []
    if not options.no_peers:
        commands = install_peers(options.peers)
        peers = [commands / name for name in PEERS]
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = dict(
            zip(releases, pool.map(lambda tree: lint(tree, peers, options.load), trees), strict=True)
        )
    reports = {str(release): outcome.report for release, outcome in outcomes.items() if outcome.report}

    peer_names = [command.name for command in peers]
    print_packages(outcomes, peer_names)
    print_cases(cases, outcomes, ["prefixlint", *peer_names])
    if options.save:
        options.save.write_text(json.dumps(reports), encoding="utf-8")
    if options.against is not None:
        print_changes(options.against, reports)
    if options.sample:
        print_sample(reports, options.trees, options.sample, options.seed)
    for release, outcome in outcomes.items():
        for failure in outcome.failures:
            print(f"{release}: {failure}", file=sys.stderr)
    return int(any(outcome.failures for outcome in outcomes.values()))


if __name__ == "__main__":
    sys.exit(main())
