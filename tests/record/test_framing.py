"""A reply gives the same record wherever the network cuts it."""

import gzip

import pytest

from prefixlint.record.recorder.replies import Reply, Wire
from tests.record import server


@pytest.mark.parametrize("size", [1, 7, 10_000])
@pytest.mark.parametrize(
    ("api", "frame", "kind"),
    [
        ("messages", server.server_sent, b"text/event-stream"),
        ("converse", server.aws, b"application/vnd.amazon.eventstream"),
    ],
)
def test_a_compressed_and_chunked_stream(size, api, frame, kind):
    _, *stages = getattr(server, api)()
    body = gzip.compress(b"".join(frame(event) for events in stages for event in events))
    data = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nContent-Type: " + kind
    data += b"\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n"
    data += b"".join(b"%X;note\r\n%s\r\n" % (len(part), part) for part in (body[:20], body[20:], b""))
    written = []
    wire = Wire(Reply(written.append, 0))
    for start in range(0, len(data), size):
        wire.feed(data[start : start + size])
    assert [(each["status"], each["usage"]) for each in written] == [(200, server.USAGE[api])]


def test_an_event_that_only_announces_the_reply_is_not_its_first_token():
    for api in (server.chat, server.responses, server.messages):
        written = []
        reply = Reply(written.append, 0)
        reply.begin(200, {"content-type": "text/event-stream"})
        reply.feed(b"".join(map(server.server_sent, api()[1])))
        reply.finish()
        assert "ttft_ms" not in written[0]


def test_ollamas_lines_of_json():
    written = []
    reply = Reply(written.append, 0)
    reply.begin(200, {"content-type": "application/x-ndjson"})
    reply.feed(b'{"message": {"content": "Hi"}, "done": false}\n')
    reply.feed(b'{"done": true, "prompt_eval_count": 26, "eval_count": 2, "total_duration": 9}')
    reply.finish()
    assert written[0]["usage"] == {"prompt_eval_count": 26, "eval_count": 2} and "ttft_ms" in written[0]
