import json
import re

import pytest

from prefixlint.model.site import Site
from tests.source.trees import project_of, reasons, write

AGENTS = '''ROLE = "system"
class Base:
    """A system."""
    def build(self):
        return "system", "system"
class Child(
    lib.Base[int], metaclass=Meta
):
    role = "system"
    def build(self): pass
class Other(BaseModel): pass
def build(): pass
'''


def names(definitions):
    return [each.qualified_name for each in definitions]


def test_searches(tmp_path):
    project = project_of(tmp_path, {"a.py": AGENTS, "b.py": "# “System” systems 名字"})
    assert project.mentioning("system") == ["a.py"]
    assert project.mentioning("System") == project.mentioning("名字") == ["b.py"]
    assert names(project.definitions_matching("system", re.compile("system"))) == ["", "Base.build", "Child"]
    assert [each.kind for each in project.definitions_matching("Meta", re.compile("Meta"))] == ["class"]
    assert project.symbol_at(Site("a.py", 5, 9, 5, 10)) == "Base.build"
    assert project.source_lines(Site("a.py", 1, 1, 2, 3)) == ['ROLE = "system"', "class Base:"]


@pytest.mark.parametrize(
    ("data", "text"),
    [
        ('\ufeff\r\n名 = """é\r\n"""\r\n'.encode(), "é\n"),
        ('# coding: gbk\n名 = "你好"'.encode("gbk"), "你好"),
        ('# -*- coding: latin-1 -*-\né = "é"'.encode("latin-1"), "é"),
        ('\f\n名 = "a\u2028b"'.encode(), "a\u2028b"),
    ],
)
def test_files_as_people_save_them(tmp_path, data, text):
    project = project_of(tmp_path, {"my 文件/a b.py": data})
    value = project.module("my 文件/a b.py").definitions[0].code()[0].value
    assert (value.value, value.site.line, value.site.column) == (text, 2, 5)


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.py", b"\x7fELF\0\0", "a binary or UTF-16 file"),
        ("a.py", "a = 1".encode("utf-16"), "a binary or UTF-16 file"),
        ("a.py", b"\n\na = '\xe9'", "cannot be decoded"),
        ("a.py", b"# coding: hex\n", "cannot be decoded"),
        ("a.ipynb", b"{", "not a Jupyter notebook"),
        ("a.ipynb", b'{"cells": 1}', "not a Jupyter notebook"),
    ],
)
def test_unusable_files_are_named(tmp_path, name, data, reason):
    project = project_of(tmp_path, {name: data, "b.py": "word"})
    assert reasons(project)[name].startswith(reason)
    assert project.mentioning("word") == ["b.py"]


def test_read_text_stays_inside_the_project(tmp_path):
    write(tmp_path, {"root-secret/s.txt": "secret"})
    root = tmp_path / "root"
    project = project_of(root, {"p/a.txt": "\ufeffone\r\ntwo", ".git/config": "token", "b.txt": b"\xff"})
    (root / "link.txt").symlink_to("../root-secret/s.txt")
    (root / "folder").symlink_to("../root-secret")
    assert project.read_text("p/../p/a.txt") == "one\ntwo"
    assert project.source_line(Site("p/a.txt", 2, 1, 2, 2)) == "two"
    outside = ["../root-secret/s.txt", str(tmp_path / "root-secret/s.txt"), "link.txt", "folder/s.txt"]
    for path in [*outside, ".git/config", "missing", "p", "a\0", "b.txt"]:
        assert project.read_text(path) is None
    assert reasons(project) == {"b.txt": "not UTF-8 text"}


def test_files_ending_takes_whole_components(tmp_path):
    project = project_of(tmp_path, "p/a.j2 x/p/a.j2 xp/a.j2 p/aa.j2")
    assert project.files_ending("p/a.j2") == ["p/a.j2", "x/p/a.j2"]


def test_an_overlay_replaces_content(tmp_path):
    project = project_of(tmp_path, "a.py b.txt", overlay={"a.py": b"new = 1", "b.txt": b"new"})
    assert (project.mentioning("new"), project.read_text("b.txt")) == (["a.py"], "new")


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Title ("}, *code]})


def test_notebook(tmp_path):
    cells = [
        "%pip install a \\\n  b\n!echo it's\nfiles = !ls\nlen?\nif a:\n    !ls",
        "%%bash\necho (",
        "",
        '%%time\ntext = """\n!important\n""" \\\n% (a\n% b)\nreply = await ask()',
    ]
    project = project_of(tmp_path, {"n.ipynb": notebook(*cells)})
    module = project.module("n.ipynb")
    project.module("n.ipynb").verify()
    assert project.skipped == []
    assert module.binding("text")[0].code()[0].value.operands[0].value == "\n!important\n"
    site = module.binding("reply")[0].code()[0].site
    assert (site.cell, site.line, project.source_line(site)) == (5, 7, "reply = await ask()")
    assert project.source_line(module.binding("files")[0].site) == "files = !ls"


def test_a_broken_cell_loses_only_itself(tmp_path):
    project = project_of(tmp_path, {"n.ipynb": notebook("a = (", "b = 1")})
    assert project.module("n.ipynb").binding("b")[0].site.cell == 3
    assert reasons(project) == {"n.ipynb": "syntax error: '(' is never closed (cell 2)"}


def test_an_indented_cell_stands_alone_as_in_ipython(tmp_path):
    project = project_of(tmp_path, {"n.ipynb": notebook("def f():\n  pass", "  a = 1\n  b = 2")})
    site = project.module("n.ipynb").binding("b")[0].code()[0].site
    assert (site.cell, site.line) == (3, 2)


def test_a_word_is_found_alike_before_and_after_the_index_is_built(tmp_path):
    texts = ["word", "words", "sword", "_word", "# “word”", "# wordé", "# éword", "a.word()"]
    project = project_of(tmp_path, {f"m{number}.py": text for number, text in enumerate(texts)})
    expected = ["m0.py", "m4.py", "m7.py"]
    assert project.mentioning("word") == expected
    indexed = project_of(tmp_path, {})
    for number in range(100):
        indexed.mentioning(f"other{number}")
    assert indexed.mentioning("word") == expected


def test_shared_work_is_done_once_and_each_task_records_its_queries(tmp_path):
    project, calls = project_of(tmp_path, {"app.py": "a = 1\n"}), []

    def bindings(project, name):
        calls.append(name)
        return project.module("app.py").binding(name)

    for _ in range(2):
        with project.journal.page() as (asked, _):
            assert len(project.shared(bindings, "a")) == 1
        assert ("binding", "app.py", "a") in asked
    assert calls == ["a"]
