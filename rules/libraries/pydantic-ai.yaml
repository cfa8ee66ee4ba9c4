source: pydantic-ai-slim 2.85.0
checked: "2026-12-31"
packages: [pydantic_ai]
templates:
  - {names: [pydantic_ai.TemplateStr], positional: [source], text: source, syntax: handlebars}
state: [pydantic_ai.RunContext.usage, pydantic_ai.RunContext.messages, pydantic_ai.RunContext.run_step]
objects:
  - &agent
    names: [pydantic_ai.Agent]
    context: {name: pydantic_ai.RunContext, holds: deps, path: run.deps}
    positional: [model]
    runs: [{methods: [run, run_sync, run_stream, run_stream_sync, run_stream_events, iter], positional: [user_prompt]}]
    model: [run.model, model]
    tools: [tools, {decorator: tool}, {decorator: tool_plain}, {when: [toolsets], built-in: true}]
    schema: [output_type]
    # Instructions that are text come first, whatever their order in the source.
    system:
      - system_prompt
      - {decorator: system_prompt, called: conversation, unless: [dynamic]}
      - {decorator: system_prompt, when: [dynamic], unless: &appends [{path: on_change, one-of: [append]}]}
      - {path: instructions, only: text}
      - {path: run.instructions, only: text}
      - breakpoint: true
        when: [model_settings.cache, run.model_settings.cache, model.settings.cache, {path: capabilities, holds: [Caching]},
               model_settings.anthropic_cache_instructions, run.model_settings.anthropic_cache_instructions,
               model.settings.anthropic_cache_instructions,
               model_settings.bedrock_cache_instructions, run.model_settings.bedrock_cache_instructions,
               model.settings.bedrock_cache_instructions,
               model_settings.openrouter_cache_instructions, model_settings.openai_cache_instructions]
      - {path: instructions, only: functions}
      - {decorator: instructions, unless: *appends}
      - {path: run.instructions, only: functions}
    messages: &messages
      # A run with no earlier turns and no tools is one request.
      - path: run.message_history
        history: steps
        when: [{path: run.message_history, if-unseen: true}, tools, toolsets, capabilities, {mentions: [tool]}]
      - {decorator: system_prompt, when: *appends}
      - {decorator: instructions, when: *appends}
      - run.user_prompt
      - breakpoint: true
        when: [model_settings.anthropic_cache, model_settings.anthropic_cache_messages, model_settings.cache,
               run.model_settings.cache, model.settings.cache, {path: capabilities, holds: [Caching]},
               model_settings.bedrock_cache_messages, model_settings.openrouter_cache_messages]
        unless: [{path: model_settings.cache.messages, one-of: ["false"]}]
    variables: [run.deps]
    cache-key: [model_settings.openai_prompt_cache_key, model_settings.mistral_prompt_cache_key,
                run.model_settings.openai_prompt_cache_key, run.model_settings.mistral_prompt_cache_key]
    settings:
      thinking: [run.model_settings.thinking, run.model_settings.anthropic_thinking]
      effort: [run.model_settings.openai_reasoning_effort, run.model_settings.anthropic_effort]
      verbosity: [run.model_settings.openai_text_verbosity]
      tool_choice: [run.model_settings.tool_choice]
      parallel_tool_calls: [run.model_settings.parallel_tool_calls]
      service_tier: [run.model_settings.service_tier, run.model_settings.openai_service_tier]
      speed: [run.model_settings.anthropic_speed]
    marker-option: '`"cache": True` in `model_settings`'
    adds-markers: &switches
      - run.model_settings.cache
      - model.settings.cache
      - mentions: [CachePoint, Caching, anthropic_cache, anthropic_cache_messages, bedrock_cache_messages,
                   openrouter_cache_messages, google_cached_content]
    marks-opening:
      - mentions: [anthropic_cache_instructions, anthropic_cache_tool_definitions, bedrock_cache_instructions,
                   bedrock_cache_tool_definitions, openrouter_cache_instructions, openrouter_cache_tool_definitions,
                   openai_cache_instructions]
    needs-markers: [{path: model_settings.openai_prompt_cache_options.mode, one-of: [explicit]}]
  - <<: *agent
    names: [pydantic_ai.Agent.from_file]
    positional: [path]
    document: path
    system: [{path: instructions, syntax: [handlebars]}, {decorator: instructions, unless: *appends}]
  - &model
    names: [pydantic_ai.models.openai.OpenAIChatModel, pydantic_ai.models.openai.OpenAIResponsesModel,
            pydantic_ai.models.openai.OpenAIModel]
    positional: [model_name]
    model: [model_name]
    provider: [provider]
  - {<<: *model, names: [pydantic_ai.models.anthropic.AnthropicModel], platform: anthropic}
  - {<<: *model, names: [pydantic_ai.models.bedrock.BedrockConverseModel], platform: bedrock}
  - {<<: *model, names: [pydantic_ai.models.bedrock_mantle.BedrockMantleChatModel,
                        pydantic_ai.models.bedrock_mantle.BedrockMantleResponsesModel], platform: bedrock}
  - {<<: *model, names: [pydantic_ai.models.google.GoogleModel,
                        pydantic_ai.models.google_interactions.GoogleInteractionsModel], platform: gemini}
  - {<<: *model, names: [pydantic_ai.models.openrouter.OpenRouterModel], platform: openrouter}
  - {<<: *model, names: [pydantic_ai.models.deepseek.DeepSeekChatModel,
                        pydantic_ai.models.deepseek.DeepSeekResponsesModel], platform: deepseek}
  - {<<: *model, names: [pydantic_ai.models.groq.GroqModel], platform: groq}
  - {<<: *model, names: [pydantic_ai.models.mistral.MistralModel], platform: mistral}
  - {<<: *model, names: [pydantic_ai.models.ollama.OllamaModel], platform: ollama}
  - {<<: *model, names: [pydantic_ai.models.xai.XaiModel], platform: xai}
  - {<<: *model, names: [pydantic_ai.models.zai.ZaiModel], platform: glm}
