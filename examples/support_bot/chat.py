"""The live chat on the shop's site."""

from .builder import PromptBuilder
from .history import History
from .providers import Provider, Reply
from .tools import ESCALATE


class Chat:
    def __init__(self, provider: Provider, builder: PromptBuilder) -> None:
        self.provider = provider
        self.builder = builder

    def answer(self, history: History, question: str) -> Reply:
        reply = self.provider.complete(
            self.builder.system_prompt(), self.builder.messages(history, question), [ESCALATE]
        )
        history.record(question, reply.text or "I have passed this to a colleague.")
        return reply
