"""`sort_keys=True` on a dump."""

import re
from collections.abc import Iterator

import libcst as cst

from prefixlint.fixes import layout, variables
from prefixlint.fixes.code import Code, sites
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.fixes.syntax import key_of, spelling
from prefixlint.model.report import Finding

_DUMPS = ("json.dumps", "simplejson.dumps", "ujson.dumps", "yaml.dump", "yaml.safe_dump")
_TOOL_CALL = re.compile(r"arguments|\bargs\b|tool_?(?:call|use|input|args)|\.input\b", re.IGNORECASE)


def sort_keys(code: Code, finding: Finding) -> Iterator[Fix]:
    nodes = map(code.at, sites(finding, "made", "via"))
    calls = [n for n in nodes if isinstance(n, cst.Call) and variables.dotted(code, n.func) in _DUMPS]
    edits = [_with_sorted_keys(code, call) for call in calls]
    if edits and all(edits):
        yield Fix(tuple(filter(None, edits)), "sort the keys")
    elif edits:
        raise Refusal("the dump may be a tool call's arguments, or its options are not written out")


def _with_sorted_keys(code: Code, call: cst.Call) -> Edit | None:
    if not call.args or any(each.star for each in call.args):
        return None
    # A replayed call must be sent as the model wrote it, or the history no longer matches.
    holder = key_of(code.parent(call)) or spelling(variables.assigned_to(code, call))
    if _TOOL_CALL.search(f"{holder} {code.text(call.args[0].value)}"):
        return None
    option = variables.entry(code, call, "sort_keys")
    if option is None:
        return layout.add_last(code, call, "sort_keys=True")
    return code.replace(option, "True") if spelling(option) == "False" else None
