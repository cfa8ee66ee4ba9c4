source: litellm 1.115.1
checked: "2026-12-31"
# The model's name gives the platform, as in `bedrock/...`.
packages: [litellm]
url-options: [base_url, api_base]
clients:
  - names: [litellm.Router, litellm.router.Router]
calls:
  - &completion
    functions: [litellm.completion, litellm.acompletion, litellm.completion_with_retries,
                litellm.acompletion_with_retries, litellm.batch_completion_models,
                litellm.batch_completion_models_all_responses]
    methods: [completion, acompletion]
    evidence: [model, messages]
    positional: [model, messages]
    tools: [tools, functions]
    schema: [response_format]
    messages: [messages]
    cache-key: [prompt_cache_key, extra_body.prompt_cache_key, extra_body.cache_salt]
    settings:
      effort: [reasoning_effort, output_config.effort]
      thinking: [thinking]
      verbosity: [verbosity]
      speed: [speed]
      citations: [messages.**.content.**.citations]
      tool_choice: [tool_choice]
      parallel_tool_calls: [parallel_tool_calls]
      service_tier: [service_tier]
    # Bedrock's own tools are handed on as they are, with any `cachePoint` among them.
    marker-places: {cache_control: [block, message, tool, request], prompt_cache_breakpoint: [block], cachePoint: [item]}
    converts-markers: true
    marker: [cache_control, extra_body.cache_control]
    injection-points: cache_control_injection_points
    adds-markers:
      - enable_prompt_caching
      - &globally {mentions: [enable_anthropic_prompt_caching, LITELLM_ENABLE_ANTHROPIC_PROMPT_CACHING]}
  - {<<: *completion, functions: [litellm.batch_completion], methods: [], messages: [messages.*]}
  - functions: [litellm.responses, litellm.aresponses]
    methods: [responses, aresponses]
    positional: [input, model, include, instructions]
    tools: [tools]
    schema: [text.format, text_format]
    system: [instructions]
    history: [previous_response_id]
    messages: [input]
    cache-key: [prompt_cache_key, extra_body.prompt_cache_key]
    settings: {effort: [reasoning.effort], verbosity: [text.verbosity], tool_choice: [tool_choice],
               parallel_tool_calls: [parallel_tool_calls], service_tier: [service_tier]}
    converts-markers: true
    adds-markers: &switches [cache_control_injection_points, enable_prompt_caching, *globally]
  # `litellm.anthropic` is another name for `litellm.anthropic_interface`.
  - functions: [litellm.anthropic_interface.create, litellm.anthropic_interface.acreate,
                litellm.anthropic_interface.messages.create, litellm.anthropic_interface.messages.acreate,
                litellm.anthropic.create, litellm.anthropic.acreate,
                litellm.anthropic.messages.create, litellm.anthropic.messages.acreate]
    positional: [max_tokens, messages, model]
    tools: [tools]
    schema: [output_config.format, output_format]
    system: [system]
    messages: [messages]
    settings: {thinking: [thinking], effort: [output_config.effort], tool_choice: [tool_choice]}
    converts-markers: true
    marker: [cache_control]
    adds-markers: *switches
messages:
  - names: [litellm.types.llms.openai.ChatCompletionSystemMessage]
    role: system
  - names: [litellm.types.llms.openai.ChatCompletionDeveloperMessage]
    role: developer
  - names: [litellm.types.llms.openai.ChatCompletionUserMessage]
    role: user
  - names: [litellm.types.llms.openai.ChatCompletionAssistantMessage]
    role: assistant
  - names: [litellm.types.llms.openai.ChatCompletionToolMessage]
    role: tool
  - names: [litellm.Message]
    positional: [content, role]
