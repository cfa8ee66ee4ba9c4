source: anthropic 2.25.0
checked: "2026-12-31"
packages: [anthropic]
url-options: [base_url]
omitted: [NOT_GIVEN, omit]
clients:
  # The AWS, Google Cloud and Foundry clients extend `Anthropic`, and speak its API through a cloud's gateway.
  - names: [anthropic.Anthropic, anthropic.AsyncAnthropic, anthropic.Client, anthropic.AsyncClient,
            anthropic.AnthropicAWS, anthropic.AsyncAnthropicAWS, anthropic.AnthropicGoogleCloud,
            anthropic.AsyncAnthropicGoogleCloud, anthropic.AnthropicFoundry, anthropic.AsyncAnthropicFoundry]
    platform: anthropic
  - names: [anthropic.AnthropicBedrock, anthropic.AsyncAnthropicBedrock, anthropic.AnthropicBedrockMantle,
            anthropic.AsyncAnthropicBedrockMantle]
    platform: bedrock
  - names: [anthropic.AnthropicVertex, anthropic.AsyncAnthropicVertex]
    platform: vertex
transparent: [with_raw_response, with_streaming_response, with_options, copy]
wrappers: [anthropic.beta_tool, anthropic.beta_async_tool]
built-in-tools: ["*_20??????"]
calls:
  # These endings cover the `beta` tree too. Text-message and chat services have a `messages.create` of their own,
  # but none takes `messages`.
  - methods: [messages.create, messages.stream, messages.parse, messages.tool_runner, messages.thread]
    evidence: [messages]
    platform: anthropic
    url-endings: [/v1/messages]
    header: anthropic-version
    keys: [system, messages, max_tokens]
    tools: [tools, mcp_servers, extra_body.tools]
    schema: [output_config.format, output_format]
    system: [system]
    history: [thread.previous_message_id]
    messages: [messages]
    settings:
      thinking: [thinking, extra_body.thinking]
      effort: [output_config.effort, extra_body.output_config.effort]
      tool_choice: [tool_choice]
      parallel_tool_calls: [tool_choice.disable_parallel_tool_use]
      speed: [speed, extra_body.speed]
      citations: [messages.**.content.**.citations]
    marker-places: &places {cache_control: [block, tool, request]}
    rejects-other-keys: true
    marker: [cache_control, extra_body.cache_control]
  # `max_tokens` may be added on the way.
  - keys: [model, system, messages]
    tools: [tools]
    system: [system]
    messages: [messages]
    marker: [cache_control]
  - methods: [messages.batches.create]
    evidence: [requests]
    platform: anthropic
    url-endings: [/v1/messages/batches]
    body: [requests.*.params]
    service-tier: batch
    tools: [tools, mcp_servers]
    schema: [output_config.format]
    system: [system]
    messages: [messages]
    marker-places: *places
    rejects-other-keys: true
    marker: [cache_control]
  - methods: [beta.agents.create]
    evidence: [model, system]
    stored: true
    platform: anthropic
    tools: [tools, mcp_servers]
    system: [system]
messages:
  - names: [anthropic.types.SystemMessageParam, anthropic.types.beta.BetaSystemMessageParam]
    role: system
  - names: [anthropic.types.UserMessageParam, anthropic.types.beta.BetaUserMessageParam]
    role: user
  - names: [anthropic.types.AssistantMessageParam, anthropic.types.beta.BetaAssistantMessageParam]
    role: assistant
  # Constructors in earlier releases; now unions of the above.
  - names: [anthropic.types.MessageParam, anthropic.types.beta.BetaMessageParam]
