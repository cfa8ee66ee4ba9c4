import ast
import json
import pkgutil
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from docs.generate_rules import PAGE, render_page
from prefixlint.catalog.rules import load_rules
from prefixlint.cli import main
from prefixlint.errors import UserError

RULES = load_rules()
SOURCES = [source for rule in RULES.values() for source in rule.sources]
# Added after Python 3.11, or missing on some systems.
NOT_EVERYWHERE = {
    "os.fwalk",
    "os.getrandom",
    "pathlib.Path.walk",
    "random.binomialvariate",
    "time.clock_gettime",
    "time.clock_gettime_ns",
    "uuid.uuid6",
    "uuid.uuid7",
}


def extend(folder, name, text):
    (folder / f"{name}.yaml").write_text(text)
    return load_rules((folder,))


@pytest.mark.parametrize("name", RULES)
def test_rule_is_documented(name):
    rule = RULES[name]
    assert rule.why and rule.limits
    assert re.fullmatch(r"[A-Z].*[^.]", rule.summary)
    assert re.fullmatch(r"[a-z].*[^.]", rule.advice)
    assert ast.parse(rule.bad).body and ast.parse(rule.good).body
    assert rule.bad != rule.good


def test_reference_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == render_page(), "run python docs/generate_rules.py"


@pytest.mark.parametrize(
    ("field", "spelling"),
    [
        ("calls", r"\w+(\.\w+)+"),
        ("methods", r"\w+"),
        ("commands", r"\w+"),
        ("names", r"[a-z]+(_[a-z]+)*"),
    ],
)
def test_each_entry_is_well_spelt_and_has_one_source(field, spelling):
    counts = Counter(entry for source in SOURCES for entry in getattr(source, field))
    assert counts
    assert [entry for entry, count in counts.items() if count > 1 or not re.fullmatch(spelling, entry)] == []


def test_standard_library_sources_exist():
    calls = {call for source in SOURCES for call in source.calls} - NOT_EVERYWHERE
    standard = [call for call in calls if call.partition(".")[0] in sys.stdlib_module_names]
    assert "datetime.datetime.now" in standard
    assert all(callable(pkgutil.resolve_name(call)) for call in standard)


@pytest.mark.parametrize(
    "fixed",
    [
        "created_at",
        "timestamp",
        "id",
        "name",
        "agent_name",
        "max_iterations",
        "max_steps",
        "max_tokens",
        "timezone",
    ],
)
def test_names_of_settings_and_past_data_are_no_source(fixed):
    assert [name for source in SOURCES for name in source.names if f"_{fixed}".endswith(f"_{name}")] == []


def test_extension_adds_sources_ahead_of_the_built_in_ones(tmp_path):
    rules = extend(
        tmp_path, "clock-in-prefix", "sources: [{what: the shift, changes: hour, calls: [rota.shift]}]"
    )
    own, *built_in = rules["clock-in-prefix"].sources
    assert (own.calls, own.changes) == (("rota.shift",), "hour")
    assert tuple(built_in) == RULES["clock-in-prefix"].sources
    assert rules["clock-in-prefix"].advice == RULES["clock-in-prefix"].advice


def test_extension_adds_a_rule(tmp_path):
    rules = extend(
        tmp_path, "stock-level", "summary: A stock level\nsources: [{what: the stock, names: [stock]}]"
    )
    assert rules.keys() - RULES.keys() == {"stock-level"}


def test_misspelt_rule_name_is_refused(tmp_path):
    with pytest.raises(UserError, match="clock-in-prefx is no built-in rule"):
        extend(tmp_path, "clock-in-prefx", "sources: [{what: the shift, calls: [rota.shift]}]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sources: [{calls: [rota.shift]}]", "missing required field `what`"),
        ("sources: [{what: x, call: [rota.shift]}]", "unknown field `call`"),
        ("sources: [{what: x, calls: rota.shift}]", "Expected `array`, got `str`"),
        ("sources: [{what: x, changes: weekly}]", "'weekly'"),
        ("sources: [{what: x, kind: sorted}]", "'sorted'"),
        ("severity: fatal", "'fatal'"),
    ],
)
def test_broken_rule_is_refused_with_its_file_and_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=rf"clock-in-prefix\.yaml: .*{cause}"):
        extend(tmp_path, "clock-in-prefix", text)


def reported_rules(program, *options):
    Path("app.py").write_text(program)
    result = CliRunner().invoke(main, ["check", "--notes", "--format", "json", *options])
    report = json.loads(result.stdout)
    assert report["prompts"] and not report["summary"]["skipped"]
    return {finding["rule"] for finding in report["findings"]}


NEEDS_A_LOG = "changing-text"  # Its examples are run in tests/joining/.


@pytest.mark.parametrize("name", [name for name in RULES if name != NEEDS_A_LOG])
def test_bad_example_gives_its_rule_and_good_example_nothing(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = []
    if name in ("prefix-changed", "prefix-shortened"):
        Path("app.py").write_text(RULES[name].good)
        git = [
            "git",
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "-c",
            "commit.gpgsign=false",
        ]
        for step in ("init", "add .", "commit -m Base"):
            subprocess.run([*git, *step.split()], check=True, capture_output=True)
        options = ["--base", "HEAD"]
    assert reported_rules(RULES[name].bad, *options) == {name}
    assert reported_rules(RULES[name].good, *options) == set()
