"""Each API through its real SDK, and each HTTP client, against a mock server."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.record.running import KEY, run
from tests.record.server import CLAUDE_MISS, OPENAI_MISS, PAUSE, USAGE, Server

PROGRAM = Path(__file__).with_name("sdk_calls.py")
CALLS = re.findall(rf"def ((?:{'|'.join(USAGE)})_\w+)", PROGRAM.read_text())


def recorded(folder, *options, **variables):
    with Server() as server:
        recording = run(server, folder, sys.executable, PROGRAM, options=options, **variables)
    assert recording.status == 0, recording.stderr
    assert "warning" not in recording.stderr.lower()
    return recording, server.seen


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("live"))


@pytest.fixture(scope="module")
def offline(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("offline"), "--offline", CANNED="1")


def record_of(recording, name):
    (record,) = [each for each in recording.records if each["stack"][0]["function"].split(".")[0] == name]
    return record


@pytest.mark.parametrize("name", CALLS)
def test_a_call_is_logged_once_with_its_usage_and_its_reply_is_unchanged(live, name):
    recording, _ = live
    record, api = record_of(recording, name), name.partition("_")[0]
    assert json.loads(recording.stdout)[name] == "Hello"
    assert (record["api"], record["usage"], record["canned"], record["status"]) == (
        api,
        USAGE[api],
        False,
        200,
    )
    assert record["stream"] == name.endswith("_stream") == ("ttft_ms" in record)
    if record["stream"]:
        assert PAUSE * 1000 <= record["ttft_ms"] <= record["duration_ms"]
    assert record.get("diagnostics") == (CLAUDE_MISS if api == "messages" else None)
    assert record.get("prompt_cache_diagnostics") == (OPENAI_MISS if api == "responses" else None)


def test_the_log_has_the_bodies_that_the_server_got_and_no_key(live):
    recording, seen = live
    bodies = [json.dumps(json.loads(body)) for _, _, body in seen if body]
    assert sorted(json.dumps(each["request"]) for each in recording.records) == sorted(bodies)
    assert KEY in str(seen) and KEY not in recording.text


def test_a_model_that_only_the_url_names(live):
    recording, _ = live
    assert record_of(recording, "gemini_google")["model"] == "gemini-2.5-flash"
    converse = record_of(recording, "converse_boto3")
    assert (converse["model"], converse["platform"]) == ("us.amazon.nova-pro-v1:0", "bedrock")


@pytest.mark.parametrize("name", CALLS)
def test_offline_a_call_gets_a_reply_that_its_sdk_reads_and_no_counts_are_logged(offline, name):
    recording, _ = offline
    assert re.fullmatch(r"This is canned reply \d+ from prefixlint\.", json.loads(recording.stdout)[name])
    record = record_of(recording, name)
    assert record["canned"] and "Grüße" in str(record["request"])
    assert not {"usage", "id", "ttft_ms", "duration_ms"} & set(record)


def test_offline_only_the_request_that_is_not_for_a_model_is_sent(offline):
    _, seen = offline
    assert [path for path, _, _ in seen] == ["/health"]
