import subprocess
import sys

import pytest

from tests.source.oracle import module_of

CODE = '''"""Doc."""
import os
if a:
    b = 1
else:
    b = 2

@decorated
class A(B):
    """Doc."""
    size = 1

    def m(self):
        return """
x = 1
"""

    class Inner:
        async def n(self): pass
'''


def test_outline():
    module, _ = module_of(CODE)
    assert [(d.kind, d.qualified_name, d.index, d.site.line, d.line_count) for d in module.walk()] == [
        ("statement", "", 0, 2, 1),
        ("statement", "", 1, 3, 4),
        ("class", "A", 2, 9, 12),
        ("statement", "A", 0, 11, 1),
        ("function", "A.m", 1, 13, 4),
        ("class", "A.Inner", 2, 18, 2),
        ("function", "A.Inner.n", 0, 19, 1),
    ]


def test_a_class_has_its_header_and_hands_out_members():
    (definition,) = module_of(CODE)[0].binding("A")
    (node,) = definition.code()
    assert (node.bases[0].id, node.decorators[0].id, node.docstring.value) == ("B", "decorated", "Doc.")
    assert node.body == ()
    assert [each.text for each in definition.binding("size")] == ["size = 1"]


@pytest.mark.parametrize(
    "statement",
    [
        "x = 1", "x: int", "x += 1", "x >>= 1", "a = x = 1", "a, (b, *x) = c", "(a,\n x) = c", "x.a = 1",
        "x[k] = 1", "x.append(1)", "x['a'].b.sort()", "random.shuffle(x)", "del x", "import x.y",
        "import a as x", "from a import (b,\n x)", "a = 1; x = 2", "print(x := 1)", "type x = int",
        "for a, x in b: pass", "with a as x: pass", "if a: x = 1", "x: A[B(c=1)] = 1",
        "try:\n import a\nexcept E:\n x = None", "if a:\n def x(): pass", "if a:\n def f(): pass\n x = 1",
        "match a:\n case 1: x = 1",
    ],
)  # fmt: skip
def test_statements_that_bind(statement):
    assert [each.text for each in module_of(statement)[0].binding("x")] == [statement]


@pytest.mark.parametrize(
    "statement",
    [
        "a = x", "a.x = 1", "f(x=1)", "print(x)", "a = 'x = 1'", "a: x = 1", "from x import a",
        "import x as a", "if x == 1: pass", "for a in x: pass", "if a:\n def f():\n  x = 1", "a = x.b(c=1)",
    ],
)  # fmt: skip
def test_statements_that_only_read(statement):
    assert module_of(statement)[0].binding("x") == []


def test_star_imports():
    module, _ = module_of("from a import *\ntry:\n from .b import *\nexcept E:\n from c import d\n")
    assert [(node.module, node.level) for node in module.star_imports] == [("a", 0), ("b", 1)]


def test_a_syntax_error_loses_only_its_definition():
    module, reasons = module_of("class A:\n def f():\n  a = 1\n  print 'a'\n  b = 2\n def g(): pass\n")
    broken, sound = module.definitions[0].members
    assert reasons == []
    assert (broken.code(), sound.code()[0].name) == ((), "g")
    assert reasons == ["syntax error (line 4)"]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("a = 1\nb = (\nc = 2\n", "syntax error: '(' is never closed (line 2)"),
        ("a = 1\nb = 2)\n", "syntax error: unmatched ')' (line 2)"),
        ("a = 1\nb = 'c\n", "syntax error: a string is never closed (line 2)"),
        ("a = f'{b'\n", "syntax error: a string is never closed (line 1)"),
        ("a = 1\ndef f():\n  b = = 2\n  c\n", "syntax error (line 3)"),
        ("a = 1\ndef f():\n  b\n  c = 1 +\n\n\n  d\n", "syntax error (line 4)"),
        ("a = 1\ndef f():\n    b\n  c\n", "syntax error (line 4)"),
        ("a = 1\ndef f():\n  b\n  c ? d\n", "syntax error (line 4)"),
        ("  a = 1\n", "syntax error (line 1)"),
        ("class A:\nb = 1\n", "syntax error (line 2)"),
        ("import class\n", "syntax error (line 1)"),
        ("type A = int\nb = = 2\n", "syntax error (line 2)"),
    ],
)
def test_verify_names_the_line(code, reason):
    module, reasons = module_of(code)
    module.verify()
    assert reasons == [reason]


@pytest.mark.parametrize("code", ["", "  # a", "type A[T] = int\n", "a = '\\d'\n"])
def test_verify_accepts_valid_code(code):
    module, reasons = module_of(code)
    module.verify()
    assert reasons == []


def test_libcst_is_imported_only_for_real_code(tmp_path):
    (tmp_path / "m.py").write_text("import os\nTEXT = 'a'\nx = f()\n")
    script = """
import pathlib, sys
from prefixlint.source.project import Project
for definition in Project(pathlib.Path(sys.argv[1])).module("m.py").definitions:
    print(len(definition.code()), "libcst" in sys.modules)
"""
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert output.splitlines() == ["1 False", "1 False", "1 True"]
