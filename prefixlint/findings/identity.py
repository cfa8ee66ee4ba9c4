"""Recognising a finding again after the code has moved. Nothing here depends on a line number.

A fingerprint names a finding. Whether it is *old* is decided for each use of its value, one placement in
one prompt. So an old value that enters another prompt is new, and two findings that a refactoring merges
are not.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.findings.occurrences import occurrences, origin
from prefixlint.findings.sources import excerpt
from prefixlint.model.report import SEVERITIES, Finding, Prompt, Segment, Severity
from prefixlint.model.request import JSON_PARTS
from prefixlint.source.project import Project

CODE_CHARACTERS = 100
"""Enough to tell two values in a function apart. A whole call would change with every edit."""

_COMMENT_OR_STRING = re.compile(r"""("{3}|'{3}|["'])(?:\\.|(?!\1).)*\1|#[^\n]*""", re.DOTALL)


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
    log_only: bool = False
    """It was found with a usage log, and a run without one cannot see it."""
    is_legacy: bool = False
    """It was written by 0.1.0, which saw less of each prompt and graded findings by other rules."""


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="backslashreplace")).hexdigest()[:16]


def place_of(path: str, symbol: str) -> str:
    return f"{path}::{symbol}"


def path_of(place: str) -> str:
    return place.rpartition("::")[0]


def unformatted(code: str) -> str:
    """The same for any choice of quotes, wrapping, trailing commas and comments."""
    code = _COMMENT_OR_STRING.sub(lambda match: match[0] if match[1] else "", code)
    code = re.sub(r"""\\?['"]""", '"', code.replace("\\\n", " ")).replace('"""', '"')
    code = re.sub(r" ?([^\w ]) ?", r"\1", " ".join(code.split()))
    code = re.sub(r",(?=[)\]}])", "", code)
    return re.sub(r'"[fFrR]{0,2}"(?![,)\]}.])', "", code)[:CODE_CHARACTERS]


def _code(finding: Finding, project: Project) -> str:
    made = origin(finding)
    code = excerpt(project, made.site)
    # The origin of an unused suppression is a comment.
    return unformatted(code.lstrip("#"))


def fingerprinted(findings: Sequence[Finding], project: Project) -> list[Finding]:
    """In the order given. Equal values of one function are told apart by their lines, then from the top."""
    seen: Counter[str] = Counter()
    result = list(findings)
    made = map(origin, findings)
    keys = [
        digest(each.rule, at.site.path, at.symbol, _code(each, project))
        for each, at in zip(findings, made, strict=True)
    ]
    twins = Counter(keys)

    def position(index: int) -> tuple[object, ...]:
        finding = findings[index]
        return origin(finding).site, [at.site for at in finding.locations], finding.prompts, finding.message

    for index in sorted(range(len(findings)), key=position):
        finding, key = findings[index], keys[index]
        if twins[key] > 1:
            # Numbered alone, a value that is added above an older one would take over its fingerprint.
            key = digest(key, unformatted(origin(finding).source.strip()))
        result[index] = with_fingerprint(finding, digest(key, seen[key]))
        seen[key] += 1
    return result


def with_fingerprint(finding: Finding, fingerprint: str) -> Finding:
    loss = finding.cost.loss and replace(finding.cost.loss, fingerprint=fingerprint)
    return replace(
        finding,
        fingerprint=fingerprint,
        cost=replace(finding.cost, loss=loss),
        occurrences=tuple(with_fingerprint(each, fingerprint) for each in finding.occurrences),
    )


def text_digest(prompt: Prompt) -> str:
    """What a prompt is known by when its place has changed. Empty where no text is seen."""
    return _certain_digest(prompt) or _digest_of(prompt.segments)


def _certain_digest(prompt: Prompt) -> str:
    """The same from every caller and provider, which differ in their questions and in how much is seen."""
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
            code=_code(first, self._project),
            fingerprint=first.fingerprint,
            placed=place_of(placed.site.path, placed.symbol),
            sent=min((place for place in places if len(self._texts_at[place]) == 1), default=""),
            severity=min((each.severity for each in group), key=SEVERITIES.index),
            line=digest(unformatted(placed.source.lstrip("# \t"))),
            prompt=text or max((self._texts[id] for id in ids), default=""),
            log_only=bool(first.evidence and first.evidence.log_only),
        )


def renamed(use: Use, renames: Mapping[str, str]) -> Use:
    def moved(place: str) -> str:
        path = path_of(place)
        return renames.get(path, path) + place[len(path) :]

    return replace(use, made=moved(use.made), placed=moved(use.placed), sent=moved(use.sent))


def pair_up(old: Sequence[Use], new: Sequence[Use]) -> dict[int, int]:
    """For each new use that is an old one, the old one's index. An old use mostly excuses only one."""
    # Nearly all are unchanged, and pairing those first keeps the search below small.
    unchanged = {use: index for index, use in enumerate(old)}
    pairs = {index: unchanged.pop(use) for index, use in enumerate(new) if use in unchanged}
    taken = set(pairs.values())
    by_sign = defaultdict(list)
    for index in set(range(len(old))) - taken:
        for sign in _signs(old[index]):
            by_sign[sign].append(index)
    changed = set(range(len(new))) - pairs.keys()
    candidates = {(n, o) for n in changed for sign in _signs(new[n]) for o in by_sign.get(sign, ())}
    for n, o in sorted(candidates, key=lambda pair: (_distance(new[pair[0]], old[pair[1]]), pair)):
        if n not in pairs and o not in taken:
            pairs[n] = o
            taken.add(o)
    legacy = defaultdict(list)
    for o, use in enumerate(old):
        legacy[use.placed].append(o)
    for n, use in enumerate(new):
        if n not in pairs and (same := [o for o in legacy[use.placed] if _is_seen_anew(use, old[o])]):
            pairs[n] = same[0]
    # An entry that is left over stands for the same value, which is now seen to be placed further on.
    for o in sorted(set(range(len(old))) - set(pairs.values())):
        pairs |= {n: o for n, use in enumerate(new) if n not in pairs and _is_placed_anew(use, old[o])}
    return pairs


def _is_placed_anew(new: Use, old: Use) -> bool:
    is_same_value = (new.rule, new.made, new.code) == (old.rule, old.made, old.code)
    return old.is_legacy and is_same_value and new.placed != old.placed


def _is_seen_anew(new: Use, old: Use) -> bool:
    """Whether a use is an unedited line that 0.1.0 reported, now traced further or into other prompts."""
    is_same_line = old.is_legacy and (new.placed, new.line) == (old.placed, old.line)
    return is_same_line and (new.code == old.code or (old.severity != "note" and new.made != old.made))


def _signs(use: Use) -> Iterator[tuple[str, ...]]:
    """Two uses can be the same if one thing ties their values and one thing ties their prompts."""
    symbol = use.placed.rpartition("::")[2]
    prompts = (
        ("placed", use.placed),
        ("text", use.prompt),
        ("sent", use.sent),
        ("line", symbol and symbol + use.line),
    )
    for value in (("code", use.code), ("made", use.made)):
        yield from ((use.rule, *value, *prompt) for prompt in prompts if prompt[1])


def _distance(a: Use, b: Use) -> tuple[int, bool]:
    fields = ("code", "made", "placed", "sent", "line", "prompt", "severity")
    return sum(getattr(a, field) != getattr(b, field) for field in fields), a.fingerprint != b.fingerprint


def is_worse(new: Use, old: Use) -> bool:
    """A date that was a note is no excuse for the clock that it has become."""
    is_regraded = _is_seen_anew(new, old) or _is_placed_anew(new, old)
    return SEVERITIES.index(new.severity) < SEVERITIES.index(old.severity) and not is_regraded
