source: langsmith 0.18.5
checked: "2027-01-02"
packages: [langsmith]
wrappers: [langsmith.wrappers.wrap_anthropic, langsmith.wrappers.wrap_gemini, langsmith.wrappers.wrap_openai]
templates:
  # It gives one of LangChain's templates.
  - names: [langsmith.Client.pull_prompt, langsmith.AsyncClient.pull_prompt]
    positional: [prompt_identifier]
    hosted: true
    lists-messages: true
    copies: [{methods: [partial]}]
    fills: [format_messages, format_prompt, invoke, ainvoke]
