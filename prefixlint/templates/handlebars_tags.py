"""Splits a Handlebars or Mustache template into fixed text and tags, with whitespace control applied."""

import re
from collections.abc import Iterator

from msgspec import Struct

from prefixlint.templates.source import Locate, TemplateError

_TAG = re.compile(
    r"""\{\{(?P<left>~)?(?:
        (?P<comment>!--.*?--|!(?!--).*?)
      | \{(?P<unescaped>[^{}]*+)\}
      | (?P<kind>\#>|\#\*|[#^/>&]|\s*+else(?![^\s~}]))?(?P<code>(?:"[^"]*+"|'[^']*+'|[^{}~"'])*+)
    )(?P<right>~)?\}\}""",
    re.DOTALL | re.VERBOSE,
)
_RAW_BLOCK = re.compile(r"\{\{\{\{\s*+(\w++)\s*+\}\}\}\}")
_REST_OF_LINE = re.compile(r"[ \t]*+(?:\r?\n|\Z)")
_SPACE = re.compile(r"\s*")


class Token(Struct, frozen=True):
    kind: str
    """`text`, `slot`, `else`, or the sign that opens the tag."""
    start: int
    end: int
    code: str = ""


def split_tags(text: str, locate: Locate) -> Iterator[Token]:
    done = cursor = 0
    while (start := text.find("{{", cursor)) >= 0:
        if text.endswith("\\", done, start):
            yield Token("text", done, start - 1)
            escaped = not text.endswith("\\\\", done, start)
            done = start
            if escaped:
                cursor = start + 2
                continue
        if (raw := _RAW_BLOCK.match(text, start)) and (end := text.find("{{{{/", raw.end())) >= 0:
            yield from (Token("text", done, start), Token("text", raw.end(), end))
            done = cursor = min(end + len(raw[1]) + len("{{{{/}}}}"), len(text))
            continue
        tag = _TAG.match(text, start)
        if not tag:
            raise TemplateError(f"line {locate(start, start).line}: a tag is malformed or not closed")
        kind = "!" if tag["comment"] else (tag["kind"] or "&").strip().replace("&", "slot")
        before, after = _trimmed(text, done, tag, may_stand_alone=kind != "slot")
        yield Token("text", done, before)
        if kind != "!":
            yield Token(kind, start, tag.end(), (tag["unescaped"] or tag["code"] or "").strip())
        done = cursor = after
    yield Token("text", done, len(text))


def _trimmed(text: str, done: int, tag: re.Match[str], *, may_stand_alone: bool) -> tuple[int, int]:
    """Where the text before the tag ends, and where the text after it starts."""
    before, after = tag.span()
    if may_stand_alone and (rest := _REST_OF_LINE.match(text, after)):
        margin = before
        while margin and text[margin - 1] in " \t":
            margin -= 1
        if margin == 0 or text[margin - 1] == "\n":
            before, after = max(margin, done), rest.end()
    if tag["left"]:
        before = done + len(text[done:before].rstrip())
    if tag["right"] and (space := _SPACE.match(text, after)):
        after = space.end()
    return before, after
