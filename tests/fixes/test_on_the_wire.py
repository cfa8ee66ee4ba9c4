"""Programs run through the real SDKs on a mock transport, before and after they are fixed."""

import json
import os
import subprocess
import sys

import anthropic
import httpx2
import openai
import pytest

from tests.fixes.programs import UNSAFE, chat, claude, listing

POLICY_LENGTH = len("Refunds take five working days. " * 400)
ASK = 'messages=[{"role": "user", "content": question}],'


def bodies(source, questions=("Why?", "How long?")):
    sent = []

    def handle(request):
        sent.append(json.loads(request.content))
        return httpx2.Response(200, json={})

    def connected(client):
        transport = httpx2.Client(transport=httpx2.MockTransport(handle), trust_env=False)
        return lambda: client(api_key="test", base_url="http://mock.invalid", http_client=transport)

    program = {}
    exec(source, program)
    program |= {"OpenAI": connected(openai.OpenAI), "Anthropic": connected(anthropic.Anthropic)}
    for question in questions:
        program["answer"](question)
    return sent


def shared_text(requests):
    first, second = (json.dumps(body["messages"]) for body in requests)
    return next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), len(first))


def shared_up_to_a_marker(requests):
    """What Claude can read: the blocks that are the same in each request, up to the last marked one."""
    length = readable = 0
    systems = ([{"text": b["system"]}] if isinstance(b["system"], str) else b["system"] for b in requests)
    for first, second in zip(*systems, strict=True):
        if first != second:
            break
        length += len(first["text"])
        readable = length if "cache_control" in first else readable
    return readable


def fixed(workspace, source, *options):
    workspace.write({"app.py": source})
    assert workspace.run("check", *options).exit_code == 0
    return (workspace.root / "app.py").read_text()


@pytest.mark.parametrize(
    "source",
    [
        chat('system = f"Run {uuid.uuid4()}. {POLICY}"', history=True),
        chat('run = uuid.uuid4()\nsystem = f"Run {run}. {POLICY}"\nrun = None'),
        chat('system = f"It is {datetime.now()}, so {POLICY}"', history=True),
    ],
    ids=["into the user message", "behind the text", "cut to the date"],
)
def test_the_prefix_that_openai_receives_grows(workspace, source):
    assert shared_text(bodies(source)) < 100
    requests = bodies(fixed(workspace, source, *UNSAFE))
    assert shared_text(requests) > POLICY_LENGTH
    assert requests[0]["messages"][-1]["content"].startswith("Why?")
    assert ("Run " in json.dumps(requests[0])) == ("Run " in source)


@pytest.mark.parametrize(
    "arguments",
    [
        "system=POLICY,",
        'system=f"Run {uuid.uuid4()}. {POLICY}",',
        'cache_control={"type": "ephemeral"}, system=POLICY,',
    ],
    ids=["no marker", "an id and no marker", "a wasted marker"],
)
def test_the_prefix_that_claude_can_read_grows(workspace, arguments):
    source = claude(f"{arguments}\n{ASK}")
    assert shared_up_to_a_marker(bodies(source)) == 0
    requests = bodies(fixed(workspace, source, *UNSAFE))
    assert shared_up_to_a_marker(requests) == POLICY_LENGTH
    assert "cache_control" not in requests[0]


def test_processes_with_different_hash_seeds_send_one_prefix(workspace, pytestconfig):
    source = listing('text = ", ".join(set("abcdefghijkl"))')
    script = (
        "import json, sys; from tests.fixes.test_on_the_wire import bodies\n"
        "print(json.dumps([bodies(source)[0] for source in sys.argv[1:]]))"
    )
    command = [sys.executable, "-c", script, source, fixed(workspace, source, "--fix")]
    runs = [
        json.loads(subprocess.check_output(command, cwd=pytestconfig.rootpath, env=os.environ | seed))
        for seed in ({"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2"})
    ]
    broken, mended = zip(*runs, strict=True)
    assert shared_text(broken) < 100
    assert shared_text(mended) > POLICY_LENGTH


def test_a_question_with_an_image_stays_a_list_of_blocks(workspace):
    blocks = [{"type": "text", "text": "Why?"}, {"type": "image_url", "image_url": {"url": "a.png"}}]
    source = chat('system = f"Run {uuid.uuid4()}. {POLICY}"', signature="question")
    requests = bodies(fixed(workspace, source, *UNSAFE), [blocks, blocks])
    assert shared_text(requests) > POLICY_LENGTH
    assert requests[0]["messages"][1]["content"] == blocks
    assert requests[0]["messages"][2]["content"].startswith("Run ")
