"""A stretch of a source file."""

from msgspec import Struct


class Site(Struct, frozen=True, order=True, array_like=True, gc=False, cache_hash=True):
    """Lines and columns start at 1 and count characters. `end_column` is one past the last character."""

    path: str
    """Relative to the project root, with `/`."""
    line: int
    column: int
    end_line: int
    end_column: int
    cell: int = 0
    """In a notebook, the cell's number from 1, and lines count within it. Elsewhere 0."""

    def holds(self, other: "Site") -> bool:
        """Whether `other` lies within this stretch."""
        starts_inside = (self.line, self.column) <= (other.line, other.column)
        ends_inside = (other.end_line, other.end_column) <= (self.end_line, self.end_column)
        return starts_inside and ends_inside and (self.path, self.cell) == (other.path, other.cell)
