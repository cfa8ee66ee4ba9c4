"""Speed and scale, as ratios between runs that take turns on one machine: `python -m benchmarks.speed`.

Each figure is the median of its runs. CPU time includes child processes; peak memory is that of the largest.
The study applications are those that `python -m benchmarks.corpus --write-trees` writes.
"""

import compileall
import json
import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import NamedTuple

import prefixlint
from benchmarks.corpus.cases import Case, Part, Plant, load_cases
from benchmarks.corpus.plants import committed, linked_copy, planted
from benchmarks.corpus.trees import Trees, git
from benchmarks.downloads import CACHE, Release, add_folder_options, fetch_tree, install_peers
from benchmarks.generated import write_project
from benchmarks.linters import PREFIXLINT, RunFailed, Usage, measure, run_peer, run_prefixlint
from benchmarks.usage_log import write_log

CREWAI = Release("crewai", "1.15.56")
GPTME = Release("gptme", "0.35.1")
AGNO = Release("agno", "3.1.10")
EDITED_FILE = "crewai/utilities/prompts.py"
EDITED_TEXT = "These skills are not loaded."
IMPORTS = "import libcst, tiktoken, click, yaml"

FRAMEWORKS_SPEEDUP = 2
APPLICATIONS_SPEEDUP = 3
PEAK_MB = 1000
HOOK_MEDIAN_RATIO = 3
HOOK_WORST_RATIO = 6
AFTER_EDIT_RATIO = 2
UNCHANGED_RATIO = 3
GROWTH = 10
GROWTH_RATIO = 12


class Verdict(NamedTuple):
    text: str
    met: bool


def side_by_side(sides: Mapping[str, Callable[[], Usage]], runs: int) -> list[Usage]:
    rounds = [[side() for side in sides.values()] for _ in range(runs)]
    medians = [Usage(*map(median, zip(*usages, strict=True))) for usages in zip(*rounds, strict=True)]
    for label, usage in zip(sides, medians, strict=True):
        print(f"  {label:20} {usage.wall:7.2f} s wall {usage.cpu:7.2f} s CPU {usage.peak_mb:6.0f} MB")
    return medians


def _applications(options: Namespace) -> list[tuple[Case, Path]]:
    """The applications of the corpus's study part, each with its tree."""
    trees = Trees(options.corpus.resolve(), options.clones.resolve(), None, load_cases())
    return [(case, trees.write(case)) for case in trees.cases if case.is_app and case.part is Part.STUDY]


def _cold(trees: list[Path], target: int, options: Namespace) -> Verdict:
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
        f"{peer.wall / own.wall:.2f} times as fast as pcdlint ({peer.cpu / own.cpu:.2f} in CPU time); "
        f"target {target}",
        peer.wall / own.wall >= target,
    )


def cold_frameworks(options: Namespace, _: Path) -> Verdict:
    return _cold([fetch_tree(one, options.trees) for one in (CREWAI, GPTME)], FRAMEWORKS_SPEEDUP, options)


def cold_applications(options: Namespace, _: Path) -> Verdict:
    return _cold([tree for _, tree in _applications(options)], APPLICATIONS_SPEEDUP, options)


def memory(options: Namespace, _: Path) -> Verdict:
    (own,) = side_by_side({"prefixlint": lambda: run_prefixlint(fetch_tree(AGNO, options.trees))[1]}, 1)
    return Verdict(f"{own.peak_mb:.0f} MB on {AGNO}; target under {PEAK_MB}", own.peak_mb < PEAK_MB)


def _imports(folder: Path) -> Usage:
    run = measure([sys.executable, "-c", IMPORTS], folder)
    if run.status:
        raise run.failure(IMPORTS)
    return run.usage


def _run(tree: Path, *arguments: str) -> Usage:
    run = measure([PREFIXLINT, *arguments], tree)
    if run.status not in (0, 1) or "Traceback" in run.stderr:
        raise run.failure("prefixlint")
    return run.usage


def hook(options: Namespace, scratch: Path) -> Verdict:
    """The edits are the plants of each application, taken in turn, so that each run meets a new one."""

    def after(plants: Iterator[Plant], copy: Path) -> Usage:
        with planted(copy, plant := next(plants)):
            return _run(copy, "check", "--force-exclude", *plant.paths)

    ratios = []
    for case, tree in _applications(options):
        with linked_copy(tree) as copy, committed(copy):
            _run(copy, "check")  # Fills the cache.
            sides = {
                case.id: partial(after, cycle(case.plants), copy),
                "the imports": partial(_imports, scratch),
            }
            own, floor = side_by_side(sides, options.runs)
        ratios.append(own.wall / floor.wall)
    return Verdict(
        f"{median(ratios):.1f} times the imports at the median, and {max(ratios):.1f} at the worst; "
        f"targets {HOOK_MEDIAN_RATIO} and {HOOK_WORST_RATIO}",
        median(ratios) <= HOOK_MEDIAN_RATIO and max(ratios) <= HOOK_WORST_RATIO,
    )


def _edit_a_prompt(file: Path) -> None:
    """Every request that holds its text must then be rebuilt."""
    text = file.read_text()
    if EDITED_TEXT not in text:
        raise RunFailed(f"{file.name} does not hold the text that is to be edited")
    file.write_text(text.replace(EDITED_TEXT, f"{EDITED_TEXT} Mind that."))


def _copy_of_crewai(options: Namespace, scratch: Path) -> Path:
    tree = shutil.copytree(fetch_tree(CREWAI, options.trees), scratch / "tree", copy_function=shutil.copyfile)
    git(tree, "init", "--quiet")
    git(tree, "add", "--all")
    return tree


def after_an_edit(options: Namespace, scratch: Path) -> Verdict:
    tree = _copy_of_crewai(options, scratch)

    def edited(*arguments: str) -> Usage:
        _edit_a_prompt(tree / EDITED_FILE)
        return _run(tree, *arguments)

    commands = {
        "the hook": ("check", "--force-exclude", EDITED_FILE),
        "--base": ("check", "--base", "HEAD"),
        "why": ("why", f"{EDITED_FILE}:1"),
        "prompts": ("prompts",),
        "--diff": ("check", "--diff"),
    }
    with committed(tree):
        _run(tree, *commands["--base"])  # Fills the cache, for the base too.
        floor, *others = side_by_side(
            {name: partial(edited, *one) for name, one in commands.items()}, options.runs
        )
    ratios = {name: own.wall / floor.wall for name, own in zip(list(commands)[1:], others, strict=True)}
    listed = ", ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items())
    return Verdict(
        f"{listed} times the hook; target at most {AFTER_EDIT_RATIO}",
        max(ratios.values()) <= AFTER_EDIT_RATIO,
    )


def unchanged(options: Namespace, scratch: Path) -> Verdict:
    check = partial(_run, _copy_of_crewai(options, scratch), "check", "--format", "concise")
    check()  # Fills the cache.
    own, floor = side_by_side({"prefixlint": check, "the imports": partial(_imports, scratch)}, options.runs)
    return Verdict(
        f"{own.wall / floor.wall:.1f} times the imports; target at most {UNCHANGED_RATIO}",
        own.wall / floor.wall <= UNCHANGED_RATIO,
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
    return _growth(sides, options)


def scale_log(size: int, options: Namespace, scratch: Path) -> Verdict:
    def read(log: Path, count: int) -> Usage:
        run = measure([PREFIXLINT, "usage", str(log), "--format", "json"], scratch)
        if run.status or json.loads(run.stdout)["totals"]["requests"] != count:
            raise run.failure("prefixlint")
        return run.usage

    sides = {}
    for count in (size, size * GROWTH):
        (folder := scratch / f"{count} records").mkdir()
        sides[folder.name] = partial(read, write_log("mixed", count, folder)[0], count)
    return _growth(sides, options)


def _growth(sides: Mapping[str, Callable[[], Usage]], options: Namespace) -> Verdict:
    small, large = side_by_side(sides, options.runs)
    wall, cpu, memory = (after / before for before, after in zip(small, large, strict=True))
    return Verdict(
        f"{wall:.1f} times the time ({cpu:.1f} in CPU time) and {memory:.1f} times the memory; "
        f"target at most {GROWTH_RATIO}",
        max(wall, memory) <= GROWTH_RATIO,
    )


ROWS: dict[str, Callable[[Namespace, Path], Verdict]] = {
    "cold-frameworks": cold_frameworks,
    "cold-applications": cold_applications,
    "memory": memory,
    "hook": hook,
    "after-an-edit": after_an_edit,
    "unchanged": unchanged,
    # Large enough that start-up time cannot hide quadratic growth.
    "scale-code": partial(scale, "modules", 100),
    "scale-callers": partial(scale, "callers", 100),
    "scale-prompt": partial(scale, "prompt_lines", 1000),
    "scale-branches": partial(scale, "branches", 100),
    "scale-findings": partial(scale, "prompts", 100),
    "scale-log": partial(scale_log, 100_000),
}


def main() -> int:
    parser = ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)} (default: all)")
    parser.add_argument(
        "--runs", type=int, default=5, metavar="N", help="of each side (default: %(default)s)"
    )
    add_folder_options(parser)
    parser.add_argument("--corpus", type=Path, default=CACHE / "corpus", metavar="DIR", help="holds study/ID")
    parser.add_argument(
        "--clones", type=Path, default=CACHE / "clones", metavar="DIR", help="for missing trees"
    )
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"no row is named {unknown[0]}; the rows are {', '.join(ROWS)}")
    if options.runs < 1:
        parser.error("--runs must be positive")

    # An editable install has no bytecode under PYTHONDONTWRITEBYTECODE, while the other sides have theirs.
    compileall.compile_dir(Path(prefixlint.__file__).parent, quiet=1)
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
