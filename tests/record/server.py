"""A mock provider on loopback. Its replies are written apart from the recorder's canned ones."""

import base64
import binascii
import gzip
import json
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

PAUSE = 0.03
"""Before the first token of a stream, and again after it."""

USAGE = {
    "chat": {
        "prompt_tokens": 2100,
        "completion_tokens": 7,
        "total_tokens": 2107,
        "prompt_tokens_details": {"cached_tokens": 1920},
    },
    "responses": {
        "input_tokens": 2100,
        "output_tokens": 7,
        "total_tokens": 2107,
        "input_tokens_details": {"cached_tokens": 1920, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    },
    "messages": {"input_tokens": 180, "output_tokens": 7, "cache_read_input_tokens": 1920},
    "gemini": {"promptTokenCount": 2100, "candidatesTokenCount": 7, "cachedContentTokenCount": 1920},
    "converse": {"inputTokens": 180, "outputTokens": 7, "totalTokens": 2107, "cacheReadInputTokens": 1920},
}
CLAUDE_MISS = {"cache_miss_reason": {"type": "tools_changed", "cache_missed_input_tokens": 180}}
OPENAI_MISS = {"type": "cache_miss", "reason": "input_changed", "cache_missed_tokens": 180}


def chat():
    """The whole reply; then a stream's events before the first token, with it, and after it."""
    head = {"id": f"chatcmpl-{uuid4().hex}", "model": "gpt-5.4-2026-03-05"}
    whole = {
        **head,
        "choices": [{"index": 0, "message": {"role": "assistant", "content": "Hello"}}],
        "usage": USAGE["chat"],
    }
    opening = {
        **head,
        "choices": [{"index": 0, "delta": {"role": "assistant", "content": ""}}],
        "usage": None,
    }
    token = {
        **head,
        "choices": [{"index": 0, "delta": {"content": "Hello"}, "finish_reason": "stop"}],
        "usage": None,
    }
    return whole, [opening], [token], [{**head, "choices": [], "usage": USAGE["chat"]}, "[DONE]"]


def responses():
    text = {"type": "output_text", "text": "Hello", "annotations": []}
    output = [
        {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    ]
    whole = {
        "id": f"resp_{uuid4().hex}",
        "created_at": 1,
        "model": "gpt-5.4",
        "output": output,
        "usage": USAGE["responses"],
        "prompt_cache_diagnostics": OPENAI_MISS,
    }
    return (
        whole,
        [{"type": "response.created", "response": {"id": whole["id"], "usage": None, "error": None}}],
        [{"type": "response.output_text.delta", "delta": "Hello"}],
        [{"type": "response.completed", "response": whole}],
    )


def messages():
    head = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "diagnostics": CLAUDE_MISS}
    start = {**head, "content": [], "usage": {**USAGE["messages"], "output_tokens": 1}}
    return (
        {**head, "content": [{"type": "text", "text": "Hello"}], "usage": USAGE["messages"]},
        [
            {"type": "message_start", "message": start},
            {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        ],
        [{"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hello"}}],
        [{"type": "message_delta", "delta": {}, "usage": {"output_tokens": 7, "input_tokens": None}}],
    )


def gemini():
    token = {"candidates": [{"content": {"role": "model", "parts": [{"text": "Hello"}]}}]}
    return {**token, "usageMetadata": USAGE["gemini"]}, [], [token], [{"usageMetadata": USAGE["gemini"]}]


def converse():
    counts = {"usage": USAGE["converse"], "metrics": {"latencyMs": 1}}
    return (
        {"output": {"message": {"role": "assistant", "content": [{"text": "Hello"}]}}, **counts},
        [("messageStart", {"role": "assistant"})],
        [("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": "Hello"}})],
        [("metadata", counts)],
    )


def server_sent(event):
    name = f"event: {event['type']}\r\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\r\n\r\n".encode()


def aws(event):
    if isinstance(event, dict):
        event = "chunk", {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
    name, payload = event[0].encode(), json.dumps(event[1]).encode()
    head = b"\x0d:message-type\x07\x00\x05event\x0b:event-type\x07" + len(name).to_bytes(2) + name
    data = (16 + len(head) + len(payload)).to_bytes(4) + len(head).to_bytes(4)
    data += binascii.crc32(data).to_bytes(4) + head + payload
    return data + binascii.crc32(data).to_bytes(4)


ROUTES = {
    "/chat/completions": chat,
    "/responses": responses,
    "/messages": messages,
    "/invoke": messages,
    "enerateContent": gemini,
    "/converse": converse,
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.seen.append((self.path, dict(self.headers), b""))
        self.whole(200, b"Fine", "text/plain")

    def do_POST(self):
        body = self.body()
        self.server.seen.append((self.path, dict(self.headers), body))
        route = next((each for part, each in ROUTES.items() if part in self.path), None)
        if "/busy/" in self.path:
            return self.whole(429, b'{"error": {"message": "Slow down"}}')
        if "/garbled/" in self.path:
            return self.whole(200, b"\x00\x00\x00\x00" * 9, "application/vnd.amazon.eventstream")
        if route is None:
            return self.whole(200, b"{}")
        whole, *stages = route()
        if "stream" not in self.path and b'"stream":true' not in body.replace(b" ", b""):
            return self.whole(200, json.dumps(whole).encode())
        is_aws = self.path.startswith("/model/")
        packer = zlib.compressobj(wbits=31) if self.accepts_gzip() else None
        kind = "application/vnd.amazon.eventstream" if is_aws else "text/event-stream; charset=utf-8"
        self.head(200, kind, {"Transfer-Encoding": "chunked"})
        for number, events in enumerate(stages):
            time.sleep(PAUSE if number else 0)
            data = b"".join(map(aws if is_aws else server_sent, events))
            self.chunk(packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) if packer else data)
        self.chunk(packer.flush() if packer else b"")
        self.wfile.write(b"0\r\n\r\n")

    def body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def accepts_gzip(self):
        return "gzip" in self.headers.get("Accept-Encoding", "")

    def head(self, status, kind, fields):
        self.send_response(status)
        fields |= {"Content-Encoding": "gzip"} if self.accepts_gzip() else {}
        for name, value in {"Content-Type": kind, **fields}.items():
            self.send_header(name, value)
        self.end_headers()

    def whole(self, status, data, kind="application/json"):
        data = gzip.compress(data) if self.accepts_gzip() else data
        self.head(status, kind, {"Content-Length": len(data)})
        self.wfile.write(data)

    def chunk(self, data):
        if data:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, host="127.0.0.1"):
        super().__init__((host, 0), Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.seen = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Some tests hang up in the middle of a reply."""
