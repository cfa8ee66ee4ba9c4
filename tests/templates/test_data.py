import json
import tomllib

import pytest
import yaml

from prefixlint.source import ir
from prefixlint.templates.data import MAX_DATA_CHARACTERS, parse_data
from prefixlint.templates.data_yaml import MAX_NUMBER_CHARACTERS
from prefixlint.templates.source import MAX_NESTING, Lines, TemplateError
from tests.templates.interpreter import Interpreter, walk

YAML = """\
base: &base {x: 1, y: [true, null, 1.5, "2", 0x10]}
other: &other {x: 9, z: 9}
merged:
  <<: [*base, *other]
  z: 0
名字: é😀
block: |
  one
    HERE
folded: >-
  a
  b
"""
JSON = '{"a": [1, -2.5e3, true, null, {}], "a//b": "\\u4e2d\\n",\n "k": 0, "k": "HERE"}'
TOML = '''\
top = 'x' # "comment
a."b.c".d = [1, [2], {e = "f"},]
[[run]]
name = "one"
[[run]]
[run.text]
body = """
HERE ""quoted"""""
'''


def value(path, text):
    return Interpreter({}).value(parse_data(path, text), {})


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("path", "text", "load", "place"),
    [
        ("a.yml", YAML, yaml.safe_load, (8, 1)),
        ("a.json", JSON, json.loads, (2, 15)),
        ("a.toml", TOML, tomllib.loads, (8, 1)),
    ],
    ids=["yaml", "json", "toml"],
)
def test_values_match_the_real_loader_and_have_sites(path, text, load, place, save):
    assert value(path, save(text)) == load(text)
    nodes = walk(parse_data(path, save(text)))
    (site,) = (node.site for node in nodes if isinstance(node, ir.Constant) and "HERE" in str(node.value))
    assert (site.line, site.column) == place


def test_endless_yaml_number_stays_text():
    number = "1" + ":1" * MAX_NUMBER_CHARACTERS
    assert value("a.yaml", number) == number


def test_jsonc():
    assert value("a.jsonc", '// c\n{"a": [1, /* ] */ 2,], }') == {"a": [1, 2]}


def test_yaml_tags_build_nothing_and_documents_make_a_list():
    assert value("a.yaml", "a: !!python/name:os.getcwd x\n---\nb: !env KEY") == [{"a": "x"}, {"b": "KEY"}]
    assert value("a.yaml", "") is None


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.json", '\n["n\\n\\u4e2d \\"now\\"\\n{now} x"]'),
        ("a.yaml", "- >\n    it's\n\n    now\n    中 {now}\n"),
        ("a.yaml", "- 'it''s\n   now {now}'"),
    ],
)
def test_offsets_inside_a_string_are_found_in_the_file(path, text):
    (scalar,) = parse_data(path, text).items
    lines, start = Lines(path, text), scalar.value.index("{now}")
    site = lines.inside(scalar.site, scalar.value)(start, start + 5)
    assert text[slice(*lines.span(site))] == "{now}"


def aliases(width, levels):
    return "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * width}]\n" for n in range(levels))


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.yaml", aliases(9, 12), "aliases repeat"),
        ("a.yaml", aliases(1, 500), "nested"),
        ("a.yaml", "&a [*a]", "holds itself"),
        ("a.yaml", "[" * 100_000, "nest"),
        ("a.yaml", "- " * (MAX_NESTING + 2), "nested"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.toml", "a = " + "[" * 100_000, "nested"),
        ("a.toml", "a." * 100_000 + "a = 1", "nested"),
        ("a.json", " " * (MAX_DATA_CHARACTERS + 1), "longer than"),
        ("a.yaml", "a: 1\n b: 2", "line 2"),
        ("a.yaml", "\0", "character"),
        ("a.json", '{"a": 1,\n b}', "line 2"),
        ("a.json", "[1] 2", "end of the file"),
        ("a.json", "[1", "expected ','"),
        ("a.toml", "a = 1\nb", "end of document"),
    ],
    ids=lambda part: repr(part[:16]),
)
def test_refusal_gives_its_reason(path, text, reason):
    with pytest.raises(TemplateError, match=reason):
        parse_data(path, text)


def test_an_ini_key_may_hold_a_long_run_of_spaces():
    key = "a" + " " * 300_000 + "b"
    *_, (_, section) = parse_data("a.ini", f"[s]\n{key}  =  c: d\n").entries
    assert [(name.value, value.value) for name, value in section.entries] == [(key, "c: d")]
