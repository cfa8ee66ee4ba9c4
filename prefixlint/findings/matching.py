"""Which of today's uses are ones that a baseline or the merge base had, and whether they have got worse."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from prefixlint.findings.uses import SAMPLED_WORDS, Use, path_of
from prefixlint.model.lifetime import EACH_TURN
from prefixlint.model.report import SEVERITIES

MUCH_DEARER = 2
"""Prompts grow by ordinary edits. A loss must grow this many times to be another matter."""
_NOTICEABLE = 500
"""Tokens. A loss that grows by less is no matter, however small it was."""
_ALIKE = 0.6
"""The share of their words that an edited prompt has in common with its earlier self, and two others lack."""


def pair_up(old: Sequence[Use], new: Sequence[Use], is_gone: Callable[[str], bool]) -> dict[int, int]:
    """The index of the old use for each new one that matches one. Mostly an old use matches only once."""
    # Nearly all are unchanged, and pairing those first keeps the search below small.
    unchanged = {use: index for index, use in enumerate(old)}
    pairs = {index: unchanged.pop(use) for index, use in enumerate(new) if use in unchanged}
    unpaired = set(range(len(old))) - set(pairs.values())
    by_key = defaultdict(list)
    for index in unpaired:
        for key in _match_keys(old[index]):
            by_key[key].append(index)
    changed = set(range(len(new))) - pairs.keys()
    candidates = {(n, o) for n in changed for key in _match_keys(new[n]) for o in by_key.get(key, ())}
    orphaned = [o for o in unpaired if changed and is_gone(old[o].placed)]
    candidates |= {(n, o) for o in orphaned for n in changed if _may_be_renamed(new[n], old[o])}
    pairs |= one_to_one(sorted(candidates, key=lambda pair: (_distance(new[pair[0]], old[pair[1]]), pair)))
    legacy = defaultdict(list)
    for o, use in enumerate(old):
        legacy[use.placed].append(o)
    for n, use in enumerate(new):
        if n not in pairs and (same := [o for o in legacy[use.placed] if _is_seen_anew(use, old[o])]):
            pairs[n] = same[0]
    # An entry that is left over stands for the same value, of which more is seen now.
    for o in sorted(set(range(len(old))) - set(pairs.values())):
        pairs |= {n: o for n, use in enumerate(new) if n not in pairs and _is_placed_anew(use, old[o])}
    return pairs


def one_to_one(candidates: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Of pairs of a new and an old index, the best first, those of which neither is paired yet."""
    pairs, taken = dict[int, int](), set[int]()
    for n, o in candidates:
        if n not in pairs and o not in taken:
            pairs[n] = o
            taken.add(o)
    return pairs


def _is_placed_anew(new: Use, old: Use) -> bool:
    """Whether a value that 0.1.0 reported is now seen further on, or on its line under another rule."""
    is_same_value = (new.rule, new.made, new.code) == (old.rule, old.made, old.code)
    is_further_on = is_same_value and new.placed != old.placed
    is_renamed = new.rule != old.rule and (new.placed, new.line) == (old.placed, old.line)
    return old.is_legacy and (is_further_on or is_renamed)


def _is_seen_anew(new: Use, old: Use) -> bool:
    """Whether a use is an unedited line that 0.1.0 reported, now traced further or into other prompts."""
    is_same_line = old.is_legacy and (new.placed, new.line) == (old.placed, old.line)
    # A note on a date is no excuse for a clock, but a slot that was known only by its name was any value.
    was_any_value = old.severity != "note" or bool(re.fullmatch(r"\{+[\w.]+\}+", old.code))
    return is_same_line and (new.code == old.code or (was_any_value and new.made != old.made))


def _match_keys(use: Use) -> Iterator[tuple[str, ...]]:
    """Keys that each join a fact about the value to one about its prompt. Uses that share one may match."""
    prompts = (("placed", use.placed), ("text", use.prompt), ("sent", use.sent))
    for value in (("code", use.code), ("made", use.made)):
        yield from ((use.rule, *value, *prompt) for prompt in prompts if prompt[1])


def _may_be_renamed(new: Use, old: Use) -> bool:
    """Whether a use is the one whose file or function has gone, though its prompt was edited too."""
    if (new.rule, new.code) != (old.rule, old.code):
        return False
    if new.words and old.words:
        a, b = ({use.words[at : at + 4] for at in range(0, len(use.words), 4)} for use in (new, old))
        sample = sorted(a | b)[:SAMPLED_WORDS]
        return len(a.intersection(b, sample)) >= _ALIKE * len(sample)
    symbol = old.placed.rpartition("::")[2]
    return path_of(new.placed) == path_of(old.placed) or new.placed.endswith(f"::{symbol}")


def _distance(a: Use, b: Use) -> tuple[int, int, bool]:
    """A sort key that is lowest for the two uses that are most alike."""
    fields = ("code", "made", "placed", "sent", "line", "prompt", "severity")
    differing = sum(getattr(a, field) != getattr(b, field) for field in fields)
    return differing, abs((a.tokens or 0) - (b.tokens or a.tokens or 0)), a.fingerprint != b.fingerprint


def has_a_peer(new: Use, known: Sequence[Use]) -> bool:
    """Whether a known use has the same fingerprint and function, and this one is no worse than it."""
    same = (old for old in known if (old.fingerprint, old.placed) == (new.fingerprint, new.placed))
    return any(not is_worse(new, old) for old in same)


def loses_more(new: Use, old: Use) -> bool:
    if new.tokens is None or old.tokens is None:
        return False
    return new.tokens >= max(MUCH_DEARER * old.tokens, old.tokens + _NOTICEABLE)


def is_worse(new: Use, old: Use) -> bool:
    """Whether a use has a graver severity, changes faster or loses much more than the old one."""
    is_regraded = _is_seen_anew(new, old) or _is_placed_anew(new, old)
    is_graver = SEVERITIES.index(new.severity) < SEVERITIES.index(old.severity) and not is_regraded
    is_faster = new.cadence in EACH_TURN and old.cadence not in (None, *EACH_TURN)
    return is_graver or is_faster or loses_more(new, old)
