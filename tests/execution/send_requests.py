"""Runs each prompt of the example application through both real SDKs, and prints the bodies that they send.

The transport is a mock, so nothing leaves the process. The argument is the time, in ISO format.
"""

import json
import sys
from datetime import datetime

import httpx2
from anthropic import Anthropic
from openai import OpenAI
from support_bot import builder, tickets
from support_bot.chat import Chat
from support_bot.history import History
from support_bot.providers import AnthropicProvider, OpenAIProvider

REPLY = {
    "choices": [{"index": 0, "message": {"role": "assistant", "content": "Done."}}],
    "content": [{"type": "text", "text": "Done."}],
}


class Clock(datetime):
    @classmethod
    def now(cls, zone=None):
        return datetime.fromisoformat(sys.argv[1]).replace(tzinfo=zone)


def main():
    builder.datetime, bodies, sent = Clock, [], {}
    label = Clock.now().strftime("%A-%H%M")

    def respond(request):
        bodies.append(json.loads(request.content))
        return httpx2.Response(200, json=REPLY)

    def client(kind):
        return kind(api_key="unused", http_client=httpx2.Client(transport=httpx2.MockTransport(respond)))

    for provider in (OpenAIProvider(client(OpenAI)), AnthropicProvider(client(Anthropic))):
        email = f"{label}: the table came with a cracked leg."
        Chat(provider, builder.PromptBuilder(lambda: "All is well.")).answer(History(), email)
        tickets.triage(provider, label, email)
        tickets.decide_return(provider, email)
        tickets.summarise(provider, email)
        names = ("Chat.answer", "triage", "decide_return", "summarise")
        sent[type(provider).__name__] = dict(zip(names, bodies[-4:], strict=True))
    json.dump(sent, sys.stdout)


if __name__ == "__main__":
    main()
