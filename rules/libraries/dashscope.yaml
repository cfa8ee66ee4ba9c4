source: dashscope 2.0.2
checked: "2026-12-31"
packages: [dashscope]
clients:
  - names: [dashscope.Client, dashscope.AsyncClient]
    platform: qwen
calls:
  - functions: [dashscope.Generation.call, dashscope.AioGeneration.call]
    methods: [Generation.call, AioGeneration.call]
    positional: [model, prompt, history, api_key, messages]
    platform: qwen
    tools: [tools]
    schema: [response_format]
    history: [history]
    messages: [messages, prompt]
  - functions: [dashscope.MultiModalConversation.call, dashscope.AioMultiModalConversation.call]
    methods: [MultiModalConversation.call, AioMultiModalConversation.call]
    positional: [model, messages]
    platform: qwen
    tools: [tools]
    schema: [response_format]
    messages: [messages]
  - methods: [chat.completions.create]
    platform: qwen
    tools: [tools]
    schema: [response_format]
    messages: [messages]
  - functions: [dashscope.chat]
    positional: [model, prompt]
    platform: qwen
    tools: [tools]
    schema: [response_format]
    messages: [prompt]
messages:
  - names: [dashscope.api_entities.dashscope_response.Message]
    positional: [role, content]
