"""Looking things up in a parsed data file, and lowering the templates that it holds."""

from collections.abc import Iterator

from msgspec import Struct

from prefixlint.catalog.layouts import Dialect
from prefixlint.source import ir
from prefixlint.source.ir import Body
from prefixlint.source.syntax import constant_text
from prefixlint.templates.dialects import lower_template
from prefixlint.templates.messages import HISTORY, MESSAGE_ROLES, PromptMessage, lower_guessed
from prefixlint.templates.output import canonical_role, write
from prefixlint.templates.source import Lines, Locate


def fields(node: ir.Expr | None) -> dict[str, ir.Expr]:
    """The entries of a mapping. Empty for any other node."""
    entries = node.entries if isinstance(node, ir.DictDisplay) else ()
    return {str(key.value): value for key, value in entries if isinstance(key, ir.Constant)}


def items(node: ir.Expr | None) -> tuple[ir.Expr, ...]:
    return node.items if isinstance(node, ir.Display) else ()


def at(node: ir.Expr | None, *keys: str) -> ir.Expr | None:
    """The value under a path of keys, or None."""
    for key in keys:
        node = fields(node).get(key)
    return node


def string(node: ir.Expr | None) -> str:
    return constant_text(node) or ""


def model_in(node: ir.Expr | None) -> str | None:
    """The model that a mapping names, unless it defers to the environment."""
    paths = (
        *(("model",), ("model", "id"), ("model", "name"), ("model", "configuration", "name")),
        *(("llm",), ("llm", "model"), ("model_id",), ("ai_model_id",), ("model_name",)),
    )
    named = (string(at(node, *path)) for path in paths)
    return next((name for name in named if name and "{" not in name and "$" not in name), None)


class Document(Struct, frozen=True):
    lines: Lines
    outer: Locate | None = None
    """For data that is embedded in a string of another file, locates the text of that string."""

    def locator(self, node: ir.Expr) -> Locate:
        inner = self.lines.inside(node.site, string(node))
        if (outer := self.outer) is None:
            return inner
        return lambda start, end: outer(*self.lines.span(inner(start, end)))

    def lower(self, node: ir.Expr | None, dialect: Dialect | None) -> Body:
        """Lower a string, or a list of strings or content blocks. If `dialect` is None, it is guessed."""
        return tuple(self._lowered(node, dialect))

    def _lowered(self, node: ir.Expr | None, dialect: Dialect | None) -> Iterator[ir.Stmt]:
        for index, item in enumerate(items(node) or (node,)):
            part = at(item, "text") or item
            if part is None or not (text := string(part)):
                continue
            if index and part is item:
                yield write(ir.Constant(self.locator(part)(0, 0), "\n\n"))
            locate = self.locator(part)
            yield from lower_template(text, dialect, locate) if dialect else lower_guessed(text, locate)

    def chat(self, node: ir.Expr | None, dialect: Dialect | None) -> tuple[PromptMessage, ...]:
        """A list of `role` and `content` mappings. Empty if `node` is something else."""
        messages = []
        for item in items(node):
            role = canonical_role(string(at(item, "role")))
            if role == "placeholder":
                messages.append(HISTORY)
            elif role in (*MESSAGE_ROLES, "tool") and (content := at(item, "content")):
                messages.append(
                    PromptMessage("user" if role == "tool" else role, self.lower(content, dialect))
                )
        return tuple(messages)
