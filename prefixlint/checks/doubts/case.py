"""The evidence on one changing value in one request."""

from prefixlint.checks.stranding import Stranding, changes_each_turn
from prefixlint.model.request import JSON_PARTS, Anchor, Hole

DIRECT, NEAR = 2, 4
"""Steps between where a value is made and where it is sent, up to which a trail is direct, and short."""

# The sources that a doubt singles out, by their `what` in `rules/`.
LISTING = "the order of a directory listing"
MCP_TOOLS = "the order of an MCP server's tools"
TEMPORARY_PATH = "a temporary path"
PROFILE = "the user's profile"
NAMED_STEPS = ("a step counter", "the current step")


class Case:
    def __init__(self, behind: Stranding, hole: Hole) -> None:
        self.behind, self.hole, self.piece, self.rule = behind, hole, behind.piece, hole.rule
        self.anchor = behind.request.anchor
        self.steps = len({*hole.via, *self.piece.via})
        self.conditions = len(self.piece.path)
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
    def opening_kind(self) -> str:
        return next(other.kind for other in self.behind.pieces if other.kind != "fork")

    def strands_less_than(self, tokens: int) -> bool:
        """Whatever is in the tools strands the whole request."""
        return self.behind.stranded < tokens and not self.in_json
