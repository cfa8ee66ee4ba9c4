"""Hiding the keys and passwords that stand in quoted source, since reports end up in CI logs and tickets.

A secret is known by its shape, or by the name that it is given. Each of its characters becomes `*`, so
columns and lengths still hold.
"""

import re
from functools import cache

from msgspec.structs import replace

from prefixlint.model.report import Finding, Prompt

_SECRET_NAME = r"""
    (?:(?<![a-z])|(?-i:(?=[A-Z]))|(?<=api)|(?<=access)|(?<=secret)|(?<=auth))
    (?:key|token|secret|pass(?:word|wd|phrase)?|pwd|credentials?|auth(?:orization)?|cookie|signature|sig)
    (?:[_-]?(?:id|value|string|\d+))?(?![a-z_])"""
# Between a name and its value: `="`, `": "`, `"] = "`, `: str = "`, `=SecretStr("`, `", "` in `getenv`.
_GIVEN = r"""
    (?:\\?["']\]?)?[ ]*(?::[ ]*\w[\w\[\]|. ]{0,40})?(?:[!=]?=|:|(?<=["']),|(?:\)[ ]*)?or\b)[ ]*
    (?:[\w.]{0,40}(?:secret|credential|field|token)\w{0,20}\()?(?:default[ ]*=[ ]*)?[bfru]{0,2}"""
_SHAPES = (
    r"""(?<![\w-])(?:sk|pk-lf|gsk|xai|pplx|tvly|nvapi|csk|hf|r8|fw|lsv2|gh[pousr]|github_pat|glpat|xox[a-z])
        [-_](?P<secret>(?=[\w-]*[\dA-Z]|[\w-]{20})[\w.-]{8,})""",
    r"(?<!\w)(?:AKIA|ASIA|AIza|eyJ)(?P<secret>[\w.-]{16,})",
    r"(?:Bearer|Basic|Token)[ ](?P<secret>(?=[\w.~+/-]{0,100}\d)[\w.~+/=-]{8,})",
    r"://[^\s/:@]{0,100}:(?P<secret>[^\s/{]{1,200})@",
    r"PRIVATE[ ]KEY-----(?P<secret>[^-\"']+)",
)
_QUOTED = rf"""(?P<name>{_SECRET_NAME}){_GIVEN}(?P<quote>\\?["'])["']{{0,2}}
    (?:(?:Bearer|Basic|Token)[ ])?(?P<secret>(?:(?!(?P=quote))[^\n]){{1,4000}})"""
_BARE = rf"""(?P<name>{_SECRET_NAME})(?:=|:[ ])(?P<secret>[\w+/!@#%*~-]{{6,}}+=*)(?![.(\[])"""
_RUN = r"(?<![A-Za-z0-9+])[A-Za-z0-9+]{20,}"
_FLAGS = re.VERBOSE | re.ASCII

_ALTERNATIONS = 4
"""Changes between letters and digits that tell a random string from a word with a number in it."""


@cache
def masked(text: str) -> str:
    """The text with its secrets starred out. Call it before text is shortened, which could cut one."""
    spans = [match.span("secret") for shape in _SHAPES for match in re.finditer(shape, text, _FLAGS)]
    spans += [match.span() for match in re.finditer(_RUN, text) if _is_random(match[0])]
    for pattern in (_QUOTED, _BARE):
        named = re.finditer(pattern, text, _FLAGS | re.IGNORECASE)
        spans += [match.span("secret") for match in named if _is_secret(match, pattern is _QUOTED)]
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = re.sub(r"[^\n]", "*", text[start:end])
    return "".join(characters)


def _is_random(run: str) -> bool:
    is_a_name = re.fullmatch(r"[A-Za-z][a-z]{2,}+(?:\d*+[A-Z][a-z]++)++\d*", run)
    return not is_a_name and len(re.findall(r"(?<=\d)[A-Za-z]|(?<=[A-Za-z])\d", run)) >= _ALTERNATIONS


def _is_secret(match: re.Match[str], is_quoted: bool) -> bool:
    """Whether the value of a name such as `api_key` is no slot, sentence, variable or name of a field."""
    name, value = match["name"].lower(), match["secret"]
    if re.fullmatch(r"\$?\{.*\}|\$\w+|[\s,]*", value):
        return False
    has_digit = any(map(str.isdigit, value))
    if not is_quoted:
        return has_digit
    # `key` and `token` also name sort keys, cache keys and pieces of text.
    qualifier = match.string[max(match.start() - 20, 0) : match.start()].lower().rstrip("_-")
    if name in ("key", "token", "sig", "signature", "pass") and not qualifier.endswith(
        ("api", "access", "secret", "auth", "private", "subscription", "bot", "db")
    ):
        return has_digit and len(value) >= 8 and not re.search(r"[\s{]", value) and "cache" not in qualifier
    return name.startswith(("pass", "pwd")) or not re.search(r"\s", value)


def masked_finding(finding: Finding) -> Finding:
    return replace(
        finding,
        message=masked(finding.message),
        locations=tuple(replace(at, source=masked(at.source)) for at in finding.locations),
    )


def masked_prompt(prompt: Prompt) -> Prompt:
    """The prompt with its secrets starred out.

    Its text is searched whole, since a name and its value can lie in two segments.
    """
    whole = masked("".join(each.text if each.kind == "text" else "\n" for each in prompt.segments))
    start, segments = 0, []
    for each in prompt.segments:
        end = start + (len(each.text) if each.kind == "text" else 1)
        segments.append(replace(each, text=masked(whole[start:end] if each.kind == "text" else each.text)))
        start = end
    return replace(prompt, segments=tuple(segments))
