# What stands around the token counts. Names are compared as in dialects.yaml, and earlier ones are preferred.
names:
  # Objects that are looked into, in any order and to any depth.
  wrappers: [
    response, response_body, resp, res, completion, raw, raw_response, body, result, message, event, data, payload,
    usage, usage_metadata, usage_details, usage_object, token_usage, tokens, response_metadata, http_headers,
    llm_output, llm, kwargs, params, attributes, span_attributes, metadata, meta, extra, record, fields, json_payload,
    request, request_body, req, proxy_server_request, input, input_body_json, inputs, output, output_body_json,
    outputs, interaction,
  ]
  # Lists of records, in a page of an API's results or an OTLP export.
  collections: [
    data, records, results, items, logs, requests, responses, events, observations, rows, entries, calls, usage,
    resource_spans, scope_spans, spans,
  ]
  model: [
    model_version, model, model_name, provided_model_name, model_id, gen_ai.response.model, gen_ai.request.model,
    ls_model_name,
  ]
  platform: [custom_llm_provider, gen_ai.provider.name, gen_ai.system, model_provider, platform, provider]
  tier: [service_tier, service_tier.type, openai.response.service_tier]
  speed: [speed]
  # A line of a batch's results.
  batch: [custom_id]
  time: [
    timestamp, time, ts, datetime, created_at, created, create_time, start_time, started_at, start_time_unix_nano,
    request_time, logged_at, time_utc, timestamp_utc, timestamp_ms, asctime, date, day,
  ]
  date: [date, day]
  message-id: [gen_ai.response.id, response_id, message_id, id]
  # Several calls can share one of these, so only lines that agree in everything else are repeats.
  other-id: [request_id, span_id, custom_id, uuid]
  task: [
    task_id, conversation_id, gen_ai.conversation.id, session_id, thread_id, chat_id, task, conversation, session,
  ]
  kind: [type]
  # The request body.
  tools: [tools, tool_config.tools, config.tools, model_parameters.tools, functions, gen_ai.tool.definitions]
  schema: [
    response_format, text.format, output_config.format, output_format, config.response_schema,
    config.response_json_schema, generation_config.response_schema, model_parameters.response_format,
  ]
  system: [system, instructions, system_instruction, config.system_instruction, gen_ai.system_instructions]
  messages: [messages, contents, gen_ai.input.messages, input]
