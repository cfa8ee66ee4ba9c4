"""Reads the case lists in this folder. All their labels are model-labelled.

The study part is there to debug and learn from. The trial part is only counted, so that it shows whether a
change carries over to new code: do not open its lists, its trees or its misses.
"""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.downloads import Release
from benchmarks.linters import Line

_FOLDER = Path(__file__).parent


class Part(StrEnum):
    STUDY = "study"
    TRIAL = "trial"
    SIZES = "sizes"


class Commit(NamedTuple):
    repo: str
    """OWNER/NAME on GitHub."""
    sha: str


class PlaceKind(StrEnum):
    REPORTED = "reported"
    READ_BLIND = "read blind"
    HARMLESS = "harmless"


@dataclass(frozen=True)
class Place:
    """A known fault, or a harmless place, in unedited code."""

    id: str
    kind: PlaceKind
    rules: tuple[str, ...]
    at: tuple[Line, ...]


@dataclass(frozen=True)
class Edit:
    """Text to insert at a line (from 1) and column (from 0) of the unedited file."""

    path: str
    line: int
    column: int
    insert: str


@dataclass(frozen=True)
class Plant:
    """A small regression in an application's main prompt, or its harmless twin if `breaks` is false."""

    id: str
    breaks: bool
    rules: tuple[str, ...]
    edits: tuple[Edit, ...]

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(sorted({edit.path for edit in self.edits}))


@dataclass(frozen=True)
class MainPrompt:
    built: str
    """The file that builds it."""
    sent: Line | None
    """None for a release in sizes.json, which records no call."""
    tokens: int


@dataclass(frozen=True)
class Case:
    """An application, a reported fault, a harmless place or a measured release, with the code it is in."""

    id: str
    part: Part
    source: Commit | Release
    places: tuple[Place, ...] = ()
    plants: tuple[Plant, ...] = ()
    prompt: MainPrompt | None = None

    @property
    def is_app(self) -> bool:
        return bool(self.plants)


def load_cases() -> list[Case]:
    """Every case, with each part's applications ahead of its other cases."""
    cases = []
    for part in (Part.STUDY, Part.TRIAL):
        cases += [_app(entry, part) for entry in _read(f"{part}/apps.json")]
        groups = _read(f"{part}/cases.json")
        for group, kind in (("faults", PlaceKind.REPORTED), ("harmless", PlaceKind.HARMLESS)):
            cases += [Case(each["id"], part, _source(each), (_place(each, kind),)) for each in groups[group]]
    for entry in _read("sizes.json"):
        release = Release(entry["package"], entry["version"])
        prompt = MainPrompt(entry["built"], None, entry["tool_tokens"] + entry["system_tokens"])
        cases.append(Case(str(release), Part.SIZES, release, prompt=prompt))
    return cases


def _read(name: str) -> Any:
    return json.loads((_FOLDER / name).read_bytes())


def _app(entry: dict[str, Any], part: Part) -> Case:
    places = tuple(_place(fault, PlaceKind.READ_BLIND) for fault in entry["faults"])
    plants = tuple(
        Plant(each["id"], each["breaks"], tuple(each["rules"]), tuple(Edit(**edit) for edit in each["edits"]))
        for each in entry["plants"]
    )
    prompt = MainPrompt(_line(entry["built"])[0], _line(entry["sent"]), entry["tokens"])
    return Case(entry["id"], part, _source(entry), places, plants, prompt)


def _source(entry: dict[str, Any]) -> Commit | Release:
    if "repo" in entry:
        return Commit(entry["repo"], entry["commit"])
    return Release(entry["package"], entry["version"])


def _place(entry: dict[str, Any], kind: PlaceKind) -> Place:
    return Place(entry["id"], kind, tuple(entry["rules"]), tuple(map(_line, entry["at"])))


def _line(text: str) -> Line:
    path, _, line = text.rpartition(":")
    return path, int(line)
