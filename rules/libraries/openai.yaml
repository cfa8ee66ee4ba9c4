source: openai 3.76.1 and 0.28.1, langfuse 5.4.0
checked: "2026-12-31"
# langfuse.openai exports this SDK's own names, with tracing patched in.
packages: [openai, langfuse.openai]
url-options: [base_url, api_base]
omitted: [NOT_GIVEN, omit]
clients:
  - names: [openai.OpenAI, openai.AsyncOpenAI, openai.Client, openai.AsyncClient, langfuse.openai.OpenAI,
            langfuse.openai.AsyncOpenAI, langfuse.openai.openai.OpenAI, langfuse.openai.openai.AsyncOpenAI]
    platform: openai
  - names: [openai.AzureOpenAI, openai.AsyncAzureOpenAI, openai.lib.azure.AzureOpenAI,
            openai.lib.azure.AsyncAzureOpenAI, langfuse.openai.AzureOpenAI, langfuse.openai.AsyncAzureOpenAI,
            langfuse.openai.openai.AzureOpenAI, langfuse.openai.openai.AsyncAzureOpenAI]
    platform: azure
  - names: [openai.BedrockOpenAI, openai.AsyncBedrockOpenAI]
    platform: bedrock
transparent: [with_raw_response, with_streaming_response, with_options, copy]
# Many providers speak these shapes, so the calls name no platform. `extra_body` merges into the request, and is
# how other servers are given their own keys and markers.
calls:
  - methods: [chat.completions.create, chat.completions.parse, chat.completions.stream]
    evidence: [messages]
    url-endings: [/chat/completions]
    keys: [model, messages]
    needs-markers: &explicit [{path: prompt_cache_options.mode, one-of: [explicit]}]
    tools: [tools, functions, extra_body.tools]
    schema: [response_format, extra_body.response_format]
    messages: [messages]
    cache-key: [prompt_cache_key, cache_salt, extra_body.prompt_cache_key, extra_body.cache_salt,
                extra_headers.x-grok-conv-id]
    routing-key: &user {path: user, platforms: [openai, azure]}
    settings:
      effort: [reasoning_effort, extra_body.reasoning.effort]
      thinking: [extra_body.thinking]
      verbosity: [verbosity]
      tool_choice: [tool_choice]
      parallel_tool_calls: [parallel_tool_calls]
      service_tier: [service_tier]
    # OpenAI reads only the first key. Other servers take the second in any of these places.
    marker-places: &places {prompt_cache_breakpoint: [block], cache_control: [block, message, tool, request]}
    marker: [cache_control, extra_body.cache_control]
  - methods: [responses.create, responses.parse, responses.stream, responses.compact]
    evidence: [model, input]
    url-endings: [/responses]
    keys: [model, instructions, input]
    needs-markers: *explicit
    tools: [tools, extra_body.tools]
    schema: [text.format, text_format]
    system: [instructions]
    history: [previous_response_id, conversation]
    messages: [input]
    cache-key: [prompt_cache_key, cache_salt, extra_body.prompt_cache_key, extra_body.cache_salt]
    routing-key: *user
    settings:
      effort: [reasoning.effort]
      verbosity: [text.verbosity]
      tool_choice: [tool_choice]
      parallel_tool_calls: [parallel_tool_calls]
      service_tier: [service_tier]
    marker-places: *places
    marker: [cache_control, extra_body.cache_control]
  - methods: [beta.agents.create]
    evidence: [model, instructions]
    stored: true
    tools: [tools]
    schema: [text.format]
    system: [instructions]
  - methods: [beta.assistants.create]
    evidence: [instructions]
    stored: true
    tools: [tools]
    schema: [response_format]
    system: [instructions]
  - methods: [threads.runs.create, threads.runs.create_and_poll, threads.runs.create_and_stream, threads.runs.stream]
    evidence: [assistant_id]
    positional: [thread_id]
    tools: [tools]
    schema: [response_format]
    system: [instructions, additional_instructions]
    history: [thread_id]
    messages: [additional_messages]
  # Before 1.0.
  - functions: [openai.ChatCompletion.create, openai.ChatCompletion.acreate]
    platform: openai
    model: [model, engine, deployment_id]
    tools: [tools, functions]
    schema: [response_format]
    messages: [messages]
messages:
  - names: [openai.types.chat.ChatCompletionSystemMessageParam]
    role: system
  - names: [openai.types.chat.ChatCompletionDeveloperMessageParam]
    role: developer
  - names: [openai.types.chat.ChatCompletionUserMessageParam]
    role: user
  - names: [openai.types.chat.ChatCompletionAssistantMessageParam]
    role: assistant
  - names: [openai.types.chat.ChatCompletionToolMessageParam, openai.types.chat.ChatCompletionFunctionMessageParam]
    role: tool
  - names: [openai.types.chat.ChatCompletionMessage, openai.types.responses.EasyInputMessage,
            openai.types.responses.EasyInputMessageParam, openai.types.responses.response_input_param.Message]
