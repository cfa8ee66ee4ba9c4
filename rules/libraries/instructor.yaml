source: instructor 1.18.0
checked: "2026-12-31"
packages: [instructor]
clients:
  - {names: [instructor.from_provider], positional: [model]}
  - names: [instructor.patch, instructor.from_openai, instructor.from_anthropic, instructor.from_genai,
            instructor.from_groq, instructor.from_litellm, instructor.from_mistral, instructor.from_bedrock]
    positional: [client]
calls:
  - methods: [create, create_partial, create_iterable, create_with_completion]
    positional: [response_model, messages]
    schema: [response_model]
    system: [system]
    messages: [{path: messages, unless: [context]}, {path: messages, when: [context], syntax: [jinja]}]
    variables: [context]
    cache-key: [prompt_cache_key]
    marker: [cache_control]
