"""The stable prefix that prefixlint predicts for the example is the one that its real requests share."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from prefixlint.tokens import count_tokens
from tests.oracle.claims import shared_start
from tests.projects.analysis import report_on

EXAMPLES = Path(__file__).parents[2] / "examples"
PROVIDERS = ("OpenAIProvider", "AnthropicProvider")
TIMES = ("2031-05-17T09:00:00", "2032-11-03T16:45:00")


def python(*arguments, hash_seed):
    environment = {
        "PYTHONPATH": str(EXAMPLES),
        "PYTHONHASHSEED": str(hash_seed),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def hash_seeds():
    """Two orders of a set may start alike by chance, which nothing can predict. These two do not."""
    code = "from support_bot.tools import RETURN_REASONS as reasons; print(list(reasons)[0][0])"
    first = python("-c", code, hash_seed=1)
    return 1, next(seed for seed in range(2, 50) if python("-c", code, hash_seed=seed) != first)


@pytest.fixture(scope="module")
def sent():
    script = str(Path(__file__).with_name("send_requests.py"))
    return [
        json.loads(python(script, time, hash_seed=seed))
        for time, seed in zip(TIMES, hash_seeds(), strict=True)
    ]


@pytest.fixture(scope="module")
def prompts(tmp_path_factory):
    """Providers are routes of one prompt, of which a report draws one. So each is read without the other."""
    found = []
    for other in PROVIDERS:
        root = tmp_path_factory.mktemp("example")
        path = shutil.copytree(EXAMPLES / "support_bot", root / "support_bot") / "providers.py"
        path.write_text(re.sub(rf"^class {other}\b.*\n(?:(?: .*)?\n)*", "", path.read_text(), flags=re.M))
        found += report_on(root).prompts
    return found


def in_cache_order(body):
    """The tools as JSON, then the text of each block and message."""
    blocks = [block["text"] for block in body.get("system", ())]
    tools = json.dumps(body["tools"]) if "tools" in body else ""
    return "".join([tools, *blocks, *(message["content"] for message in body["messages"])])


@pytest.mark.parametrize("provider", PROVIDERS)
@pytest.mark.parametrize("caller", ["Chat.answer", "triage", "decide_return", "summarise"])
def test_the_predicted_prefix_is_the_shared_one(provider, caller, sent, prompts):
    first, second = (in_cache_order(run[provider][caller]) for run in sent)
    shared = shared_start([first, second])
    (prompt,) = (one for one in prompts if one.symbol.startswith(provider) and one.id.endswith(caller))
    assert shared
    assert first != second
    assert shared.startswith(
        "".join(one.text for one in prompt.segments if one.in_prefix and one.kind == "text")
    )
    assert prompt.stable_prefix_tokens == pytest.approx(count_tokens(shared), rel=0.02)
