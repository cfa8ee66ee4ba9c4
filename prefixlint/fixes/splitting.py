"""Cutting one text into two content blocks, with a cache marker behind the first. No character changes."""

import re

import libcst as cst

from prefixlint.fixes import layout, variables
from prefixlint.fixes.code import Code
from prefixlint.fixes.edits import Edit
from prefixlint.fixes.syntax import is_sum, key_of, literal, spelling
from prefixlint.model.caching import MarkerKey

_LAST_LINE = re.compile(r"(?s)(?:.*(?:\n|(?<!\\)\\n))?(?P<line>.*)")


def split_at(code: Code, call: cst.Call, value: cst.CSTNode, key: MarkerKey, marker: str) -> tuple[Edit, ...]:
    """The edits that start a new block at `value`. Empty unless the text goes straight into the call."""
    text = _whole_text(code, value)
    holder = text and _holder(code, text)
    if text is None or holder is None or variables.unit(code, holder) is not variables.unit(code, call):
        return ()
    is_responses = ".responses." in spelling(call.func)
    start = (
        '{"text": '
        if key == "cachePoint"
        else f'{{"type": "{"input_text" if is_responses else "text"}", "text": '
    )
    end = f'}}, {{"{key}": {marker}}}' if key == "cachePoint" else f', "{key}": {marker}}}'

    def quoted(source: str) -> str:
        return layout.quoted_like(code, call, source)

    # Only OpenAI accepts an empty block.
    cut = _cut(code, text, value, quoted(f"{end}, {start}"), may_be_empty=key == "prompt_cache_breakpoint")
    if cut is None or text.lpar:
        return ()
    name = key_of(holder)
    if name == "text":
        return (cut,) if _ends_a_plain_block(code, holder, text, key) else ()
    if name in ("content", "system") and key != "cachePoint":
        return (cut, *code.wrap(text, quoted(f"[{start}"), "}]"))
    if name == "input" and is_responses:
        return (cut, *code.wrap(text, quoted(f'[{{"role": "user", "content": [{start}'), "}]}]"))
    return ()


def _whole_text(code: Code, value: cst.CSTNode) -> cst.BaseExpression | None:
    """The f-string or the sum of texts that the value stands in."""
    text: cst.BaseExpression | None = None
    for node in code.ancestors(value):
        if isinstance(node, cst.FormattedString) or is_sum(node):
            text = node
        elif text is not None or isinstance(node, cst.BaseStatement | cst.Dict | cst.List):
            break
    return text


def _holder(code: Code, text: cst.CSTNode) -> cst.CSTNode | None:
    """The argument or dict entry that takes the text, directly or from a variable with no other use."""
    if variable := variables.assigned_to(code, text):
        reads = variables.reads(code, variable)
        if len(reads) != 1 or not isinstance(code.parent(text), cst.Assign):
            return None
        text = reads[0]
    holder = code.parent(text)
    return holder if isinstance(holder, cst.Arg | cst.DictElement) and holder.value is text else None


def _ends_a_plain_block(code: Code, holder: cst.CSTNode, text: cst.CSTNode, key: MarkerKey) -> bool:
    block = code.parent(holder)
    keys = [key_of(member) for member in layout.members(block)]
    is_listed = isinstance(code.parent(code.parent(block)), cst.List)
    is_plain = keys in (["text"], ["type", "text"], ["type", "text", key])
    return code.parent(text) is holder and is_listed and is_plain


def _cut(
    code: Code, text: cst.BaseExpression, value: cst.CSTNode, joint: str, *, may_be_empty: bool
) -> Edit | None:
    """The edit that puts `joint` ahead of a value's line, so that a label such as `Q:` stays with it."""
    around = (value, *code.ancestors(value))
    around = around[: around.index(text) + 1]
    if any(is_sum(node) and node.lpar for node in around):
        return None
    string = next((node for node in reversed(around) if isinstance(node, cst.FormattedString)), None)
    if string is None or string.lpar:
        operands = _operands(text)
        index = next(index for index, operand in enumerate(operands) if operand in around)
        index -= index > 1 and bool((literal(operands[index - 1]) or "").strip())
        has_words = any((literal(operand) or "").strip() for operand in operands[index:])
        if not index or not (has_words or may_be_empty):
            return None
        gap = code.outer_span(operands[index - 1])[1], code.outer_span(operands[index])[0]
        return None if "#" in code.home(text).text[slice(*gap)] else code.edit(text, gap, joint)
    index = next(index for index, part in enumerate(string.parts) if part in around)
    before = string.parts[index - 1] if index else None
    found = _LAST_LINE.fullmatch(before.value) if isinstance(before, cst.FormattedStringText) else None
    has_lines = found is not None and found.start("line") > 0 and "r" not in string.prefix
    label = found["line"] if found and has_lines else ""
    rest = [part.value for part in string.parts[index:] if isinstance(part, cst.FormattedStringText)]
    has_words = bool(re.sub(r"\\[nt]|\s", "", "".join((label, *rest))))
    at = code.span(string.parts[index])[0] - len(label)
    # A quote at the cut would run into the one that closes the first text.
    is_clean = code.home(text).text[at - 1] not in "\"'\\"
    if not is_clean or not (has_words or may_be_empty):
        return None
    return code.edit(text, (at, at), f"{string.end}{joint}{string.start}")


def _operands(node: cst.BaseExpression) -> list[cst.BaseExpression]:
    if is_sum(node) and not node.lpar:
        return [*_operands(node.left), node.right]
    return [node]
