class History:
    """The turns of one conversation, oldest first."""

    def __init__(self) -> None:
        self.messages: list[dict] = []

    def record(self, question: str, answer: str) -> None:
        self.messages.append({"role": "user", "content": question})
        self.messages.append({"role": "assistant", "content": answer})
