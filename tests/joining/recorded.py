"""Logs in the form that `record` writes."""

from datetime import UTC, datetime

from tests.usage.logs import NOON


def frame(line, function="answer", file="app.py", root="/srv/shop"):
    return {"file": f"{root}/{file}", "line": line, "function": function}


def recorded(bodies, *stack, model="gpt-4.1", seconds=1, start=0, **more):
    """As with `--offline`, so with no token counts."""
    return [
        {
            "recorder": 1,
            "timestamp": datetime.fromtimestamp(NOON + start + n * seconds, UTC).isoformat(),
            "model": model,
            "canned": True,
            "status": 200,
            "stack": list(stack),
            "request": each,
            **more,
        }
        for n, each in enumerate(bodies)
    ]
