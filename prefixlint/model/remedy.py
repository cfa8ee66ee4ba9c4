"""What `--fix` would do about a finding, in a form that an editor or a coding agent can act on."""

from msgspec import Struct

from prefixlint.model.site import Site


class Replacement(Struct, frozen=True):
    site: Site
    """Empty for an insertion."""
    text: str


class Remedy(Struct, frozen=True):
    """Either edits, or the reason why there are none."""

    edits: tuple[Replacement, ...] = ()
    """They do not overlap, are in source order, and all refer to the files as they are now."""
    summary: str = ""
    """What the edits do: `sort the set`."""
    safe: bool = False
    reason: str = ""
    """Why the edits are unsafe, or why there are none."""
    move_to: Site | None = None
    """For a value that should be moved, the newest user message, or else the call that sends it."""

    @property
    def phrase(self) -> str:
        if not self.edits:
            return f"none, since {self.reason}"
        if self.safe:
            return f"{self.summary} (--fix)"
        return f"{self.summary} (--fix --unsafe-fixes{self.reason and f', since {self.reason}'})"
