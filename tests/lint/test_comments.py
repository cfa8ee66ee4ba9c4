import pytest

from prefixlint.findings.comments import find_ignores

IGNORE = "# prefixlint: ignore[r] why"


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        (f"a = 1\nb = 2  {IGNORE}\nc = 3\n", (2, 2)),
        (f"{IGNORE}\nb = 2\nc = 3\n", (2, 2)),
        (f"{IGNORE}\n# which goes on\nb = 2\n", (3, 3)),
        (f"{IGNORE}\n\nb = 2\n", (2, 2)),
        (f'{IGNORE}\nb = f"""\n{{x}}\n"""\nc = 3\n', (2, 4)),
        (f'a = 1\nb = f"""\n{{x}}\n"""  {IGNORE}\n', (2, 4)),
        (f"f(  {IGNORE}\n  a,\n  b,\n)\nc = 3\n", (1, 4)),
        (f"f(\n  a,\n  b,\n)  {IGNORE}\n", (1, 4)),
        (f"f(\n  a,  {IGNORE}\n  b,\n)\n", (2, 2)),
        (f"f(\n  {IGNORE}\n  a,\n  b,\n)\n", (3, 3)),
        (f'f(\n  a="""\n  x\n  """,  {IGNORE}\n  b=2,\n)\n', (2, 4)),
        (f"b = 1 + \\\n  2  {IGNORE}\n", (1, 2)),
        (f"def f():  {IGNORE}\n    a = 1\n", (1, 1)),
        (f"b = 2  # noqa: E501  {IGNORE}", (1, 1)),
        (f"\f\nb = '\u2028'  {IGNORE}\n", (2, 2)),
        (f"b = 2  {IGNORE}\nc = (\n", (1, 1)),
    ],
)
def test_the_lines_that_a_python_comment_covers(code, lines):
    assert [(each.rules, each.lines) for each in find_ignores("a.py", code)] == [(("r",), lines)]


@pytest.mark.parametrize(
    "code",
    [
        f"a = '{IGNORE}'",
        f'a = """\n{IGNORE}\n"""',
        "# see prefixlint: ignore[r]",
        "# prefixlint: ignored this",
    ],
)
def test_a_string_or_prose_is_no_ignore_comment(code):
    assert find_ignores("a.py", code) == []


@pytest.mark.parametrize(
    ("comment", "rules", "lines"),
    [
        ("#prefixlint:ignore [a, b]", ("a", "b"), (1, 1)),
        ("# prefixlint: ignore", None, (1, 1)),
        ("# prefixlint: ignore[a", ("a",), (1, 1)),
        ("# prefixlint: ignore-file[a]", ("a",), None),
    ],
)
def test_the_forms_of_a_comment(comment, rules, lines):
    (ignore,) = find_ignores("a.py", f"x = 1  {comment}\n")
    assert (ignore.rules, ignore.lines, ignore.site.column) == (rules, lines, 8)


@pytest.mark.parametrize(
    ("path", "text", "lines"),
    [
        ("a.j2", "{{ now }} {# prefixlint: ignore[r] why #}\nb", [(1, 1)]),
        ("a.j2", "{#- prefixlint: ignore[r] why -#}\n{{ now }}", [(2, 2)]),
        ("a.j2", "{# prefixlint: ignore[r] #}{{ now }}\nb", [(1, 1)]),
        ("a.hbs", "{{!-- prefixlint: ignore[r] --}}\n{{now}}", [(2, 2)]),
        ("a.md", "<!-- prefixlint: ignore[r] -->\n{now}", [(2, 2)]),
        ("a.md", f"{IGNORE}\n{{now}}", []),
        ("a.yaml", f"a: |  {IGNORE}\n  x\n\n  {{now}}\nb: 1", [(1, 4)]),
        ("a.yaml", f"p:\n  {IGNORE}\n  a: >-\n    {{now}}\n  b: 1", [(3, 4)]),
        ("a.toml", f'{IGNORE}\na = """\n{{now}}\n"""\nb = 1', [(2, 4)]),
    ],
)
def test_the_lines_that_a_template_comment_covers(path, text, lines):
    assert [each.lines for each in find_ignores(path, text)] == lines
