"""How often each piece of a request was seen to change, over a sample of its logged requests."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from prefixlint.model.request import Request
from prefixlint.model.usage import LogLine
from prefixlint.tokens import count_tokens
from prefixlint.usage.alignment import Pattern
from prefixlint.usage.changes import Change, Comparer
from prefixlint.usage.pairs import Pair

NEAR_SECONDS = 3_600
"""Where no two requests came within the TTL, those this close still show what changes faster than hourly."""


class Sighting(NamedTuple):
    change: Change
    """The first of the commonest kind."""
    changed: int
    place: LogLine
    within_conversations: bool
    """Whether it changed from one turn to the next, or may have, since no turns were compared."""


class Sightings:
    """Only requests that came in time to read the cache count: the others miss whatever they hold."""

    def __init__(self, request: Request, pairs: Sequence[Pair], ttl_seconds: int) -> None:
        pairs = [pair for pair in pairs if pair.seconds <= ttl_seconds] or [
            pair for pair in pairs if pair.seconds <= NEAR_SECONDS
        ]
        comparer = Comparer(Pattern(request))
        seen: dict[tuple[int, int], list[tuple[Change, Pair]]] = defaultdict(list)
        self.compared = len(pairs)
        self.in_doubt: set[int] = set()
        """Pieces that stand beside one that changed, with no text between them."""
        self.found: set[int] = set()
        """Pieces in a part of the request that the bodies have."""
        for pair in pairs:
            changes = {(change.piece, change.offset): change for change in comparer.changes(pair)}
            for key, change in changes.items():
                seen[key].append((change, pair))
                self.in_doubt.update(change.beside)
            self.found.update(comparer.covered(pair))
        has_turns = any(pair.continues for pair in pairs)
        self.changes = [_summed(seen[key], has_turns) for key in sorted(seen)]
        # The pair with the most changes takes the least changing text for stable.
        busiest = Counter(id(pair) for rows in seen.values() for _, pair in rows)
        telling = max(pairs, key=lambda pair: busiest[id(pair)], default=None)
        self.unseen_tokens: Counter[int] = Counter()
        """Stable text that only the log shows, by the last piece ahead of its end."""
        for piece, text in comparer.unseen(telling) if telling else ():
            self.unseen_tokens[piece] += count_tokens(text)


def _summed(rows: Sequence[tuple[Change, Pair]], has_turns: bool) -> Sighting:
    ((kind, _),) = Counter(change.kind for change, _ in rows).most_common(1)
    first = next(change for change, _ in rows if change.kind == kind)
    # Two values can start or end alike by chance, and many do not.
    change = first._replace(
        same_ahead=min(each.same_ahead for each, _ in rows),
        same_behind=min(each.same_behind for each, _ in rows),
    )
    return Sighting(
        change, len(rows), rows[0][1].place, not has_turns or any(pair.continues for _, pair in rows)
    )
