"""Sorting a set or a directory listing where it is iterated, so that a set stays a set for all other code.

Two passes over one set agree in their order, and programs rely on that: a header and its rows, a numbered
menu and the choice from it. So every pass in the project is sorted alike, and the fix is safe only if each
other use is seen not to depend on the order.
"""

from collections.abc import Iterator

import libcst as cst

from prefixlint.fixes import flows, passes, variables
from prefixlint.fixes.code import Code, sites, walk
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.fixes.kinds import Kind, either, kind_of
from prefixlint.fixes.syntax import is_logged
from prefixlint.model.report import Finding

UNORDERED = ("set", "listing")
_RETURN_LISTS = ("os.listdir", "glob.glob")
_BY_NAME, _BY_TEXT = ", key=lambda entry: entry.name", ", key=str"


def sort_members(code: Code, finding: Finding) -> Iterator[Fix]:
    origins = origins_of(code, finding)
    if not origins:
        raise Refusal("the value is not seen to be a set or a directory listing")
    every = frozenset(twin for origin in origins for twin in passes.twins(code, origin))
    found = code.kept(every, lambda: Passes(code, code.in_order(every)))
    trail = sites(finding, "made", "placed", "via")
    if blocked := next((each for each in found.blocked if code.overlaps(each, trail)), None):
        raise Refusal(found.blocked[blocked])
    yield code.kept(found, lambda: _fix(code, found, kind_of(code, origins[0])))


def _fix(code: Code, found: "Passes", kind: Kind) -> Fix:
    printed = (
        f"it is printed whole at {code.where(each)}, and its braces become brackets" for each in found.printed
    )
    doubts, uses = [*found.doubts, *printed], [*found.iterated, *found.printed]
    if not uses and not found.lists:
        raise Refusal(doubts[0] if doubts else "it is not iterated in Python code")
    edits = [edit for each in found.lists for edit in _wrapped(code, each, "")]
    edits += _sorting(code, uses, doubts) if uses else []
    summary = "sort the listing" if kind.shape == "listing" else "sort the set"
    return Fix(tuple(edits), summary, not doubts, doubts[0] if doubts else "")


def origins_of(code: Code, finding: Finding) -> list[cst.CSTNode]:
    """The expressions that make the unordered value of a finding."""
    for role in ("made", "via", "placed"):
        for node in filter(None, map(code.at, sites(finding, role))):
            declared = code.enclosing(node, cst.Param) or code.parent(code.enclosing(node, cst.Annotation))
            node = getattr(declared, "name", None) or getattr(declared, "target", node)
            for each in (node, *(inner for inner, _ in walk(node))):
                if passes.is_value(code, each) and (kind := kind_of(code, each)).shape in UNORDERED:
                    return code.in_order(kind.origins)
    return []


class Passes:
    """All that the project does with some sets or listings, and with those that share their order."""

    def __init__(self, code: Code, origins: list[cst.CSTNode]) -> None:
        self._code = code
        self.lists: list[cst.CSTNode] = []
        """Calls that return a new list, which is sorted once, where it is made."""
        self.iterated: list[cst.CSTNode] = []
        self.printed: list[cst.CSTNode] = []
        self.blocked: dict[cst.CSTNode, str] = {}
        """Uses that may depend on the order and cannot be sorted, each with the reason."""
        self.doubts: list[str] = []
        self._origins, self._known = list(origins), set(origins)
        seen: set[cst.CSTNode] = set()
        for origin in self._origins:
            self._add_origins(passes.twins(code, origin))
            if isinstance(origin, cst.Call) and variables.dotted(code, origin.func) in _RETURN_LISTS:
                self.lists += [] if passes.ignores_order(code, origin) else [origin]
                continue
            uses = self._uses(origin)
            for use in (each for each in uses if each not in seen):
                self._note(use, is_only_use=len(uses) == 1)
            seen.update(uses)
        self.doubts += self.blocked.values()

    def _add_origins(self, nodes: list[cst.CSTNode]) -> None:
        self._origins += [each for each in nodes if each not in self._known]
        self._known.update(nodes)

    def _uses(self, origin: cst.CSTNode) -> list[cst.CSTNode]:
        code = self._code

        def stops(node: cst.CSTNode) -> bool:
            # `sorted` around an argument leaves the helper as it is for its other callers.
            return bool(passes.in_helper(code, node)) and not self._obstacle(node)

        is_variable = isinstance(origin, cst.Name | cst.Attribute)
        starts = variables.reads(code, origin) if is_variable else [origin]
        return list(dict.fromkeys(use for start in starts for use in flows.uses(code, start, stops)))

    def _obstacle(self, node: cst.CSTNode) -> str:
        """Why `sorted` cannot stand around a use."""
        code, kind = self._code, kind_of(self._code, node)
        slot = code.enclosing(node, cst.FormattedStringExpression)
        if kind.shape not in UNORDERED:
            return "can also be a value whose order is meant"
        if kind.may_be_none and not passes.iterates(code, node):
            return "can be None"
        if not variables.is_builtin(code, node, "sorted"):
            return "is in code that redefines `sorted`"
        if slot and slot.equal:
            return "is in a slot that prints its own source"
        return "is read later, when it may have changed" if passes.is_deferred(code, node) else ""

    def _note(self, use: cst.CSTNode, *, is_only_use: bool) -> None:
        code = self._code
        if copy := passes.copy_of(code, use):
            self._add_origins([copy])
            return
        is_printed = passes.is_printed(code, use)
        if passes.ignores_order(code, use) or is_logged(code, use):
            return
        kind = kind_of(code, use)
        if not (is_printed or passes.iterates(code, use) or passes.in_helper(code, use)):
            obstacle = "is used in a way that may depend on its order"
        elif kind.shape == "listing" and (is_printed or not is_only_use):
            obstacle = "is an iterator that other code reads too"
        else:
            obstacle = self._obstacle(use)
        if obstacle:
            self.blocked[use] = f"the value at {code.where(use)} {obstacle}"
            return
        (self.printed if is_printed else self.iterated).append(use)
        self._add_origins(code.in_order(kind.origins))
        for origin in (each for each in kind.origins if isinstance(each, cst.Call)):
            self._add_origins(code.in_order(passes.copied_by(code, origin).origins))
        if any(isinstance(each, cst.Name | cst.Attribute) for each in kind.origins) or (
            kind.is_declared and not all(map(passes.makes_a_set, kind.origins))
        ):
            self.doubts.append(f"only an annotation says that the value at {code.where(use)} is a set")


def _sorting(code: Code, uses: list[cst.CSTNode], doubts: list[str]) -> list[Edit]:
    """The edits, all with one key. Adds to `doubts` where the key is not proved to fit."""
    kind: Kind = either([kind_of(code, each) for each in uses])
    loops = [inner for each in uses for inner in passes.in_helper(code, each) or [each]]
    is_comparable = kind.member in ("str", "path") and not kind.is_declared
    if is_comparable or all(passes.is_joined(code, each) for each in loops):
        key = ""
    elif kind.member == "entry":
        key = _BY_NAME
    elif len(uses) == 1 and kind.shape == "set" and (lines := passes.joined_lines(code, uses[0])):
        return list(_wrapped(code, lines, ""))
    elif not all(variables.is_builtin(code, each, "str") for each in uses):
        raise Refusal("its members may not be comparable")
    else:
        # Members of mixed types cannot be compared, but their text can.
        key = _BY_TEXT
        has_text = kind.member in ("str", "path", "scalar") or kind.shape == "listing"
        if not has_text and not any(passes.prints_members(code, each) for each in loops):
            if any(passes.reads_fields_of_members(code, each) for each in loops):
                raise Refusal("its members are objects, and only you know the key to sort them by")
            doubts.append("its members are not known, and may not print the same in every process")
    return [edit for each in uses for edit in _wrapped(code, each, key)]


def _wrapped(code: Code, node: cst.CSTNode, key: str) -> tuple[Edit, ...]:
    if not variables.is_builtin(code, node, "sorted"):
        raise Refusal(f"the code at {code.where(node)} redefines `sorted`")
    call = code.call_taking(node)
    if call and variables.dotted(code, call.func) == "builtins.list":
        return code.replace(call.func, "sorted"), *([code.append(node, key)] if key else [])
    return code.wrap(node, "sorted(", f"{key})")
