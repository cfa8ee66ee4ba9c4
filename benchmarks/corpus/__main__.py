"""Scores prefixlint on real applications and faults: `python -m benchmarks.corpus`.

The study part is printed case by case, and the trial part only as totals. `measures.py` defines the measures.
The exit status is 1 if a run failed, whatever the scores.
"""

import json
import os
import shutil
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.corpus import output
from benchmarks.corpus.cases import Case, Part, load_cases
from benchmarks.corpus.plants import write_planted
from benchmarks.corpus.scoring import Measure, Score, Settings, has_work, score_tree
from benchmarks.corpus.trees import Trees
from benchmarks.downloads import CACHE, PEERS, DownloadFailed, install_peers
from benchmarks.linters import PREFIXLINT, TIMEOUT_SECONDS

_PARTS = {"study": (Part.STUDY, Part.SIZES), "trial": (Part.TRIAL,), "all": tuple(Part)}


def parse_arguments() -> Namespace:
    parser = ArgumentParser(prog="python -m benchmarks.corpus", description=__doc__)
    add = parser.add_argument_group("code").add_argument
    add("--clones", type=Path, default=CACHE / "clones", metavar="DIR", help="holds OWNER+NAME[/repo]")
    add(
        "--trees",
        type=Path,
        default=CACHE / "corpus",
        metavar="DIR",
        help="holds PART/ID, written if missing",
    )
    add("--remote", default="https://github.com", metavar="URL", help="where missing clones come from")
    add("--no-clone", dest="remote", action="store_const", const=None, help="fail if a clone is missing")

    add = parser.add_argument_group("what to score").add_argument
    add("--part", choices=_PARTS, default="all", help="the sizes belong to study (default: all)")
    add("--only", type=_names, metavar="ID[,ID]", help="study applications, cases, plants or PACKAGE-VERSION")
    add(
        "--measure",
        type=_measures,
        default=frozenset(Measure),
        metavar=",".join(Measure),
        help="default: all",
    )
    add("--prefixlint", type=_executable, default=PREFIXLINT, metavar="PATH", help="default: this Python's")
    add(
        "--peers", type=Path, nargs="?", const=CACHE / "peers", metavar="VENV", help="score other linters too"
    )
    add("--jobs", type=_positive, default=1, metavar="N", help="trees to score at once (default: 1)")
    add("--timeout", type=_positive, default=TIMEOUT_SECONDS, metavar="SECONDS", help="for one run")
    add("--save", type=Path, metavar="FILE", help="write the study part's results, findings and timings")
    add("--against", type=_saved, metavar="FILE", help="list the study results that differ from saved ones")

    add = parser.add_argument_group("instead of scoring").add_argument
    add("--write-trees", action="store_true", help="only write the trees that are missing")
    add("--plant", metavar="ID", help="copy a study application, with this plant or twin applied")
    add("--into", type=Path, metavar="DIR", help="the new folder for --plant")
    add("--sample", type=_positive, metavar="N", help="print N findings of one part's applications, to label")
    add("--seed", type=int, default=1, help="of the sample (default: 1)")

    options = parser.parse_args()
    if options.only and options.part == "trial":
        parser.error("--only is for the study part; the trial part is only counted")
    if options.sample and options.part == "all" and not options.only:
        parser.error("--sample needs --part study or --part trial")
    if (options.plant is None) != (options.into is None):
        parser.error("--plant and --into go together")
    if options.into and options.into.exists() and (options.into.is_file() or any(options.into.iterdir())):
        parser.error(f"{options.into} is not an empty folder")
    if options.save and (options.save.is_dir() or not options.save.parent.is_dir()):
        parser.error(f"cannot write {options.save}")
    return options


def _names(text: str) -> list[str]:
    return text.split(",")


def _measures(text: str) -> frozenset[Measure]:
    try:
        return frozenset(map(Measure, _names(text)))
    except ValueError:
        raise ArgumentTypeError(f"choose from {', '.join(Measure)}") from None


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def _executable(text: str) -> str:
    if (path := shutil.which(text)) is None:
        raise ArgumentTypeError(f"{text} is not an executable")
    return os.path.abspath(path)


def _saved(text: str) -> dict[str, Any]:
    try:
        return {"trees": json.loads(Path(text).read_bytes())["trees"]}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise ArgumentTypeError(f"{text} is not a file from --save: {error!r}") from None


def narrow(cases: Sequence[Case], ids: Sequence[str]) -> list[Case]:
    """The study cases with these ids, and the applications of the named plants and faults, cut to those."""
    chosen, unknown = [], set(ids)
    for case in cases:
        if case.part is Part.TRIAL:
            continue
        places = tuple(place for place in case.places if place.id in ids)
        plants = tuple(plant for plant in case.plants if plant.id in ids)
        unknown -= {case.id, *(place.id for place in places), *(plant.id for plant in plants)}
        if case.id in ids:
            chosen.append(case)
        elif places or plants:
            chosen.append(replace(case, places=places, plants=plants, prompt=None))
    if unknown:
        sys.exit(f"the study part has nothing named {', '.join(sorted(unknown))}")
    return chosen


def write_trees(cases: Sequence[Case], trees: Trees) -> int:
    failed = 0
    for case in cases:
        try:
            trees.write(case)
        except DownloadFailed as failure:
            failed += 1
            print("a trial tree failed" if case.part is Part.TRIAL else failure, file=sys.stderr)
    print(f"{len(cases) - failed} of {len(cases)} trees are in {trees.folder}")
    return int(failed > 0)


def copy_with_plant(name: str, trees: Trees, folder: Path) -> int:
    for case in trees.cases:
        for plant in case.plants:
            if case.part is Part.STUDY and plant.id == name:
                for path, line in sorted(write_planted(trees.write(case), plant, folder)):
                    print(f"edited {path}:{line}")
                return 0
    sys.exit(f"the study part has no plant or twin named {name}")


def score_all(cases: Sequence[Case], trees: Trees, settings: Settings, jobs: int) -> list[Score]:
    groups: dict[object, list[Case]] = {}
    for case in cases:
        if has_work(case, settings):
            groups.setdefault((case.part, case.source), []).append(case)
    scores = []
    with ThreadPoolExecutor(jobs) as pool:
        for score in pool.map(lambda group: score_tree(group, trees, settings), groups.values()):
            scores.append(score)
            output.print_progress(score, len(scores), len(groups))
    return scores


def main() -> int:
    options = parse_arguments()
    if search_path := os.environ.get("PYTHONPATH"):
        # The linter runs inside each tree, where a relative entry would import the corpus's code.
        os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, search_path.split(os.pathsep)))
    trees = Trees(options.trees.resolve(), options.clones.resolve(), options.remote, load_cases())
    cases = [case for case in trees.cases if case.part in _PARTS[options.part]]
    if options.only:
        cases = narrow(cases, options.only)
    if options.write_trees:
        return write_trees(cases, trees)
    if options.plant:
        return copy_with_plant(options.plant, trees, options.into)

    if options.sample:
        settings = Settings(
            options.prefixlint, frozenset({Measure.FAULTS}), timeout=options.timeout, audit=True
        )
        scores = score_all([case for case in cases if case.is_app], trees, settings, options.jobs)
        output.print_sample(scores, trees.folder, options.sample, options.seed)
    else:
        commands = install_peers(options.peers) if options.peers else None
        peers = tuple(commands / name for name in PEERS) if commands else ()
        settings = Settings(options.prefixlint, options.measure, options.timeout, peers)
        scores = score_all(cases, trees, settings, options.jobs)
        if not scores:
            sys.exit("none of the chosen measures applies to the chosen cases")
        output.print_cases(scores)
        output.print_totals(scores)
    if options.save:
        output.save(options.save, scores)
    if options.against:
        output.print_changes(options.against, scores)
    return int(any(score.failures for score in scores))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except DownloadFailed as failure:
        sys.exit(str(failure))
