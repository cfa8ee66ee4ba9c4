"""A small value that fits a JSON Schema, so that a program which asks for structured output can go on."""

from __future__ import annotations

import math
from typing import Any

DEEPEST = 12
"""A schema may refer to itself."""

_FORMATS = {
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "time": "00:00:00Z",
    "duration": "PT1S",
    "email": "canned@example.com",
    "uri": "https://canned.invalid/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


def instance(schema: Any, root: Any = None, depth: int = 0) -> Any:
    if not isinstance(schema, dict) or depth > DEEPEST:
        return None
    root = root or schema
    if "$ref" in schema:
        target = root
        for step in schema["$ref"].split("/")[1:]:
            target = target.get(step, {})
        return instance(target, root, depth + 1)
    if "const" in schema:
        return schema["const"]
    if schema.get("enum"):
        return schema["enum"][0]
    if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return None if {"type": "null"} in options else instance(options[0], root, depth + 1)
    kind = schema.get("type", "object" if "properties" in schema else "string")
    # Gemini writes types in capitals.
    kind = (kind[0] if isinstance(kind, list) else kind).lower()
    if kind == "object":
        fields: dict[str, Any] = schema.get("properties", {})
        return {
            name: instance(fields.get(name, {}), root, depth + 1) for name in schema.get("required", fields)
        }
    if kind == "array":
        rest = [schema.get("items", {})] * int(schema.get("minItems", 0))
        return [instance(each, root, depth + 1) for each in schema.get("prefixItems", rest)]
    if kind in ("integer", "number"):
        return _number(schema, is_whole=kind == "integer")
    if kind == "string":
        text = "canned".ljust(int(schema.get("minLength", 0)), ".")[: int(schema.get("maxLength", 1000))]
        return _FORMATS.get(schema.get("format", ""), text)
    return False if kind == "boolean" else None


def _number(schema: dict[str, Any], is_whole: bool) -> float:
    least = schema.get("minimum", schema.get("exclusiveMinimum"))
    most = schema.get("maximum", schema.get("exclusiveMaximum"))
    if least is None:
        return 0 if most is None or most > 0 else math.floor(most) - 1
    middle: float = least + 1 if most is None else (least + most) / 2
    return math.ceil(middle) if is_whole else middle
