"""A program that calls the mock server through each SDK and client, and prints the text that each gave.

A function's name starts with its API.
"""

import asyncio
import json
import os
from urllib.request import Request, urlopen

import aiohttp
import anthropic
import boto3
import httpx
import openai
import requests
import urllib3
from google import genai
from pydantic import BaseModel

URL, KEY = os.environ["MOCK_URL"], os.environ["OPENAI_API_KEY"]
MESSAGES = [{"role": "user", "content": "Grüße"}]
CHAT = {"model": "gpt-5.4", "messages": MESSAGES}
CHAT_URL = f"{URL}/v1/chat/completions"
STREAM = {**CHAT, "stream": True, "stream_options": {"include_usage": True}}
RESPONSE = {"model": "gpt-5.4", "input": "Grüße"}
CLAUDE = {"model": "claude-sonnet-4-6", "max_tokens": 9, "messages": MESSAGES}
GEMINI = {"model": "gemini-2.5-flash", "contents": "Grüße"}
CONVERSE = {
    "modelId": "us.amazon.nova-pro-v1:0",
    "messages": [{"role": "user", "content": [{"text": "Grüße"}]}],
}
INVOKE = {
    "modelId": "us.anthropic.claude-sonnet-4-6",
    "body": json.dumps({"anthropic_version": "bedrock-2023-05-31", "max_tokens": 9, "messages": MESSAGES}),
}

gpt, async_gpt = openai.OpenAI(), openai.AsyncOpenAI()
claude = anthropic.Anthropic(base_url=URL, api_key=KEY)
async_claude = anthropic.AsyncAnthropic(base_url=URL, api_key=KEY)
gemini = genai.Client(api_key=KEY, http_options={"base_url": URL})
bedrock = boto3.client(
    "bedrock-runtime", "us-east-1", endpoint_url=URL, aws_access_key_id=KEY, aws_secret_access_key=KEY
)


def said(reply):
    return reply["choices"][0]["message"]["content"]


def streamed(lines):
    events = [json.loads(line[5:]) for line in lines if line.startswith(b"data: {")]
    return "".join(each["delta"].get("content", "") for event in events for each in event["choices"])


def chat_openai():
    return gpt.chat.completions.create(**CHAT).choices[0].message.content


def chat_openai_stream():
    return "".join(
        c.delta.content or "" for each in gpt.chat.completions.create(**STREAM) for c in each.choices
    )


async def chat_openai_async():
    return (await async_gpt.chat.completions.create(**CHAT)).choices[0].message.content


async def chat_openai_async_stream():
    chunks = await async_gpt.chat.completions.create(**STREAM)
    return "".join([c.delta.content or "" async for each in chunks for c in each.choices])


async def chat_openai_over_aiohttp_stream():
    async with openai.AsyncOpenAI(http_client=openai.DefaultAioHttpClient()) as client:
        chunks = await client.chat.completions.create(**STREAM)
        return "".join([c.delta.content or "" async for each in chunks for c in each.choices])


def responses_openai():
    return gpt.responses.create(**RESPONSE).output_text


async def responses_openai_async_stream():
    events = await async_gpt.responses.create(**RESPONSE, stream=True)
    return "".join([each.delta async for each in events if each.type == "response.output_text.delta"])


def messages_anthropic():
    return claude.messages.create(**CLAUDE).content[0].text


def messages_anthropic_stream():
    with claude.messages.stream(**CLAUDE) as stream:
        return "".join(stream.text_stream)


async def messages_anthropic_async_stream():
    async with async_claude.messages.stream(**CLAUDE) as stream:
        return "".join([text async for text in stream.text_stream])


def messages_boto3():
    return json.load(bedrock.invoke_model(**INVOKE)["body"])["content"][0]["text"]


def messages_boto3_stream():
    events = [
        json.loads(each["chunk"]["bytes"])
        for each in bedrock.invoke_model_with_response_stream(**INVOKE)["body"]
    ]
    return "".join(each.get("delta", {}).get("text", "") for each in events)


def gemini_google():
    return gemini.models.generate_content(**GEMINI).text


def gemini_google_stream():
    return "".join(each.text or "" for each in gemini.models.generate_content_stream(**GEMINI))


async def gemini_google_async():
    return (await gemini.aio.models.generate_content(**GEMINI)).text


async def gemini_google_async_stream():
    return "".join(
        [each.text or "" async for each in await gemini.aio.models.generate_content_stream(**GEMINI)]
    )


def converse_boto3():
    return bedrock.converse(**CONVERSE)["output"]["message"]["content"][0]["text"]


def converse_boto3_stream():
    events = bedrock.converse_stream(**CONVERSE)["stream"]
    return "".join(
        each["contentBlockDelta"]["delta"]["text"] for each in events if "contentBlockDelta" in each
    )


def chat_httpx():
    return said(httpx.post(CHAT_URL, json=CHAT).json())


async def chat_httpx_async_stream():
    async with httpx.AsyncClient() as client, client.stream("POST", CHAT_URL, json=STREAM) as response:
        return streamed([line.encode() async for line in response.aiter_lines()])


def chat_requests():
    return said(requests.post(CHAT_URL, json=CHAT).json())


def chat_requests_stream():
    return streamed(requests.post(CHAT_URL, json=STREAM, stream=True).iter_lines())


def chat_urllib3():
    return said(urllib3.request("POST", CHAT_URL, json=CHAT).json())


def chat_urllib():
    return said(json.load(urlopen(Request(CHAT_URL, json.dumps(CHAT, indent=2).encode()))))


def chat_urllib_stream():
    return streamed(urlopen(Request(CHAT_URL, json.dumps(STREAM).encode())))


async def chat_aiohttp():
    async with aiohttp.ClientSession(URL) as session:
        # The next request must not be taken for a part of this one.
        async with session.post("/v1/chat/completions", json=CHAT) as response:
            text = said(await response.json())
        async with session.get("/health") as response:
            assert await response.text() == "Fine"
        return text


async def chat_aiohttp_stream():
    async with aiohttp.ClientSession() as session, session.post(CHAT_URL, json=STREAM) as response:
        return streamed([line async for line in response.content])


class Verdict(BaseModel):
    label: str
    score: int


def use_canned_structure():
    """The SDKs' own parsers and stream helpers must accept what --offline makes."""
    verdict, schema = Verdict(label="canned", score=0), Verdict.model_json_schema()
    assert gpt.chat.completions.parse(**CHAT, response_format=Verdict).choices[0].message.parsed == verdict
    with gpt.responses.stream(**RESPONSE, text_format=Verdict) as stream:
        assert stream.get_final_response().output_parsed == verdict
    tool = {"name": "judge", "input_schema": schema}
    with claude.messages.stream(**CLAUDE, tools=[tool], tool_choice={"type": "any"}) as stream:
        assert stream.get_final_message().content[0].input == verdict.model_dump()
    with gpt.chat.completions.stream(
        **CHAT, tools=[openai.pydantic_function_tool(Verdict)], tool_choice="required"
    ) as stream:
        assert (
            stream.get_final_completion().choices[0].message.tool_calls[0].function.parsed_arguments
            == verdict
        )
    config = {"response_mime_type": "application/json", "response_schema": Verdict}
    assert gemini.models.generate_content(**GEMINI, config=config).parsed == verdict
    tools = {
        "tools": [{"toolSpec": {"name": "judge", "inputSchema": {"json": schema}}}],
        "toolChoice": {"any": {}},
    }
    (block,) = bedrock.converse(**CONVERSE, toolConfig=tools)["output"]["message"]["content"]
    assert block["toolUse"]["input"] == verdict.model_dump()
    vectors = gpt.embeddings.create(model="text-embedding-3-small", input=["a", "b"]).data
    assert [len(each.embedding) for each in vectors] == [1536, 1536]
    assert len(gemini.models.embed_content(model="gemini-embedding-001", contents=["a", "b"]).embeddings) == 2
    assert claude.messages.count_tokens(model="claude-sonnet-4-6", messages=MESSAGES).input_tokens > 0


async def main():
    texts = {}
    for name, function in list(globals().items()):
        if name.startswith(("chat_", "responses_", "messages_", "gemini_", "converse_")):
            result = function()
            texts[name] = await result if asyncio.iscoroutine(result) else result
    await gemini.aio.aclose()
    print(json.dumps(texts))
    if "CANNED" in os.environ:
        use_canned_structure()


asyncio.run(main())
