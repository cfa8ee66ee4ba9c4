source: groq 1.7.0
checked: "2026-12-31"
packages: [groq]
clients:
  - names: [groq.Groq, groq.AsyncGroq, groq.Client, groq.AsyncClient]
    platform: groq
transparent: [with_raw_response, with_streaming_response, with_options, copy]
calls:
  # `documents` is left out: the SDK does not say where in the prompt the server puts them.
  - methods: [chat.completions.create]
    platform: groq
    tools: [tools, functions]
    schema: [response_format]
    messages: [messages]
messages:
  - names: [groq.types.chat.ChatCompletionSystemMessageParam]
    role: system
  - names: [groq.types.chat.ChatCompletionUserMessageParam]
    role: user
  - names: [groq.types.chat.ChatCompletionAssistantMessageParam]
    role: assistant
  - names: [groq.types.chat.ChatCompletionToolMessageParam]
    role: tool
