import sysconfig
from pathlib import Path

import pytest

from prefixlint.source import ir
from tests.source.oracle import disagreements, module_of, plain, whole_code

VARIED = r'''
"""A module."""
import os.path, json as j
from .. import (a as b,  # why (
    c)
GREETING = "hello\n"
x = 1; y: int = (2) + (3) - 4; del x, y
值 = "你好" f"{值!r:>{width}} {{" 'end'  # "

@first(1)
# between
@second
async def f(a, /, b: int = 1, *rest: str, c, d=lambda e, *f: (yield), **more) -> "T":
    """Doc."""
    global g, l
    async with (open(a) as o, b as (p, q)):
        async for i, in await a:
            o[i:, ::2, ...] += -1 if not i else ~i if i is not None else i ** 2
        else:
            assert o, f"{o}"
    while (n := next(a)) < 3 <= b:
        if n: continue
        elif n not in {1, 2}: break
        else: raise E(n) from None
    try:
        print(*a, sep="", **more)
    except (A, B) as error:
        return [i for i in a if i if b for j in i], {k: v async for k, v in a}, sum(i for i in a)
    else:
        return {**a, "k": (), "l": ((1, 2))}
    finally:
        class Local(Base, metaclass=M): z = 1
text = """
def not_code(:
""" \
  + b'\x41'.decode()
call(
1,
)
class A(B[int]):
	"""Doc."""
	size: int
	class Inner: v = 1; w = 2
# dedented comment
	@property
	def p(self): return self.a.b(c)[d].e
match a.kind:
    case "x" | "y": one()
    case [first, *others] if first: two()
    case _: three()
'''


def lowered(code):
    module, reasons = module_of(code)
    statements = whole_code(module.definitions)
    assert reasons == []
    return statements


def shape(expression):
    return plain(lowered(f"x = {expression}")[0].value, sites=False)


def name(text):
    return ("Name", text)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_nodes_and_sites_agree_with_ast(line_end):
    module, reasons = module_of(VARIED.replace("\n", line_end))
    assert disagreements(module) == []
    assert reasons == []


@pytest.mark.parametrize("file", ["textwrap.py", "dataclasses.py"])
def test_the_standard_library_agrees_with_ast(file):
    module, _ = module_of(Path(sysconfig.get_path("stdlib"), file).read_bytes())
    assert disagreements(module) == []


def test_splitting_and_whole_file_parsing_give_the_same_code():
    module, _ = module_of(VARIED)
    split, whole = module.definitions, module.parse_whole()
    assert plain(whole_code(split)) == plain(whole_code(whole))
    assert [each.span for each in split if each.name] == [each.span for each in whole if each.name]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a + b + c", ("Operation", "+", (name("a"), name("b"), name("c")))),
        ("a + b - c", ("Operation", "-", (("Operation", "+", (name("a"), name("b"))), name("c")))),
        ("a if b else c", ("Conditional", name("b"), name("a"), name("c"))),
        ("a not  in b", ("Compare", "not in", name("a"), name("b"))),
        ("-0x10", ("Constant", -16)),
        ("await a", name("a")),
        ("a[-1:]", ("Subscript", name("a"), ("Slice", ("Constant", -1), None, None))),
        ("f(*a)", ("Call", name("f"), (("Starred", name("a")),), ())),
        ("f(k=b, **c)", ("Call", name("f"), (), (("k", name("b")), (None, name("c"))))),
        (r"'\N{BULLET}\101\q\ud800'", ("Constant", "•A\\q\ufffd")),
        (r"rf'\n{{{a}'", ("Text", (("Constant", "\\n{"), ("Slot", name("a"), None, None)))),
        ("f'{a = }'", ("Text", (("Constant", "a = "), ("Slot", name("a"), "r", None)))),
        ("f'{a:%H:%M}'", ("Text", (("Slot", name("a"), None, ("Constant", "%H:%M")),))),
        ("9" * 5000, ("Opaque", "a complex or huge number")),
    ],
    ids=lambda value: str(value)[:20],
)  # fmt: skip
def test_expression(expression, expected):
    assert shape(expression) == expected


def test_each_stretch_of_an_f_string_has_its_own_site():
    parts = lowered('x = f"""one\n{now} two"""')[0].value.parts
    places = [(each.site.line, each.site.column, each.site.end_line, each.site.end_column) for each in parts]
    assert places == [(1, 9, 2, 1), (2, 1, 2, 6), (2, 6, 2, 10)]


@pytest.mark.parametrize("opening", ["", "if a: "])
@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("import a.b, c.d as e", [("a", "a", None, 0), ("e", "c.d", None, 0)]),
        ("from ..a.b import (c as d,\n e,)", [("d", "a.b", "c", 2), ("e", "a.b", "e", 2)]),
        ("from . import *", [("*", "", "*", 1)]),
        ("from importlib.import_ import important", [("important", "importlib.import_", "important", 0)]),
        ("from...a . b import(c)", [("c", "a.b", "c", 3)]),
    ],
)
def test_imports(opening, statement, expected):
    code = lowered(opening + statement)
    nodes = code[0].arms[0][1] if opening else code
    assert [(node.binds, node.module, node.member, node.level) for node in nodes] == expected


def test_a_function_keeps_its_docstring_and_knows_its_own_yields():
    (outer,) = lowered('def f():\n "Doc."\n def g(): yield from a\n')
    (inner,) = outer.body
    assert (outer.docstring.value, outer.is_generator, inner.is_generator) == ("Doc.", False, True)
    assert isinstance(inner.body[0].value.value, ir.Starred)


def test_match_runs_its_subject_once_and_assigns_captures():
    subject, branches = lowered("match f():\n case 1: a\n case [b]: c\n case d: e\n")
    held = name("<subject>")
    assert plain(subject.targets, False) == (held,)
    assert plain(branches.arms[0][0], False) == ("Compare", "==", held, ("Constant", 1))
    assert isinstance(branches.arms[1][0], ir.Opaque)
    assert branches.arms[1][1][0].targets[0].id == "b"
    assert plain(branches.otherwise[0], False) == ("Assign", (name("d"),), held, None)


@pytest.mark.parametrize(
    ("unusual", "usual"),
    [
        ("def f[T: (int, str) = int](a): return a", "def f(a): return a"),
        ("class A[T](B): x = 1", "class A(B): x = 1"),
        ("type X[T] = a", "X = a"),
        ('x = f"{a["(#"]}{f"{b}"}"', """x = f'''{a["(#"]}{f"{b}"}'''"""),
        ('x = f"{a # }\n}"', 'x = f"{a}"'),
        ('x = t"{a}" t"b"', 'x = f"{a}" f"b"'),
        ("try: a\nexcept A, B: b", "try: a\nexcept (A, B): b"),
        ("[a async # b\n for a in c]", "[a async for a in c]"),
        ("(x): int = 1", "x: int = 1"),
        ("def f():\n  a\n  \\\n     b\n\\\nc", "def f():\n  a\n  b\nc"),
        ("a\n\fdef f():\n\f  b", "a\ndef f():\n  b"),
    ],
)
def test_new_syntax_and_what_libcst_rejects(unusual, usual):
    assert plain(lowered(unusual), False) == plain(lowered(usual), False)
