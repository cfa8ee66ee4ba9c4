source: autogen-agentchat 0.7.5
checked: "2026-12-31"
packages: [autogen_agentchat, autogen_ext]
objects:
  - names: [autogen_agentchat.agents.AssistantAgent]
    positional: [name, model_client]
    runs: [{methods: [run, run_stream]}]
    model: [model_client]
    tools: [tools, {when: [workbench, handoffs], built-in: true}]
    schema: [output_content_type]
    system: [system_message]
    messages: [{history: steps, remembers: [model_context]}, run.task]
    # A model client may place markers. Their package was not read.
    may-be-marked: true
  - {names: [autogen_ext.models.openai.OpenAIChatCompletionClient], platform: openai}
  - {names: [autogen_ext.models.openai.AzureOpenAIChatCompletionClient], platform: azure}
  - {names: [autogen_ext.models.anthropic.AnthropicChatCompletionClient], platform: anthropic}
