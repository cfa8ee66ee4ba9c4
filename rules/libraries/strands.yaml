source: strands-agents 1.70.0
checked: "2026-12-31"
packages: [strands]
objects:
  - names: [strands.Agent]
    positional: [model, messages, tools, system_prompt]
    runs: [{methods: [__call__, invoke_async, stream_async], positional: [prompt]}]
    tools: [{path: tools, unless: [sort_tools]}, {when: [sort_tools], built-in: true}]
    schema: [structured_output_model]
    system: [system_prompt]
    # A ContextInjector writes into the newest user message.
    messages:
      - {path: messages, history: steps, remembers: [session_manager]}
      - {path: plugins, holds: [ContextInjector], inner: render_content}
      - run.prompt
    cache-key: [model.cache_config.cache_key]
    adds-markers: [model.cache_config, model.cache_prompt, model.cache_tools]
  - {names: [strands.vended_plugins.context_injector.ContextInjector], positional: [render_content]}
  - &model {names: [strands.models.BedrockModel], model: [model_id], platform: bedrock}
  - {<<: *model, names: [strands.models.anthropic.AnthropicModel], platform: anthropic}
  - {<<: *model, names: [strands.models.gemini.GeminiModel], platform: gemini}
  - {<<: *model, names: [strands.models.ollama.OllamaModel], platform: ollama}
  - {<<: *model, names: [strands.models.openai.OpenAIModel, strands.models.litellm.LiteLLMModel], platform: null}
