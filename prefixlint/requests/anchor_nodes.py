"""Finding the anchors of a definition: the nodes whose syntax suggests a prompt, each with its role."""

from __future__ import annotations

import re

from prefixlint.index.entry_points import EntryPoint
from prefixlint.interpreter import def_use, functions, history, provenance
from prefixlint.interpreter.criterion import Criterion
from prefixlint.interpreter.machine import Machine
from prefixlint.requests import own_clients, shapes, tool_shapes
from prefixlint.requests.anchor_roles import AnchorRole
from prefixlint.source import ir
from prefixlint.source.module import Definition
from prefixlint.source.syntax import MUTATORS, children, dotted, last_name, statements, walk
from prefixlint.templates.prompt_names import addresses_a_model

_OF_MODELS = re.compile(r"[Aa]gent|[Aa]ssistant|[Pp]rompt|llm|LLM|openai|anthropic")
_PARTS = {"system": AnchorRole.SYSTEM_PART, "tools": AnchorRole.TOOLS_PART}
_SENDS_NOTHING = ("len", "print", "log", "json")


class AnchorFinder(Criterion):
    """Marks the nodes of one definition whose values the interpreter is to hand over, each with a role."""

    def __init__(self, m: Machine, definition: Definition) -> None:
        super().__init__()
        self.definition, self._world = definition, m.world
        self._sdks, module = m.world.sdks, definition.module
        self.of_frameworks = tuple(f".{name}" for name in m.world.frameworks.spellings(m.project, module))
        self.spellings = (*(f".{name}" for name in self._sdks.spellings(module.text)), *self.of_frameworks)
        self._mentions_tools = "tool" in definition.module.text.lower()
        self._mentions_models = _OF_MODELS.search(definition.module.text) is not None
        self._first_messages: set[str] = set()
        self.puts_first = False
        self.roles: dict[ir.Node, AnchorRole] = {}
        """Why each node is an anchor."""
        self._records: set[ir.Node] = set()
        self.texts: dict[str, tuple[AnchorRole, ir.Node]] = {}
        """The variables that hold a system text, which are read when the function ends."""
        body = functions.body_of(definition)
        self._local_names = {
            name for statement in statements(body) for name in def_use.summary(statement).assigns
        }
        self.carriers = self._find_carriers(body)
        self.result_role = self._role_of_result(definition)
        self.wants_result = self.result_role is not None or any(
            isinstance(node, ir.Yield) and self._carries(node)
            for statement in body
            for node in walk(statement)
        )
        self.seeds |= self.carriers
        entry_points = m.world.index.entry_points(definition.site)
        sends = (one.site for one in entry_points if one.kind == "send")
        self._send_ends = {(site.end_line, site.end_column) for site in sends}
        self._names_a_url = bool(self._sdks.named_in(module.text))
        self.entry_points: dict[ir.Node, EntryPoint] = {}
        self._unmet = [one for one in entry_points if one.kind != "reshaping"]
        self.adds_tools = any(one.adds_tools for one in self._unmet)
        self.mark(body)

    def _role_of_result(self, definition: Definition) -> AnchorRole | None:
        """The role of what a function returns, by its name. None if the name suggests no prompt."""
        if definition.kind != "function":
            return None
        if shapes.builds_the_system_text(definition):
            return AnchorRole.INSTRUCTIONS
        if tool_shapes.lists_its_tools(definition):
            return AnchorRole.TOOL_LIST
        is_tool = definition.name == "description" and tool_shapes.is_a_tool(definition.owner)
        return AnchorRole.TOOL_TEXT if is_tool else shapes.builder_role(definition.name)

    def holds_only_notices(self) -> bool:
        """Whether the syntax shows that no message here opens a request, which saves running the function."""
        if set(self.roles.values()) != {AnchorRole.MESSAGE} or self.result_role or self.puts_first:
            return False
        nodes = [inner for node in self.roles for inner in walk(node)]
        names = [self.definition.name or "prompt", *self.carriers]
        names += [dotted(node) for node in nodes if isinstance(node, ir.Name | ir.Attribute)]
        texts = (str(node.value) for node in nodes if isinstance(node, ir.Constant))
        return (
            all(map(shapes.is_opening_message, self.roles))
            and not any(map(history.names_a_history, self.carriers))
            and not any(shapes.names_an_opening(name) for name in names)
            and not any(map(addresses_a_model, texts))
        )

    @property
    def _mentions_messages(self) -> bool:
        return self._mentions_models and history.names_a_history(self.definition.text)

    def _is_message(self, node: ir.Node) -> bool:
        """Whether a node writes out a system message, or a user message with instructions of its own."""
        if shapes.is_opening_message(node):
            return True
        if not shapes.is_written_user_message(node, self._local_names):
            return False
        # A message with no instructions of its own is a turn, and is read with the request that it is in.
        return provenance.has_instructions(self._world.index.carried(node.site))

    def _carries(self, node: ir.Node, carriers: set[str] | None = None) -> bool:
        """Whether an expression is a message of interest, or a list made from one."""
        carriers = self.carriers if carriers is None else carriers
        if isinstance(node, ir.Name | ir.Attribute):
            return def_use.root_key(node) in carriers
        if self._is_message(node):
            return True
        is_list = isinstance(
            node, ir.Display | ir.Operation | ir.Starred | ir.Conditional | ir.Yield | ir.Subscript
        )
        return is_list and any(self._carries(child, carriers) for child in children(node))

    def _find_carriers(self, body: tuple[ir.Stmt, ...]) -> set[str]:
        """The variables and fields that are given such a message, or a list made from one."""
        carriers: set[str] = set()
        for statement in statements(body):
            own = def_use.summary(statement)
            value = getattr(statement, "value", None)
            is_unassigned = isinstance(statement, ir.Evaluate)
            given = value.arguments if is_unassigned and isinstance(value, ir.Call) else (value,)
            if any(expr is not None and self._carries(expr, carriers) for expr in given):
                carriers |= own.assigns | own.mutates
        return carriers - {""}

    def _is_model_call(self, node: ir.Node) -> bool:
        if not isinstance(node, ir.Call) or not self.spellings or not self._may_send(node):
            return False
        handed = [argument for argument in node.arguments[:2] if isinstance(argument, ir.Attribute | ir.Name)]
        return any(f".{dotted(expr)}".endswith(self.spellings) for expr in (node.function, *handed))

    def _may_send(self, call: ir.Call) -> bool:
        """Whether the index takes a call for a send, or leaves room for it to be a framework's."""
        end = call.site.end_line, call.site.end_column
        if end in self._send_ends:
            return True
        spellings = self.spellings if self._names_a_url else self.of_frameworks
        return any(f".{dotted(expr)}".endswith(spellings) for expr in (call, *call.arguments[:2]))

    def sends(self, node: ir.Node) -> bool:
        assert isinstance(node, ir.Call)
        if self._is_model_call(node) or own_clients.is_call(node) or self._world.sends(self.definition, node):
            return True
        is_quiet = last_name(node.function) in MUTATORS or dotted(node).startswith(_SENDS_NOTHING)
        given = (*node.arguments, *(value for _, value in node.keywords))
        is_handed = not is_quiet and any(
            self._carries(value) or dotted(value) in self.texts for value in given
        )
        return is_handed and not self._is_a_helper(node)

    def _is_a_helper(self, call: ir.Call) -> bool:
        """Whether a call runs the project's own code, while other code is seen to send the request."""
        index = self._world.index
        reach = index.reach(self.definition.site)
        return bool(reach and reach.sends) and any(not is_guess for _, is_guess in index.callees(call.site))

    def wants(self, node: ir.Node) -> bool:
        is_wanted = self._has_a_role(node)
        for point in [one for one in self._unmet if one.site.holds(node.site) and isinstance(node, ir.Expr)]:
            if isinstance(node, ir.Call) or not point.arguments:
                self._unmet.remove(point)
                self._take(point, node)
        return is_wanted or node in self.roles

    def _take(self, point: EntryPoint, node: ir.Node) -> None:
        """Give a role to the outermost node at one of the index's entry points."""
        if not point.arguments:
            if role := _PARTS.get(point.kind):
                self.roles.setdefault(node, role)
        elif isinstance(node, ir.Call):
            self.entry_points[node] = point
            if self.roles.get(node) is not AnchorRole.CALL:
                self.roles[node] = AnchorRole.HAND_OFF

    def _has_a_role(self, node: ir.Node) -> bool:
        if node in self._records:
            return False
        self._records.update(shapes.parts_of_a_record(node))
        for edit in shapes.edits_of_the_system_message(node) if isinstance(node, ir.If) else ():
            self.roles[edit] = AnchorRole.SYSTEM
        if isinstance(node, ir.Call):
            self._note_call(node)
        for value in shapes.cache_key_values(node):
            self.roles[value] = AnchorRole.CACHE_KEY
        if self._mentions_tools:
            self.roles |= dict.fromkeys(tool_shapes.texts(node, self.definition.owner), AnchorRole.TOOL_TEXT)
            self.roles |= dict.fromkeys(tool_shapes.lists(node), AnchorRole.TOOL_LIST)
            self.roles |= dict.fromkeys(tool_shapes.named_lists(node), AnchorRole.NAMED_TOOLS)
        if self._is_model_call(node):
            self.roles[node] = AnchorRole.CALL
            if isinstance(node, ir.Call) and self._may_be_another_call(node):
                self._note_keywords(node)
        elif isinstance(node, ir.Call) and own_clients.is_call(node):
            self.roles[node] = AnchorRole.OWN_CALL
            self._note_keywords(node)
        elif isinstance(node, ir.DictDisplay) and self._sdks.for_keys(shapes.keys_of_body(node)):
            self.roles[node] = AnchorRole.BODY
        elif self._is_message(node):
            self.roles[node] = AnchorRole.MESSAGE
        elif isinstance(node, ir.Display | ir.Operation) and self._carries(node):
            self.roles[node] = AnchorRole.MESSAGES
        elif shapes.is_marked_block(node):
            self.roles[node] = AnchorRole.INSTRUCTIONS
        elif shapes.reads_as_instructions(node):
            self.roles.setdefault(node, AnchorRole.PROMPT)
        elif isinstance(node, ir.Call):
            self._note_keywords(node)
        elif isinstance(node, ir.Assign | ir.Augment) and node.value is not None:
            self._note_assignment(node, node.targets[0] if isinstance(node, ir.Assign) else node.target)
        return node in self.roles

    def _note_call(self, call: ir.Call) -> None:
        """Give roles to what a call is handed or fills in, where its name suggests a prompt."""
        if (handed := shapes.handed_messages(call)) and not self._carries(handed):
            self.roles.setdefault(handed, AnchorRole.HISTORY)
        if (added := shapes.added_system_text(call)) and shapes.is_computed(added):
            self.roles.setdefault(added, AnchorRole.INSTRUCTIONS)
        if shapes.fills_a_prompt(call):
            is_system = "SYSTEM_PROMPT" in dotted(call)
            self.roles.setdefault(call, AnchorRole.INSTRUCTIONS if is_system else AnchorRole.PROMPT)
        self.puts_first |= shapes.is_put_first(call)

    def _may_be_another_call(self, call: ir.Call) -> bool:
        """Whether a call that is spelt like a model's may be something else, so its keywords need roles.

        A framework's method is known only on a receiver that is seen to come from the framework.
        """
        is_named = any(name in ("system_prompt", "system_message") for name, _ in call.keywords)
        return is_named or f".{dotted(call)}".endswith(self.of_frameworks)

    def _note_keywords(self, call: ir.Call) -> None:
        has_prompt = any(name in ("prompt", "messages", "user", "model") for name, _ in call.keywords)
        for name, value in call.keywords:
            is_relayed = isinstance(value, ir.Attribute) or (
                isinstance(value, ir.Name) and value.id not in self._local_names and value.id == name
            )
            is_switch = isinstance(value, ir.Constant) and not isinstance(value.value, str)
            if name is None or is_relayed or is_switch or value in self.roles:
                continue
            if shapes.names_system_text(name) or (name == "system" and has_prompt):
                self.roles[value] = AnchorRole.SYSTEM
            elif shapes.takes_instructions(call, name) and shapes.is_computed(value):
                self.roles[value] = AnchorRole.INSTRUCTIONS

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
            role = AnchorRole.TEMPLATE
        elif is_system or shapes.names_system_text(name):
            role = AnchorRole.SYSTEM
        elif may_instruct and node.value and shapes.is_computed(node.value):
            role = AnchorRole.INSTRUCTIONS
        elif shapes.is_long_prompt(name, node.value):
            role = AnchorRole.PROMPT
        else:
            return
        self.roles[node] = role
        self.seeds.add(def_use.root_key(target))
        if isinstance(target, ir.Name):
            self.texts.setdefault(name, (role, node))
