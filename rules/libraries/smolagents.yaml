source: smolagents 1.26.0
checked: "2026-12-31"
packages: [smolagents]
objects:
  - names: [smolagents.CodeAgent, smolagents.ToolCallingAgent]
    positional: [tools, model, prompt_templates]
    runs: [{methods: [run], positional: [task]}]
    tools: [tools]
    # `instructions` comes at the end of the built-in prompt.
    system:
      - {path: prompt_templates.system_prompt, syntax: [jinja]}
      - {built-in: true, unless: [prompt_templates.system_prompt]}
      - instructions
    messages: [{history: steps}, run.task]
    # The package has no way to place a marker, but a model's options may.
    may-be-marked: true
  - names: [smolagents.LiteLLMModel, smolagents.OpenAIModel, smolagents.OpenAIServerModel,
            smolagents.InferenceClientModel]
    positional: [model_id]
    model: [model_id]
