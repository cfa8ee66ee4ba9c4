"""The evidence on one changing value in one request."""

import re

from prefixlint.checks.stranding import Stranding, changes_each_turn
from prefixlint.model.request import BEYOND_BUDGET, JSON_PARTS, Anchor, Hole, Piece, Request

DIRECT, NEAR = 2, 4
"""Steps between where a value is made and where it is sent, up to which a trail is direct, and short."""

# The sources that a doubt singles out, by their `what` in `rules/`.
LISTING = "the order of a directory listing"
MCP_TOOLS = "the order of an MCP server's tools"
TEMPORARY_PATH = "a temporary path"
PROFILE = "the user's profile"
NAMED_STEPS = ("a step counter", "the current step")

_ANNOUNCES_THE_TIME = re.compile(
    r"(?i)(?:\b(?:current|today's|present)[\w /&()]{0,20}(?:date|time)"
    r"|\b(?:time|it) is\b|当前(?:日期|时间)|现在是)[^\n]{0,24}\s*$"
)
_INSTRUCTIONS = re.compile(r"(?i)prompt|instruct|persona|skill|guid|rules")


class Case:
    def __init__(self, behind: Stranding, hole: Hole) -> None:
        self.behind, self.hole, self.piece, self.rule = behind, hole, behind.piece, hole.rule
        self.anchor = behind.request.anchor
        self.steps = len({*hole.via, *self.piece.via})
        self.conditions = _guards(self.piece, behind.request)
        self.each_turn = changes_each_turn(hole)
        self.in_json = self.piece.part in JSON_PARTS

    @property
    def is_weak(self) -> bool:
        """The messages around the text are not seen."""
        return self.anchor < Anchor.MESSAGES

    @property
    def is_only_named(self) -> bool:
        """Nothing but a name says that the text is a prompt."""
        return self.anchor <= Anchor.NAME

    @property
    def is_plain(self) -> bool:
        """The messages are seen, and the value goes straight into them."""
        return not self.is_weak and self.steps <= DIRECT and self.conditions <= 1

    @property
    def is_unsure(self) -> bool:
        """The value was seen, and then went through code that was not read."""
        return self.hole.confidence != "high" and not self.hole.guessed

    @property
    def is_announced(self) -> bool:
        """The words ahead of a clock say that it is the time, so it did not stray there."""
        if self.rule != "clock-in-prefix":
            return False
        words = "".join(other.text for other in self.behind.before[-4:] if other.kind == "text")
        return _ANNOUNCES_THE_TIME.search(words[-80:]) is not None

    @property
    def has_unseen_instructions(self) -> bool:
        """Part of the system text is not seen, and is more likely a long section than a short value."""
        pieces = self.behind.request.pieces
        unseen = (one.text for one in pieces if one.kind in ("unknown", "fixed") and one.part == "system")
        return any(
            text.endswith(BEYOND_BUDGET) or _INSTRUCTIONS.search(text.partition(":")[0]) for text in unseen
        )

    @property
    def is_meant_for_a_long_prompt(self) -> bool:
        return (self.is_announced or self.rule == "retrieval-in-prefix") and self.has_unseen_instructions

    @property
    def opening_kind(self) -> str:
        return next(other.kind for other in self.behind.pieces if other.kind != "fork")

    def strands_less_than(self, tokens: int) -> bool:
        """Whatever is in the tools strands the whole request."""
        return self.behind.stranded < tokens and not self.in_json


def _guards(piece: Piece, request: Request) -> int:
    """The conditions that decide whether a value is sent, and not only what is sent around it."""
    if not piece.path:
        return 0
    uses = (other for other in request.pieces if other.site == piece.site and other.hole == piece.hole)
    arms = {step for other in uses for step in other.path}
    return sum(any((fork, arm) not in arms for arm in range(request.forks[fork])) for fork, _ in piece.path)
