"""Hands one stretch of a file to LibCST and returns it lowered. Importing this module imports LibCST."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import libcst as cst

from prefixlint.source import ir
from prefixlint.source.complexity import check_depth, check_size
from prefixlint.source.mask import header_end
from prefixlint.source.outline import Span, indentation
from prefixlint.source.repair import repaired
from prefixlint.source.source import Refused, Source
from prefixlint.source.statements import Lowering

T = TypeVar("T")

_REJECTIONS = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, AttributeError)
"""The last comes from LibCST's own validation of a line break after `async`."""

_DEEP_STACK_BYTES = 128 * 1024 * 1024
"""Several times what LibCST needs at the limits. Only the pages that are touched cost memory."""


def lower_statements(source: Source, mask: str, start: int, end: int, *, indented: bool) -> ir.Body:
    def lower() -> ir.Body:
        return Lowering(source, mask, start).block(_parse(source, mask, start, end, indented))

    return _guarded(lower, mask, start, end)


def lower_class_header(
    source: Source, mask: str, span: Span, docstring: ir.Constant | None, *, indented: bool
) -> ir.Class:
    end = header_end(mask, span.keyword, span.end)

    def lower() -> ir.Class:
        node = _parse(source, mask, span.start, end, indented, body=" pass").body[0]
        _, decorators, bases = Lowering(source, mask, span.start).class_header(node)
        return ir.Class(source.site(span.keyword, span.end), span.name, bases, (), decorators, docstring)

    return _guarded(lower, mask, span.start, end)


def _guarded(lower: Callable[[], T], mask: str, start: int, end: int) -> T:
    """Run `lower` within the size limits, on a larger stack if needed. Failures are raised as `Refused`."""
    check_size(mask, start, end)
    try:
        if not check_depth(mask, start, end):
            try:
                return lower()
            except RecursionError:
                pass  # The result must not depend on how deep the caller already is.
        return _on_fresh_stack(lower)
    except RecursionError:
        raise Refused("an expression is nested too deeply", start) from None
    except (ValueError, LookupError, StopIteration) as error:
        # LibCST accepts some invalid code, whose tokens the cursor then fails to find.
        raise Refused("syntax error", start) from error


def _on_fresh_stack(lower: Callable[[], T]) -> T:
    usual = threading.stack_size(_DEEP_STACK_BYTES)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(lower).result()
    finally:
        threading.stack_size(usual)


def _parse(source: Source, mask: str, start: int, end: int, indented: bool, body: str = "") -> Any:
    """Parse a stretch of the file. Returns the LibCST module or, for indented code, the block."""
    opening = ""
    if indented:
        indent = indentation(mask, start)
        opening = "if 1:\n" + (indent if indent.isspace() else " ")
    text = f"{opening}{source.text[start:end]}{body}\n"
    try:
        try:
            module = cst.parse_module(text)
        except _REJECTIONS:
            second = repaired(text, f"{opening}{mask[start:end]}{body}\n")
            if second == text:
                raise
            module = cst.parse_module(second)
    except cst.ParserSyntaxError as error:
        line = source.text.count("\n", 0, start) + error.raw_line - indented
        offset = source.line_starts[min(max(line - 1, 0), len(source.line_starts) - 1)]
        raise Refused("syntax error", min(max(offset, start), end)) from error
    except _REJECTIONS as error:
        raise Refused("syntax error", start) from error
    if not indented:
        return module
    if len(module.body) > 1:
        raise Refused("syntax error: unexpected indentation", start)
    return cst.ensure_type(module.body[0], cst.If).body
