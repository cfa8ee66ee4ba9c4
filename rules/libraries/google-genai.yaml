source: google-genai 3.12.0
checked: "2026-12-31"
packages: [google.genai]
platform-options: {enterprise: vertex, vertexai: vertex}
clients:
  - names: [google.genai.Client, google.genai.client.Client]
    platform: gemini
transparent: [aio]
# `cache_control` is no marker here: it only switches cache writes off.
calls:
  - methods: [models.generate_content, models.generate_content_stream]
    evidence: [contents]
    platform: gemini
    tools: [config.tools]
    schema: [config.response_schema, config.response_json_schema]
    # An explicit cache stands ahead of the request, with its own system text.
    system: &opening [{when: [config.cached_content], built-in: true}, config.system_instruction]
    messages: [contents]
    stops-writes: &off [{path: config.cache_control.mode, one-of: ["off"]}]
    conflicts: &beside-a-cache
      - path: config.cached_content
        excludes: [config.system_instruction, config.tools, config.tool_config]
        advice: give it to `caches.create` instead
  # `model`, `history` and usually `config` come from `chats.create`.
  - methods: [send_message, send_message_stream]
    positional: [message, config]
    platform: gemini
    tools: [config.tools]
    schema: [config.response_schema, config.response_json_schema]
    system: *opening
    messages: [history, message]
    stops-writes: *off
    conflicts: *beside-a-cache
  - methods: [interactions.create]
    evidence: [model, input]
    platform: gemini
    tools: [tools]
    schema: [response_format]
    system: [{when: [cached_content], built-in: true}, system_instruction]
    history: [previous_interaction_id]
    messages: [input]
    stops-writes: [{path: cache_control.mode, one-of: ["off"]}]
  - methods: [caches.create]
    evidence: [model, config]
    stored: true
    platform: gemini
    tools: [config.tools]
    system: [config.system_instruction]
    messages: [config.contents]
  # The REST API takes both spellings of each key, and has the model in its URL.
  - url-endings: [":generateContent", ":streamGenerateContent"]
    evidence: [contents]
    platform: gemini
    tools: [tools]
    schema: [generationConfig.responseSchema, generationConfig.responseJsonSchema,
             generation_config.response_schema, generation_config.response_json_schema]
    system: [{when: [cachedContent, cached_content], built-in: true}, systemInstruction, system_instruction]
    messages: [contents]
messages:
  - names: [google.genai.types.Content, google.genai.types.ContentDict]
  - names: [google.genai.types.UserContent]
    role: user
    positional: [parts]
  - names: [google.genai.types.ModelContent]
    role: assistant
    positional: [parts]
