"""Finding the anchors of a definition: the nodes whose syntax suggests a prompt, each with its role."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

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

_OF_MODELS = r"[Aa]gent|[Aa]ssistant|[Pp]rompt|llm|LLM|openai|anthropic"
_PARTS = {"system": AnchorRole.SYSTEM_PART, "tools": AnchorRole.TOOLS_PART}
_SENDS_NOTHING = ("len", "print", "log", "json")
_LISTS = frozenset({ir.Display, ir.Operation, ir.Starred, ir.Conditional, ir.Yield, ir.Subscript})
_SHAPED_EXPRESSIONS = (ir.Call, ir.DictDisplay, ir.Display, ir.Operation, ir.Text, ir.Comprehension)
_MAY_SHAPE = frozenset({*_SHAPED_EXPRESSIONS, ir.Assign, ir.Augment, ir.If})


class AnchorFinder(Criterion):
    """Marks the nodes of one definition whose values the interpreter is to hand over, each with a role."""

    def __init__(self, m: Machine, definition: Definition) -> None:
        super().__init__()
        self.definition, self._world = definition, m.world
        self._sdks, spelt = m.world.sdks, m.world.index.spellings(definition.module.path)
        self.of_frameworks, self._names_a_url = spelt.of_frameworks, spelt.names_a_url
        self.spellings = spelt.of_sdks + spelt.of_frameworks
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
        self.carriers: set[str] = set()
        """The variables and fields that are given a message of interest, or a list made from one."""
        self._find_carriers(body)
        self.result_role = self._role_of_result(definition)
        nodes = (node for statement in body for node in walk(statement)) if "yield" in definition.text else ()
        self.wants_result = self.result_role is not None or any(
            isinstance(node, ir.Yield) and self._carries(node) for node in nodes
        )
        self.seeds |= self.carriers
        entry_points = m.world.index.entry_points(definition.site)
        sends = (one.site for one in entry_points if one.kind == "send")
        self._send_ends = {(site.end_line, site.end_column) for site in sends}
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

    @cached_property
    def _mentions_tools(self) -> bool:
        return self.definition.module.holds("(?i)tool")

    @cached_property
    def _mentions_models(self) -> bool:
        return self.definition.module.holds(_OF_MODELS)

    def _is_message(self, node: ir.Node) -> bool:
        """Whether a node writes out a system message, or a user message with instructions of its own."""
        role, content = shapes.message_in(node)
        if role not in ("user", "human"):
            return role in shapes.OPENING_ROLES
        is_passed_on = isinstance(content, ir.Constant | ir.Attribute | ir.Subscript)
        if is_passed_on or (isinstance(content, ir.Name) and content.id not in self._local_names):
            return False
        # A message with no instructions of its own is a turn, and is read with the request that it is in.
        return provenance.has_instructions(self._world.index.carried(node.site))

    def _carries(self, node: ir.Node) -> bool:
        """Whether an expression is a message of interest, or a list made from one."""
        if type(node) is ir.Name or type(node) is ir.Attribute:
            return bool(self.carriers) and def_use.root_key(node) in self.carriers
        return self._is_message(node) or (type(node) in _LISTS and any(map(self._carries, children(node))))

    def _find_carriers(self, body: tuple[ir.Stmt, ...]) -> None:
        for statement in statements(body):
            value = getattr(statement, "value", None)
            is_unassigned = isinstance(statement, ir.Evaluate)
            given = value.arguments if is_unassigned and isinstance(value, ir.Call) else (value,)
            if any(expr is not None and self._carries(expr) for expr in given):
                own = def_use.summary(statement)
                self.carriers |= (own.assigns | own.mutates) - {""}

    def _is_model_call(self, call: ir.Call) -> bool:
        """Whether a call is spelt like a model's, and the index takes it for a send or cannot tell."""
        handed = [argument for argument in call.arguments[:2] if type(argument) in (ir.Attribute, ir.Name)]
        if not _is_spelt((call.function, *handed), self.spellings):
            return False
        return (
            (call.site.end_line, call.site.end_column) in self._send_ends
            or _is_spelt((call, *call.arguments[:2]), self.of_frameworks)
            or self._names_a_url
        )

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
        if type(node) in _MAY_SHAPE and node not in self._records:
            self._note(node)
        for point in self._unmet:
            is_inside = point.site.holds(node.site) and isinstance(node, ir.Expr)
            if is_inside and (isinstance(node, ir.Call) or not point.arguments):
                self._unmet = [one for one in self._unmet if one is not point]
                self._take(point, node)
        return node in self.roles

    def _take(self, point: EntryPoint, node: ir.Node) -> None:
        """Give a role to the outermost node at one of the index's entry points."""
        if not point.arguments:
            if role := _PARTS.get(point.kind):
                self.roles.setdefault(node, role)
        elif isinstance(node, ir.Call):
            self.entry_points[node] = point
            if self.roles.get(node) is not AnchorRole.CALL:
                self.roles[node] = AnchorRole.HAND_OFF

    def _note(self, node: ir.Node) -> None:
        """Give roles to a node and to its parts, by their syntax."""
        roles = self.roles
        if isinstance(node, ir.Call):
            self._note_parts_of_call(node)
        for value in shapes.cache_key_values(node):
            roles[value] = AnchorRole.CACHE_KEY
        if (tools := tool_shapes.roles_in(node, self.definition.owner)) and self._mentions_tools:
            roles |= tools
        match node:
            case ir.Call() if self._is_model_call(node):
                roles[node] = AnchorRole.CALL
                # A framework's method is known only on a receiver that is seen to come from the framework.
                is_named = any(name in ("system_prompt", "system_message") for name, _ in node.keywords)
                if is_named or _is_spelt((node,), self.of_frameworks):
                    self._note_keywords(node)
            case ir.Call() if own_clients.is_call(node):
                roles[node] = AnchorRole.OWN_CALL
                self._note_keywords(node)
            case ir.DictDisplay() if self._sdks.for_keys(shapes.keys_of_body(node)):
                roles[node] = AnchorRole.BODY
            case _ if self._is_message(node):
                roles[node] = AnchorRole.MESSAGE
            case ir.Call():
                self._note_keywords(node)
            case ir.Assign(targets=(target, *_)) | ir.Augment(target=target) if node.value:
                self._note_assignment(node, target, node.value)
            case ir.If():
                roles |= dict.fromkeys(shapes.edits_of_the_system_message(node), AnchorRole.SYSTEM)
            case ir.Display() | ir.Operation() if self._carries(node):
                roles[node] = AnchorRole.MESSAGES
            case ir.DictDisplay() if {"cache_control", "text"} <= shapes.entries_of(node).keys():
                roles[node] = AnchorRole.INSTRUCTIONS
            case ir.Text() if shapes.reads_as_instructions(node):
                roles.setdefault(node, AnchorRole.PROMPT)

    def _note_parts_of_call(self, call: ir.Call) -> None:
        """Give roles to what a call is handed or fills in, where its name suggests a prompt."""
        self._records.update(shapes.parts_of_a_record(call))
        if (handed := shapes.handed_messages(call)) and not self._carries(handed):
            self.roles.setdefault(handed, AnchorRole.HISTORY)
        if (added := shapes.added_system_text(call)) and shapes.is_computed(added):
            self.roles.setdefault(added, AnchorRole.INSTRUCTIONS)
        if shapes.fills_a_prompt(call):
            is_system = "SYSTEM_PROMPT" in dotted(call)
            self.roles.setdefault(call, AnchorRole.INSTRUCTIONS if is_system else AnchorRole.PROMPT)
        self.puts_first |= shapes.is_put_first(call)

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

    def _may_be_text(self, value: ir.Expr) -> bool:
        """Whether what is only called `system` may be a prompt, and not the platform's name or the like."""
        is_among_messages = self._mentions_models and history.names_a_history(self.definition.text)
        return isinstance(value, ir.Text) or (isinstance(value, ir.Call) and is_among_messages)

    def _note_assignment(self, node: ir.Assign | ir.Augment, target: ir.Expr, value: ir.Expr) -> None:
        name = last_name(target)
        if isinstance(node, ir.Assign) and isinstance(value, ir.Name | ir.Attribute):
            return
        if isinstance(target, ir.Name) and shapes.is_first_message(value):
            self._first_messages.add(name)
        is_system = shapes.is_first_message_content(target, self._first_messages)
        may_instruct = shapes.names_instructions(name) and not shapes.is_for_people(dotted(value))
        if shapes.reads_the_clock_itself(name, value):
            role = AnchorRole.TEMPLATE
        elif is_system or shapes.names_system_text(name) or (name == "system" and self._may_be_text(value)):
            role = AnchorRole.SYSTEM
        elif may_instruct and self._mentions_models and shapes.is_computed(value):
            role = AnchorRole.INSTRUCTIONS
        elif shapes.is_long_prompt(name, value):
            role = AnchorRole.PROMPT
        else:
            return
        self.roles[node] = role
        self.seeds.add(def_use.root_key(target))
        if isinstance(target, ir.Name):
            self.texts.setdefault(name, (role, node))


def _is_spelt(exprs: Iterable[ir.Expr], endings: tuple[str, ...]) -> bool:
    return bool(endings) and any(f".{dotted(expr)}".endswith(endings) for expr in exprs)
