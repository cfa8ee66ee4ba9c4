"""What the model may ask the help desk to do."""

from dataclasses import dataclass

RETURN_REASONS = {"damaged", "faulty", "missing_parts", "not_as_described", "unwanted", "wrong_item"}


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict


ESCALATE = Tool(
    name="escalate",
    description="Hand the conversation to a person. Use it whenever the policies call for one.",
    parameters={
        "type": "object",
        "properties": {"reason": {"type": "string", "description": "One sentence for the colleague."}},
        "required": ["reason"],
    },
)

OPEN_RETURN = Tool(
    name="open_return",
    description=f"Open a return for one order. The reason is one of: {', '.join(RETURN_REASONS)}.",
    parameters={
        "type": "object",
        "properties": {"order_number": {"type": "string"}, "reason": {"type": "string"}},
        "required": ["order_number", "reason"],
    },
)
