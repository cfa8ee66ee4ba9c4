from collections.abc import Callable
from datetime import UTC, datetime

from .history import History
from .prompt_files import load_prompt


class PromptBuilder:
    """Puts together the prompt of the live chat."""

    def __init__(self, fetch_notice: Callable[[], str]) -> None:
        self.fetch_notice = fetch_notice

    def system_prompt(self) -> str:
        sections = [load_prompt("persona"), self._opening_hours(), load_prompt("policies")]
        sections.append(f"# Service notice\n\n{self.fetch_notice()}")
        return "\n\n".join(sections)

    def messages(self, history: History, question: str) -> list[dict]:
        return [*history.messages, {"role": "user", "content": question}]

    def _opening_hours(self) -> str:
        now = datetime.now(UTC).strftime("%A %Y-%m-%d %H:%M")
        return f"# Opening hours\n\nPeople answer from 08:00 to 18:00 UTC on weekdays. It is now {now}."
