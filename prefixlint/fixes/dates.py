"""Cutting a clock to its date, at a point from which the value goes nowhere but into the prompt."""

import re
from collections.abc import Iterator

import libcst as cst

from prefixlint.fixes import variables
from prefixlint.fixes.code import Code, sites
from prefixlint.fixes.edits import Edit, Fix, Refusal
from prefixlint.fixes.moving import FILLERS
from prefixlint.fixes.syntax import is_sum, key_of, last_name, spelling
from prefixlint.model.report import Finding

_MOMENTS = re.compile(r"(?:datetime\.datetime|arrow|pendulum|django\.utils\.timezone)\.(?:now|utcnow|today)")
_STILL_A_MOMENT = ("astimezone", "replace")
_TIME = r"%[-_0^#]?[HIklMSfpPTXRr][时時点分秒시분초]?"
_TIME_OF_DAY = re.compile(
    rf"(?P<lead>,? at |,? - |,? |T|_|-)?{_TIME}(?:[:.,h -]?{_TIME})*(?:Z\b|%z)?(?P<tail>(?: on |,? ))?"
)
_DAY = re.compile(r"%[-_0^#]?[deDFjx]")
_ISO_DATE = "%Y-%m-%d"


def date_format(pattern: str) -> str | None:
    """A `strftime` format without its time of day. None if that leaves no day, or words between the cuts."""
    cut, runs = _TIME_OF_DAY.subn(lambda found: (found["lead"] and found["tail"]) or "", pattern)
    cut = re.sub(r" ?(?:\(\)|\[\])", "", cut)
    return cut if runs == 1 and _DAY.search(cut) and "%%" not in pattern else None


def cut_to_date(code: Code, finding: Finding) -> Iterator[Fix]:
    trail = _Trail(code, finding)
    edits: list[Edit] = []
    for node in map(code.at, sites(finding, "made")):
        name = variables.dotted(code, node.func) if isinstance(node, cst.Call) else ""
        if node and _MOMENTS.fullmatch(name):
            edits += trail.cut_moment(node)
        elif isinstance(node, cst.Call) and name == "time.strftime":
            edits += trail.cut_format(node)
    if not edits:
        raise Refusal("the time is not printed whole with its date, or other code reads the same text")
    yield Fix(tuple(edits), "keep only the date")


class _Trail:
    def __init__(self, code: Code, finding: Finding) -> None:
        self.code, self.placed = code, sites(finding, "placed")
        self.stops = sites(finding, "placed", "via")
        self.slots = " ".join(at.source for at in finding.locations if at.role == "placed")
        self.seen: set[cst.CSTNode] = set()

    def cut_moment(self, node: cst.CSTNode) -> list[Edit]:
        code = self.code
        if called := code.method_called_on(node):
            name, call = called
            if name in _STILL_A_MOMENT:
                return self.cut_moment(call)
            if name == "strftime":
                return self.cut_format(call)
            if name == "isoformat" and self._is_private(call):
                return [
                    code.edit(call, (code.outer_span(node)[1], code.span(call)[1]), ".date().isoformat()")
                ]
            return self._sliced(call) if name == "isoformat" else []
        if node in self.seen:
            return []
        self.seen.add(node)
        if (later := self._next(node)) is not None:
            return [edit for each in later for edit in self.cut_moment(each)]
        slot, taker = code.parent(node), code.call_taking(node)
        if isinstance(slot, cst.FormattedStringExpression) and self._is_in_prompt(node):
            match slot.format_spec:
                case None:
                    return [code.append(node, ".date()")]
                case [cst.FormattedStringText() as spec] if cut := date_format(spec.value):
                    return [code.replace(spec, cut)]
        elif taker and spelling(taker.func) == "str" and self._is_private(taker):
            return [code.append(node, ".date()")]
        return [code.append(node, ".date()")] if self._fills_a_slot(node, bare=True) else []

    def cut_format(self, call: cst.Call) -> list[Edit]:
        pattern = call.args[0].value if call.args else None
        if not isinstance(pattern, cst.SimpleString):
            return []
        if not self._is_private(call):
            return self._sliced(call) if pattern.raw_value.startswith(_ISO_DATE) else []
        cut = date_format(pattern.raw_value)
        return [self.code.replace(pattern, pattern.value.replace(pattern.raw_value, cut))] if cut else []

    def _sliced(self, text: cst.CSTNode) -> list[Edit]:
        """Edits that add `[:10]` to an ISO time in the prompt, for a text that other code reads too."""
        slots = [
            each
            for each in self._next(text) or ()
            if isinstance(self.code.parent(each), cst.FormattedStringExpression) and self._is_in_prompt(each)
        ]
        return [self.code.append(each, "[:10]") for each in slots]

    def _next(self, node: cst.CSTNode) -> list[cst.CSTNode] | None:
        """The reads of the local variable, or the calls of the function, that hand the value on."""
        code = self.code
        if variable := variables.assigned_to(code, node):
            return variables.reads(code, variable)
        function = code.enclosing(node, cst.FunctionDef)
        calls = function and isinstance(code.parent(node), cst.Return) and variables.callers(code, function)
        return [*calls] if calls else None

    def _is_private(self, node: cst.CSTNode, seen: frozenset[cst.CSTNode] = frozenset()) -> bool:
        """Whether only the prompt reads this text."""
        if (later := self._next(node)) is not None:
            return node not in seen and all(self._is_private(each, seen | {node}) for each in later)
        return self._is_in_prompt(node) or self._fills_a_slot(node)

    def _is_in_prompt(self, node: cst.CSTNode) -> bool:
        """Whether the text is printed there as it is. A part of it, such as `text[11:19]`, could be lost."""
        code, parent = self.code, self.code.parent(node)
        if isinstance(parent, cst.FormattedStringExpression):
            return not parent.equal and code.overlaps(parent, self.stops)
        is_whole = is_sum(parent) or key_of(parent) in ("content", "text")
        is_listed = isinstance(parent, cst.Element) and isinstance(code.parent(parent), cst.List)
        return (is_whole or is_listed) and code.overlaps(node, self.placed)

    def _fills_a_slot(self, node: cst.CSTNode, *, bare: bool = False) -> bool:
        """Whether a node is given to the prompt's template. With `bare`, for a slot that has no format."""
        call, key = self.code.call_taking(node), key_of(self.code.parent(node))
        if key is None and (template := self._template_of(node)):
            is_plain = not re.search(r"\{\d*[:.!\[]|%[^s]", self.code.text(template))
            return self.code.overlaps(template, self.placed) and is_plain
        if call is None or key is None or last_name(call.func) not in FILLERS:
            return False
        slots = re.findall(rf"[{{$]\s*{key}\b\s*(.?)", self.slots)
        return bool(slots) and all(after == "}" or not (bare or after in "[.|:") for after in slots)

    def _template_of(self, node: cst.CSTNode) -> cst.CSTNode | None:
        """The string that takes the node by its position."""
        code = self.code
        values = code.parent(code.parent(node))
        match code.call_taking(node) or code.parent(values if isinstance(values, cst.Tuple) else node):
            case cst.Call(func=cst.Attribute(value=template, attr=cst.Name(value="format"))):
                return variables.value_of(code, template)
            case cst.BinaryOperation(left=template, operator=cst.Modulo()):
                return variables.value_of(code, template)
        return None
