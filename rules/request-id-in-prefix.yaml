summary: A trace, request or message id, a step counter or a token budget ahead of stable content
severity: error
why: |
  It differs on every call, so nothing behind it is read from the cache. The model seldom needs an id at all.
advice: move it to the newest user message, or send it as request metadata
limits: |
  A value known only by its name is a warning. Fixed limits such as `max_iterations` are not reported.
bad: |
  from openai import OpenAI
  from opentelemetry import trace

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      span = trace.get_current_span().get_span_context()
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": f"Trace {span.trace_id}.\n{POLICY}"},
              {"role": "user", "content": question},
          ],
      )
good: |
  from openai import OpenAI
  from opentelemetry import trace

  POLICY = "Refunds take five working days. " * 400


  def answer(question):
      span = trace.get_current_span().get_span_context()
      return OpenAI().chat.completions.create(
          model="gpt-5.4",
          messages=[
              {"role": "system", "content": POLICY},
              {"role": "user", "content": question},
          ],
          metadata={"trace": str(span.trace_id)},
      )
sources:
  # What structlog's context, OpenTelemetry's baggage, starlette-context, flask.g and request headers hold
  # depends on the key, so they are found by `names` alone.
  - what: a trace id
    calls:
      - agents.gen_span_id
      - agents.gen_trace_id
      - agents.get_current_span
      - agents.get_current_trace
      - agents.tracing.gen_span_id
      - agents.tracing.gen_trace_id
      - agents.tracing.get_current_span
      - agents.tracing.get_current_trace
      - ddtrace.llmobs.LLMObs.export_span
      - ddtrace.trace.tracer.current_root_span
      - ddtrace.trace.tracer.current_span
      - ddtrace.trace.tracer.current_trace_context
      - ddtrace.trace.tracer.get_log_correlation_context
      - ddtrace.tracer.current_root_span
      - ddtrace.tracer.current_span
      - ddtrace.tracer.current_trace_context
      - ddtrace.tracer.get_log_correlation_context
      - langfuse.decorators.langfuse_context.get_current_observation_id
      - langfuse.decorators.langfuse_context.get_current_trace_id
      - langfuse.decorators.langfuse_context.get_current_trace_url
      - langfuse.get_client.create_trace_id
      - langfuse.get_client.get_current_observation_id
      - langfuse.get_client.get_current_trace_id
      - langfuse.get_client.get_trace_url
      - langfuse.Langfuse.create_trace_id
      - langfuse.Langfuse.get_current_observation_id
      - langfuse.Langfuse.get_current_trace_id
      - langfuse.Langfuse.get_trace_url
      - langsmith.get_current_run_tree
      - langsmith.run_helpers.get_current_run_tree
      - opentelemetry.trace.format_span_id
      - opentelemetry.trace.format_trace_id
      - opentelemetry.trace.get_current_span
      - opentelemetry.trace.propagation.get_current_span
      - opentelemetry.trace.span.format_span_id
      - opentelemetry.trace.span.format_trace_id
      - sentry_sdk.get_baggage
      - sentry_sdk.get_current_span
      - sentry_sdk.get_traceparent
      - sentry_sdk.last_event_id
      - sentry_sdk.traces.get_current_span
    methods: [get_current_observation_id, get_current_trace_id, get_span_context]
    names: [span_id, trace_id, traceid, traceparent]
  - what: a request id
    calls:
      - asgi_correlation_id.context.correlation_id
      - asgi_correlation_id.correlation_id
      - aws_lambda_powertools.Logger.get_correlation_id
      - aws_lambda_powertools.logging.Logger.get_correlation_id
    methods: [get_correlation_id]
    names:
      - correlation_id
      - correlation_id_ctx
      - correlation_id_var
      - idempotency_key
      - invocation_id
      - req_id
      - query_id
      - request_id
      - request_id_ctx
      - request_id_var
      - request_uuid
  - what: the id of a run
    changes: conversation
    names: [run_id]
  - what: a message id
    names: [message_id, msg_id, turn_id]
  - what: a step counter
    names:
      - attempt_number
      - current_iteration
      - current_round
      - current_turn
      - iteration
      - iteration_count
      - iteration_number
      - iterations_left
      - iterations_remaining
      - remaining_iterations
      - remaining_steps
      - remaining_turns
      - round_number
      - run_step
      - step_count
      - step_number
      - steps_left
      - steps_remaining
      - turn_count
      - turn_number
      - turns_left
      - turns_remaining
  - what: the current step
    names: [current_step]
  - what: the remaining budget
    names:
      - budget_remaining
      - remaining_budget
      - remaining_tokens
      - tokens_left
      - tokens_remaining
      - tokens_used
      - used_tokens
