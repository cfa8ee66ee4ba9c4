# What stands around the token counts. Names are compared as in dialects.yaml, and earlier ones are preferred.
names:
  # Objects that are looked into, in any order and to any depth.
  wrappers: [
    response, response_body, resp, res, completion, raw, raw_response, body, result, message, event, data, payload,
    usage, usage_metadata, usage_details, usage_object, additional_usage_values, token_usage, tokens, metrics,
    response_metadata, http_headers, llm_output, llm, kwargs, params, attributes, span_attributes, resource, context,
    metadata, meta, extra, record, fields, json_payload, request, request_body, req, proxy_server_request, input,
    input_body_json, inputs, output, output_body_json, outputs, interaction, amazon_bedrock_invocation_metrics,
  ]
  # Lists of records, in a page of an API's results or an OTLP export.
  collections: [
    data, records, results, items, logs, requests, responses, events, observations, rows, entries, calls, usage,
    resource_spans, scope_spans, spans, runs, model_breakdown,
  ]
  # Wrappers that hold a streamed reply as the list of its events.
  streams: [output_body_json, response_body, chunks]
  # The requests that a sum is made of: a list (OpenAI Agents SDK), or an object by model (Claude Agent SDK).
  parts: [request_usage_entries, model_usage]
  model: [
    model_version, model, model_name, provided_model_name, model_permaslug, response_model, request_model, model_id,
    gen_ai.response.model, gen_ai.request.model, llm.model_name, ls_model_name,
  ]
  platform: [
    custom_llm_provider, gen_ai.provider.name, gen_ai.system, model_provider, platform, provider, provider_name, host,
  ]
  tier: [service_tier, service_tier.type, openai.response.service_tier, traffic_type, usage_type]
  speed: [speed]
  # Beside the counts: what is charged above the price of text, such as audio, a search or a fixed region.
  surcharges: [
    prompt_tokens_details.audio_tokens, completion_tokens_details.audio_tokens, input_audio_tokens, output_audio_tokens,
    input_token_details.audio_tokens, output_token_details.audio_tokens, input_token_details.audio,
    output_token_details.audio, prompt_tokens_details.audio, candidates_tokens_details.audio,
    candidates_tokens_details.image, server_tool_use.web_search_requests, inference_geo,
  ]
  # A line of a batch's results has the first; a row of a usage report sets the second to true.
  batch: [custom_id]
  is-batch: [batch, is_batch]
  time: [
    timestamp, time, ts, datetime, start_time, started_at, starting_at, created_at, created, create_time,
    start_time_unix_nano, request_time, request_created_at, logged_at, time_utc, timestamp_utc, timestamp_ms, asctime,
    date, day, usage_date_utc, usage_date,
  ]
  date: [date, day, usage_date_utc, usage_date]
  message-id: [gen_ai.response.id, response_id, provider_response_id, message_id, generation_id, id]
  # Several calls can share one of these, so only lines that agree in everything else are repeats.
  other-id: [request_id, span_id, custom_id, uuid]
  task: [
    task_id, conversation_id, gen_ai.conversation.id, session_id, thread_id, chat_id, task, conversation, session,
  ]
  kind: [type]

  # A row that sums requests says how many, or at least names its period.
  requests: [num_model_requests, requests, successful_requests, api_requests, num_requests, n_requests, request_count]
  # The Claude Agent SDK's result sums its turns. Elsewhere the name may only describe a conversation.
  turns: [num_turns]
  run: [duration_api_ms, total_cost_usd]
  period: [starting_at, usage_date_utc]
  context-window: [context_window]

  # Traces, in which a parent span can repeat the counts of its children.
  operation: [gen_ai.operation.name, openinference.span.kind, run_type]
  trace-id: [trace_id]
  span-id: [span_id, id]
  parent-id: [parent_span_id, parent_observation_id, parent_run_id, parent_id]

  # A gateway answered from its own store of responses, and called no model.
  replayed: [response_cache_source_id]
  # People's own logs use this name for a hit in the prompt cache, so it needs one of the next two beside it.
  gateway-hit: [cache_hit]
  gateway: [call_type, litellm_call_id]
  cost: [spend, response_cost]
  error: [failed, error]
  status: [status, status_code]

  # Each may end in a unit: ms, millis, s, sec or seconds. Ollama's time to read the prompt stands for the first.
  first-token: [
    ttft, time_to_first_token, first_token, first_token_latency, time_to_first_chunk,
    gen_ai.response.time_to_first_chunk, gen_ai.client.operation.time_to_first_chunk, first_byte_latency,
    prompt_eval_duration,
  ]
  duration: [latency, duration, request_duration, response_time, elapsed, invocation_latency]
  start: [start_time, start_time_unix_nano]
  first-token-at: [completion_start_time, first_token_time]
  end: [end_time, end_time_unix_nano]

  # The provider's own account of a miss: see miss-reasons.yaml.
  miss-reason: [diagnostics.cache_miss_reason.type, prompt_cache_diagnostics.reason]
  missed-tokens: [diagnostics.cache_miss_reason.cache_missed_input_tokens, prompt_cache_diagnostics.cache_missed_tokens]

  # What `prefixlint record` adds.
  recorder: [recorder]
  canned: [canned]
  stack: [stack]

  # The request body, and its parts.
  request: [request, request_body, req, proxy_server_request, input_body_json, kwargs, params, body]
  tools: [tools, tool_config.tools, config.tools, model_parameters.tools, functions, gen_ai.tool.definitions]
  schema: [
    response_format, text.format, output_config.format, output_format, config.response_schema,
    config.response_json_schema, generation_config.response_schema, model_parameters.response_format,
  ]
  system: [system, instructions, system_instruction, config.system_instruction, gen_ai.system_instructions]
  messages: [messages, contents, gen_ai.input.messages, input]

# Spans that stand above model calls, in OpenTelemetry, OpenInference, LangSmith and Langfuse.
parent-operations: [invoke_agent, invoke_workflow, create_agent, execute_tool, agent, chain, tool, span]

# Other names for a service tier. Vertex's `trafficType` (google-genai 3.12.0) also shows the platform.
tiers:
  on_demand: {platform: vertex}
  on_demand_priority: {tier: priority, platform: vertex}
  on_demand_flex: {tier: flex, platform: vertex}
  provisioned_throughput: {platform: vertex}
  flex_discount: {tier: flex}
  priority_on_demand: {tier: priority}

# Models whose OpenAI-compatible replies count reasoning in the total, and not in `completion_tokens`.
reasoning-apart: [gemini, grok]
