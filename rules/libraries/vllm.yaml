# The engine in the same process. Its server is called through the OpenAI SDK.
source: vllm 0.36.0
checked: "2026-12-31"
packages: [vllm]
clients:
  - names: [vllm.LLM]
    positional: [model]
    platform: vllm
calls:
  - methods: [LLM.chat]
    positional: [messages, sampling_params]
    platform: vllm
    tools: [tools]
    messages: [messages]
  # A list in `prompts` is a batch of separate requests.
  - methods: [LLM.generate]
    positional: [prompts, sampling_params]
    platform: vllm
    messages: [prompts]
    cache-key: [prompts.cache_salt, prompts.*.cache_salt]
