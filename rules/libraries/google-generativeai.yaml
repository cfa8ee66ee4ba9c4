# The SDK that google-genai replaced. The model, tools and system text are arguments of `GenerativeModel`.
source: google-generativeai 0.8.6
checked: "2026-12-31"
packages: [google.generativeai]
clients:
  - names: [google.generativeai.GenerativeModel]
    positional: [model_name]
    platform: gemini
calls:
  - methods: [generate_content, generate_content_async]
    positional: [contents]
    platform: gemini
    model: [model_name]
    tools: [tools]
    schema: [generation_config.response_schema]
    system: [system_instruction]
    messages: [contents]
  # `history` comes from `start_chat`.
  - methods: [send_message, send_message_async]
    positional: [content]
    platform: gemini
    model: [model_name]
    tools: [tools]
    schema: [generation_config.response_schema]
    system: [system_instruction]
    messages: [history, content]
  - functions: [google.generativeai.caching.CachedContent.create]
    positional: [model]
    stored: true
    platform: gemini
    tools: [tools]
    system: [system_instruction]
    messages: [contents]
