source: ollama 0.6.5
checked: "2026-12-31"
packages: [ollama]
clients:
  - names: [ollama.Client, ollama.AsyncClient]
    platform: ollama
# Countless wrappers have a `chat` or a `generate`, so no keyword is evidence for them.
calls:
  - functions: [ollama.chat]
    methods: [chat]
    positional: [model, messages]
    platform: ollama
    tools: [tools]
    schema: [format]
    messages: [messages]
  - functions: [ollama.generate]
    methods: [generate]
    positional: [model, prompt]
    platform: ollama
    schema: [format]
    system: [system]
    history: [context]
    messages: [prompt]
  # Other servers use these paths too, so they name no platform.
  - url-endings: [/api/chat]
    evidence: [model, messages]
    tools: [tools]
    schema: [format]
    messages: [messages]
  - url-endings: [/api/generate]
    evidence: [model, prompt]
    schema: [format]
    system: [system]
    history: [context]
    messages: [prompt]
messages:
  - names: [ollama.Message]
