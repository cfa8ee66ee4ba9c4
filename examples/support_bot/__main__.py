"""The live chat in a terminal: one question a line."""

import os
import sys
from urllib.request import urlopen

from .builder import PromptBuilder
from .chat import Chat
from .history import History
from .providers import AnthropicProvider, OpenAIProvider


def fetch_notice() -> str:
    with urlopen(os.environ["STATUS_PAGE_URL"], timeout=5) as response:
        return response.read().decode()


def main() -> None:
    provider = AnthropicProvider() if "ANTHROPIC_API_KEY" in os.environ else OpenAIProvider()
    chat = Chat(provider, PromptBuilder(fetch_notice))
    history = History()
    for question in sys.stdin:
        reply = chat.answer(history, question)
        print(reply.text, *reply.actions)


if __name__ == "__main__":
    main()
