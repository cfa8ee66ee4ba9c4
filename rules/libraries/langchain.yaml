source: langchain-core 1.9.8, langchain 1.7.1, langgraph-prebuilt 1.2.0, langchain-anthropic 1.9.3,
  langchain-openai 1.8.11, langchain-aws 1.10.6, deepagents 0.7.32
checked: "2026-12-31"
packages: [langchain, langchain_core, langchain_anthropic, langchain_aws, langchain_openai,
           langchain_google_genai, langchain_google_vertexai, langchain_groq, langchain_mistralai, langchain_ollama,
           langchain_deepseek, langgraph, langchain_classic, deepagents]
url-options: [base_url, openai_api_base]
wrappers: [langchain_core.runnables.RunnableLambda, langchain_core.runnables.RunnableParallel,
           langchain_core.runnables.RunnableWithMessageHistory,
           langchain_core.runnables.history.RunnableWithMessageHistory]
pipes:
  runs: [invoke, ainvoke, stream, astream, astream_events]
  copies: [with_config, with_retry, with_fallbacks, with_types]
  passes: [RunnablePassthrough]
  assigns: [RunnablePassthrough.assign]
  retrievers: [retriever]
messages:
  - {names: [langchain_core.messages.ToolMessage], role: tool, positional: [content]}
# `langchain.prompts` exported the same classes before 1.0.
templates:
  - &chat
    names: [langchain_core.prompts.ChatPromptTemplate, langchain_core.prompts.ChatPromptTemplate.from_messages,
            langchain.prompts.ChatPromptTemplate, langchain.prompts.ChatPromptTemplate.from_messages]
    positional: [messages, template_format]
    text: messages
    syntax: f-string
    syntax-option: template_format
    syntaxes: {jinja2: jinja, mustache: handlebars}
    variables: [partial_variables]
    copies: [{methods: [partial, with_config]}]
    fills: [format, aformat, format_messages, aformat_messages, format_prompt, aformat_prompt, invoke, ainvoke]
    growing: [agent_scratchpad]
    takes-one-value: true
    lists-messages: true
  - <<: *chat
    names: [langchain.hub.pull, langchain_classic.hub.pull]
    positional: [prompt_identifier]
    hosted: true
  - &text
    <<: *chat
    lists-messages: false
    names: [langchain_core.prompts.PromptTemplate, langchain_core.prompts.PromptTemplate.from_template,
            langchain.prompts.PromptTemplate, langchain.prompts.PromptTemplate.from_template]
    positional: [template]
    text: template
  - <<: *text
    names: [langchain_core.prompts.PromptTemplate.from_file, langchain.prompts.PromptTemplate.from_file]
    positional: [template_file]
    file: template_file
  - <<: *text
    names: [langchain_core.prompts.load_prompt, langchain.prompts.load_prompt]
    positional: [path]
    document: path
    file: template_path
  - <<: *text
    names: [langchain_core.prompts.ChatPromptTemplate.from_template,
            langchain.prompts.ChatPromptTemplate.from_template,
            langchain_core.prompts.HumanMessagePromptTemplate.from_template,
            langchain.prompts.HumanMessagePromptTemplate.from_template]
    positional: [template, template_format]
    role: user
  - <<: *text
    names: [langchain_core.prompts.SystemMessagePromptTemplate.from_template,
            langchain.prompts.SystemMessagePromptTemplate.from_template]
    positional: [template, template_format]
    role: system
  - <<: *text
    names: [langchain_core.prompts.SystemMessagePromptTemplate.from_template_file,
            langchain.prompts.SystemMessagePromptTemplate.from_template_file]
    positional: [template_file]
    file: template_file
    role: system
  - <<: *text
    names: [langchain_core.prompts.AIMessagePromptTemplate.from_template,
            langchain.prompts.AIMessagePromptTemplate.from_template]
    role: assistant
  - names: [langchain_core.prompts.MessagesPlaceholder, langchain.prompts.MessagesPlaceholder]
    positional: [variable_name]
    placeholder: variable_name
    growing: [agent_scratchpad]
middleware:
  request: langchain.agents.middleware.ModelRequest
  copy: override
  # The model, and the other middleware, are not seen from a hook.
  layout:
    tools: [tools]
    schema: [response_format]
    system: [system_prompt]
    messages: [{path: messages, history: true}]
    cache-key: [model_settings.prompt_cache_key]
    may-be-marked: true
  wraps: [wrap_model_call, awrap_model_call]
  instructs: [dynamic_prompt]
  updates: [before_model, abefore_model]
  removal: RemoveMessage
  appends: [deepagents.middleware._utils.append_to_system_message]
callbacks:
  - parameters: [langchain.agents.middleware.ModelRequest]
    methods: [wrap_model_call, awrap_model_call, modify_request]
    bases: [Middleware]
    decorators: [wrap_model_call, dynamic_prompt]
  - {parameters: [langgraph.State], handed-to: [add_node]}
state: [langchain.agents.middleware.ModelRequest.state, langchain.agents.middleware.ModelRequest.messages,
        langgraph.State]
objects:
  - &model
    names: [langchain.chat_models.init_chat_model]
    positional: [model]
    provider: [model_provider]
    model: [model, model_name, model_id]
    copies:
      - {methods: [bind_tools], positional: [tools]}
      - {methods: [with_structured_output], positional: [schema]}
      - {methods: [bind, with_config, with_retry, with_fallbacks]}
    runs:
      - {methods: [invoke, ainvoke, stream, astream], positional: [input]}
      - {methods: [batch, abatch], positional: [inputs]}
    tools: [tools, run.tools]
    schema: [schema]
    messages: [run.input, run.inputs.*]
    cache-key: [prompt_cache_key, run.prompt_cache_key, model_kwargs.prompt_cache_key, extra_body.prompt_cache_key]
    settings:
      effort: [reasoning_effort, run.reasoning_effort, reasoning.effort, run.reasoning.effort, effort, run.effort]
      thinking: [thinking, run.thinking]
      verbosity: [verbosity, run.verbosity]
      tool_choice: [tool_choice, run.tool_choice]
      parallel_tool_calls: [parallel_tool_calls, run.parallel_tool_calls]
      service_tier: [service_tier, run.service_tier]
    marker: [cache_control, run.cache_control, model_kwargs.cache_control]
    adds-markers: [{mentions: [create_cache_point]}]
    marker-option: '`cache_control={"type": "ephemeral"}` in the call, and on the last block of the system message'
    needs-markers: [{path: prompt_cache_options.mode, one-of: [explicit]}]
  - {<<: *model, names: [langchain_core.language_models.BaseChatModel], may-be-marked: true, stands-in: true}
  - {<<: *model, names: [], methods: [bind_tools], positional: [tools], may-be-marked: true}
  - {<<: *model, names: [], methods: [with_structured_output], positional: [schema], may-be-marked: true}
  - {<<: *model, names: [langchain_anthropic.ChatAnthropic], platform: anthropic}
  - {<<: *model, names: [langchain_openai.ChatOpenAI], platform: openai}
  - {<<: *model, names: [langchain_openai.AzureChatOpenAI], platform: azure}
  - {<<: *model, names: [langchain_aws.ChatBedrock, langchain_aws.ChatBedrockConverse], platform: bedrock}
  # These extend BaseChatModel. Their own packages were not read.
  - {<<: *model, names: [langchain_google_genai.ChatGoogleGenerativeAI], platform: gemini}
  - {<<: *model, names: [langchain_google_vertexai.ChatVertexAI], platform: vertex}
  - {<<: *model, names: [langchain_groq.ChatGroq], platform: groq}
  - {<<: *model, names: [langchain_mistralai.ChatMistralAI], platform: mistral}
  - {<<: *model, names: [langchain_ollama.ChatOllama], platform: ollama}
  - {<<: *model, names: [langchain_deepseek.ChatDeepSeek], platform: deepseek}
  - &agent
    names: [langchain.agents.create_agent]
    positional: [model, tools]
    copies: [{methods: [with_config]}]
    runs: &graph-runs [{methods: [invoke, ainvoke, stream, astream, astream_events], positional: [input]}]
    tools:
      - when: [{path: middleware, holds: [LLMToolSelectorMiddleware]}]
        injects:
          rule: changing-tools
          what: the choice of tools
          advice: send all the tools each time, unless choosing saves more than the cache does
      - tools
    schema: [response_format]
    middleware: middleware
    system: [system_prompt]
    messages:
      # `messages` are the earlier turns, as the middleware leaves them. With none and no tools, a run is one request.
      - {path: messages, history: steps, remembers: [checkpointer], when: [{path: tools, if-unseen: true}, middleware, checkpointer]}
      - run.input.messages
    cache-key: [{path: middleware, holds: [OpenAIPromptCachingMiddleware], inner: prompt_cache_key}]
    marker-option: "`AnthropicPromptCachingMiddleware` or `BedrockPromptCachingMiddleware` in `middleware`"
    adds-markers: [{mentions: [AnthropicPromptCachingMiddleware, BedrockPromptCachingMiddleware]}]
  # It adds tools and instructions of its own, and the caching middleware of Anthropic and Bedrock.
  - <<: *agent
    names: [deepagents.create_deep_agent, deepagents.graph.create_deep_agent]
    tools: [{built-in: true}, tools]
    system: [system_prompt, {built-in: true}]
    messages: [{path: messages, history: steps, remembers: [checkpointer]}, run.input.messages]
    may-be-marked: true
  - names: [langgraph.prebuilt.create_react_agent]
    positional: [model, tools]
    copies: [{methods: [with_config]}]
    runs: *graph-runs
    tools: [tools]
    system: [prompt]
    messages:
      - path: pre_model_hook
        inner: llm_input_messages
        history: steps
        remembers: [checkpointer]
        when: [{path: tools, if-unseen: true}, pre_model_hook, post_model_hook, response_format, checkpointer]
      - run.input.messages
    adds-markers: [pre_model_hook]
