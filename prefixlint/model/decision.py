"""The three facts that decide a finding's severity, and the reasons for a note or for silence."""

from enum import Enum, IntEnum

from msgspec import Struct

from prefixlint.model.evidence import Evidence, Reuse
from prefixlint.model.site import Site


class Reason(Enum):
    """Why something is a note, or is not reported at all. The value is the wording."""

    # The value stands in a right place.
    NEWEST_MESSAGE = "it is in the newest message, with little or no fixed text behind it"
    BEHIND_THE_HISTORY = "it comes behind the history, so all that could be cached is ahead of it"
    BEHIND_THE_INPUT = "it comes behind the call's input, which has ended the prefix already"
    STORED_ONCE = "its message is built once and kept, so later requests repeat it unchanged"
    PAST_THE_MARKER = "it comes behind the last cache breakpoint"
    NOTHING_BEHIND = "nothing that requests could share comes behind it"
    # A fix would gain little.
    SLOW = "it changes so seldom that the cache is rebuilt at most once an hour"
    TOO_SHORT = "the whole prompt is seen, and is too short to cache"
    SMALL_GAIN = "a fix would free few tokens"
    RARELY_FULL = "an ordinary conversation does not reach the limit"
    NOT_EACH_TURN = "the code that does it is not seen to run on each turn"
    NO_CACHE = "nothing is saved by caching with this model or API"
    CACHED_APART = "each of the two prompts is cached on its own"
    TOO_FAR_APART = "requests are so far apart that the writes would cost more than the reads save"
    PAID_ONCE = "it is paid for only once"
    KEEPS_THE_CACHE = "this setting is not known to reset this model's cache"
    NEEDLESS_MARKER = "the request is cached as well without this marker"
    # The facts are too weak.
    MAY_STAY_THE_SAME = "it can change, but nothing is seen to change it from one turn to the next"
    MAY_BE_SHARED = "another input comes behind the fixed text, so this may be a setting or a shared document"
    MAY_BE_MARKED = "code or arguments that were not read may add a cache breakpoint"
    MAY_BE_ONE_QUESTION = "the messages are only passed on, and may be one question and no conversation"
    MAY_BE_LONGER = "other callers, or text that is not seen, may put more ahead of the breakpoint"
    MODEL_NOT_SEEN = "it depends on the model, which the call does not name or the catalog does not know"
    WEAK_AND_UNSEEN_GAIN = "the value was not traced to a call, and the text that it would cost is not seen"
    PLACE_NOT_SEEN = "it fills a template that is not seen, and may stand at its end"
    ORDER_NOT_SEEN = "nothing shows that the keys are sent in an order that differs"
    NO_ROUTE = "no way from it to a call to a model is seen, and neither is the text that it would cost"
    SENT_ONCE = "the code that sends it is seen to run only once"
    NEVER_SENT = "nothing in the project leads to the code that sends it"
    NOT_IN_SOURCE = "the source lacks this text, so the log may be older than the code"
    # A log refutes it.
    UNCHANGED_IN_LOG = "it did not change between logged requests that would have shown it"
    READ_IN_LOG = "the logged requests are marked well, and read from the cache"
    # It is no fault of its own.
    NEVER_CHANGES = "it never changes"
    REPORTED_ELSEWHERE = "another finding stands for it"
    NOT_A_PROMPT = "it is not seen to be part of a prompt"


class Grade(IntEnum):
    """How sure and how large the gain of a fix is. Lower is worse."""

    FAILURE = 0
    """The API rejects the request, which is worse than any lost tokens."""
    CERTAIN = 1
    """Each request is seen to miss what the one before it would have cached."""
    LIKELY = 2
    """It rests on text that is not seen, on the traffic, or on the length of a conversation."""
    SLIGHT = 3


class Gain(Struct, frozen=True):
    """What a fix lets the next request read from the cache. The counts are the model's own tokens."""

    grade: Grade
    tokens: int = 0
    """Fixed text, on the typical path."""
    least: int = 0
    most: int | None = None
    """None where text is unseen."""
    history: bool = False
    """The conversation history is gained too."""
    rests_on_unseen: bool = False
    """What is seen would not be worth a fix."""
    reason: Reason | None = None
    """Why it is slight, or in doubt."""


class Facts(Struct, frozen=True):
    gain: Gain
    value: Evidence
    """How it is known that the value changes, or that the fault is there."""
    link: Evidence
    """How it is known that the text is sent to a model."""
    use: Reuse
    confirmed: bool = False
    """A usage log shows the fault in request after request."""

    @property
    def evidence(self) -> Evidence:
        """The weakest step."""
        return max(self.value, self.link)


class Dismissal(Struct, frozen=True):
    """Something that a rule looked at and does not report."""

    rule: str
    reason: Reason
    sites: tuple[Site, ...]
    """Where the value enters the prompt, then where it is made."""
    what: str = ""
    """A noun phrase for the value."""
