"""Cache breakpoints, and ignore comments."""

import pytest

from tests.fixes.programs import UNSAFE, before, chat, check_fix, claude, function

MARK = '"cache_control": {"type": "ephemeral"}'
HOUR = '"cache_control": {"type": "ephemeral", "ttl": "1h"}'
ASK = 'messages=[{"role": "user", "content": question}],'
WRAPPED = f'⟦[{{"type": "text", "text": ⟧POLICY⟦, {MARK}}}]⟧'


def block(rest=""):
    return f'{{"type": "text", "text": POLICY{rest}}}'


def converse(system, content='{"text": question}'):
    return function(
        f"""
        return boto3.client("bedrock-runtime").converse(
            modelId="us.anthropic.claude-sonnet-4-6", system=[{system}],
            messages=[{{"role": "user", "content": [{content}]}}],
        )
        """,
        "import boto3",
    )


POINT = ', {"cachePoint": {"type": "default"}}'
FIXED = {
    "text becomes a block": claude(f"system={WRAPPED},\n{ASK}"),
    "the last block": claude(f"system=[{block()}, {block(f'⟦, {MARK}⟧')}],\n{ASK}"),
    "the last stable block": claude(
        f'system=[{block(f"⟦, {MARK}⟧")}, {{"type": "text", "text": str(uuid.uuid4())}}],\n{ASK}'
    ),
    "through a dict": claude(f"**options,\n{ASK}", f'options = {{"system": {WRAPPED}}}'),
    "tools": claude(
        f'tools=[{{"name": "f", "description": POLICY, "input_schema": {{}}⟦, {MARK}⟧}}],\n{ASK}'
    ),
    "bedrock": converse(f'{{"text": POLICY}}⟦{POINT}⟧'),
    "litellm": function(
        f'return litellm.completion(model="anthropic/claude-sonnet-4-6", messages=[\n'
        f'    {{"role": "system", "content": {WRAPPED}}}, {{"role": "user", "content": question}}])',
        "import litellm",
    ),
    "a wasted request marker": claude(f'«cache_control={{"type": "ephemeral"}},\n»system={WRAPPED},\n{ASK}'),
    "a wasted marker keeps its lifetime": claude(
        f"system=[{block(f'⟦, {HOUR}⟧')}],\n"
        f'messages=[{{"role": "user", "content": [{{"type": "text", "text": question«, {HOUR}»}}]}}],'
    ),
    "a wasted marker moves within a message": claude(
        f'messages=[{{"role": "user", "content": [{block(f"⟦, {MARK}⟧")}, '
        f'{{"type": "text", "text": question«, {MARK}»}}]}}],'
    ),
    "a wasted cache point": converse(f'{{"text": POLICY}}⟦{POINT}⟧', f'{{"text": question}}«{POINT}»'),
    "lifetimes": claude(
        "system=[{0}, {0}, {1}],\n{2}".format(
            block(', "cache_control": {"type": "ephemeral"⟦, "ttl": "1h"⟧}'), block(f", {HOUR}"), ASK
        )
    ),
    "a shared marker keeps its lifetime": claude(
        "system=[{}, {}],\n{}".format(
            block(', "cache_control": ⟦{**⟧SHORT⟦, "ttl": "1h"}⟧'), block(f", {HOUR}"), ASK
        ),
        top='SHORT = {"type": "ephemeral"}',
    ),
}

LEFT_ALONE = {
    "which of five to drop": claude(f"system=[{', '.join([block(f', {MARK}')] * 5)}],\n{ASK}"),
    "the marker would be behind a changing value": claude(
        f"system=POLICY + str(uuid.uuid4()),\n{ASK.replace('[', '[*history, ')}"
    ),
    "an opening that is too short to mark": claude(
        'tools=[{"name": "track"}], system="Be kind.",\n'
        'messages=[*history, {"role": "user", "content": question}],'
    ),
    "the text may be empty": claude(f'system=POLICY if question else "",\n{ASK}'),
    "the blocks are shared": claude(
        f"system=BLOCKS,\n{ASK}", top=f"BLOCKS = [{block()}]\ndef other():\n    send(BLOCKS)"
    ),
}


@pytest.mark.parametrize("case", FIXED.values(), ids=FIXED)
def test_a_breakpoint_is_added_or_moved(workspace, case):
    check_fix(workspace, before(case), "--fix")
    assert not check_fix(workspace, case, *UNSAFE)["findings"]


@pytest.mark.parametrize("case", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_no_breakpoint_is_certain(workspace, case):
    check_fix(workspace, case, *UNSAFE)


IGNORE = "# prefixlint: ignore[clock-in-prefix]"


@pytest.mark.parametrize(
    "case",
    [
        f"x = 1«  {IGNORE} it was, see #12»\n",
        f"if x:\n«    {IGNORE}\n»    y = 2\n",
        f"x = 1  «{IGNORE} old  »# noqa: E501\n",
        f"x = 1  # type: ignore«  {IGNORE}»",
        "«# prefixlint: ignore-file[clock-in-prefix]\n»x = 1\n",
        chat(
            'system = f"{time.time()} {POLICY}"  # prefixlint: ignore[«unstable-order, »clock-in-prefix] ok'
        ),
        "x = 1  # prefixlint: ignore[clock-in-prefx]\n",
    ],
)
def test_an_unused_comment_is_removed_unless_it_is_misspelt(workspace, case):
    check_fix(workspace, case, *UNSAFE)


def test_a_comment_stays_while_a_file_is_unread(workspace):
    check_fix(workspace, {"app.py": f"x = 1  {IGNORE}\n", "broken.py": "def (:\n"}, *UNSAFE)
