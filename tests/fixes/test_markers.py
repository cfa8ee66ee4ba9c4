"""Cache breakpoints, and ignore comments."""

import pytest

from tests.fixes.programs import UNSAFE, after, before, chat, check_fix, claude, function

MARK = '"cache_control": {"type": "ephemeral"}'
HOUR = '"cache_control": {"type": "ephemeral", "ttl": "1h"}'
ASK = 'messages=[{"role": "user", "content": question}],'
CHAT = ASK.replace("[", "[*history, ")
ON_THE_CALL = 'cache_control={"type": "ephemeral"},'
PARTS = '⟦[{"type": "text", "text": ⟧'
SPLIT = ', "prompt_cache_breakpoint": {"mode": "explicit"}}, {"type": "text", "text": '
WRAPPED = f'⟦[{{"type": "text", "text": ⟧POLICY⟦, {MARK}}}]⟧'


def block(rest=""):
    return f'{{"type": "text", "text": POLICY{rest}}}'


def converse(system, content='{"text": question}', earlier=""):
    return function(
        f"""
        return boto3.client("bedrock-runtime").converse(
            modelId="us.anthropic.claude-sonnet-4-6", system=[{system}],
            messages=[{earlier}{{"role": "user", "content": [{content}]}}],
        )
        """,
        "import boto3",
        "question, history=()",
    )


def gpt(content):
    messages = f'[{{"role": "user", "content": {content}}}]'
    return function(f'return OpenAI().chat.completions.create(model="gpt-6.1-sol", messages={messages})')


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
    "a chat gets one for its history too": claude(f"system={WRAPPED},\n{CHAT}⟦\n{ON_THE_CALL}⟧"),
    "a chat whose opening is too short to mark": claude(f'system="Be kind.",\n{CHAT}⟦\n{ON_THE_CALL}⟧'),
    "the opening takes the lifetime of a later marker": claude(
        f'system=⟦[{{"type": "text", "text": ⟧POLICY⟦, {HOUR}}}]⟧,\n{CHAT}\n'
        'cache_control={"type": "ephemeral", "ttl": "1h"},'
    ),
    "a chat in Converse": converse(
        f'{{"text": POLICY}}⟦{POINT}⟧', f'{{"text": question}}⟦{POINT}⟧', "*history, "
    ),
    "one message is split for GPT-5.6": gpt(
        f'{PARTS}f"{{POLICY}}\\n⟦"{SPLIT}f"⟧Question: {{question}}"⟦}}]⟧'
    ),
    "a sum is split": gpt(f"{PARTS}POLICY« + »⟦{SPLIT}⟧question⟦}}]⟧"),
    "the fixed text becomes the system message": gpt(
        'f"«Question: {question}\\n\\n»{POLICY}"⟦}, {"role": "user", "content": f"Question: {question}"⟧'
    ).replace('"user"', '«"user"»⟦"system"⟧', 1),
    "a system text that may be empty": claude(
        f'system=⟦[{{"type": "text", "text": ⟧text⟦, {MARK}}}] if text else text⟧,\n{ASK}',
        'text = POLICY if question else ""',
    ),
    "a chat whose arguments are gathered": claude(
        f"**options,⟦\n{ON_THE_CALL}⟧",
        'options = {"system": "Be kind.", "messages": [*history, {"role": "user", "content": question}]}',
    ),
    "the input of a response is split": function(
        'return OpenAI().responses.create(model="gpt-6.1-sol", input='
        '⟦[{"role": "user", "content": [{"type": "input_text", "text": ⟧f"{POLICY}\\n'
        f'⟦"{SPLIT.replace("text", "input_text", 1)}f"⟧Q: {{question}}"⟦}}]}}]⟧)'
    ),
    "a marked block is split ahead of the question": claude(
        f'system=[{{"type": "text", "text": f"{{POLICY}}\\n⟦", {MARK}}}, {{"type": "text", "text": f"⟧'
        f'Q: {{question}}"«, {MARK}»}}],\nmessages=[{{"role": "user", "content": "Answer it."}}],'
    ),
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
    "the model is not known": claude(f"system=POLICY,\n{ASK}").replace("claude-sonnet-4-6", "claude-next"),
    "the model may be replaced by one with no cache": converse('{"text": POLICY}').replace(
        '"us.anthropic.claude-sonnet-4-6"', 'os.getenv("MODEL", "us.anthropic.claude-sonnet-4-6")'
    ),
    "the server is not known": gpt('f"{POLICY}\\nQ: {question}"').replace("OpenAI()", "OpenAI(base_url=URL)"),
    "Claude rejects the empty block that a split could leave": claude(
        'messages=[{"role": "user", "content": POLICY + question}],'
    ),
    "the text may be empty": claude(f'system=POLICY if question else "",\n{ASK}'),
    "the blocks are shared": claude(
        f"system=BLOCKS,\n{ASK}", top=f"BLOCKS = [{block()}]\ndef other():\n    send(BLOCKS)"
    ),
}


@pytest.mark.parametrize("case", FIXED.values(), ids=FIXED)
def test_a_breakpoint_is_added_or_moved(workspace, case):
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


@pytest.mark.parametrize(
    ("name", "pin", "added"),
    [
        ("requirements.txt", "anthropic==0.76.0", 'extra_body={"cache_control": {"type": "ephemeral"}},'),
        (
            "uv.lock",
            'name = "anthropic"\nversion = "0.82.0"',
            'extra_body={"cache_control": {"type": "ephemeral"}},',
        ),
        ("requirements.txt", "anthropic==0.100.0\nlangchain-anthropic==0.3.1", ON_THE_CALL),
    ],
)
def test_the_marker_is_written_as_the_pinned_sdk_takes_it(workspace, name, pin, added):
    workspace.write({name: pin})
    check_fix(workspace, claude(f'system="Be kind.",\n{CHAT}⟦\n{added}⟧'), *UNSAFE)


def test_the_history_is_marked_even_where_the_opening_cannot_be(workspace):
    source = claude(f'system=POLICY if history else "",\n{CHAT}⟦\n{ON_THE_CALL}⟧')
    workspace.write({"app.py": before(source)})
    (left,) = workspace.report(*UNSAFE)["findings"]
    assert (workspace.root / "app.py").read_text() == after(source)
    assert (left["edits"], left["facts"]["gain"]["history"]) == ([], False)
