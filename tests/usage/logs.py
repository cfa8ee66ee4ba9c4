"""Records as the SDKs make them, and a way to run the command on them."""

import json
from itertools import count

from anthropic.types import Message
from click.testing import CliRunner
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from prefixlint.cli import main

NOON = 1_790_856_000  # 2026-10-01T12:00:00Z
DAY = 86_400
CLAUDE = "claude-sonnet-4-6"
PRICE = ("--price", "input=1,write=1.25,read=0.1,output=3")
RULES = " ".join(f"Rule {n}: a question on topic {n * 7919} gets a short answer." for n in range(120))

_ids = count()


def new_id(prefix):
    return f"{prefix}{next(_ids):024d}"


def claude(input=100, write=0, read=0, output=50, *, model=CLAUDE, id=None, **usage):
    usage = {
        "input_tokens": input,
        "cache_creation_input_tokens": write,
        "cache_read_input_tokens": read,
        "output_tokens": output,
        **usage,
    }
    content = [{"type": "text", "text": "Done."}]
    message = Message(
        id=id or new_id("msg_"), type="message", role="assistant", model=model, content=content, usage=usage
    )
    return message.model_dump(mode="json")


def chat(prompt=1000, read=0, output=50, *, model="gpt-4.1", created=NOON, details=None, **usage):
    usage = {
        "prompt_tokens": prompt,
        "completion_tokens": output,
        "total_tokens": prompt + output,
        "prompt_tokens_details": None if read is None else {"cached_tokens": read, **(details or {})},
        **usage,
    }
    completion = ChatCompletion(
        id=new_id("chatcmpl-"),
        object="chat.completion",
        created=created,
        model=model,
        choices=[],
        usage=usage,
    )
    return completion.model_dump(mode="json")


def response(prompt=1000, write=0, read=0, output=50, *, model="gpt-5.6", split=None):
    details = {"cached_tokens": read, "cache_write_tokens": write, "cache_write_tokens_details": split}
    usage = {
        "input_tokens": prompt,
        "input_tokens_details": details,
        "output_tokens": output,
        "output_tokens_details": {"reasoning_tokens": 7},
        "total_tokens": prompt + output,
    }
    rest = {"output": [], "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    made = Response(id=new_id("resp_"), object="response", created_at=NOON, model=model, usage=usage, **rest)
    return made.model_dump(mode="json")


def at(seconds, record, **more):
    return {"timestamp": NOON + seconds, "response": record, **more}


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def run(log, *options):
    """The command, with records, text or bytes on standard input."""
    text = log if isinstance(log, str | bytes) else lines(log)
    return CliRunner().invoke(main, ["usage", *map(str, options)], input=text)


def report(log, *options):
    result = run(log, "--format", "json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def tokens(log, *options):
    """Input, write, read and output."""
    totals = report(log, *options)["totals"]
    return tuple(totals[f"{kind}_tokens"] for kind in ("input", "write", "read", "output"))


def error(log, *options):
    result = run(log, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.count("\n") == 1
    return result.stderr
