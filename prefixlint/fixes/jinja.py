"""`|sort` on a set that a Jinja file loops over or joins."""

import re
from collections.abc import Iterator

import libcst as cst

from prefixlint.fixes import variables
from prefixlint.fixes.code import Code, sites
from prefixlint.fixes.edits import Edit, Fix
from prefixlint.fixes.kinds import Kind, either, kind_of
from prefixlint.fixes.ordering import UNORDERED, Passes
from prefixlint.fixes.syntax import key_of, literal
from prefixlint.model.report import Finding
from prefixlint.templates.dialects import guess_dialect

_NAME = r"(?P<name>[^\W\d]\w*)"
_LOOP = re.compile(rf"\{{%[-+]?\s*for\s+\w+\s+in\s+{_NAME}(?=\s*[-+]?%\}}|\s+if\b)")
_JOIN = re.compile(rf"\{{\{{[-+]?\s*{_NAME}(?=(?P<gap> ?)\|\s*join\b)")
_INERT = re.compile(r"\{#.*?(?:#\}|\Z)|\{%[-+]?\s*raw\b.*?(?:endraw\s*[-+]?%\}|\Z)", re.DOTALL)


def sort_in_template(code: Code, finding: Finding) -> Iterator[Fix]:
    for path in dict.fromkeys(site.path for site in sites(finding, "placed", "via")):
        # Nunjucks has the same syntax, but its `sort` takes other arguments.
        text = "" if path.endswith((".py", ".ipynb", ".njk")) else code.project.read_text(path) or ""
        if guess_dialect(path, text) != "jinja":
            continue
        live = _INERT.sub(lambda found: " " * len(found[0]), text)
        passes = [*_LOOP.finditer(live), *_JOIN.finditer(live)]
        for name in dict.fromkeys(found["name"] for found in passes):
            values = _passed_as(code, name)
            kind = either([kind_of(code, value) for value in values])
            is_rebound = re.search(
                rf"\{{%[-+]?\s*(?:set|with|macro\s+\w+\(|for)[\w\s,]*?\b{name}\s*(?:[=,)]|in\b)", live
            )
            if is_rebound or not any(code.overlaps(each, sites(finding, "made")) for each in kind.origins):
                continue
            if kind.shape not in UNORDERED or kind.member not in ("str", "path"):
                continue
            # By default the filter ignores case, which leaves "a" and "A" in the order that they came in.
            is_plain = all(_differ_in_more_than_case(code, value) for value in values)
            call = "sort" if is_plain else "sort(case_sensitive=true)"
            edits = []
            for found in (each for each in passes if each["name"] == name):
                gap = found.groupdict().get("gap", "")
                edits.append(Edit(path, found.end(), found.end(), f"{gap}|{gap}{call}"))
            doubt = _doubt(code, kind, values, name, live, len(edits))
            yield Fix(tuple(edits), "sort it in the template", not doubt, doubt)


def _doubt(code: Code, kind: Kind, values: list[cst.CSTNode], name: str, template: str, sorted_: int) -> str:
    """Why sorting in the template is not proved safe. Empty if it is."""
    if kind.is_declared:
        return "only an annotation says that it is a set of strings"
    others = Passes(code, list(kind.origins))
    is_alone = len(values) == 1 and not (others.iterated or others.printed or set(others.blocked) - {*values})
    tags = " ".join(re.findall(r"(?s)\{[{%].*?(?:[%}]\}|\Z)", template))
    tests = len(re.findall(rf"\bif\s+(?:not\s+)?{name}\s*[-+]?%", tags))
    is_whole = len(re.findall(rf"\b{name}\b", tags)) == sorted_ + tests
    is_closed = not re.search(r"\b(?:include|extends|import)\b", tags)
    return "" if is_alone and is_whole and is_closed else "other code may depend on the same order"


def _passed_as(code: Code, name: str) -> list[cst.CSTNode]:
    """Every value that the project gives this name in a call or a dict, since any may reach the template."""
    values: list[cst.CSTNode] = []
    passed = re.compile(rf"""[(,]\s*(?P<keyword>{name})\s*=|(?P<key>["']{name}["'])\s*:""")
    for path in code.project.mentioning(name):
        for found in passed.finditer(code.text_of(path)):
            holder = code.parent(code.between(path, *found.span(found.lastgroup or 0)))
            if isinstance(holder, cst.Arg | cst.DictElement) and key_of(holder) == name:
                values.append(holder.value)
    return values


def _differ_in_more_than_case(code: Code, value: cst.CSTNode) -> bool:
    written = variables.value_of(code, value)
    if not isinstance(written, cst.Set) or any(
        code.method_called_on(n) for n in variables.reads(code, value)
    ):
        return False
    members = [literal(each.value) for each in written.elements]
    return len({member.lower() for member in members if member is not None}) == len(members)
