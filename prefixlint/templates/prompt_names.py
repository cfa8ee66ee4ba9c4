"""What a path, a key or an opening sentence says about whether a text is a prompt."""

import re

from prefixlint.templates.data import DATA_SUFFIXES

FORMAT_SUFFIXES = (".prompty", ".prompt", ".prompt.yml", ".prompt.yaml", "skprompt.txt")
TEMPLATE_SUFFIXES = (".j2", ".jinja", ".jinja2", ".njk", ".hbs", ".handlebars", ".mustache", ".tmpl", ".tpl")
_PLAIN_SUFFIXES = (".md", ".txt")

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Matched on the path in lower case, with a slash in front.
_NEVER = re.compile(
    r"""
      /(?:docs?|documentation|website|wiki|blog|_posts|node_modules|cassettes|__snapshots__)/
    | /\.(?:github|gitlab|circleci|claude|codex|cursor|gemini|agents|kiro|opencode|vscode|devcontainer)/
    | \{\{
    | /(?:readme|change_?log|changes|licen[cs]e|copying|notice|contributing|authors|code_of_conduct)
        (?:[-_.][a-z]{2}(?:[-_][a-z]{2})?)?\.\w+(?:\.j2|\.jinja2?)?$
    | /(?:requirements[^/]*\.txt|package\.json|pyproject\.toml|[jt]sconfig[^/]*|[^/]*-ci\.ya?ml)$
    | [-./]lock\.\w+$ | schema\.json$
    | \.(?:html?|css|[jt]sx?|pyi?|sh|sql|conf|cfg|ini|env|service|tf|go|rs|java|c|h|svg|tex|eml|ya?ml|toml)
        \.(?:j2|jinja2?|njk|hbs|handlebars|mustache|tmpl|tpl)$
    """,
    re.VERBOSE,
)
# `prompts/email/reply.txt` is a prompt, and `templates/email/reply.txt` is not.
_UNLESS_NAMED = frozenset({"email", "emails", "mail", "scaffold", "scaffolds", "scaffolding", "cookiecutter"})
_TRANSLATIONS = frozenset({"i18n", "l10n", "locale", "locales", "translation", "translations"})
# `en`, `pt-BR` or `zh_Hans`. Codes that are also common names of files, such as `ml` and `id`, need a region.
_LANGUAGE = re.compile(
    r"(?:ar|bn|de|el|en|es|fa|fi|fr|he|hi|hu|it|ja|ko|nl|pl|pt|ro|ru|sv|th|tr|uk|vi|zh)"
    r"|[a-z]{2}[-_](?:[A-Z]{2}|Han[st])|zh[-_](?:cn|tw|hk)|en[-_](?:us|gb)|pt[-_]br"
)
_TEXT_HINTS = frozenset(
    {"prompt", "prompts", "template", "templates", "instruction", "instructions", "system", "persona"}
    | {"personas", "agent", "agents"}
)
_DATA_HINTS = _TEXT_HINTS | {
    *("assistant", "assistants", "bot", "chat", "config", "crew", "llm", "messages", "plugins"),
    *("promptfooconfig", "settings", "tasks"),
}
_NAMED = re.compile(
    r"(?:^| )(?:(?:system)?prompts?(?: templates?| texts?)?|system (?:messages?|instructions?))"
    r"(?: v| [a-z]{2})?$"
)
_ADDRESSES_A_MODEL = re.compile(
    r"^[ \t#*>]*+(?:You(?: are|'re) (?:an? |the |[A-Z{$]|\Z)|Your (?:task|job|role|goal) is |Act as |你是)",
    re.MULTILINE,
)
_MARKUP = re.compile(r"<(?:!doctype|html|body|div|table|head)\b|^Subject:", re.IGNORECASE | re.MULTILINE)
_MANUAL_TITLE = re.compile(
    r"# [^\n]{0,80}\b(?:Reference|Guide|Documentation|Overview|Tutorial)[ \t]*$", re.MULTILINE
)
# A prompt says early whom it addresses. Further down, the same words may be quoted.
_OPENING_CHARACTERS = 1000


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _parts(path: str) -> list[str]:
    """The folders, and the file's name without its last suffixes."""
    *folders, name = path.split("/")
    for suffixes in (TEMPLATE_SUFFIXES, _PLAIN_SUFFIXES + DATA_SUFFIXES):
        if name.lower().endswith(suffixes):
            name = name.rpartition(".")[0]
    return [*folders, name]


def names_a_prompt(name: str) -> bool:
    """True of `prompts` and `judge_prompt_v2`, and not of `prompt_toolkit` or `prompt-engineering`."""
    return bool(_NAMED.search(" ".join(words_of(name))))


def path_names_a_prompt(path: str) -> bool:
    *folders, name = _parts(path)
    # The top folder is often the project's own name, and says nothing about each file far below it.
    return names_a_prompt(name) or any(map(names_a_prompt, folders[-3:]))


def could_be_prompt_file(path: str) -> bool:
    """Whether the file is worth opening. `path` is relative to the project root, with `/`."""
    lowered = path.lower()
    if lowered.endswith(FORMAT_SUFFIXES):
        # A file called just `.prompt` sets up a shell.
        return "node_modules/" not in lowered and lowered.rpartition("/")[2] != ".prompt"
    if not lowered.endswith(TEMPLATE_SUFFIXES + _PLAIN_SUFFIXES + DATA_SUFFIXES) or _NEVER.search(
        f"/{lowered}"
    ):
        return False
    if _is_a_translation(path):
        return False
    if path_names_a_prompt(path):
        return True
    *folders, name = _parts(path)
    if not _UNLESS_NAMED.isdisjoint([*map(str.lower, folders), *words_of(name)]):
        return False
    hints = _DATA_HINTS if lowered.endswith(DATA_SUFFIXES) else _TEXT_HINTS
    near = words_of(" ".join([*folders[-2:], name]))
    return lowered.endswith(TEMPLATE_SUFFIXES) or not hints.isdisjoint(near)


def _is_a_translation(path: str) -> bool:
    """Whether a file holds UI text, as `locales/en/prompts.json` does and `prompts/locales/en.json` not."""
    is_data = path.lower().endswith(DATA_SUFFIXES)
    if not is_data and path_names_a_prompt(path):
        return False
    *folders, name = _parts(path)
    for part in (*folders, name):
        if not _TRANSLATIONS.isdisjoint([part.lower(), *words_of(part)]):
            return not names_a_prompt(part)
        if names_a_prompt(part):
            return False
    return is_data and any(map(_LANGUAGE.fullmatch, (*folders[-1:], name)))


def addresses_a_model(text: str) -> bool:
    """Whether a line near the start of a text tells a model who it is, as "You are a ..." does."""
    opening = text[:_OPENING_CHARACTERS]
    return bool(_ADDRESSES_A_MODEL.search(opening)) and not _MARKUP.search(opening)


def is_titled_as_a_manual(text: str) -> bool:
    return bool(_MANUAL_TITLE.match(text.lstrip()))


def is_web_page(text: str) -> bool:
    return text[:_OPENING_CHARACTERS].lstrip().lower().startswith(("<!doctype", "<html"))


def role_in_name(name: str) -> str | None:
    """The role that a name suggests: `system` for `system_prompt`, but None for `file_system_report`."""
    words = [word for word in words_of(name) if word != "v"]
    for word, following in zip(words, [*words[1:], "prompt"], strict=False):
        if following.removesuffix("s") in ("prompt", "message", "msg", "template", "instruction"):
            if word in ("system", "sys", "developer"):
                return "system"
            if word in ("user", "human"):
                return "user"
    return "system" if words in (["instructions"], ["instruction"], ["systemprompt"]) else None


def role_in_path(path: str) -> str | None:
    return next(filter(None, map(role_in_name, reversed(_parts(path)[-2:]))), None)
