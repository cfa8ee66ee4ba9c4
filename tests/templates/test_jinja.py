import itertools

import jinja2
import pytest

from prefixlint.source import ir
from prefixlint.templates.jinja_filters import MAX_INDENT
from prefixlint.templates.source import MAX_NESTING, TemplateError
from tests.templates.interpreter import lower, render, walk

CONTEXT = {
    "name": "Ada",
    "tags": ["b", "c", "a", "b"],
    "tools": [{"id": "z", "on": True, "n": 2}, {"id": "y", "on": False, "n": 1}],
    "map": {"k": 1, "a": 2},
    "text": " one\ntwo ",
    "none_": [],
}
FILES = {
    "part": "[{{ name }}]\n",
    "macros": "{% macro hi(x) %}hi {{ x }}{% endmacro %}{% set level = 3 %}",
    "base": "A{% block one %}1{% block inner %}i{% endblock %}{% endblock %}B{% block two %}2{% endblock %}",
    "middle": "{% extends 'base' %}{% block two %}m{{ super() }}{% endblock %}",
}
TEMPLATES = [
    "",
    "Hello {{ name }}!\n",
    "a\r\n{{ name }}\r\n\rb\r\n",
    "a  {{- name -}}  \n b {#- note -#}  c\n  {# note #}\nd\n\n",
    "  {% if name %}\n  x\n  {%+ endif +%}\ny",
    "{% raw -%}  {{ x }} {% if %}  {%- endraw %}\nz",
    "\U000f0000{{ name }}\U000f0001{{ '\U000f0002' }}",
    "{% if none_ %}a{% elif name == 'Ada' %}b{% else %}c{% endif %}",
    "{% for t in tools if t.on %}{{ t.id }}{% else %}none{% endfor %}",
    "{% for t in none_ %}x{% else %}none{% endfor %}",
    "{% for k, v in map|dictsort %}{{ k }}={{ v }};{% endfor %}",
    "{% for k, v in map|items %}{{ k }}{% endfor %}",
    "{% for name in tags %}{{ name }}{% endfor %}{{ name }}",
    "{% set n = 1 %}{% for t in tags %}{% set n = 2 %}{% endfor %}{% set n = n + 1 %}{{ n }}",
    "{% set ns = namespace(n=0) %}{% for t in tags %}{% set ns.n = ns.n + 1 %}{% endfor %}{{ ns.n }}",
    "{% for t in tags %}{% if t == 'c' %}{% continue %}{% elif t == 'a' %}{% break %}{% endif %}{{ t }}"
    "{% endfor %}",
    "{% with name = 'x', other = name %}{{ name }}{{ other }}{% endwith %}{{ name }}",
    "{% set all = [] %}{% do all.append(name) %}{{ all }}{% print name %}",
    "{% set s | upper %}a {{ name }}{% endset %}{{ s }}{% filter trim|lower %} B {% endfilter %}",
    "{% macro m(a, b='d') %}{{ a }}{{ b }}{% endmacro %}{{ m(1) }}{{ m(b=2) }}{{ m(name)|length }}",
    "{% macro m() %}({{caller(1)}}{{ varargs|join }}){% endmacro %}{% call(x) m(name) %}{{x}}{% endcall %}",
    "{% macro m(a) %}{{ a is defined }}{{ a is undefined }}{% endmacro %}{{ m() }}{{ m(0) }}",
    "{% autoescape false %}{{ name }}{% endautoescape %}",
    "{{ tags|sort|join(', ') }} {{ tags|unique|list }} {{ tags|first }}{{ tags|last }}{{ tags|length }}",
    "{{ tools|sort(attribute='n')|map(attribute='id')|join }}{{ tags|sort(reverse=true)|map('upper')|list }}",
    "{{ tools|selectattr('on')|join(',', attribute='id') }}{{ tools|rejectattr('n', 'gt', 1)|list }}",
    "{{ tags|select('equalto', 'b')|list }}{{ tags|reject('in', 'ab')|list }}{{ tags|reverse|list }}",
    "{{ map|tojson }}{{ map|tojson(indent=2) }}{{ missing|default('d') }}{{ name|safe|string }}",
    "{{ text|indent(2) }}{{ text|indent(first=true) }}{{ text|trim|replace('one', '1')|title }}",
    "{{ '%s-%d'|format(name, 2) }}{{ 'x' ~ name ~ 1 }}{{ name[:2] }}{{ tags[-1] }}{{ map['k'] + 2 + 3 }}",
    "{{ 'y' if name is defined }}{{ 'n' if missing is defined }}{{ name is string }}{{ 1 < 2 < 3 }}",
    "{{ name and not none_ or 'x' }}{{ 'q' not in tags }}{{ {'a': (1, 2)} }}{{ range(3)|sum }}",
    "{% include 'part' %}{% for name in tags %}{% include 'part' %}{% endfor %}",
    "{% import 'macros' as m %}{% from 'macros' import hi as greet, level %}{{ m.hi(1) }}{{ greet(level) }}",
    "first {% extends 'base' %}dropped{% block inner %}I{{ name }}{% endblock %}",
    "{% extends 'middle' %}{% set x = 5 %}{% block two %}c{{ x }}{{ super() }}{% endblock %}",
]


@pytest.mark.parametrize("text", TEMPLATES)
def test_lowered_template_writes_what_jinja_writes(text):
    for values in itertools.product((False, True), repeat=3):
        options = dict(zip(("trim_blocks", "lstrip_blocks", "keep_trailing_newline"), values, strict=True))
        engine = jinja2.Environment(
            loader=jinja2.DictLoader(FILES),
            extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
            **options,
        )
        files = {name: lower(content, **options) for name, content in FILES.items()}
        assert render(lower(text, **options), CONTEXT, files) == engine.from_string(text).render(CONTEXT)


def spans(body, kind):
    sites = (node.site for node in walk(body) if isinstance(node, kind))
    return [(site.line, site.column, site.end_line, site.end_column) for site in sites]


def libraries(text):
    return [node.name for node in walk(lower(text)) if isinstance(node, ir.Library)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_sites_are_exact(newline):
    body = lower(newline.join(["{# {{ a }} #}", "时间  {{- a -}}  ", "x {{ a.b() }}{{ a }}"]))
    assert spans(body, ir.Slot) == [(2, 5, 2, 14), (3, 3, 3, 14), (3, 14, 3, 21)]
    assert spans(body, ir.Call) == [(3, 6, 3, 11)]
    assert spans(body, ir.Constant) == [(1, 14, 2, 3), (3, 1, 3, 3)]


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("{% now 'UTC' %}", "%Y-%m-%d %H:%M:%S"),
        ("{% now 'UTC' + 'hours=2', '%H' %}", "%H"),
        ("{{ when|date }}", "%Y-%m-%d"),
        ("{{ when|datetimeformat('%M') }}", "%M"),
    ],
)
def test_clock_keeps_its_format(text, pattern):
    call = next(node for node in walk(lower(text)) if isinstance(node, ir.Call))
    assert (call.function.name, call.arguments[0].value) == ("strftime", pattern)


def test_what_is_unknown_is_named():
    assert libraries("{% now %}{{ a|shout }}{{ a is odd }}{% csrf a, b=1 %}{{ a|random }}") == [
        "datetime.datetime.now",
        "template.filter.shout",
        "template.test.odd",
        "template.tag.csrf",
        "random.choice",
    ]


def test_extension_blocks_keep_their_text_and_roles():
    text = (
        "{% message role='system' name='n' %}a{% endmessage %}{% insert 1 %}"
        "{% chat role='user' %}b{% endchat %}"
        "{% message role=m.role %}{% endmessage %}{% trans %}c{% endtrans %}"
        "{% if 0 %}{% elseif 1 %}d{% endif %}"
    )
    assert render(lower(text)) == "<system>a<history><user>b<history>cd"


def test_loop_state_is_opaque():
    assert spans(lower("{% for a in b %}{{ loop.index }}{% endfor %}"), ir.Opaque) == [(1, 1, 1, 45)]


def test_huge_indent_is_not_built():
    assert libraries(f"{{{{ a|indent({MAX_INDENT + 1}) }}}}") == ["template.filter.indent"]


def test_long_run_of_one_operator_is_flat():
    assert render(lower("{{ " + "+".join("1" * 3000) + " }}")) == "3000"


@pytest.mark.parametrize(
    "bad",
    ["{{ a b }}", "{{ a", "{% if a %}", "{% endif %}", "{{ ? }}", "{# open", "{% for a in b %}{% endif %}"],
)
def test_bad_syntax_names_its_line(bad):
    with pytest.raises(TemplateError, match=r"^line 3: "):
        lower(f"one\ntwo\n{bad}")


@pytest.mark.parametrize(
    "text",
    [
        "{% if a %}" * (MAX_NESTING + 1) + "{% endif %}" * (MAX_NESTING + 1),
        "{{ " + "(" * 5000 + "a" + ")" * 5000 + " }}",
        "{{ a" + "|e" * 5000 + " }}",
        "{{ " + "not " * 5000 + "a }}",
    ],
    ids=["blocks", "parentheses", "filters", "nots"],
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(TemplateError, match="nested"):
        lower(text)
