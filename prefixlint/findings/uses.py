"""The uses of a finding's value, by which a baseline or `--base` knows it again without line numbers.

A use is one placement in one prompt, and each is old or new on its own. So an old value that enters another
prompt is new, and two findings that a refactoring merges are not.
"""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from zlib import crc32

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.cost.traffic import USUAL_HISTORY_TOKENS
from prefixlint.findings.fingerprints import code_of, digest, unformatted
from prefixlint.findings.occurrences import occurrences, origin
from prefixlint.findings.source_text import lines_of
from prefixlint.model.decision import Gain
from prefixlint.model.lifetime import CADENCES, Cadence
from prefixlint.model.report import SEVERITIES, Finding, Prompt, Segment, Severity
from prefixlint.model.request import JSON_PARTS
from prefixlint.source.project import Project

SAMPLED_WORDS = 16
"""Those with the lowest hashes are taken, so that two texts pick the same of the words that they share."""


class Use(Struct, frozen=True, order=True):
    """One placement of a finding's value in one prompt. A place is `path::symbol`."""

    rule: str
    made: str
    code: str
    """The expression that makes the value, without its formatting."""
    fingerprint: str
    placed: str
    sent: str
    """The prompt's place. Empty where other prompts share it, as they share a wrapper around an SDK."""
    severity: Severity
    line: str
    """A digest of the line that places the value."""
    prompt: str
    """A digest of the prompt's fixed text. Empty where none is seen."""
    words: str = ""
    """A sample of the hashes of the prompt's words, by which it is still known after an edit."""
    tokens: int | None = None
    """What the value keeps out of the cache, with a history at its usual length."""
    cadence: Cadence | None = None
    log_only: bool = False
    """It was found with a usage log, and a run without one cannot see it."""
    is_legacy: bool = False
    """It was written by 0.1.0, which saw less of each prompt and graded findings by other rules."""


def place_of(path: str, symbol: str) -> str:
    return f"{path}::{symbol}"


def path_of(place: str) -> str:
    return place.rpartition("::")[0]


def text_digest(prompt: Prompt) -> str:
    """A digest of a prompt's fixed text, by which it is known after it has moved. Empty if none is seen."""
    return _certain_digest(prompt) or _digest_of(prompt.segments)


def _certain_digest(prompt: Prompt) -> str:
    """A digest of the system text that is always sent, or else of the longest text in the messages.

    It is the same from every caller and provider, which differ in their questions and in how much is seen.
    """
    certain = [piece for piece in prompt.segments if piece.kind == "text" and not piece.optional]
    if any(piece.part == "system" for piece in prompt.segments):
        return _digest_of([piece for piece in certain if piece.part == "system"])
    messages = [piece for piece in certain if piece.part not in JSON_PARTS]
    return _digest_of(sorted(messages, key=lambda piece: -piece.tokens)[:1])


def _digest_of(pieces: Sequence[Segment]) -> str:
    words = "".join(piece.text for piece in pieces if piece.kind == "text").split()
    return digest(" ".join(words)) if words else ""


class Uses:
    """The uses of the findings of one report."""

    def __init__(self, prompts: Sequence[Prompt], project: Project) -> None:
        self._project = project
        self._prompts = {prompt.id: prompt for prompt in prompts}
        self._samples: dict[str, str] = {}
        self._texts = {prompt.id: text_digest(prompt) for prompt in prompts}
        self._certain = {prompt.id: _certain_digest(prompt) for prompt in prompts}
        self._places = {prompt.id: place_of(prompt.site.path, prompt.symbol) for prompt in prompts}
        self._texts_at: defaultdict[str, set[str]] = defaultdict(set)
        for id, place in self._places.items():
            self._texts_at[place].add(self._texts[id])

    def of(self, finding: Finding) -> list[tuple[Use, list[Finding]]]:
        """Each use, with the occurrences that it stands for: requests with the same fixed text are one."""
        slots: defaultdict[object, dict[str, list[Finding]]] = defaultdict(dict)
        for each in occurrences(finding):
            text = self._certain.get(each.prompts[0], "") if each.prompts else ""
            slots[origin(each).site, each.locations[0].site].setdefault(text, []).append(each)
        for by_text in slots.values():
            # A request of which little is seen is no proof of another prompt.
            if "" in by_text and len(by_text) > 1:
                unseen = by_text.pop("")
                by_text[min(by_text)] += unseen
        groups = (pair for by_text in slots.values() for pair in by_text.items())
        return [(self._use(group, text), group) for text, group in groups]

    def _use(self, group: list[Finding], text: str) -> Use:
        first = group[0]
        made, placed = origin(first), first.locations[0]
        ids = [id for each in group for id in each.prompts if id in self._places]
        places = {self._places[id] for id in ids}
        return Use(
            rule=first.rule,
            made=place_of(made.site.path, made.symbol),
            code=code_of(first, self._project),
            fingerprint=first.fingerprint,
            placed=place_of(placed.site.path, placed.symbol),
            sent=min((place for place in places if len(self._texts_at[place]) == 1), default=""),
            severity=min((each.severity for each in group), key=SEVERITIES.index),
            line=_line_digest(placed.source),
            prompt=text or max((self._texts[id] for id in ids), default=""),
            words=self._sample(min(ids)) if ids else "",
            tokens=max((_tokens_lost(each.facts.gain) for each in group if each.facts), default=None),
            cadence=max(
                (each.cost.loss.cadence for each in group if each.cost.loss), key=CADENCES.index, default=None
            ),
            log_only=bool(first.evidence and first.evidence.log_only),
        )

    def _sample(self, id: str) -> str:
        if id not in self._samples:
            text = " ".join(piece.text for piece in self._prompts[id].segments if piece.kind == "text")
            hashes = {crc32(word.encode(errors="replace")) % 0x10000 for word in {*text.split()}}
            self._samples[id] = "".join(f"{each:04x}" for each in sorted(hashes)[:SAMPLED_WORDS])
        return self._samples[id]

    def is_cut_short(self, finding: Finding) -> bool:
        """Whether the analysis ran out of steps in the system text of one of its prompts."""
        pieces = (
            piece for id in finding.prompts if id in self._prompts for piece in self._prompts[id].segments
        )
        return any(piece.part == "system" and piece.is_cut_short for piece in pieces)

    def is_only_regraded(self, new: Use, old: Use) -> bool:
        """Whether 0.1.0 accepted this very value, on a line that is still there."""
        is_same = old.is_legacy and (new.made, new.code) == (old.made, old.code)
        return is_same and old.line in map(_line_digest, lines_of(self._project, path_of(old.placed)))

    def is_gone(self, place: str) -> bool:
        """Whether the project no longer has the file, or the file no longer has the definition."""
        path, _, symbol = place.rpartition("::")
        if (module := self._project.module(path)) is None:
            return not os.path.lexists(self._project.root / path)
        names = filter(str.isidentifier, symbol.split("."))
        return not all(re.search(rf"\b(?:def|class)\s+{name}\b", module.text) for name in names)


def _line_digest(line: str) -> str:
    return digest(unformatted(line.lstrip("# \t")))


def _tokens_lost(gain: Gain) -> int:
    return gain.tokens + gain.history * USUAL_HISTORY_TOKENS


def renamed(use: Use, renames: Mapping[str, str]) -> Use:
    """The use with its paths changed from old to new, for files that were renamed."""

    def moved(place: str) -> str:
        path = path_of(place)
        return renames.get(path, path) + place[len(path) :]

    return replace(use, made=moved(use.made), placed=moved(use.placed), sent=moved(use.sent))
