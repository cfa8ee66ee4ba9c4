"""Speed and scale, as ratios between runs that take turns on one machine: `python -m benchmarks.speed`.

Each figure is the median of its runs. CPU time includes child processes; peak memory is that of the largest.
"""

import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.corpus.plants import committed
from benchmarks.corpus.trees import git
from benchmarks.downloads import Release, add_folder_options, fetch_tree, install_peers
from benchmarks.generated import write_project
from benchmarks.linters import PREFIXLINT, RunFailed, Usage, json_report, measure, run_peer, run_prefixlint

CREWAI = Release("crewai", "1.15.56")
GPTME = Release("gptme", "0.35.1")
AGNO = Release("agno", "3.1.10")
EDITED_FILE = "crewai/utilities/prompts.py"
EDITED_TEXT = "These skills are not loaded."
IMPORTS = "import libcst, tiktoken, click, yaml"

COLD_SPEEDUP = 4
COLD_PEAK_MB = 1000
HOOK_RATIO = 4
BASE_RATIO = 2
UNCHANGED_RATIO = 3
GROWTH = 10
GROWTH_RATIO = 12


class Verdict(NamedTuple):
    text: str
    met: bool


def side_by_side(sides: dict[str, Callable[[], Usage]], runs: int) -> list[Usage]:
    rounds = [[side() for side in sides.values()] for _ in range(runs)]
    medians = [Usage(*map(median, zip(*usages, strict=True))) for usages in zip(*rounds, strict=True)]
    for label, usage in zip(sides, medians, strict=True):
        print(f"  {label:20} {usage.wall:7.2f} s wall {usage.cpu:7.2f} s CPU {usage.peak_mb:6.0f} MB")
    return medians


def cold(releases: tuple[Release, ...], options: Namespace, _: Path) -> Verdict:
    trees = [fetch_tree(release, options.trees) for release in releases]
    pcdlint = install_peers(options.peers) / "pcdlint"

    def audit(run: Callable[[Path], tuple[object, Usage]]) -> Usage:
        walls, cpus, peaks = zip(*(run(tree)[1] for tree in trees), strict=True)
        return Usage(sum(walls), sum(cpus), max(peaks))

    sides = {
        "prefixlint": lambda: audit(run_prefixlint),
        "pcdlint": lambda: audit(partial(run_peer, pcdlint)),
    }
    own, peer = side_by_side(sides, options.runs)
    return Verdict(
        f"{peer.wall / own.wall:.1f} times as fast as pcdlint ({peer.cpu / own.cpu:.1f} in CPU time); "
        f"target {COLD_SPEEDUP}, under {COLD_PEAK_MB} MB",
        peer.wall / own.wall >= COLD_SPEEDUP and own.peak_mb < COLD_PEAK_MB,
    )


def _edit_a_prompt(file: Path) -> None:
    """Every request that holds its text must then be rebuilt."""
    text = file.read_text()
    if EDITED_TEXT not in text:
        raise RunFailed(f"{file.name} does not hold the text that is to be edited")
    file.write_text(text.replace(EDITED_TEXT, f"{EDITED_TEXT} Mind that."))


def base(options: Namespace, scratch: Path) -> Verdict:
    tree = shutil.copytree(fetch_tree(CREWAI, options.trees), scratch / "tree", copy_function=shutil.copyfile)
    git(tree, "init", "--quiet")
    git(tree, "add", "--all")

    def check(*arguments: str) -> Usage:
        _edit_a_prompt(tree / EDITED_FILE)
        run = measure([PREFIXLINT, "check", "--format", "json", *arguments], tree)
        json_report("prefixlint", run)
        return run.usage

    sides = {
        "--base": partial(check, "--base", "HEAD"),
        "the hook": partial(check, "--force-exclude", EDITED_FILE),
    }
    with committed(tree):
        sides["--base"]()  # Fills the cache.
        own, hook = side_by_side(sides, options.runs)
    return Verdict(
        f"{own.wall / hook.wall:.1f} times the hook ({own.cpu / hook.cpu:.1f} in CPU time); "
        f"target at most {BASE_RATIO}",
        own.wall / hook.wall <= BASE_RATIO,
    )


def warm(edited: str | None, target: int, options: Namespace, scratch: Path) -> Verdict:
    tree = shutil.copytree(fetch_tree(CREWAI, options.trees), scratch / "tree", copy_function=shutil.copyfile)

    def check() -> Usage:
        if edited:
            _edit_a_prompt(tree / edited)
        return run_prefixlint(tree, edited or ".", cold=False)[1]

    def imports() -> Usage:
        run = measure([sys.executable, "-c", IMPORTS], scratch)
        if run.status:
            raise run.failure(IMPORTS)
        return run.usage

    check()  # Fills the cache.
    own, floor = side_by_side({"prefixlint": check, "the imports alone": imports}, options.runs)
    return Verdict(
        f"{own.wall / floor.wall:.1f} times the imports ({own.cpu / floor.cpu:.1f} in CPU time); "
        f"target at most {target}",
        own.wall / floor.wall <= target,
    )


def scale(direction: str, size: int, options: Namespace, scratch: Path) -> Verdict:
    def check(tree: Path, clocks: int) -> Usage:
        report, usage = run_prefixlint(tree)
        found = sum(finding["rule"] == "clock-in-prefix" for finding in report["findings"])
        if found != clocks:
            # Giving up on the larger project would pass for scaling well.
            raise RunFailed(f"prefixlint found {found} of {clocks} clocks with {tree.name}")
        return usage

    sides = {}
    for count in (size, size * GROWTH):
        tree = scratch / f"{count} {direction}"
        write_project(tree, **{direction: count})
        sides[tree.name] = partial(check, tree, len(list(tree.rglob("*.md"))))
    small, large = side_by_side(sides, options.runs)
    wall, cpu, memory = (after / before for before, after in zip(small, large, strict=True))
    return Verdict(
        f"{wall:.1f} times the time ({cpu:.1f} in CPU time) and {memory:.1f} times the memory; "
        f"target at most {GROWTH_RATIO}",
        max(wall, memory) <= GROWTH_RATIO,
    )


ROWS: dict[str, Callable[[Namespace, Path], Verdict]] = {
    "cold-crewai-gptme": partial(cold, (CREWAI, GPTME)),
    "cold-agno": partial(cold, (AGNO,)),
    "hook": partial(warm, EDITED_FILE, HOOK_RATIO),
    "base": base,
    "unchanged": partial(warm, None, UNCHANGED_RATIO),
    # Large enough that start-up time cannot hide quadratic growth.
    "scale-code": partial(scale, "modules", 100),
    "scale-prompt": partial(scale, "prompt_lines", 1000),
    "scale-branches": partial(scale, "branches", 100),
}


def main() -> int:
    parser = ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument(
        "--runs", type=int, default=5, metavar="N", help="of each side (default: %(default)s)"
    )
    add_folder_options(parser)
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"no row is named {unknown[0]}; the rows are {', '.join(ROWS)}")
    if options.runs < 1:
        parser.error("--runs must be positive")

    all_met = True
    for row in options.rows or ROWS:
        print(row, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            try:
                verdict = ROWS[row](options, Path(scratch))
            except RunFailed as failure:
                verdict = Verdict(str(failure), met=False)
        print(f"  {'met' if verdict.met else 'MISSED'}: {verdict.text}\n")
        all_met &= verdict.met
    return int(not all_met)


if __name__ == "__main__":
    sys.exit(main())
