from decimal import Decimal

import pytest

from prefixlint.config import MAX_FIGURE, Config, load_config
from prefixlint.errors import UserError
from prefixlint.model.report import Traffic

TOML = """\
[tool.prefixlint]
model = "claude-sonnet-4-6"
requests-per-day = 10_000
history-tokens = 3000
prices = { input = 1.0, read = 0.1 }
ignore = ["sliding-history"]
exclude = ["scripts/"]

[[tool.prefixlint.overrides]]
paths = ["batch/**"]
model = "gpt-4.1"
ignore = ["clock-in-prefix"]

[[tool.prefixlint.overrides]]
paths = ["batch/night.py"]
model = "gpt-5"
history-tokens = 0
"""
YAML = """\
model: claude-sonnet-4-6
requests-per-day: 1e4
history-tokens: 3000
prices: {input: 1.0, read: 0.1}
select:
  # - clock-in-prefix
ignore: [sliding-history]
exclude: [scripts/]
overrides:
  - {paths: ["batch/**"], model: gpt-4.1, ignore: [clock-in-prefix]}
  - {paths: [batch/night.py], model: gpt-5, history-tokens: 0}
"""


def load(workspace, files):
    workspace.write(files)
    return load_config(workspace.root)


@pytest.mark.parametrize(("name", "text"), [("pyproject.toml", TOML), (".prefixlint.yaml", YAML)])
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_both_files_give_the_same_settings(workspace, name, text, saved):
    config = load(workspace, {name: saved(text)})
    assert config.traffic == Traffic(10_000, 5, 3000)
    assert config.prices == {"input": Decimal("1.0"), "read": Decimal("0.1")}
    assert (config.select, config.exclude) == (None, ("scripts/",))
    assert config.for_path("app.py").model == "claude-sonnet-4-6"
    assert config.for_path("batch/day.py").model == "gpt-4.1"
    night = config.for_path("batch/night.py")
    assert (night.model, night.history_tokens, night.requests_per_day) == ("gpt-5", 0, 10_000)
    assert night.ignore == ("sliding-history", "clock-in-prefix")


@pytest.mark.parametrize(
    "files",
    [
        {},
        {".prefixlint.yaml": "# nothing yet\n"},
        {"pyproject.toml": "[project]\nname = 'x'\ndependencies = ['prefixlint']\n"},
        {"pyproject.toml": "[another tool's broken file"},
    ],
)
def test_no_settings_give_the_defaults(workspace, files):
    assert load(workspace, files) == Config()


@pytest.mark.parametrize(
    "text",
    [
        "tool.prefixlint.model = 'm'",
        "[tool]\nprefixlint = { model = 'm' }",
        "[ tool . 'prefixlint' ]\nmodel = 'm'",
        "tool = { prefixlint = { model = 'm' } }",
    ],
)
def test_every_toml_spelling_of_the_table_is_read(workspace, text):
    assert load(workspace, {"pyproject.toml": text}).model == "m"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("modle = 'x'", "unknown key `modle`; did you mean `model`?"),
        ("requests_per_day = 1", "unknown key `requests_per_day`; did you mean `requests-per-day`?"),
        ("overrides = [{path = ['a']}]", "overrides[0]: unknown key `path`; did you mean `paths`?"),
        ("overrides = [{model = 'm'}]", "overrides[0]: missing key `paths`"),
        ("requests-per-day = 'many'", "requests-per-day: expected a number, got text"),
        ("requests-per-day = true", "requests-per-day: expected a number, got true or false"),
        ("requests-per-day = '10.000'", "requests-per-day: expected a number, got text"),
        ("requests-per-day = 0", "requests-per-day: expected a number > 0"),
        ("requests-per-day = nan", "requests-per-day: expected a number > 0"),
        (f"requests-per-day = {MAX_FIGURE + 1}", "requests-per-day: expected a number <="),
        ("turns-per-conversation = 0.5", "turns-per-conversation: expected a number >= 1"),
        ("ignore = 'clock-in-prefix'", "ignore: expected a list, got text"),
        ("select = ['clock']", "select: unknown rule `clock`; did you mean `clock-in-prefix`?"),
        ("overrides = [{paths = ['a'], ignore = ['unsorted-dumps']}]", "overrides[0].ignore: unknown rule"),
        ("prices = {reed = 1}", "prices: unknown key `reed`; did you mean `read`?"),
        ("prices = {read = -1}", "prices.read: expected dollars for a million tokens, got -1"),
        ("prices = {read = nan}", "prices.read: expected dollars"),
        ("extend-rules = ['nowhere']", "extend-rules: no folder nowhere"),
        ("baseline = 3", "baseline: expected a path"),
        ("exclude = ['./old']", "exclude: `./old` would match nothing"),
        (r"exclude = ['app\old']", r"exclude: `app\old` would match nothing"),
        ("model = ", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(workspace, line, message):
    with pytest.raises(UserError) as raised:
        load(workspace, {"pyproject.toml": f"[tool.prefixlint]\n{line}\n"})
    assert str(raised.value).startswith(f"pyproject.toml: {message}")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({".prefixlint.yaml": "ignore: []\nignore: []\n"}, ":2: not valid YAML: `ignore` is set twice"),
        ({".prefixlint.yaml": "model: a\n\texclude: []\n"}, ":2: not valid YAML"),
        ({"pyproject.toml": "[tool.prefixlint]\nmodel =\xa0'a'"}, "line 2 has a no-break space"),
        ({".prefixlint.yaml": "- model\n"}, "expected keys with values"),
        ({".prefixlint.yaml": "1: 2\n"}, "expected"),
        ({".prefixlint.yaml": "model: a\n".encode("utf-16")}, "save it as UTF-8"),
        ({"pyproject.toml": TOML.encode("utf-16")}, "save it as UTF-8"),
        ({".prefixlint.yaml": "", "pyproject.toml": TOML}, "both configure prefixlint; keep one"),
    ],
)
def test_an_unusable_file_is_refused(workspace, files, message):
    with pytest.raises(UserError, match=message):
        load(workspace, files)


def test_paths_start_from_an_explicit_file(workspace):
    workspace.write({"ci/lint.TOML": "baseline = 'old.json'\nextend-rules = ['../own']", "own/.keep": ""})
    config = load_config(workspace.root, workspace.root / "ci/lint.TOML")
    assert config.baseline == workspace.root / "ci/old.json"
    assert config.extend_rules == (workspace.root / "own",)


def test_a_rule_of_the_project_can_be_selected(workspace):
    files = {
        ".prefixlint.yaml": "extend-rules: [own]\nselect: [weather]",
        "own/weather.yaml": "summary: Rain",
    }
    assert load(workspace, files).selects("weather")


def test_the_command_line_wins_over_overrides(workspace):
    config = load(workspace, {"pyproject.toml": TOML})
    batch = config.with_options(model="m", select=["clock-in-prefix"]).for_path("batch/day.py")
    assert (batch.model, batch.selects("clock-in-prefix"), batch.selects("unsorted-dump")) == (
        "m",
        True,
        False,
    )
    assert config.with_options(ignore=["unsorted-dump"]).ignore == ("sliding-history", "unsorted-dump")
