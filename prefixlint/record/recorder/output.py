"""What a canned reply says, whatever its API: a sentence, JSON that fits a schema, or a call of a tool."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from .schemas import instance

_FORMATS = (
    "response_format",
    "text.format",
    "output_config.format",
    "output_format",
    "outputConfig.textFormat",
)
_SCHEMAS = (
    *("response_format.json_schema.schema", "text.format.schema", "output_config.format.schema"),
    *("output_format.schema", "outputConfig.textFormat.structure.jsonSchema.schema"),
    *("generationConfig.responseJsonSchema", "generationConfig.responseSchema"),
)
_TOOL_SCHEMAS = (
    "parameters",
    "input_schema",
    "inputSchema.json",
    "parametersJsonSchema",
    "parameters_json_schema",
)
_CHOSEN_TOOLS = ("tool_choice.function.name", "tool_choice.name", "toolConfig.toolChoice.tool.name")
# What frameworks call the tool that takes an agent's answer. Whole names, or `finalize_payment` would be one.
_ENDS_THE_RUN = re.compile(r"final_(result(_\w+)?|answer|output)|structured_output|finish|done|terminate")


class Output(NamedTuple):
    text: str
    """For a call of a tool, its arguments as JSON."""
    tool: str | None = None


def output(request: dict[str, Any], number: int) -> Output:
    if tool := _required_tool(request):
        return Output(json.dumps(instance(_first(tool, *_TOOL_SCHEMAS)) or {}), tool["name"])
    if schema := _first(request, *_SCHEMAS):
        return Output(json.dumps(instance(json.loads(schema) if isinstance(schema, str) else schema)))
    # Ollama's `format` is a schema, or the word "json".
    if isinstance(request.get("format"), dict):
        return Output(json.dumps(instance(request["format"])))
    kind = _first(
        request, "format", *(f"{each}.type" for each in _FORMATS), "generationConfig.responseMimeType"
    )
    # Replies differ, as real ones do, or a window that slides over them would look stable.
    return Output("{}" if "json" in str(kind) else f"This is canned reply {number} from prefixlint.")


def _required_tool(request: dict[str, Any]) -> dict[str, Any] | None:
    """The tool that the request forces. The program will run it, so none is picked at will."""
    tools = [
        tool
        for each in _first(request, "tools", "toolConfig.tools") or ()
        for tool in each.get("functionDeclarations") or [each.get("function") or each.get("toolSpec") or each]
        if "name" in tool
    ]
    if name := _first(request, *_CHOSEN_TOOLS):
        return next((tool for tool in tools if tool["name"] == name), None)
    mode = _first(request, "tool_choice.type", "tool_choice", "toolConfig.functionCallingConfig.mode")
    if mode not in ("required", "any", "ANY") and _first(request, "toolConfig.toolChoice.any") is None:
        return None
    if allowed := _first(request, "toolConfig.functionCallingConfig.allowedFunctionNames"):
        tools = [tool for tool in tools if tool["name"] in allowed]
    return (
        tools[0] if len(tools) == 1 else next((t for t in tools if _ENDS_THE_RUN.fullmatch(t["name"])), None)
    )


def _first(fields: dict[str, Any], *paths: str) -> Any:
    for path in paths:
        value: Any = fields
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        if value is not None:
            return value
    return None
