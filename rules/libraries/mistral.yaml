source: mistralai 3.14.0
checked: "2026-12-31"
packages: [mistralai]
clients:
  # 1.x exported its client at the top level.
  - names: [mistralai.client.Mistral, mistralai.azure.client.MistralAzure, mistralai.gcp.client.MistralGCP,
            mistralai.Mistral]
    platform: mistral
calls:
  - methods: [chat.complete, chat.complete_async, chat.stream, chat.stream_async, chat.parse, chat.parse_async,
              chat.parse_stream, chat.parse_stream_async]
    evidence: [model, messages]
    positional: [response_format]  # Only the `parse` methods take one.
    platform: mistral
    tools: [tools]
    schema: [response_format]
    messages: [messages]
    cache-key: [prompt_cache_key]
  - methods: [agents.complete, agents.complete_async, agents.stream, agents.stream_async]
    evidence: [agent_id, messages]
    platform: mistral
    tools: [tools]
    schema: [response_format]
    messages: [messages]
    cache-key: [prompt_cache_key]
  - methods: [beta.conversations.start, beta.conversations.start_async, beta.conversations.start_stream,
              beta.conversations.start_stream_async]
    evidence: [inputs]
    platform: mistral
    tools: [tools]
    system: [instructions]
    messages: [inputs]
messages:
  - names: [mistralai.client.models.SystemMessage]
    role: system
  - names: [mistralai.client.models.UserMessage]
    role: user
  - names: [mistralai.client.models.AssistantMessage]
    role: assistant
  - names: [mistralai.client.models.ToolMessage]
    role: tool
