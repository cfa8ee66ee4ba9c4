"""A Jupyter notebook as one Python source: its code cells in order, without IPython's own syntax."""

from __future__ import annotations

import re

import msgspec

from prefixlint.source.limits import MAX_SOURCE_BYTES
from prefixlint.source.mask import check_brackets, mask_code, string_end
from prefixlint.source.source import Refused, Source

_FIRST_INDENT = re.compile(r"\n*([ \t]+)")
_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_PYTHON_CELL_MAGICS = frozenset({"time", "timeit", "capture", "prun", "python", "python3"})
_MAGIC_LINE = re.compile(
    r"(?P<indent>[ \t]*)(?:(?P<target>\w[\w., ]*=) *[%!]|[%!?]|[\w.*]+\?{1,2}[ \t]*$"
    r"|(?:pip3?|conda|cd|ls) +[\w~/-](?!=))(?:\\\n|.)*",
    re.MULTILINE,
)
_LINE_STRUCTURE = re.compile(r"""#.*|\\\n|["'()\[\]{}\n]""")


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str] = ""


class _Kernel(msgspec.Struct):
    language: str = "python"


class _Metadata(msgspec.Struct):
    kernelspec: _Kernel | None = None


class _Notebook(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Metadata | None = None


def notebook_source(path: str, data: bytes) -> tuple[Source, list[str]]:
    """The code, and the reason for each cell that was left out. Cells count from 1, Markdown included."""
    try:
        notebook = msgspec.json.decode(data.decode("utf-8-sig"), type=_Notebook)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refused(f"not a Jupyter notebook of format 4: {error}") from error
    kernel = notebook.metadata and notebook.metadata.kernelspec
    if kernel and "python" not in kernel.language.lower():
        return Source(path, ""), []
    code, written, cells, problems = [], [], [], []
    lines = size = 0
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type != "code":
            continue
        text = re.sub(r"\r\n?", "\n", "".join(cell.source)) + "\n"
        if indent := _FIRST_INDENT.match(text):
            # IPython does this too, for code that was pasted from inside a block.
            text = "\n".join(line.removeprefix(indent[1]) for line in text.split("\n"))
        if (size := size + len(text)) > MAX_SOURCE_BYTES:
            raise Refused(f"more than {MAX_SOURCE_BYTES:,} bytes of code")
        try:
            code.append(_python_of(text))
        except Refused as refusal:
            # A notebook runs cell by cell, so the other cells still count.
            problems.append(f"{refusal.reason} (cell {number})")
            code.append("\n" * text.count("\n"))
        written.append(text)
        cells.append((lines, number))
        lines += text.count("\n")
    return Source(path, "".join(code), tuple(cells), "".join(written)), problems


def _python_of(cell: str) -> str:
    """The same lines, with each magic or shell line replaced by code that does nothing."""
    if (magic := _CELL_MAGIC.match(cell)) and magic[1] not in _PYTHON_CELL_MAGICS:
        return "\n" * cell.count("\n")
    if "\0" in cell:
        raise Refused("syntax error: a null character")
    pieces = []
    position = 0
    while position < len(cell):
        if line := _MAGIC_LINE.match(cell, position):
            stand_in = f"{line['target']} ..." if line["target"] else "pass"
            pieces.append(line["indent"] + stand_in + "\n" * line[0].count("\n"))
            end = line.end()
        else:
            end = _logical_line_end(cell, position)
            pieces.append(cell[position:end])
        position = end
    python = "".join(pieces)
    check_brackets(mask_code(python), 0, len(python))
    return python


def _logical_line_end(cell: str, position: int) -> int:
    depth = 0
    while found := _LINE_STRUCTURE.search(cell, position):
        token = found[0]
        position = string_end(cell, found.start()) if token in "\"'" else found.end()
        depth += (token in "([{") - (token in ")]}")
        if token == "\n" and depth <= 0:
            return position
    return len(cell)
