"""What `--fix` would do about a finding, in a form that an editor or a coding agent can act on."""

from msgspec import Struct

from prefixlint.model.site import Site


class Replacement(Struct, frozen=True):
    site: Site
    """Empty for an insertion."""
    text: str


class Remedy(Struct, frozen=True):
    """A proposed fix, or the reason why there is none."""

    edits: tuple[Replacement, ...] = ()
    """In source order, for the files as they are now. Those of an unsafe fix are given once it was tried."""
    summary: str = ""
    """What the fix does: `sort the set`. Empty if there is none."""
    safe: bool = False
    reason: str = ""
    """Why the fix is unsafe, or why there is none."""
    move_to: Site | None = None
    """For a value that should be moved, the newest user message, or else the call that sends it."""

    @property
    def phrase(self) -> str:
        if not self.summary:
            return f"none, since {self.reason}"
        if self.safe:
            return f"{self.summary} (--fix)"
        return f"{self.summary} (--fix --unsafe-fixes{self.reason and f', since {self.reason}'})"
