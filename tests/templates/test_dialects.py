import pytest

from prefixlint.source import ir
from prefixlint.templates.dialects import guess_dialect, lower_template
from prefixlint.templates.slots import MAX_KERNEL_CODE
from prefixlint.templates.source import MAX_NESTING, Lines, TemplateError
from tests.templates.interpreter import lower, render, walk

CONTEXT = {
    "a": "A",
    "a-b": "AB",
    "n": 0.5,
    "no": False,
    "rows": [{"id": 1}, {"id": 2}],
    "tags": ["x", "y"],
    "user": {"name": "Ada", "full name": "Ada L"},
    "text": {"upper": str.upper},
}
HANDLEBARS = [
    ("{{a}} {{{a}}} {{& a }} {{user.name}} {{user/name}} {{user.[full name]}}", "A A A Ada Ada Ada L"),
    ("x {{~a~}} \n y{{! c }}{{!-- {{a}} --}}", "xAy"),
    ("s\n  {{#if a}}\n  y\n  {{else}}\nn\n{{/if}}\ne\n", "s\n  y\ne\n"),
    ("{{#if no}}1{{else if a}}2{{else}}3{{/if}}{{#unless no}}4{{^}}5{{/unless}}", "24"),
    ("{{#each rows}}{{id}}{{this.id}}{{../a}}{{@root.a}};{{/each}}", "11AA;22AA;"),
    ("{{#each rows as |row i|}}{{row.id}}{{/each}}{{#each no}}x{{else}}none{{/each}}", "12none"),
    ("{{#if a~}}\n  {{/if}}\nx", "x"),
    ("{{#with user}}{{name}}{{/with}}{{lookup user 'name'}}", "AdaAda"),
    ("{{#tags}}{{.}}{{/tags}}{{#a}}y{{/a}}{{^no}}z{{/no}}", "xyyz"),
    (r"\{{a}} \\{{a}} {{elsewhere}}", r"{{a}} \A "),
]


@pytest.mark.parametrize(
    ("dialect", "text", "expected"),
    [
        *(("handlebars", *case) for case in HANDLEBARS),
        (
            "handlebars",
            '{{role "system"}}s{{history}}{{role "model"}}{{section "x"}}',
            "<system>s<history><assistant>",
        ),
        (
            "handlebars",
            "{{#ifEquals a 'A'}}y{{/ifEquals}}{{#if (eq a 1)}}n{{/if}}{{json tags}}",
            'y["x", "y"]',
        ),
        ("handlebars", '{{#message role="user"}}u{{/message}}{{{{raw}}}}{{a}}{{{{/raw}}}}', "<user>u{{a}}"),
        ("braces", '{a} {a-b} {a?} {user:a} {user.name} {"k": 1} {} {{a}}', 'A AB A A Ada {"k": 1} {} {{a}}'),
        ("braces", '{"k": {a}}', '{"k": A}'),
        ("f-string", '{{"k": {n:.0%}}}', '{"k": 50%}'),
        ("double-braces", "{{ a }} {{ a b }} {% x", "A {{ a b }} {% x"),
        ("dollar", "$a ${a}b $$a $5 ${ $", "A Ab $a $5 ${ $"),
        ("semantic-kernel", "{{$a}} {{ text.upper 'q' }} {{ '{{' }} {{ }} {{", "A Q {{ {{ }} {{"),
        ("semantic-kernel", '<message role="system">{{$a}}</message>', "<system>A"),
        ("dollar", "\U000f0000$a\U000f0001", "\U000f0000A\U000f0001"),
    ],
)
def test_text(dialect, text, expected):
    assert render(lower(text, dialect), CONTEXT) == expected


def test_endless_kernel_block_stays_text():
    text = "{{" + "a" * (MAX_KERNEL_CODE + 1) + "}}"
    assert render(lower(text, "semantic-kernel")) == text


def test_partial_is_included_with_its_arguments():
    files = {name: lower("{{b}}", "handlebars") for name in ("p", "_q.prompt")}
    assert render(lower("{{> p b=a}}", "handlebars"), CONTEXT, files) == "A"
    assert render(lower("{{> q b=n}}", "handlebars", "x.prompt"), CONTEXT, files) == "0.5"


@pytest.mark.parametrize(
    ("dialect", "slot"),
    [("handlebars", "{{~ a }}"), ("braces", "{a?}"), ("dollar", "${a}"), ("semantic-kernel", "{{$a}}")],
)
def test_slot_site_covers_its_braces(dialect, slot):
    text = f"one\r\n二 {slot} x"
    body = lower_template(text, dialect, Lines("t", text).locate)
    (site,) = (node.site for node in walk(body) if isinstance(node, ir.Slot))
    assert (site.line, site.column, site.end_column) == (2, 3, 3 + len(slot))


@pytest.mark.parametrize(
    "bad", ["{{a", "{{}}", "{{#if a}}", "{{/if}}", "{{#if a}}{{/each}}", "{{else}}", "{{f (a}}", "{{=< >=}}"]
)
def test_bad_handlebars_names_its_line(bad):
    with pytest.raises(TemplateError, match=r"^line 2: "):
        lower(f"one\n{bad}", "handlebars")


@pytest.mark.parametrize(
    ("dialect", "text"),
    [("handlebars", "{{#if a}}" * (MAX_NESTING + 1)), ("braces", "{a" + ".b" * (MAX_NESTING + 1) + "}")],
)
def test_deep_nesting_is_refused(dialect, text):
    with pytest.raises(TemplateError, match="nested"):
        lower(text, dialect)


@pytest.mark.parametrize(
    ("path", "text", "dialect"),
    [
        ("a.J2", "plain", "jinja"),
        ("a.md", "{% if a %}{b}{% endif %}", "jinja"),
        ("a.md", "{{ now() }}", "jinja"),
        ("a.md", "{{#if a}}{{/if}}", "handlebars"),
        ("a.txt", "{{$input}}", "semantic-kernel"),
        ("a.txt", 'Reply {"a": 1} to {name}', "braces"),
        ("a.txt", 'Reply {{"a": 1}} to {name}', "f-string"),
        ("a.txt", "It is {now:%H:%M}", "f-string"),
        ("a.txt", "Dear $name, ${when}", "dollar"),
        ("a.txt", 'It costs $5. Run `ls $HOME`. {"a": 1} ${{ secrets.KEY }}', None),
    ],
)
def test_guess(path, text, dialect):
    assert guess_dialect(path, text) == dialect
