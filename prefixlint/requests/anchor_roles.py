"""What the syntax of a node, or the name of a function, says that its value is."""

from enum import Enum, auto


class AnchorRole(Enum):
    CALL = auto()
    """A call that is spelt like one to a model."""
    OWN_CALL = auto()
    """A call to the project's own client, by its keywords: `llm.chat(turns, system=text)`."""
    HAND_OFF = auto()
    """A call whose arguments the index sees become parts of a request."""
    BODY = auto()
    """A dict with the keys of a request."""
    MESSAGES = auto()
    MESSAGE = auto()
    HISTORY = auto()
    SYSTEM = auto()
    """Text that is assigned or passed as the system prompt."""
    INSTRUCTIONS = auto()
    """Text that a weaker name suggests is the system prompt."""
    PROMPT = auto()
    """Text that is taken for a user message."""
    TEMPLATE = auto()
    """A Jinja template that reads the clock."""
    TOOL_TEXT = auto()
    """A computed field of one tool, such as its description."""
    TOOL_LIST = auto()
    NAMED_TOOLS = auto()
    """A list that is only called tools, and may hold their names."""
    SYSTEM_PART = auto()
    """A value that the index sees flow into the system prompt."""
    TOOLS_PART = auto()
    """A value that the index sees flow into the tools."""
    CACHE_KEY = auto()
