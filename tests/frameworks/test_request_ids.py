"""Trace and request ids of the common libraries, ahead of fixed text and in the newest message."""

import pytest

from tests.frameworks.test_sdk_calls import OPENAI, analysed, found

CALL = f"openai.OpenAI().chat.completions.create{OPENAI}"
BY_CALL = [
    ("from opentelemetry import trace", "trace.get_current_span().get_span_context().trace_id"),
    ("from opentelemetry import trace", "trace.format_span_id(question.span)"),
    ("from asgi_correlation_id import correlation_id", "correlation_id.get()"),
    ("from asgi_correlation_id.context import correlation_id", "correlation_id.get()"),
    ("from ddtrace import tracer", "tracer.current_span().trace_id"),
    ("from ddtrace.trace import tracer", "tracer.get_log_correlation_context()"),
    ("from ddtrace.llmobs import LLMObs", "LLMObs.export_span()"),
    ("import sentry_sdk", "sentry_sdk.get_traceparent()"),
    ("from langfuse import get_client", "get_client().get_current_trace_id()"),
    ("from langfuse import Langfuse", "Langfuse().create_trace_id()"),
    ("from langsmith.run_helpers import get_current_run_tree", "get_current_run_tree().id"),
    ("from aws_lambda_powertools import Logger", "Logger().get_correlation_id()"),
    ("from agents.tracing import gen_trace_id", "gen_trace_id()"),
]
BY_NAME = [
    ("from opentelemetry import baggage", "baggage.get_baggage('request_id')"),
    ("from opentelemetry import baggage", "baggage.get_all()['request_id']"),
    ("import structlog", "structlog.contextvars.get_contextvars()['request_id']"),
    ("import structlog", "structlog.contextvars.get_merged_contextvars(question).get('trace_id')"),
    ("from starlette_context import context", "context['X-Request-ID']"),
    ("from starlette_context import context", "context.get('X-Correlation-ID')"),
    ("from flask import g", "g.request_id"),
    ("from flask import request", "request.headers.get('X-Request-ID')"),
    ("import fastapi", "question.state.correlation_id"),
    ("import contextvars; request_id = contextvars.ContextVar('id')", "request_id.get()"),
    ("import json", "question.aws_request_id"),
    ("import pydantic_ai", "question.run_id"),
    ("import google.adk", "question.invocation_id"),
]
STEADY = [
    ("from opentelemetry import baggage", "baggage.get_baggage('region')"),
    ("import structlog", "structlog.contextvars.get_contextvars()['service']"),
    ("from starlette_context import context", "context['User-Agent']"),
    ("from flask import request", "request.headers.get('Accept-Language')"),
    ("from langfuse import Langfuse", "Langfuse().create_trace_id(seed='support')"),
]


def ahead(root, imports, value):
    return found(analysed(root, f"import openai; {imports}", CALL, system=f'f"Use {{{value}}}. {{LONG}}"'))


@pytest.mark.parametrize(("imports", "value"), BY_CALL + BY_NAME)
def test_id_is_reported_only_ahead_of_the_text(tmp_path, imports, value):
    severity = "error" if (imports, value) in BY_CALL else "warning"
    assert ahead(tmp_path / "a", imports, value) == [("request-id-in-prefix", severity, 5)]
    late = analysed(tmp_path / "b", f"import openai; {imports}", CALL, user=f'f"{{{value}}} {{question}}"')
    assert found(late) == []


@pytest.mark.parametrize(("imports", "value"), STEADY)
def test_other_keys_are_not_ids(tmp_path, imports, value):
    assert ahead(tmp_path, imports, value) == []


def test_thread_of_a_graph_lasts_for_a_conversation(tmp_path):
    value = "get_config()['configurable']['thread_id']"
    findings = ahead(tmp_path, "from langgraph.config import get_config", value)
    assert findings == [("user-data-in-prefix", "warning", 5)]
