"""Tables of plain text, and exact numbers in them."""

from collections.abc import Container, Sequence
from decimal import Decimal

from prefixlint.report.escaping import visible
from prefixlint.report.terminal import width


def aligned(rows: Sequence[Sequence[str]], *, right: Container[int] = ()) -> list[str]:
    """Rows of equal length, two spaces apart. `right` holds the columns of numbers."""
    cells = [[visible(cell) for cell in row] for row in rows]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]

    def padded(index: int, cell: str) -> str:
        space = " " * (widths[index] - width(cell))
        return space + cell if index in right else cell + space

    return ["  ".join(padded(index, cell) for index, cell in enumerate(row)).rstrip() for row in cells]


def exact(number: Decimal) -> str:
    """The number with no exponent and no trailing zeros."""
    return f"{number.normalize():,f}"
