"""`prefix-shortened`: what a change may and may not put ahead of a cacheable prefix."""

import pytest

from tests.cli.workspace import HEADER

CHAT = "*history, "


def app(system, *, before="", history="", question="question", model="gpt-4.1"):
    """`system` is on line 7."""
    return {
        "app.py": f"""{HEADER}def answer(desk, history, question):
    {before}
    system = {system}
    messages = [{{"role": "system", "content": system}}, {history}{{"role": "user", "content": {question}}}]
    return OpenAI().chat.completions.create(model="{model}", messages=messages)
"""
    }


FIXED = app("POLICY")
AHEAD = app('f"Note: {desk.zork}. {POLICY}"')
SHORTENS = {
    "a value with no telling name": (FIXED, AHEAD, 7),
    "a call into another package": (FIXED, app("desk.banner() + POLICY"), 7),
    "a value that moves up": (app('f"{POLICY} Note: {desk.zork}."'), AHEAD, 7),
    "a constant that becomes a lookup": (
        app('f"Note: {zork}. {POLICY}"', before='zork = "calm"'),
        app('f"Note: {zork}. {POLICY}"', before="zork = desk.zork"),
        7,
    ),
    "a condition": (FIXED, app('("Be brief. " if desk.zork else "") + POLICY'), 7),
    "the text is edited too": (FIXED, {"app.py": AHEAD["app.py"].replace("five", "ten")}, 7),
    "the function is renamed too": (FIXED, {"app.py": AHEAD["app.py"].replace("answer", "reply")}, 7),
    "ahead of the history": (app("POLICY", history=CHAT), app('f"{POLICY} {desk.zork}"', history=CHAT), 7),
    "behind a text that is not seen": (
        app("desk.rules", history=CHAT),
        app('f"{desk.rules}\\nStep {desk.zork}."', history=CHAT),
        7,
    ),
    "in a block that is cached whole": (
        app("POLICY", model="gpt-5.6"),
        app('f"{POLICY} {desk.zork}"', model="gpt-5.6"),
        7,
    ),
    "the whole text is replaced": (FIXED, app("desk.zork"), 7),
}
HARMLESS = {
    "a constant": (FIXED, app('f"Note: {zork}. {POLICY}"', before='zork = "calm"')),
    "a setting": (FIXED, app("os.environ['ZORK'] + POLICY", before="import os")),
    "a condition on a setting": (
        FIXED,
        app("('A' if os.getenv('ZORK') else '') + POLICY", before="import os"),
    ),
    "today's date": (FIXED, app('f"It is {datetime.now().date()}. {POLICY}"')),
    "behind the fixed text": (FIXED, app('f"{POLICY} Note: {desk.zork}."')),
    "in the newest message": (
        app("POLICY", history=CHAT),
        app("POLICY", history=CHAT, question='f"{desk.zork} {question}"'),
    ),
    "a value is renamed": (AHEAD, app('f"Mind: {desk.grue}. {POLICY}"')),
    "text is added behind an old value": (AHEAD, app('f"Note: {desk.zork}. {POLICY} {POLICY}"')),
    "text is removed ahead of an old value": (app('f"{POLICY} Note: {desk.zork}. {POLICY}"'), AHEAD),
    "behind an old value": (AHEAD, app('f"Note: {desk.zork}, {desk.grue}. {POLICY}"')),
    "a condition behind an old value": (
        app('f"Note: {desk.zork}. {POLICY}"', history=CHAT),
        app('f"Note: {desk.zork}. {POLICY}" + ("Be brief." if desk.zork else "")', history=CHAT),
    ),
    "behind a clock": (
        app('f"{datetime.now()} {POLICY}"', history=CHAT),
        app('f"{datetime.now()} {desk.zork} {POLICY}"', history=CHAT),
    ),
    "too short to cache": (app('"Be kind."'), app('f"{desk.zork} Be kind."')),
    "a model with no cache": (app("POLICY", model="gpt-4"), app("desk.zork + POLICY", model="gpt-4")),
    "a condition that chooses only the question": (
        FIXED,
        {
            "app.py": FIXED["app.py"].replace(
                "messages=messages",
                'messages=[messages[0], {"role": "user", "content": "Hi"}] if desk.zork else messages',
            )
        },
    ),
    "a new prompt": (FIXED, FIXED | {"new.py": AHEAD["app.py"]}),
    "text is only removed": (app("POLICY * 2"), FIXED),
    "a comment says why": (FIXED, app("desk.zork + POLICY  # prefixlint: ignore[prefix-shortened] set once")),
    "the value's own rule is silenced": (
        FIXED,
        app('f"{datetime.now()} {POLICY}"  # prefixlint: ignore[clock-in-prefix]'),
    ),
}


@pytest.mark.parametrize("change", SHORTENS)
def test_a_change_that_shortens_the_prefix_fails(workspace, change):
    before, after, line = SHORTENS[change]
    workspace.commit(before)
    workspace.write(after)
    assert workspace.findings("--base", "main") == [("prefix-shortened", "app.py", line)]


@pytest.mark.parametrize("change", HARMLESS)
def test_a_harmless_change_passes(workspace, change):
    before, after = HARMLESS[change]
    workspace.commit(before)
    workspace.write(after)
    assert workspace.findings("--base", "main") == []


def test_the_finding_gives_both_lengths_and_a_price(workspace):
    workspace.commit(FIXED)
    workspace.write(AHEAD)
    (finding,) = workspace.report("--base", "main", "app.py")["findings"]
    assert finding["message"] == (
        "the stable prefix falls from 2,801 to 3 tokens here: `desk.zork` is not known to be fixed"
    )
    assert (finding["severity"], finding["cost"]["at_least"]) == ("warning", False)
    assert finding["cost"]["usd_per_1k_requests"] > 1
    assert workspace.findings() == workspace.findings("--base", "main", "--ignore", "prefix-shortened") == []


def test_a_value_that_another_rule_reports_is_reported_once(workspace):
    workspace.commit(FIXED)
    workspace.write(app('f"{datetime.now()} {desk.zork} {POLICY}"'))
    assert workspace.findings("--base", "main") == [("clock-in-prefix", "app.py", 7)]
    assert workspace.findings("--base", "main", "--select", "prefix-shortened")[0][0] == "prefix-shortened"
