"""Runs lowered templates on real values, so that tests can compare their text with the real engine's."""

import builtins
import importlib
import operator
from collections import ChainMap

from prefixlint.source import ir
from prefixlint.templates.dialects import lower_template
from prefixlint.templates.source import Lines

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "%": operator.mod,
    "//": operator.floordiv,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    ">=": operator.ge,
    "is": operator.is_,
    "is not": operator.is_not,
    "in": lambda a, b: a in b,
    "not in": lambda a, b: a not in b,
}


def lower(text, dialect="jinja", path="t", **options):
    return lower_template(text, dialect, Lines(path, text).locate, **options)


def render(body, context=None, files=None):
    return "".join(Interpreter(files or {}).run(body, ChainMap({}, context or {})))


def walk(node):
    if isinstance(node, ir.Node):
        yield node
        node = tuple(getattr(node, name) for name in node.__struct_fields__)
    if isinstance(node, tuple):
        for child in node:
            yield from walk(child)


class Jumped(Exception):
    pass


class Interpreter:
    def __init__(self, files):
        self.files = files
        self.overrides = {}
        self.supers = []

    def run(self, body, names):
        for node in body:
            match node:
                case ir.Evaluate(value=ir.Yield(value=value)):
                    yield self.value(value, names)
                case ir.Evaluate():
                    self.value(node.value, names)
                case ir.Assign():
                    self.bind(node.targets[0], self.value(node.value, names), names)
                case ir.Function():
                    names[node.name] = self.value(node, names)
                case ir.If():
                    arms = (arm for test, arm in node.arms if self.value(test, names))
                    yield from self.run(next(arms, node.otherwise), names)
                case ir.For():
                    for item in self.value(node.iterable, names) or ():
                        self.bind(node.target, item, names)
                        try:
                            yield from self.run(node.body, names)
                        except Jumped as jump:
                            if jump.args == ("break",):
                                break
                case ir.Jump():
                    raise Jumped(node.kind)
                case _:
                    raise AssertionError(node)

    def bind(self, target, value, names):
        if isinstance(target, ir.Name):
            names[target.id] = value
        elif isinstance(target, ir.Subscript):
            self.value(target.value, names)[target.index.value] = value
        else:
            for part, item in zip(target.items, value, strict=True):
                self.bind(part, item, names)

    def value(self, node, names):
        def of(child):
            return child and self.value(child, names)

        match node:
            case ir.Constant():
                return node.value
            case ir.Name():
                return names.get(node.id)
            case ir.Slot():
                return "" if (value := of(node.value)) is None else format(value, of(node.spec) or "")
            case ir.Text():
                return "".join(map(of, node.parts))
            case ir.Attribute():
                value = of(node.value)
                return getattr(value, node.name) if hasattr(value, node.name) else value.get(node.name)
            case ir.Subscript():
                return of(node.value)[of(node.index)]
            case ir.Slice():
                return slice(of(node.lower), of(node.upper), of(node.step))
            case ir.Display():
                return getattr(builtins, node.kind)(map(of, node.items))
            case ir.DictDisplay():
                return {of(key): of(value) for key, value in node.entries}
            case ir.Call():
                return of(node.function)(*map(of, node.arguments), **{k: of(v) for k, v in node.keywords})
            case ir.Conditional():
                return of(node.then if of(node.test) else node.otherwise)
            case ir.Compare():
                return OPERATORS[node.operator](of(node.left), of(node.right))
            case ir.Unary():
                return {"not": operator.not_, "-": operator.neg}[node.operator](of(node.operand))
            case ir.Operation():
                result = of(node.operands[0])
                for operand in node.operands[1:]:
                    if node.operator in OPERATORS:
                        result = OPERATORS[node.operator](result, of(operand))
                    elif bool(result) == (node.operator == "and"):
                        result = of(operand)
                return result
            case ir.Comprehension(clauses=(clause,)):
                results = []
                for item in of(clause.iterable):
                    self.bind(clause.target, item, inner := names.new_child())
                    if all(self.value(test, inner) for test in clause.conditions):
                        results.append(self.value(node.value, inner))
                return results
            case ir.Function():
                return lambda *arguments, **keywords: self.call(node, names, arguments, keywords)
            case ir.Library():
                return self.library(node.name, names)
            case ir.Opaque():
                return None
        raise AssertionError(node)

    def call(self, function, names, arguments, keywords):
        names = names.new_child()
        for index, parameter in enumerate(function.parameters):
            if parameter.kind == "args":
                names[parameter.name] = arguments[index:]
            elif parameter.kind == "positional" and index < len(arguments):
                names[parameter.name] = arguments[index]
            else:
                names[parameter.name] = keywords.get(parameter.name, self.value(parameter.default, names))
        if function.is_generator:
            return self.run(function.body, names)
        return self.value(function.body[0].value, names)

    def library(self, name, names):
        match name.split("."):
            case ["template", "include"]:
                return lambda path: "".join(self.run(self.files[path], names.new_child()))
            case ["template", "import"]:
                return self.module
            case ["template", "override"]:
                return lambda block, body: self.overrides.setdefault(block, []).append(body)
            case ["template", "block"]:
                return lambda block, body: self.block([*self.overrides.get(block, ()), body])
            case ["template", "super"]:
                return lambda: self.block(self.supers[-1])
            case ["template", "role"]:
                return lambda role: f"<{role}>"
            case [module, *attributes]:
                return operator.attrgetter(".".join(attributes))(importlib.import_module(module))

    def module(self, path):
        list(self.run(self.files[path], names := ChainMap()))
        return dict(names)

    def block(self, bodies):
        self.supers.append(bodies[1:])
        text = "".join(bodies[0]())
        self.supers.pop()
        return text
