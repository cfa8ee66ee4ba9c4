source: haystack-ai 3.4.1
checked: "2026-12-31"
packages: [haystack]
url-options: [api_base_url]
templates:
  - names: [haystack.components.builders.ChatPromptBuilder, haystack.components.builders.PromptBuilder]
    positional: [template]
    text: template
    syntax: jinja
    fills-objects: true
    variables: [template_variables]
    fills: [run]
    result-key: prompt
objects:
  - &generator
    names: [haystack.components.generators.chat.OpenAIChatGenerator,
            haystack.components.generators.chat.OpenAIResponsesChatGenerator]
    platform: openai
    runs: [{methods: [run, run_async], positional: [messages]}]
    tools: [tools, run.tools]
    schema: [generation_kwargs.response_format]
    messages: [run.messages]
    cache-key: [generation_kwargs.prompt_cache_key, run.generation_kwargs.prompt_cache_key]
  - {<<: *generator, names: [haystack.components.generators.chat.AzureOpenAIChatGenerator], platform: azure}
  - names: [haystack.components.agents.Agent]
    runs: [{methods: [run, run_async], positional: [messages]}]
    model: [chat_generator]
    tools: [tools]
    system: [{path: system_prompt, syntax: [jinja]}]
    messages: [{path: run.messages, history: steps}, {path: user_prompt, syntax: [jinja]}]
    variables: [run]
    may-be-marked: true
