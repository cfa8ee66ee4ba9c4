"""The replies of --offline, in each API's own form, whole and as a stream. Every token count in them is 0."""

from __future__ import annotations

import base64
import json
import struct
import time
from http import HTTPStatus
from typing import Any, NamedTuple

from .endpoints import Endpoint
from .framing import AWS_EVENTS, JSON_LINES, SERVER_SENT_EVENTS, aws_event
from .output import Output, output

Json = dict[str, Any]
Forms = tuple[Json, list[tuple[str, Json]]]
"""A whole reply, and the same as named events."""

REFUSAL = "prefixlint record --offline did not send this request, and has no canned reply for it"
# The default sizes of vectors, which a store that was filled earlier insists on.
_DIMENSIONS = {"text-embedding-3-large": 3072}
_OPENAI_DIMENSIONS, _GEMINI_DIMENSIONS = 1536, 3072


class Answer(NamedTuple):
    content: bytes
    content_type: str = "application/json"
    status: int = 200

    @property
    def headers(self) -> dict[str, str]:
        return {"Content-Type": self.content_type, "Content-Length": str(len(self.content))}

    def on_the_wire(self) -> bytes:
        fields = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        head = f"HTTP/1.1 {self.status} {HTTPStatus(self.status).phrase}\r\n{fields}Connection: close\r\n\r\n"
        return head.encode() + self.content


def refusal() -> Answer:
    """An error with status 400, which SDKs show and do not retry."""
    error = {"type": "invalid_request_error", "code": 400, "message": REFUSAL}
    return Answer(_encode({"type": "error", "error": error, "message": REFUSAL}), status=400)


def answer(endpoint: Endpoint, request: Json, streams: bool, number: int) -> Answer | None:
    model = endpoint.model or request.get("model", "")
    if endpoint.api in _UNCACHED:
        return Answer(_encode(_UNCACHED[endpoint.api](request, model)))
    if endpoint.api not in _APIS:
        return None
    whole, events = _APIS[endpoint.api](output(request, number), model, f"canned{number:016}")
    if not streams:
        return Answer(_encode(whole))
    if endpoint.api == "ollama":
        return Answer(_encode(whole) + b"\n", JSON_LINES)
    if endpoint.platform == "bedrock":
        if endpoint.api != "converse":
            events = [("chunk", {"bytes": base64.b64encode(_encode(each)).decode()}) for _, each in events]
        return Answer(b"".join(aws_event(name, _encode(each)) for name, each in events), AWS_EVENTS)
    if endpoint.api == "chat" and (request.get("stream_options") or {}).get("include_usage"):
        events.append(("", {**events[0][1], "choices": [], "usage": whole["usage"]}))
    lines = [(f"event: {name}\n" if name else "") + f"data: {json.dumps(each)}\n\n" for name, each in events]
    ending = "data: [DONE]\n\n" if endpoint.api == "chat" else ""
    return Answer(("".join(lines) + ending).encode(), SERVER_SENT_EVENTS)


def _encode(value: Json) -> bytes:
    return json.dumps(value).encode()


def _chat(said: Output, model: str, key: str) -> Forms:
    message: Json = {"role": "assistant", "content": None if said.tool else said.text}
    delta = dict(message)
    if said.tool:
        call = {
            "id": f"call_{key}",
            "type": "function",
            "function": {"name": said.tool, "arguments": said.text},
        }
        message["tool_calls"], delta["tool_calls"] = [call], [{"index": 0, **call}]
    reason = "tool_calls" if said.tool else "stop"
    common = {"id": f"chatcmpl-{key}", "created": int(time.time()), "model": model}
    whole = {
        **common,
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
    }
    choices = [
        {"index": 0, "delta": delta, "finish_reason": None},
        {"index": 0, "delta": {}, "finish_reason": reason},
    ]
    return whole, [("", {**common, "object": "chat.completion.chunk", "choices": [each]}) for each in choices]


def _responses(said: Output, model: str, key: str) -> Forms:
    item: Json
    steps: list[tuple[str, Json]]
    if said.tool:
        item = {"type": "function_call", "id": f"fc_{key}", "call_id": f"call_{key}", "name": said.tool}
        empty, item = {**item, "arguments": ""}, {**item, "arguments": said.text}
        steps = [
            ("function_call_arguments.delta", {"delta": said.text}),
            ("function_call_arguments.done", {"arguments": said.text, "name": said.tool}),
        ]
    else:
        part = {"type": "output_text", "text": said.text, "annotations": []}
        item = {"type": "message", "id": f"msg_{key}", "role": "assistant", "content": [part]}
        empty = {**item, "content": []}
        steps = [
            ("content_part.added", {"content_index": 0, "part": {**part, "text": ""}}),
            ("output_text.delta", {"content_index": 0, "delta": said.text, "logprobs": []}),
            ("output_text.done", {"content_index": 0, "text": said.text, "logprobs": []}),
            ("content_part.done", {"content_index": 0, "part": part}),
        ]
    item["status"], empty["status"] = "completed", "in_progress"
    whole = {
        "id": f"resp_{key}",
        "object": "response",
        "created_at": int(time.time()),
        "model": model,
        "status": "completed",
        "output": [item],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 0,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": 0,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 0,
        },
    }
    steps = [
        ("created", {"response": {**whole, "status": "in_progress", "output": [], "usage": None}}),
        ("output_item.added", {"output_index": 0, "item": empty}),
        *((name, {"output_index": 0, "item_id": item["id"], **each}) for name, each in steps),
        ("output_item.done", {"output_index": 0, "item": item}),
        ("completed", {"response": whole}),
    ]
    return whole, _typed(
        [(f"response.{name}", {**each, "sequence_number": n}) for n, (name, each) in enumerate(steps)]
    )


def _messages(said: Output, model: str, key: str) -> Forms:
    block: Json
    if said.tool:
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": said.tool, "input": json.loads(said.text)}
        empty, delta = {**block, "input": {}}, {"type": "input_json_delta", "partial_json": said.text}
    else:
        block = {"type": "text", "text": said.text}
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": said.text}
    stop = {"stop_reason": "tool_use" if said.tool else "end_turn", "stop_sequence": None}
    usage = {"input_tokens": 0, "output_tokens": 0}
    whole = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": model, "usage": usage}
    events: list[tuple[str, Json]] = [
        ("message_start", {"message": {**whole, "content": [], **dict.fromkeys(stop)}}),
        ("content_block_start", {"index": 0, "content_block": empty}),
        ("content_block_delta", {"index": 0, "delta": delta}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": stop, "usage": usage}),
        ("message_stop", {}),
    ]
    return {**whole, "content": [block], **stop}, _typed(events)


def _typed(events: list[tuple[str, Json]]) -> list[tuple[str, Json]]:
    return [(name, {"type": name, **each}) for name, each in events]


def _gemini(said: Output, model: str, key: str) -> Forms:
    part = (
        {"functionCall": {"name": said.tool, "args": json.loads(said.text)}}
        if said.tool
        else {"text": said.text}
    )
    whole = {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 0, "candidatesTokenCount": 0, "totalTokenCount": 0},
        "modelVersion": model,
        "responseId": key,
    }
    return whole, [("", whole)]


def _converse(said: Output, model: str, key: str) -> Forms:
    events: list[tuple[str, Json]] = [("messageStart", {"role": "assistant"})]
    block: Json = {"text": said.text}
    delta = block
    if said.tool:
        use = {"toolUseId": f"tooluse_{key}", "name": said.tool}
        block, delta = {"toolUse": {**use, "input": json.loads(said.text)}}, {"toolUse": {"input": said.text}}
        events.append(("contentBlockStart", {"contentBlockIndex": 0, "start": {"toolUse": use}}))
    stop = {"stopReason": "tool_use" if said.tool else "end_turn"}
    counts = {"usage": {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0}, "metrics": {"latencyMs": 0}}
    events += [
        ("contentBlockDelta", {"contentBlockIndex": 0, "delta": delta}),
        ("contentBlockStop", {"contentBlockIndex": 0}),
        ("messageStop", stop),
        ("metadata", counts),
    ]
    return {"output": {"message": {"role": "assistant", "content": [block]}}, **stop, **counts}, events


def _ollama(said: Output, model: str, key: str) -> Forms:
    """Its chat has the text in `message`, and its completion in `response`. A stream can be this one line."""
    message = {"role": "assistant", "content": said.text}
    return {
        "model": model,
        "message": message,
        "response": said.text,
        "done": True,
        "done_reason": "stop",
    }, []


def _embeddings(request: Json, model: str) -> Json:
    texts = request.get("input")
    # A list of numbers is one text, given as tokens.
    count = len(texts) if isinstance(texts, list) and texts and not isinstance(texts[0], int) else 1
    vector: Any = _unit_vector(request.get("dimensions") or _DIMENSIONS.get(model, _OPENAI_DIMENSIONS))
    if request.get("encoding_format") == "base64":
        vector = base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode()
    data = [{"object": "embedding", "index": index, "embedding": vector} for index in range(count)]
    return {"object": "list", "model": model, "data": data, "usage": {"prompt_tokens": 0, "total_tokens": 0}}


def _gemini_embeddings(request: Json, model: str) -> Json:
    vectors = [
        {"values": _unit_vector(each.get("outputDimensionality") or _GEMINI_DIMENSIONS)}
        for each in request.get("requests", [request])
    ]
    return {"embeddings": vectors} if "requests" in request else {"embedding": vectors[0]}


def _unit_vector(size: int) -> list[float]:
    return [size**-0.5] * size


def _token_count(request: Json, model: str) -> Json:
    """An estimate of the request's tokens. Programs cut their history by it, so it must not be 0."""
    characters_per_token = 4
    count = len(json.dumps(request)) // characters_per_token
    is_gemini = "contents" in request or "generateContentRequest" in request
    return {"totalTokens": count} if is_gemini else {"input_tokens": count, "inputTokens": count}


_APIS = {
    "chat": _chat,
    "responses": _responses,
    "messages": _messages,
    "gemini": _gemini,
    "converse": _converse,
    "ollama": _ollama,
}
_UNCACHED = {"embeddings": _embeddings, "gemini-embeddings": _gemini_embeddings, "token-count": _token_count}
