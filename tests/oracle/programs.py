"""Draws small programs that build a system text across several files.

Every word, name and flag is used once. So a misplaced word cannot match by chance, and any path can be taken.
"""
# ruff: noqa: E501

import itertools
import re
import textwrap
from dataclasses import dataclass, field

from hypothesis import strategies as st

from tests.projects.cases import LONG

MODULES = [
    "asyncio",
    "backend",
    "functools",
    "io",
    "jinja2",
    "json",
    "openai",
    "os",
    "random",
    "string",
    "textwrap",
    "time",
    "uuid",
]
MEMBERS = {
    "dataclass": "dataclasses",
    "field": "dataclasses",
    "date": "datetime",
    "datetime": "datetime",
    "Path": "pathlib",
}
MOST_FLAGS = 5
"""Every combination of them may have to be run."""

STEADY = [
    "str(date.today())",
    "datetime.now().strftime('%Y-%m-%d')",
    "datetime.now().isoformat()[:13]",
    "str(datetime.now().year)",
    "os.environ['SHOP']",
]
CHANGING = [
    "str(datetime.now())",
    "datetime.now().strftime('%H:%M')",
    "datetime.now().isoformat()[:16]",
    "str(int(time.time()))",
    "uuid.uuid4().hex[:8]",
    "str(random.random())",
]

# `@t` is a text, `@l` a list of texts, `@w` a word, `@c` a condition, `@n` a new name and `@N` that name again.
TEXTS = [
    "(@t + @t)",
    "(@t + ' @w ' + @t)",
    "('@w %s @w %s' % (@t, @t))",
    "('@w %(key)s' % {'key': @t})",
    "'@w {} {{}} {}'.format(@t, @t)",
    "'{b} @w {a}'.format(a=@t, b=@t, unused=@t)",
    "'@w {a}'.format(**{'a': @t})",
    "'@w SLOT @w'.replace('SLOT', @t)",
    "string.Template('@w $a @w').substitute(a=@t)",
    "textwrap.dedent('  @w {}\\n    @w').format(@t)",
    "(' @w ' + @t + ' @w\\n').strip()",
    "(@t + ' @w ' + (@t if @c else '')).rstrip()",
    "', '.join(@l)",
    "'\\n'.join(@l)",
    "''.join(@l)",
    "(@t if @c else @t)",
    "(@t if @c else '')",
    "((@t if @c else None) or @t)",
    "(@c and '@w' or '')",
    "{'a': @t, 'b': @t}['b']",
    "{'a': @t}.get('b', @t)",
    "[@t, @t][-1]",
    "(lambda a, b='@w': b + a)(@t)",
    "json.dumps({'b': '@w', 'a': [1, '@w']}, sort_keys=True)",
    "jinja2.Template('@w {{ a }}{% if b %} @w {{ c }}{% endif %}').render(a=@t, b=@c, c=@t)",
    "jinja2.Template('{% for a in b %}{{ a }}{% if not loop.last %};{% endif %}{% endfor %}').render(b=@l)",
    "jinja2.Template('{% if a %}@w ' + @t + '{% endif %} @w').render(a=@c)",
    "jinja2.Template('{% macro m(a) %}[{{ a }}]{% endmacro %}{% set b = m(a) %}@w {{ b }}').render(a=@t)",
    "jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent)).get_template('child.j2').render(a=@t)",
    "('@w\\n' + @t).split('\\n')[0]",
    "next(iter([*@l, '@w']))",
    "(@l + ['@w'])[0]",
    "(@t if @c and @c else @t)",
    "(@t if not @c or @c else '')",
    "(lambda *a, **b: ''.join(a) + b['c'])(@t, @t, **{'c': @t})",
    "functools.partial('{} @w {}'.format, @t)(@t)",
    "{**{'a': @t}, **({'a': @t} if @c else {})}['a']",
]
LISTS = [
    "[@t, @t]",
    "[@t]",
    "[*@l, @t]",
    "(@l + @l)",
    "(@l if @c else [])",
    "['@w' + @n for @N in @l]",
    "[@n for @N in @l if @N]",
    "list(filter(None, ['@w', None, @t]))",
    "list(map('@w {}'.format, @l))",
    "list(reversed(@l))",
    "@l[1:]",
    "@l[:2]",
    "@l[:-1]",
    "@l[-2:]",
    "@l[::-1]",
    "[a + b for a, b in zip(['@w', '@w'], [@t, @t])]",
    "[a for a, b in [(@t, @c), (@t, @c)] if b]",
    "list({'a': @t, 'b': @t}.values())",
    "[str(a) + b for a, b in enumerate(@l)]",
    "list({'@w', '@w', '@w'})",
    "sorted({'@w', '@w', '@w'})",
    "sorted(['@w', '@w'] + (['@w'] if @c else []), reverse=True)",
]
# `@T` and `@L` are variables that exist, and `@b` is a block.
STATEMENTS = [
    "@T += @t",
    "@T = @t",
    "@T = f'@w {@T} @w'",
    "@n = @t\n@T = f'{@T}@w {@N}'",
    "@L.append(@t)",
    "@L.extend(@l)",
    "@L += [@t]",
    "@L.insert(0, @t)",
    "@L.insert(1, @t)",
    "@L.reverse()",
    "@L.append('@w')\n@L[0] = @t",
    "@L.append('@w')\n@L.pop(0)",
    "if @L:\n    @L.pop()",
    "@n = @L\n@N.append(@t)",
    "@n = list(@L)\n@N.append(@t)",
    "@n = ['@w', '@w', '@w']\nrandom.shuffle(@N)\n@L.extend(@N)",
    "@n = {'a': @t}\n@N['b'] = @t\n@N.update(a=@t)\n@T += ''.join(@N.values())",
    "@n = @t if @c else None\nif @N:\n    @T += f'@w {@N}'",
    "@n = @t if @c else None\nif @N is None:\n    @N = @t\n@T += f'{@N}'",
    "@n = @c\nif @N:\n    @T += @t\nif not @N:\n    @L.append(@t)",
    "@n = io.StringIO()\n@N.write(@t)\nprint(@t, file=@N)\n@T += @N.getvalue()",
    "def @n(a):\n    @L.append(a)\n@N(@t)",
    "@L.insert(-1, @t)",
    "@L.append('@w')\n@L[-1] += @t",
    "@L.append('@w')\ndel @L[0]",
    "@L.append('@w')\n@n = @L.pop(0)\n@T += @N",
    "@L = @l",
    "@L = list(@l)\n@T, @n = @t, @t\n@L.append(@N)",
    "if (@n := @t if @c else None):\n    @T += @N",
    "@n = {}\nif @c:\n    @N['a'] = @t\n@N.setdefault('b', @t)\n@T += @N.get('a', '@w') + ' '.join(@N.values())",
    "def @n():\n    return @T + '@w'\n@T = @N()",
    "match @c and 'a':\n    case 'a':\n        @T += @t\n    case _:\n        @L.append(@t)",
    "for @n in ('@w', '@w'):\n    if @c:\n        return @T + @N",
    "if @c:\n@b",
    "if @c:\n@b\nelse:\n@b",
    "if @c:\n@b\nelif @c:\n@b",
    "if @c:\n    return @t",
    "for @n in list(@l):\n    @T += @N",
    "for @n in ('@w', '@w'):\n    @L.append(@N)\n@b",
    "for @n in ('@w', '@w'):\n    if @c:\n        continue\n    @T += @N",
    "for @n in ('@w', '@w'):\n    @T += @N\n    if @c:\n        break",
    "try:\n@b\nexcept OSError:\n    @T = '@w'",
]
# Each definition, and how it is used. `@f` is the body of a function, which can read `a`.
DEFINITIONS = [
    ("@n = @t", "@N"),
    ("def @n(a):\n@f", "@N(@t)"),
    ("def @n(*, a=@t):\n@f", "@N()"),
    ("@@functools.cache\ndef @n(a='@w'):\n@f", "@N()"),
    ("def @n(a):\n    yield @t\n    if @c:\n        yield a\n    yield from @l", "' '.join(@N(@t))"),
    ("class @n:\n    def __init__(self, a):\n        self.a = a + @t\n    @@property\n    def b(self):\n        return @t + self.a", "@N(@t).b"),
    ("class Base@n:\n    def a(self):\n        return @t\n    def b(self):\n        return self.a() + @t\nclass @N(Base@N):\n    def a(self):\n        return @t + super().a()", "@N().b()"),
    ("class @n:\n    def __init__(self):\n        self.parts = [@t]\n    def add(self, a):\n        self.parts.append(a)\n        return self\n    def build(self):\n        return ' '.join(self.parts)", "@N().add(@t).add(@t).build()"),
    ("@@dataclass\nclass @n:\n    a: str\n    b: str = field(default_factory=lambda: @t)\n    def __str__(self):\n        return self.a + self.b", "str(@N(@t))"),
    ("async def @n(a):\n@f", "asyncio.run(@N(@t))"),
    ("def fill@n(parts, a):\n    parts.append(a)\n    if @c:\n        parts.insert(0, @t)\ndef @N(a):\n    parts = [@t]\n    fill@N(parts, a)\n    return ' '.join(parts)", "@N(@t)"),
    ("class Made@n:\n    b = @t\n    def __init__(self):\n        self.a = @t\n    def text(self):\n        return self.a + @t + self.b\n@N = Made@N()", "@N.text()"),
    ("@n = [@t]\nif @c:\n    @N.append(@t)\n@N += [@t]", "' '.join(@N)"),
    ("def @n(a):\n    return (Path(__file__).parent / 'text.md').read_text().format(a=a)", "@N(@t)"),
    # State that is kept on an object.
    ("class Held@n:\n    def __init__(self):\n        self.a = '@w'\n    def put(self, a):\n        self.a = a\n    def get(self):\n        return self.a + @t\ndef @N(a):\n    held = Held@N()\n    held.put(a)\n    return held.get()", "@N(@t)"),
    ("class Held@n:\n    def __init__(self):\n        self.a = {}\ndef @N(a):\n    held = Held@N()\n    held.a['b'] = a\n    if @c:\n        held.a['b'] += @t\n    return held.a['b']", "@N(@t)"),
    ("class Held@n:\n    def __init__(self):\n        self.turn = 0\n    def text(self):\n        self.turn += 1\n        return f'@w {self.turn}'\n@N = Held@N()", "@N.text()"),
    ("class Held@n:\n    def __init__(self):\n        self.seen = []\n    def text(self):\n        self.seen.append('@w')\n        return @t + ''.join(self.seen)\n@N = Held@N()", "@N.text()"),
    # Calls that are made through a table, a callback, `partial` or a decorator.
    ("def one@n(a):\n    return a + @t\ndef two@N(a):\n    return @t + a\n@N = {'a': one@N, 'b': two@N}", "@N['a' if @c else 'b'](@t)"),
    ("class @n:\n    def __init__(self):\n        self.ways = {'a': self.a, 'b': self.b}\n    def a(self):\n        return @t\n    def b(self):\n        return @t\n    def text(self, way):\n        return self.ways[way]()", "@N().text('a' if @c else 'b')"),
    ("def @n(make, a):\n    return make(a) + @t", "@N(lambda b: b + @t, @t)"),
    ("def whole@n(a, b):\n    return b + @t + a\n@N = functools.partial(whole@N, b=@t)", "@N(@t)"),
    ("def retried@n(call):\n    @@functools.wraps(call)\n    def inner(*a, **b):\n        return call(*a, **b)\n    return inner\n@@retried@N\ndef @N(a):\n    return @t + a", "@N(@t)"),
    ("def framed@n(call):\n    def inner(a):\n        return @t + call(a)\n    return inner\ndef plain@N(a):\n    return a + @t\n@N = framed@N(plain@N)", "@N(@t)"),
]  # fmt: skip
# How a module imports a name from another, and what it then calls it.
IMPORTS = [
    ("from shop.{module} import {name}", "{name}"),
    ("from .{module} import {name} as {name}x", "{name}x"),
    ("from . import {module}", "{module}.{name}"),
    ("import shop.{module}", "shop.{module}.{name}"),
    ("from .{module} import *", "{name}"),
]
SENDERS = [
    "def answer(question):\n    openai.chat.completions.create(model='gpt-4.1', messages=[{'role': 'system', 'content': build('Hello') + TAIL}, {'role': 'user', 'content': question}])",
    "def send(system, question):\n    request = {'model': 'gpt-4.1', 'messages': [{'role': 'system', 'content': system}]}\n    request['messages'].append({'role': 'user', 'content': question})\n    openai.chat.completions.create(**request)\ndef answer(question):\n    send(build('Hello') + TAIL, question)",
]  # fmt: skip


DATA_FILES = {
    "shop/text.md": "Title\n{a}\nEnd",
    "shop/base.j2": "Head {% block body %}base{% endblock %} {% include 'foot.j2' %}",
    "shop/child.j2": "{% extends 'base.j2' %}{% block body %}{{ super() }} {{ a }}{% endblock %}",
    "shop/foot.j2": "Foot",
}


@dataclass
class Program:
    files: dict = field(default_factory=lambda: {"shop/__init__.py": "", **DATA_FILES})
    settings: list = field(default_factory=list)
    """Flags in the environment."""
    flags: list = field(default_factory=list)
    """Flags that a library gives, which may differ in each request."""

    def __repr__(self):
        code = (f"# {path}\n{text}" for path, text in self.files.items())
        return "\n" + "\n".join(code).replace(LONG, "{{LONG}}")


def with_imports(code):
    words = set(re.findall(r"\w+", code))
    lines = [f"import {name}\n" for name in MODULES if name in words]
    lines += [f"from {module} import {name}\n" for name, module in MEMBERS.items() if name in words]
    return "".join(lines) + code


class Writer:
    def __init__(self, draw):
        self.draw, self.program, self.numbers = draw, Program(), itertools.count(10)
        self.uses, self.imports, self.module = [], [], ""
        self.texts, self.lists = [], []

    def pick(self, options):
        return options[self.draw(st.integers(0, len(options) - 1))]

    def filled(self, pattern, depth, name=""):
        """A pattern with each `@` replaced."""
        parts = iter(re.split(r"@(.)", pattern))
        result = next(parts)
        for letter, rest in zip(parts, parts, strict=True):
            name = f"v{next(self.numbers)}" if letter == "n" else name
            result += (name if letter in "nN" else self.part(letter, depth)) + rest
        self.name = name
        return result

    def part(self, letter, depth):
        match letter:
            case "t":
                return self.text(depth - 1)
            case "l":
                is_variable = self.lists and self.pick([False, False, True])
                return (
                    self.lists[0]
                    if is_variable
                    else self.filled(self.pick(LISTS if depth > 0 else LISTS[:2]), depth - 1)
                )
            case "w":
                return f"w{next(self.numbers)}."
            case "c":
                return self.condition()
            case "b":
                return self.block(depth - 1, [1, 2])
            case "f":
                return self.body(depth)
        return {"T": "text", "L": "parts", "@": "@"}[letter]

    def text(self, depth):
        kind = self.pick(
            ["word"] * 4 + ["variable"] * 2 + ["source"] + (["built"] * 5 + ["use"] * 4) * (depth > 0)
        )
        if kind == "variable" and self.texts:
            return self.pick(self.texts)
        if kind == "source":
            return self.pick([*STEADY, *CHANGING, "backend.fetch_text()"])
        if kind == "use" and self.uses:
            return self.use(depth)
        return self.filled(self.pick(TEXTS) if kind == "built" else "'@w'", depth)

    def use(self, depth):
        module, name, pattern = self.pick(self.uses[::-1])
        if module != self.module:
            statement, spelling = self.pick(IMPORTS)
            self.imports.append(statement.format(module=module, name=name))
            name = spelling.format(module=module, name=name)
        return self.filled(pattern, depth, name)

    def condition(self):
        program = self.program
        kind = self.pick(["constant", "setting", "flag"])
        if kind == "constant" or len(program.settings + program.flags) >= MOST_FLAGS:
            return self.pick(["True", "False", "(1 < 2)", "('a' in ['b'])", "(not '')", "(len('ab') == 3)"])
        name = f"FLAG{next(self.numbers)}"
        (program.settings if kind == "setting" else program.flags).append(name)
        return f"os.getenv('{name}')" if kind == "setting" else f"backend.fetch_flag('{name}')"

    def block(self, depth, lengths):
        patterns = [pattern for pattern in STATEMENTS if depth > 0 or "@b" not in pattern]
        lines = (self.filled(self.pick(patterns), depth) for _ in range(self.pick(lengths)))
        return textwrap.indent("\n".join(lines), "    ")

    def body(self, depth):
        self.texts = ["a"]
        start = self.filled("    text = @t\n    parts = [@t]\n", depth)
        self.texts, self.lists = ["a", "text"], ["parts"]
        middle = self.block(depth, [1, 2, 3, 4])
        self.texts, self.lists = [], []
        return f"{start}{middle}\n    return text + ' '.join(parts)"

    def write_module(self, module, is_main):
        self.module, self.imports, code = module, [], []
        for _ in range(self.pick([1, 2]) * (not is_main)):
            definition, use = self.pick(DEFINITIONS)
            code.append(self.filled(definition, 1))
            self.uses.append((module, self.name, use))
        if is_main:
            code += [self.filled("def build(a):\n@f", 2), self.pick(SENDERS), f"TAIL = ' {LONG}'"]
        self.program.files[f"shop/{module}.py"] = with_imports("\n".join([*self.imports, *code]) + "\n")


@st.composite
def programs(draw):
    writer = Writer(draw)
    for module in ("first", "second", "main"):
        writer.write_module(module, module == "main")
    return writer.program
