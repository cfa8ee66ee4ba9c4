"""The reasons that a provider itself gives for its misses."""

from msgspec import Struct

from prefixlint.model.usage import LogLine
from prefixlint.usage.fields.vocabulary import MissReason, Vocabulary
from prefixlint.usage.privacy import shown_id

# Providers know about ten reasons. A field with more values than this holds something else.
_MAX_REASONS = 50


class MissTally(Struct):
    first: LogLine
    requests: int = 0
    tokens: int = 0


class MissReasons:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.known = dict(vocabulary.miss_reasons)
        self.tallies: dict[tuple[int, str], MissTally] = {}
        """By the number of the series, and the reason."""

    def add(self, series: int, reason: str, missed_tokens: int | None, place: LogLine) -> None:
        if reason not in self.known and len(self.known) < _MAX_REASONS:
            self.known[reason] = MissReason(
                cause=f"the reason is `{shown_id(reason)}`", step="Look the reason up in the provider's docs."
            )
        if self.known.get(reason):
            tally = self.tallies.setdefault((series, reason), MissTally(place))
            tally.requests += 1
            tally.tokens += max(missed_tokens or 0, 0)
