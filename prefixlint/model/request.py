"""A request as it was rebuilt: ordered text with holes.

The pieces of every path through the code stand in one list. Each says which arm of which fork it lies on, so
a rule can tell whether two pieces are ever sent together.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, IntEnum
from functools import cached_property
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from prefixlint.model.caching import MarkerKey, Setting
from prefixlint.model.decision import Reason
from prefixlint.model.evidence import Confidence, Evidence, Reuse
from prefixlint.model.forks import ForkPath as ForkPath
from prefixlint.model.forks import ForkTable, Preference, agrees
from prefixlint.model.lifetime import Lifetime, Scope
from prefixlint.model.site import Site

BEYOND_BUDGET = "beyond the analysis budget"
"""The reason that is shown for a piece that the analysis had no steps left to read."""

BUILT_IN_TOOL = "a tool that the provider describes"
"""The text of the piece that stands for what a provider adds for its own tool."""

Part = Literal["tools", "schema", "system", "history", "user", "assistant", "tool"]
PieceKind = Literal["text", "fixed", "hole", "unknown", "fork", "history", "breakpoint"]

PART_NAMES: dict[Part, str] = {
    "tools": "the tools",
    "schema": "the output schema",
    "system": "the system prompt",
    "history": "the history",
    "user": "a user message",
    "assistant": "an assistant message",
    "tool": "a tool result",
}
ROLES: dict[str, Part] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function"), "tool"),
}
"""The part of a request that a message with each role is."""

JSON_PARTS = ("tools", "schema")
SHARED_PARTS = (*JSON_PARTS, "system")
"""What opens a request, and can be the same in every conversation."""

STATE_RULE = "changing-text"
"""The rule of a hole that changes as a conversation goes on."""

ORDER_RULES = ("unstable-order", "unsorted-dump")
INPUT_RULE = "input-before-instructions"
"""The rule of a hole that is the very thing which a call is made to process."""

_WEIGHTS = {"history": 10_000, "breakpoint": 1_000, "fork": 0}
"""History and breakpoints count for much, since an arm that lacks them hides what the others lose."""


def name_and_reason(words: str) -> tuple[str, str]:
    """The name and reason in an unread piece's text, as in `row.body: not followed`. One may be both."""
    name, _, reason = words.partition(": ")
    return name, reason or name


class HoleKind(Enum):
    """Values that are treated apart from the others of their rule."""

    PLAIN = "plain"
    REPLY = "reply"
    """What a model has said."""
    COUNT = "count"
    """A number that goes up with the turns."""
    SWAP = "swap"
    """The system text of a running conversation, which is replaced once."""
    LISTING = "listing"
    """The order of the files in a directory."""
    ARRIVAL = "arrival"
    """The order in which tasks finish."""


class Hole(Struct, frozen=True):
    """A value that changes."""

    rule: str
    what: str
    """A noun phrase for messages: `the time`."""
    lifetime: Lifetime
    made: Site
    confidence: Confidence = "high"
    """`low` where it may change, and is not seen to."""
    via: tuple[Site, ...] = ()
    guessed: bool = False
    """The value was not seen, and was judged by its name or origin."""
    advice: str = ""
    """What to do, where a library makes the value and the rule's own advice does not fit."""
    window: int = 0
    """The messages that a window on the history holds, where their number is seen."""
    slot: str = ""
    """The name under which it is handed to a template that is not seen."""
    kind: HoleKind = HoleKind.PLAIN
    doubt: Reason | None = None
    """Why it may not change as often as its lifetime says."""

    def kept_for(self, scope: Scope) -> "Hole":
        """The same value, made once for a scope."""
        return replace(self, lifetime=Lifetime(self.lifetime.period, scope))

    @property
    def evidence(self) -> Evidence:
        if self.guessed:
            return Evidence.NAME
        return Evidence.TRACED if self.confidence == "high" else Evidence.INFERRED


MarkerPlace = Literal["block", "item", "message", "tool", "request"]
"""What holds a marker's key. An `item` is an entry of a list that holds nothing else."""


class Marker(Struct, frozen=True):
    """How a breakpoint is written in the source."""

    key: str
    place: MarkerPlace
    kind: str = ""
    """Its `type`. Empty if that is not seen."""
    is_bare: bool = False
    """A constant, such as `True`, stands in place of its mapping."""


class Piece(Struct, frozen=True):
    """One stretch of a request: literal text, a value that changes, something unread, or a cache marker."""

    kind: PieceKind
    """`fixed` is text that does not change but could not be read. `fork` is a condition that may change."""
    part: Part
    message: int
    """Pieces of one message, or of the tool list, share this number."""
    block: int
    """Likewise for one content block."""
    text: str
    """The text; a breakpoint's TTL, empty for the default; otherwise a few words on what stands there."""
    site: Site
    """Where the text is written, or where the value enters the prompt."""
    path: ForkPath = ()
    repeated: bool = False
    """Sent an unknown number of times, perhaps none."""
    hole: Hole | None = None
    """On a `hole`, and on `history` that does not only grow."""
    via: tuple[Site, ...] = ()
    """The other places at which it is put into text, the innermost first."""
    grows_here: bool = False
    """History that the sending loop itself adds behind messages that it built once."""
    likely_length: int = 0
    """For text that was not read, the characters of written text that the index sees flow into it."""
    marker: Marker | None = None
    """On a `breakpoint`, unless a library places it."""
    varies: bool = False
    """On a `fork`: the condition is seen to differ between requests, and not only between deployments."""
    never_stored: bool = False
    """It comes behind the history in this request, and the next turn does not repeat it."""
    is_cut_short: bool = False
    """It stands for what the analysis had no steps left to read."""

    @property
    def is_earlier_turns(self) -> bool:
        """Whether it is a history that is handed in, as opposed to the steps that the sending loop adds."""
        return self.kind == "history" and not self.grows_here

    @property
    def name(self) -> str:
        """What the source calls a value, as `row.body` in `row.body: not followed`. Else all of `text`."""
        return name_and_reason(self.text)[0]

    @property
    def fork(self) -> int | None:
        """The number of the fork whose condition this piece stands for."""
        return int(self.text) if self.kind == "fork" and self.text.isdigit() else None

    @property
    def is_seen_to_change(self) -> bool:
        return self.hole is not None and self.hole.confidence != "low"

    def meets(self, other: "Piece") -> bool:
        """Whether the two pieces can be sent together, since no fork has them on different arms."""
        return not self.path or not other.path or agrees(dict(self.path), other.path)


class Anchor(IntEnum):
    """The kind of code from which a request was rebuilt. A higher one shows more of the request."""

    FILE = 0
    """A prompt file that no code is seen to load."""
    NAME = 1
    """A value or function that is only named like a prompt."""
    PART = 2
    """A system text, one message or a tool schema, without what is sent around it."""
    MESSAGES = 3
    """A list of messages, without the call that sends it."""
    CALL = 4
    """A call to a model."""


class ChangingSetting(Struct, frozen=True):
    """An argument that is no prompt text, and that some providers count as a part of the prefix."""

    name: Setting
    spelling: str
    """The path to the argument: `reasoning.effort`."""
    site: Site
    hole: Hole
    """What makes it differ between the requests of one conversation."""
    path: ForkPath = ()


class Misuse(Struct, frozen=True):
    """A marker or a cache option that the API does not take as it is written."""

    site: Site
    problem: str
    advice: str
    is_rejected: bool
    """The request fails. Otherwise the API ignores it."""
    path: ForkPath = ()


class Opening(Struct, frozen=True, order=True):
    """The o200k_base tokens of a prompt's tools and of its instructions."""

    tools: int
    text: int
    opens_a_conversation: bool = False

    @property
    def tokens(self) -> int:
        return self.tools + self.text


class Api(Struct, frozen=True):
    """The client that sends a request, and what it and the options of the call allow a cache to do."""

    maker: str | None = None
    """Whose models these are, where a cloud is reached through that provider's own client."""
    unknown_host: str = ""
    """The host of a base URL that is spelt out, and belongs to no known platform."""
    service_tier: str | None = None
    """`batch`, `flex`, `priority` or `fast`, where the call is charged at such rates."""
    writes_cache: bool = True
    """False where an option stops the provider from storing anything, so that no edit to the prompt saves."""
    needs_marker: bool = False
    """An option turns off the provider's own breakpoint."""
    takes_markers: bool = True
    """False where the platform is reached through its copy of another provider's API."""
    marker_keys: tuple[MarkerKey, ...] = ()
    """The keys by which this API takes a marker. Empty where the API is not known."""
    inlines_cache_points: bool = False
    """This API takes a `cachePoint` inside the block that it marks, and not as the next item."""
    converts_markers: bool = False
    """The library that sends it rewrites markers into the model's own, and drops those that would fail."""
    marker_option: str = ""
    """How the framework that sends it is told to place markers."""


class Request(Struct, frozen=True, dict=True):
    """What one call sends, or one prompt holds, with how and where it is sent."""

    site: Site
    anchor: Anchor
    pieces: tuple[Piece, ...]
    forks: tuple[int, ...] = ()
    """The number of arms of each fork."""
    model: str | None = None
    sent: tuple[Site, ...] = ()
    """The calls to a model that can send it."""
    link: Evidence = Evidence.NAME
    """How it is known that this text is sent to a model at all."""
    reuse: Reuse = Reuse.UNKNOWN
    is_served: bool = False
    """It holds a value that lasts for a process, and a server sends it for many conversations."""
    defaults: ForkPath = ()
    """The arms that are taken when every setting and argument keeps its default, where that is known."""
    model_is_default: bool = False
    """The model is a default that a setting can replace."""
    platform: str | None = None
    api: Api = Api()
    cache_key: tuple[Piece, ...] = ()
    may_be_marked: bool = False
    """Something on the way could add a breakpoint that is not among the pieces."""
    is_single_turn: bool = False
    """It was rebuilt without its calls, and nothing on the way to them shows a history."""
    is_fragment: bool = False
    """Too little to count as a prompt, unless something is found in it."""
    caller: Site | None = None
    """The call that tells this request from others with the same site."""
    built: tuple[Site, ...] = ()
    """Other places at which its text was read, with less around it."""
    also_sent: tuple[Site, ...] = ()
    """Other calls that its main text reaches from those places."""
    misuses: tuple[Misuse, ...] = ()
    """A marker that is listed here does nothing, and is not among the pieces."""
    changing_settings: tuple[ChangingSetting, ...] = ()
    calls_lack_markers: bool = False
    """It was rebuilt without its calls, and none of the calls that can send it places a marker."""
    is_handed_over: bool = False
    """It was rebuilt from the arguments of a call to the project's own client."""
    handed: tuple[Opening, ...] = ()
    """On the call of a provider's adapter, the prompts that are handed to it, from short to long."""

    @property
    def is_cut_short(self) -> bool:
        return any(piece.kind == "unknown" and piece.is_cut_short for piece in self.pieces)

    def typical_path(self, through: ForkPath = ()) -> list[Piece]:
        """The pieces that are usually sent when the arms of `through` are taken.

        Defaults are taken. Of two arms the fuller is taken, so an optional section is there and the short
        text that stands in for it is not. Of more alternatives, one of middle size is taken.
        """
        return self._along(self.defaults + through, "typical")

    def longest_path(self, through: ForkPath = ()) -> list[Piece]:
        """The pieces that are sent if every fork outside `through` takes its fullest arm."""
        return self._along(through, "longest")

    def shortest_path(self, through: ForkPath = (), *, skips_empty_arms: bool = False) -> list[Piece]:
        """The pieces that are sent if every fork outside `through` takes its emptiest arm."""
        return self._along(through, "shortest with text" if skips_empty_arms else "shortest")

    def _along(self, through: ForkPath, preference: Preference) -> list[Piece]:
        return list(map(self.pieces.__getitem__, self._fork_table.along(through, preference)))

    @cached_property
    def _fork_table(self) -> ForkTable:
        pieces = self.pieces
        cut_short = {index for index, piece in enumerate(pieces) if piece.is_cut_short}
        lengths = [_length(piece) for piece in pieces]
        weights = [_WEIGHTS.get(one.kind, length) for one, length in zip(pieces, lengths, strict=True)]
        return ForkTable(self.forks, [piece.path for piece in pieces], weights, lengths, cut_short)


def _length(piece: Piece) -> int:
    """How much text a piece adds to the arm that it lies on, in characters."""
    if piece.kind == "text":
        return len(piece.text)
    return 0 if piece.kind in _WEIGHTS else piece.likely_length or 1


def text_of(pieces: Iterable[Piece]) -> str:
    """The literal text among the pieces, joined."""
    return "".join(piece.text for piece in pieces if piece.kind == "text")


def text_length(pieces: Iterable[Piece]) -> int:
    """The characters of literal text among the pieces."""
    return sum(len(piece.text) for piece in pieces if piece.kind == "text")


def has_kind(pieces: Iterable[Piece], kind: PieceKind) -> bool:
    return any(piece.kind == kind for piece in pieces)


def is_input(piece: Piece) -> bool:
    return piece.hole is not None and piece.hole.rule == INPUT_RULE


def has_content(pieces: Iterable[Piece]) -> bool:
    """Whether there is literal text or a changing value, and so anything to check."""
    return any(piece.kind == "text" or piece.hole for piece in pieces)


def is_conversation(pieces: Sequence[Piece]) -> bool:
    """Whether a path has a history that is seen, or very likely, to grow. A mere list may be one question."""
    histories = [at for at, piece in enumerate(pieces) if piece.kind == "history"]
    if not histories:
        return False
    has_tools = any(piece.part == "tools" for piece in pieces)
    is_continued = any(piece.part == "user" for piece in pieces[histories[-1] :])
    return has_tools or is_continued or any(pieces[at].grows_here for at in histories)


def newest_message(pieces: Sequence[Piece]) -> int:
    """The index of the first piece of the newest turn. What is ahead of it could be sent again unchanged."""
    start = len(pieces)
    opening = next((i for i, piece in enumerate(pieces) if piece.part in ("user", "history")), len(pieces))
    for index in reversed(range(len(pieces))):
        piece = pieces[index]
        if piece.is_earlier_turns:
            break
        if piece.part in SHARED_PARTS and index < opening:
            break
        if start < len(pieces) and pieces[start].part == "user" and piece.part == "assistant":
            break
        start = index
    return start
