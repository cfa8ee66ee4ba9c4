"""Where a project begins, and its settings.

One project has one configuration, at its root. Paths and patterns in it start from that root.
"""

import os
import re
import tomllib
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import fields, replace

from prefixlint.errors import UserError
from prefixlint.git import run_git
from prefixlint.model.report import Traffic

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

YAML_NAMES = (".prefixlint.yaml", ".prefixlint.yml")
PRICE_KEYS = ("input", "write", "read", "output")

MAX_FIGURE = 10**15
"""Above any real traffic or price. It keeps infinity out of the costs."""

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")

_Name = Annotated[str, Meta(min_length=1)]
_Rate = Annotated[float, Meta(gt=0, le=MAX_FIGURE)]
_Turns = Annotated[float, Meta(ge=1, le=MAX_FIGURE)]
_Tokens = Annotated[int, Meta(ge=0, le=MAX_FIGURE)]


class Override(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab", kw_only=True):
    """Settings for part of the project. `ignore` adds to the project's; the others replace them."""

    paths: Annotated[tuple[_Name, ...], Meta(min_length=1)]
    model: _Name | None = None
    requests_per_day: _Rate | None = None
    turns_per_conversation: _Turns | None = None
    history_tokens: _Tokens | None = None
    prices: dict[str, Decimal] | None = None
    select: tuple[str, ...] | None = None
    ignore: tuple[str, ...] = ()


class Text(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Text that the source does not hold, or its length."""

    at: _Name
    """A path from the root, and perhaps `::` and a definition in it."""
    value: _Name
    """The name that `show` prints for the unknown."""
    file: _Name | None = None
    """Once the config is loaded, this starts from the root and `text` holds its content."""
    text: str | None = None
    tokens: Annotated[int, Meta(ge=1, le=10**7)] | None = None


class Config(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab", kw_only=True):
    model: _Name | None = None
    requests_per_day: _Rate | None = None
    turns_per_conversation: _Turns = 5
    history_tokens: _Tokens | None = None
    prices: dict[str, Decimal] | None = None
    """For a million tokens, by `PRICE_KEYS`."""
    select: tuple[str, ...] | None = None
    """None selects every rule."""
    ignore: tuple[str, ...] = ()
    exclude: tuple[_Name, ...] = ()
    extend_rules: tuple[Path, ...] = ()
    baseline: Path | None = None
    fail_on: Literal["error", "warning", "note", "never"] = "warning"
    overrides: tuple[Override, ...] = ()
    texts: tuple[Text, ...] = ()

    @property
    def traffic(self) -> Traffic:
        return Traffic(self.requests_per_day, self.turns_per_conversation, self.history_tokens)

    def for_path(self, relative_path: str) -> "Config":
        """The settings for one file. Of several overrides that match, the last wins."""
        config = self
        for override in self.overrides:
            if matches(override.paths, relative_path):
                changes = {k: v for k, v in msgspec.structs.asdict(override).items() if v is not None}
                del changes["paths"]
                config = replace(config, **changes | {"ignore": config.ignore + override.ignore})
        return config

    def pool_of(self, relative_path: str) -> str:
        """The paths of the override that gives a file its own traffic. Empty if it has the project's."""
        own = (each.paths for each in reversed(self.overrides) if each.requests_per_day is not None)
        return next((", ".join(paths) for paths in own if matches(paths, relative_path)), "")

    def selects(self, rule: str) -> bool:
        return rule not in self.ignore and (self.select is None or rule in self.select)

    def with_options(
        self,
        *,
        model: str | None = None,
        requests_per_day: float | None = None,
        select: Sequence[str] = (),
        ignore: Sequence[str] = (),
    ) -> "Config":
        """The config with the command line's options, which win over overrides too."""
        check_rule_names(select, self, "--select")
        check_rule_names(ignore, self, "--ignore")
        forced: dict[str, Any] = {"model": model, "requests_per_day": requests_per_day}
        forced = {key: value for key, value in forced.items() if value}
        if select:
            forced |= {"select": tuple(select), "ignore": ()}
        # The requests a day are then those of the whole project, and no part of it has its own.
        parts = forced | ({"requests_per_day": None} if requests_per_day else {})
        config = replace(self, overrides=tuple(replace(o, **parts) for o in self.overrides), **forced)
        return replace(config, ignore=(*config.ignore, *ignore))


def matches(patterns: tuple[str, ...], relative_path: str) -> bool:
    """Whether patterns in the syntax of `.gitignore` cover a path."""
    return bool(patterns) and _compiled(patterns).match_file(relative_path)


@cache
def _compiled(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns)


def find_root(path: Path) -> Path:
    """The project around a file or folder."""
    start = Path(os.path.realpath(path if path.is_dir() else path.parent))
    packaged = None
    for folder in (start, *start.parents):
        # A stray pyproject.toml in /tmp, or a repository of dotfiles, does not own all that lies below it.
        if folder != start and is_shared_folder(folder):
            break
        if config_file(folder) or _is_unpacked_release(folder):
            return folder
        if os.path.lexists(folder / ".git"):
            # The whole repository, so that a helper in one package is seen from the others.
            if folder == start or not git_ignores(folder, start):
                return folder
            break
        if packaged is None and any(os.path.isfile(folder / name) for name in _PROJECT_FILES):
            packaged = folder
    return packaged or _import_root(start, is_file=not path.is_dir())


def is_shared_folder(folder: Path) -> bool:
    """Whether a folder holds many things that have nothing to do with each other."""
    places = (os.path.expanduser("~"), "/tmp", "/var/tmp", os.environ.get("TMPDIR"), os.environ.get("TEMP"))
    return (
        folder == folder.parent
        or folder.name in ("site-packages", "dist-packages", "Downloads", "Desktop")
        or any(place and Path(os.path.realpath(place)) == folder for place in places)
    )


def _is_unpacked_release(folder: Path) -> bool:
    return os.path.isfile(folder / "PKG-INFO") or any(folder.glob("*.dist-info"))


def git_ignores(top: Path, path: Path) -> bool:
    """Whether git ignores a path. A tracked file, or a folder that holds one, never is."""
    return run_git(top, "check-ignore", "--quiet", "--", f"./{path.relative_to(top)}").returncode == 0


def _import_root(start: Path, *, is_file: bool) -> Path:
    """The folder from which the modules at `start` are imported, for a project that nothing marks."""
    root = start
    for folder in (start, *start.parents):
        if is_shared_folder(folder):
            break
        if os.path.isfile(folder / "__init__.py"):
            root = folder.parent
    if root.name == "src" and not is_shared_folder(root.parent):
        return root.parent
    # Folders need no __init__.py, and who names a file below the working directory is usually at the top.
    here = Path.cwd()
    if is_file and root == start and here in start.parents and not is_shared_folder(here):
        return here
    return root


def config_file(folder: Path) -> Path | None:
    """The file in a folder that configures prefixlint."""
    found = [folder / name for name in YAML_NAMES if os.path.isfile(folder / name)]
    pyproject = folder / "pyproject.toml"
    # Another project's broken pyproject.toml is no concern of ours unless it names us.
    mentioned = os.path.isfile(pyproject) and "prefixlint" in _read(pyproject).replace("\0", "")
    if mentioned and _settings_in(pyproject) is not None:
        found.append(pyproject)
    if len(found) > 1:
        raise UserError(f"{_shown(found[0])} and {_shown(found[1])} both configure prefixlint; keep one")
    return found[0] if found else None


def load_config(root: Path, explicit: Path | None = None) -> Config:
    path = explicit or config_file(root)
    if path is None:
        return Config()
    settings = _settings_in(path)
    if settings is None:
        raise UserError(f"{_shown(path)}: no [tool.prefixlint] table")
    try:
        folder = Path(os.path.abspath(path)).parent
        config = _validated(settings, folder)
        texts = (_loaded(text, f"texts[{at}]", folder, root) for at, text in enumerate(config.texts))
        return replace(config, texts=tuple(texts))
    except UserError as error:
        raise UserError(f"{_shown(path)}: {error}") from error


def _loaded(entry: Text, key: str, folder: Path, root: Path) -> Text:
    if sum(each is not None for each in (entry.file, entry.text, entry.tokens)) != 1:
        raise UserError(f"{key}: expected one of `file`, `text` and `tokens`")
    if entry.file is None:
        return entry
    path = Path(os.path.realpath(folder / entry.file.replace("\0", "")))
    # Reports quote the text, so a project's config must not reach a file that is not the project's.
    inside = Path(os.path.relpath(path, os.path.realpath(root)))
    if not {"..", ".git"}.isdisjoint(part.lower() for part in inside.parts):
        raise UserError(f"{key}.file: {entry.file} is not a file of the project")
    if not path.is_file():
        raise UserError(f"{key}.file: no file {_shown(path)}")
    return replace(entry, file=inside.as_posix(), text=_read_utf8(path))


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise UserError(f"cannot read {_shown(path)}: {error.strerror}") from error


def _read_utf8(path: Path) -> str:
    text = _read(path)
    if re.search(r"[\0\udc80-\udcff]", text):
        raise UserError(f"{_shown(path)}: not UTF-8 text; save it as UTF-8")
    return text


def _settings_in(path: Path) -> object:
    text = _read_utf8(path)
    try:
        return _parse_toml(text, path) if path.suffix.lower() == ".toml" else _parse_yaml(text, path)
    except UserError as error:
        # It comes with text pasted from a web page, and cannot be seen.
        before, found, _ = text.partition("\N{NO-BREAK SPACE}")
        if found:
            line = before.count("\n") + 1
            raise UserError(f"{error}; line {line} has a no-break space") from error
        raise


def _parse_toml(text: str, path: Path) -> object:
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{_shown(path)}: not valid TOML: {error}") from error
    tool = document.get("tool")
    if isinstance(tool, dict):
        return tool.get("prefixlint")
    return None if path.name == "pyproject.toml" else document


def _parse_yaml(text: str, path: Path) -> object:
    import yaml

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            # PyYAML would keep the last of two `ignore:` keys without a word.
            seen = set()
            for key, _ in node.value:
                if isinstance(key, yaml.ScalarNode):
                    if key.value in seen:
                        raise yaml.MarkedYAMLError(None, None, f"`{key.value}` is set twice", key.start_mark)
                    seen.add(key.value)
            return super().construct_mapping(node, deep)

    # YAML 1.1 reads 1e4 as text.
    Loader.add_implicit_resolver(
        "tag:yaml.org,2002:float", re.compile(r"[0-9]+(\.[0-9]+)?[eE][-+]?[0-9]+$"), None
    )
    try:
        document = yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(f"{_shown(path)}{line}: not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{_shown(path)}: not valid YAML: {str(error).splitlines()[0]}") from error
    return {} if document is None else document


def _validated(settings: object, folder: Path) -> Config:
    def to_path(_: type, value: object) -> Path:
        if not isinstance(value, str) or not value or "\0" in value:
            raise TypeError("Expected a path")
        return Path(os.path.normpath(folder / value))

    if not isinstance(settings, dict):
        raise UserError("expected keys with values, such as `model`")
    # In YAML, a list whose items are all commented out is null.
    keys = [field.encode_name for field in fields(Config)]
    settings = {key: value for key, value in settings.items() if value is not None or key not in keys}
    try:
        config = msgspec.convert(settings, Config, dec_hook=to_path)
    except msgspec.ValidationError as error:
        raise UserError(_explained(str(error))) from error
    for extension in config.extend_rules:
        if not os.path.isdir(extension):
            raise UserError(f"extend-rules: no folder {_shown(extension)}")
    _check_patterns(config.exclude, "exclude")
    _check_section(config, config, "")
    for index, override in enumerate(config.overrides):
        _check_patterns(override.paths, f"overrides[{index}].paths")
        _check_section(override, config, f"overrides[{index}].")
    return config


def _explained(problem: str) -> str:
    """msgspec's message, in the words of a config file."""
    problem, _, place = problem.partition(" - at `")
    place = place.rstrip("`").removeprefix("$.")
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        section = Text if place.startswith("texts") else Override if place else Config
        keys = [field.encode_name for field in fields(section)]
        problem = unknown_name("key", unknown[1], keys)
    elif place == "fail-on":
        problem = "expected error, warning, note or never"
    else:
        problem = re.sub(r"`(\w+)(?: \| null)?`", lambda m: _TYPE_WORDS.get(m[1], m[0]), problem)
        problem = problem.replace("Object missing required field", "missing key")
        problem = problem[0].lower() + problem[1:]
    return f"{place}: {problem}" if place else problem


_TYPE_WORDS = {
    "array": "a list",
    "bool": "true or false",
    "decimal": "a number",
    "float": "a number",
    "int": "a whole number",
    "null": "nothing",
    "object": "a table",
    "str": "text",
}


def _check_patterns(patterns: tuple[str, ...], key: str) -> None:
    for pattern in patterns:
        if pattern.startswith(("./", "../")) or re.search(r"\\[\w*]|\\$", pattern):
            raise UserError(
                f"{key}: `{pattern}` would match nothing; write it from the root, as in `app/old/`"
            )
        try:
            _compiled((pattern,))
        except (ValueError, re.error) as error:
            raise UserError(f"{key}: `{pattern}` is not a valid pattern") from error


def _check_section(section: Config | Override, config: Config, prefix: str) -> None:
    check_rule_names(section.select or (), config, f"{prefix}select")
    check_rule_names(section.ignore, config, f"{prefix}ignore")
    for key, price in (section.prices or {}).items():
        if key not in PRICE_KEYS:
            raise UserError(f"{prefix}prices: {unknown_name('key', key, PRICE_KEYS)}")
        if not price.is_finite() or not 0 <= price <= MAX_FIGURE:
            raise UserError(f"{prefix}prices.{key}: expected dollars for a million tokens, got {price}")


def check_rule_names(names: Sequence[str], config: Config, where: str) -> None:
    if not names:
        return
    # Reading the rules costs time that a run with no rule names need not spend.
    from prefixlint.catalog.rules import load_rules

    rules = load_rules(config.extend_rules)
    for name in names:
        if name not in rules:
            raise UserError(f"{where}: {unknown_name('rule', name, rules)}")


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    known = sorted(known)
    spelt = name.lower().replace("_", "-")
    close = [k for k in known if spelt and k.startswith(spelt)] or get_close_matches(spelt, known, n=1)
    hint = f"did you mean `{close[0]}`?" if close else f"the {kind}s are {', '.join(known)}"
    return f"unknown {kind} `{name}`; {hint}"


def _shown(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
