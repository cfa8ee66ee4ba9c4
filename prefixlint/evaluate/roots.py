"""Rebuilding the requests of one definition or prompt file."""

from __future__ import annotations

import re
from functools import partial

from msgspec.structs import replace

from prefixlint.evaluate import (
    functions,
    limits,
    objects,
    own_clients,
    prompt_files,
    relevance,
    rewriting,
    sending,
    shapes,
    splitting,
    stdlib,
    tool_shapes,
)
from prefixlint.evaluate.anchor_roles import READINGS
from prefixlint.evaluate.anchors import Root
from prefixlint.evaluate.frame import Frame
from prefixlint.evaluate.frameworks import runs
from prefixlint.evaluate.machine import Machine, RunawayError
from prefixlint.evaluate.pieces import Writer
from prefixlint.evaluate.syntax import MUTATORS, children, dotted, last_name, statements, walk
from prefixlint.evaluate.values import MISSING, Arguments, Instance, Lazy, Value
from prefixlint.evaluate.watching import Watch
from prefixlint.evaluate.world import World
from prefixlint.model.request import Anchor, Piece, Request
from prefixlint.model.site import Site
from prefixlint.program import ir
from prefixlint.program.module import Definition

_OF_MODELS = re.compile(r"[Aa]gent|[Aa]ssistant|[Pp]rompt|llm|LLM|openai|anthropic")
_SENDS_NOTHING = ("len", "print", "log", "json")

_REMINDER = re.compile(r"\s*<system[-_]reminder>")
"""By custom this tag marks text that goes into a user message."""

_RECORD = re.compile(r'\{\s*"(?:type|event|timestamp)":')

_GIVES_NAMES = re.compile(r"->[\s\"']*(?:[\w.]+\[)+str\]")
"""The names of tools are for permissions and menus. A request holds their schemas."""

_PARTS_OF_A_PROMPT = ("tools", "tool list", "history")

_SHORTEST_UNNAMED_PROMPT = 200
"""Characters. Less text than this under a weak anchor is more often a label or a question to a person."""


def rebuild(world: World, root: Root) -> list[Request]:
    if isinstance(root, str):
        return prompt_files.requests_in(world, root)
    m = Machine(world, root.site)
    watch = _AnchorWatch(m, root)
    if (watch.hot or watch.wants_result) and not watch.holds_only_notices():
        try:
            functions.run_definition(m, root, Frame(None), watch)
        except RunawayError:
            rest = Piece("unknown", "system", 1, 1, m.out_of_budget(root.site).reason, root.site)
            watch.requests.append(Request(root.site, Anchor.CALL, (rest,), may_be_marked=True))
    return watch.requests + rewriting.requests_in(Machine(world, root.site), root)


class _AnchorWatch(Watch):
    def __init__(self, m: Machine, definition: Definition) -> None:
        super().__init__()
        self.requests: list[Request] = []
        self._definition = definition
        self._sdks, module = m.world.sdks, definition.module
        self._of_frameworks = tuple(f".{name}" for name in m.world.frameworks.spellings(m.project, module))
        self._spellings = (*(f".{name}" for name in self._sdks.spellings(module.text)), *self._of_frameworks)
        self._mentions_tools = "tool" in definition.module.text.lower()
        self._mentions_models = _OF_MODELS.search(definition.module.text) is not None
        self._mentions_messages = self._mentions_models and shapes.names_messages(definition.text)
        self._first_messages: set[str] = set()
        self._puts_first = False
        self._roles: dict[ir.Node, str] = {}
        """Why each node is watched."""
        self._records: set[ir.Node] = set()
        self._pending: list[tuple[str, ir.Node, Value]] = []
        self._texts: dict[str, tuple[str, ir.Node]] = {}
        """The variables that hold a system text, which are read when the function ends."""
        body = functions.body_of(definition)
        self._local_names = {
            name for statement in statements(body) for name in relevance.summary(statement).assigns
        }
        self._carriers = self._find_carriers(body)
        self._result_role = self._role_of_result(definition)
        self.wants_result = self._result_role is not None or any(
            isinstance(node, ir.Yield) and self._carries(node)
            for statement in body
            for node in walk(statement)
        )
        self.seeds |= self._carriers
        self.mark(body)

    def _role_of_result(self, definition: Definition) -> str | None:
        if definition.kind != "function":
            return None
        if shapes.builds_the_system_text(definition):
            return "instructions"
        is_tool = definition.name == "description" and tool_shapes.is_a_tool(definition.owner)
        role = "tools" if is_tool else shapes.builder_role(definition.name)
        header = definition.module.text[definition.span.keyword : definition.body_start]
        return None if role == "tool list" and _GIVES_NAMES.search(header) else role

    def holds_only_notices(self) -> bool:
        """Whether the syntax shows that `_opens_a_request` will fail, which saves running the function."""
        if set(self._roles.values()) != {"message"} or self._result_role or self._puts_first:
            return False
        nodes = [inner for node in self._roles for inner in walk(node)]
        names = [self._definition.name or "prompt", *self._carriers]
        names += [dotted(node) for node in nodes if isinstance(node, ir.Name | ir.Attribute)]
        texts = (str(node.value) for node in nodes if isinstance(node, ir.Constant))
        return (
            all(map(shapes.is_opening_message, self._roles))
            and not any(map(shapes.names_messages, self._carriers))
            and not any(shapes.names_an_opening(name) for name in names)
            and not any(map(shapes.is_addressed, texts))
        )

    def _is_message(self, node: ir.Node) -> bool:
        return shapes.is_opening_message(node) or shapes.is_written_user_message(node, self._local_names)

    def _carries(self, node: ir.Node, carriers: set[str] | None = None) -> bool:
        """Whether an expression is a message of interest, or a list made from one."""
        carriers = self._carriers if carriers is None else carriers
        if isinstance(node, ir.Name | ir.Attribute):
            return relevance.root_key(node) in carriers
        if self._is_message(node):
            return True
        is_list = isinstance(
            node, ir.Display | ir.Operation | ir.Starred | ir.Conditional | ir.Yield | ir.Subscript
        )
        return is_list and any(self._carries(child, carriers) for child in children(node))

    def _find_carriers(self, body: tuple[ir.Stmt, ...]) -> set[str]:
        carriers: set[str] = set()
        for statement in statements(body):
            own = relevance.summary(statement)
            value = getattr(statement, "value", None)
            is_unassigned = isinstance(statement, ir.Evaluate)
            given = value.arguments if is_unassigned and isinstance(value, ir.Call) else (value,)
            if any(expr is not None and self._carries(expr, carriers) for expr in given):
                carriers |= own.assigns | own.mutates
        return carriers - {""}

    def _is_model_call(self, node: ir.Node) -> bool:
        if not isinstance(node, ir.Call) or not self._spellings:
            return False
        handed = [argument for argument in node.arguments[:2] if isinstance(argument, ir.Attribute | ir.Name)]
        return any(f".{dotted(expr)}".endswith(self._spellings) for expr in (node.function, *handed))

    def sends(self, node: ir.Node) -> bool:
        if self._is_model_call(node) or own_clients.is_call(node):
            return True
        assert isinstance(node, ir.Call)
        is_quiet = last_name(node.function) in MUTATORS or dotted(node).startswith(_SENDS_NOTHING)
        given = (*node.arguments, *(value for _, value in node.keywords))
        return not is_quiet and any(self._carries(value) or dotted(value) in self._texts for value in given)

    def wants(self, node: ir.Node) -> bool:
        if node in self._records:
            return False
        self._records.update(shapes.parts_of_a_record(node))
        for edit in shapes.edits_of_the_system_message(node) if isinstance(node, ir.If) else ():
            self._roles[edit] = "system"
        if (
            isinstance(node, ir.Call)
            and (handed := shapes.handed_messages(node))
            and not self._carries(handed)
        ):
            self._roles.setdefault(handed, "history")
        if (
            isinstance(node, ir.Call)
            and (added := shapes.added_system_text(node))
            and shapes.is_computed(added)
        ):
            self._roles.setdefault(added, "instructions")
        if shapes.fills_a_prompt(node):
            is_system = isinstance(node, ir.Call) and "SYSTEM_PROMPT" in dotted(node)
            self._roles.setdefault(node, "instructions" if is_system else "prompt")
        self._puts_first |= shapes.is_put_first(node)
        for value in shapes.cache_key_values(node):
            self._roles[value] = "key"
        if self._mentions_tools:
            self._roles |= dict.fromkeys(tool_shapes.texts(node, self._definition.owner), "tools")
            self._roles |= dict.fromkeys(tool_shapes.lists(node), "tool list")
        if self._is_model_call(node):
            self._roles[node] = "call"
            if isinstance(node, ir.Call) and self._may_be_another_call(node):
                self._note_keywords(node)
        elif isinstance(node, ir.Call) and own_clients.is_call(node):
            self._roles[node] = "own call"
            self._note_keywords(node)
        elif isinstance(node, ir.DictDisplay) and self._sdks.for_keys(shapes.keys_of_body(node)):
            self._roles[node] = "body"
        elif self._is_message(node):
            self._roles[node] = "message"
        elif isinstance(node, ir.Display | ir.Operation) and self._carries(node):
            self._roles[node] = "messages"
        elif shapes.is_marked_block(node):
            self._roles[node] = "instructions"
        elif shapes.reads_as_instructions(node):
            self._roles.setdefault(node, "prompt")
        elif isinstance(node, ir.Call):
            self._note_keywords(node)
        elif isinstance(node, ir.Assign | ir.Augment) and node.value is not None:
            self._note_assignment(node, node.targets[0] if isinstance(node, ir.Assign) else node.target)
        return node in self._roles

    def _may_be_another_call(self, call: ir.Call) -> bool:
        """A framework's method is known only on a receiver that is seen to come from the framework."""
        is_named = any(name in ("system_prompt", "system_message") for name, _ in call.keywords)
        return is_named or f".{dotted(call)}".endswith(self._of_frameworks)

    def _note_keywords(self, call: ir.Call) -> None:
        has_prompt = any(name in ("prompt", "messages", "user", "model") for name, _ in call.keywords)
        for name, value in call.keywords:
            is_relayed = isinstance(value, ir.Attribute) or (
                isinstance(value, ir.Name) and value.id not in self._local_names and value.id == name
            )
            is_switch = isinstance(value, ir.Constant) and not isinstance(value.value, str)
            if name is None or is_relayed or is_switch or value in self._roles:
                continue
            if shapes.names_system_text(name) or (name == "system" and has_prompt):
                self._roles[value] = "system"
            elif shapes.takes_instructions(call, name) and shapes.is_computed(value):
                self._roles[value] = "instructions"

    def _note_assignment(self, node: ir.Assign | ir.Augment, target: ir.Expr) -> None:
        name = last_name(target)
        if isinstance(node, ir.Assign) and isinstance(node.value, ir.Name | ir.Attribute):
            return
        if isinstance(target, ir.Name) and shapes.is_first_message(node.value):
            self._first_messages.add(name)
        is_system = name == "system" and (
            isinstance(node.value, ir.Text) or (isinstance(node.value, ir.Call) and self._mentions_messages)
        )
        may_instruct = self._mentions_models and shapes.names_instructions(name)
        may_instruct &= node.value is not None and not shapes.is_for_people(dotted(node.value))
        is_system |= shapes.is_first_message_content(target, self._first_messages)
        if shapes.reads_the_clock_itself(name, node.value):
            role = "template"
        elif is_system or shapes.names_system_text(name):
            role = "system"
        elif may_instruct and node.value and shapes.is_computed(node.value):
            role = "instructions"
        elif shapes.is_long_prompt(name, node.value):
            role = "prompt"
        else:
            return
        self._roles[node] = role
        self.seeds.add(relevance.root_key(target))
        if isinstance(target, ir.Name):
            self._texts.setdefault(name, (role, node))

    def saw(self, m: Machine, frame: Frame, node: ir.Node, value: Value) -> None:
        target = node.targets[0] if isinstance(node, ir.Assign) else getattr(node, "target", None)
        if not isinstance(target, ir.Name):
            self._pending.append((self._roles[node], node, value))

    def saw_call(self, m: Machine, node: ir.Call, callee: Value, arguments: Arguments, result: Value) -> None:
        if self._roles[node] == "own call":
            self.requests += own_clients.requests_of(m, arguments)
            return
        if self._roles[node] != "call":
            self._pending.append((self._roles[node], node, result))
            return
        if not f".{dotted(node)}".endswith(self._spellings):
            # The model's method is handed to a helper that calls it with the remaining arguments.
            position = stdlib.RUNS_ITS_ARGUMENT.get(last_name(node.function), 0)
            if position >= len(arguments.positional):
                return
            handed = ir.Call(node.site, node.arguments[position], (), ())
            callee = arguments.positional[position]
            arguments = replace(arguments, positional=arguments.positional[position + 1 :], node=handed)
        found = sending.requests_of(m, callee, arguments)
        if found is None and arguments.node and f".{dotted(arguments.node)}".endswith(self._of_frameworks):
            found = runs.requests_of(m, callee, arguments)
            self.requests = runs.without_earlier_links(self.requests, node.site) if found else self.requests
        self.requests += found or ()

    def finished(self, m: Machine, frame: Frame, result: Value) -> None:
        """Read the strongest anchors first. What they hold is then not read again."""
        pending, self._pending = self._pending, []
        for _, node, body in (entry for entry in pending if entry[0] == "body"):
            self.requests += sending.of_written_body(Writer(m, node.site, frame), body)
        pending = [entry for entry in pending if entry[0] != "body"]
        unsent = [node for role, node, value in pending if role == "message" and not _is_written(m, value)]
        for value in self._lists(m, frame, result) if unsent else ():
            self._add(m, frame, unsent[0].site, "messages", value)
        pending += [
            (role, node, frame.variables.get(name, MISSING)) for name, (role, node) in self._texts.items()
        ]
        # An outer list is seen after the lists inside it, and holds more.
        pending.reverse()
        pending.sort(key=lambda entry: -READINGS[entry[0]][0] if entry[0] in READINGS else -Anchor.CALL)
        for role, node, value in pending:
            if role == "messages":
                is_new = any(kind == "message" and not _is_written(m, one) for kind, _, one in pending)
            else:
                is_new = not _is_written(m, value)
            if is_new:
                self._add(m, frame, node.site, role, value)
        is_own_result = frame.function is not None and frame.function.routine.inline is None
        if self._result_role and is_own_result and not _is_written(m, result):
            self._add(m, frame, self._definition.site, self._result_role, result)

    def _lists(self, m: Machine, frame: Frame, result: Value) -> list[Value]:
        """The variables, fields and results that hold a message, as the function leaves them."""
        names = sorted(self._carriers)
        found = [frame.variables[name] for name in names if name in frame.variables]
        if frame.function and isinstance(receiver := frame.function.receiver, Instance):
            read = partial(objects.attribute, m, receiver, site=m.site, frame=frame)
            found += [
                m.later(partial(read, name.removeprefix("self.")))
                for name in names
                if name.startswith("self.")
            ]
        return found if frame.yielded is None else [*found, result]

    def _opens_a_request(self, pieces: tuple[Piece, ...]) -> bool:
        """Many programs give tool results and notices the system role. Those come after the history."""
        if shapes.names_an_opening(self._definition.name or "prompt") or self._puts_first:
            return True
        names = (piece.text for piece in pieces if piece.kind != "text")
        texts = "".join(piece.text for piece in pieces if piece.kind == "text")
        is_named = any(map(shapes.names_an_opening, (*self._carriers, *self._texts, *names)))
        return is_named or any(piece.kind == "breakpoint" for piece in pieces) or shapes.is_addressed(texts)

    def _add(self, m: Machine, frame: Frame, site: Site, role: str, value: Value) -> None:
        w, (anchor, write) = Writer(m, site, frame), READINGS[role]
        m.with_own_share(limits.STEPS_PER_READING, partial(write, w, value))
        m.written.add(m.force(value))
        pieces = tuple(w.pieces)
        if role == "key":
            self.requests += splitting.split(w, Request(site, anchor, (), cache_key=pieces, is_fragment=True))
            return
        if role in ("message", "messages") and all(piece.part == "system" for piece in pieces):
            anchor = Anchor.PART
            if not self._opens_a_request(pieces):
                return
        opening = next((piece.text for piece in pieces if piece.kind != "fork"), "")
        if (role == "system" and _REMINDER.match(opening)) or (anchor <= Anchor.PART and _is_event(pieces)):
            return
        for request in splitting.split(w, Request(site, anchor, pieces, may_be_marked=True)):
            length = sum(len(piece.text) for piece in request.pieces if piece.kind == "text")
            has_system = any(piece.part == "system" and piece.kind == "text" for piece in request.pieces)
            is_slight = length < _SHORTEST_UNNAMED_PROMPT and (anchor is Anchor.NAME or not has_system)
            if length or any(piece.hole for piece in request.pieces):
                self.requests.append(replace(request, is_fragment=is_slight or role in _PARTS_OF_A_PROMPT))


def _is_event(pieces: tuple[Piece, ...]) -> bool:
    """A short JSON record that is called a system message is a notice, for a log or the end of a history."""
    text = "".join(piece.text for piece in pieces if piece.kind == "text" and piece.part == "system")
    return len(text) < _SHORTEST_UNNAMED_PROMPT and _RECORD.match(text) is not None


def _is_written(m: Machine, value: Value) -> bool:
    return value in m.written or (isinstance(value, Lazy) and value.result in m.written)
