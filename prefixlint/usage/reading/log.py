"""All that has been read from some logs, and what was passed over."""

from prefixlint.errors import UserError
from prefixlint.model.usage import LogLine, SkippedLine
from prefixlint.usage.bodies.tracker import PromptTracker
from prefixlint.usage.fields.shapes import Shapes
from prefixlint.usage.fields.vocabulary import load_vocabulary
from prefixlint.usage.options import UsageOptions
from prefixlint.usage.reading.checksums import Checksums
from prefixlint.usage.reading.groups import GroupNames
from prefixlint.usage.reading.input_counts import InclusionEvidence
from prefixlint.usage.reading.ledger import Ledger
from prefixlint.usage.reading.miss_reasons import MissReasons
from prefixlint.usage.reading.spans import Spans

# More skipped lines than this are counted and not named, so that a file of rubbish cannot fill the memory.
MAX_SKIPPED = 1_000


class Log:
    def __init__(self, options: UsageOptions, prompts: PromptTracker | None = None) -> None:
        self.vocabulary = load_vocabulary(options.extend_rules, options.group_by)
        self.ledger = Ledger()
        self.prompts = prompts or PromptTracker(options)
        self.inclusion = InclusionEvidence(options.input_includes_cache)
        self.checksums = Checksums(self.vocabulary, options.input_includes_cache)
        self.reasons = MissReasons(self.vocabulary)
        self.groups = GroupNames()
        self.skipped: list[SkippedLine] = []
        self.skipped_count = 0
        self.without_usage = 0
        self.passed_over = dict.fromkeys(("parent", "replay", "failed", "outside", "undated"), 0)
        """Records that are rightly left out. The last two are those that `--since` or `--until` excludes."""
        self.has_more: set[bool] = set()
        """What the pages of an API's results say about further pages."""
        self.unreadable_time: LogLine | None = None
        self.unreadable_wait: LogLine | None = None
        self.options = options
        self.shapes = Shapes(self.vocabulary)
        self.spans = Spans()
        self.rows_read = 0
        self.uncounted: list[bytes] = []
        """Rows for bodies with no counts. Beside records with counts, they are those calls again."""
        self.has_counts = False

    def close(self) -> None:
        """Drop the rows that only the whole log shows to be repeats. Raises `UserError` if none is left."""
        self.inclusion.require_settled()
        ledger = self.ledger
        for key in self.spans.repeats():
            self.passed_over["parent"] += ledger.by_id.pop(key, None) is not None
        self.spans = Spans()
        if self.has_counts:
            self.without_usage += len(self.uncounted)
        else:
            ledger.without_id += self.uncounted
        self.uncounted = []
        if not (ledger.by_id or ledger.without_id):
            raise UserError(self._why_empty())

    def _why_empty(self) -> str:
        passed = self.passed_over
        if passed["outside"] or passed["undated"]:
            undated = f", and {passed['undated']:,} have no time" * bool(passed["undated"])
            return f"--since and --until leave no record: {passed['outside']:,} lie outside them{undated}"
        if passed["failed"] or passed["replay"]:
            return "no usable record: every request failed, or was answered from a gateway's cache"
        return "no usable record" + "".join(f": {each.place}: {each.reason}" for each in self.skipped[:1])

    def skip(self, place: LogLine, reason: str) -> None:
        self.skipped_count += 1
        if len(self.skipped) < MAX_SKIPPED:
            self.skipped.append(SkippedLine(place, reason))

    @property
    def seen(self) -> int:
        """The records so far that had counts, were rightly left out, or were broken."""
        return self.rows_read + self.skipped_count + sum(self.passed_over.values())
