source: agno 3.1.10
checked: "2026-12-31"
packages: [agno]
objects:
  - names: [agno.agent.Agent]
    runs: &runs [{methods: [run, arun, print_response, aprint_response], positional: [input]}]
    tools: [tools]
    schema: [output_schema]
    system:
      - &whole {path: system_message, syntax: &slots [dollar, braces], fills-results: true}
      - &description {path: description, syntax: *slots, unless: &replaced [system_message]}
      - &role {path: role, syntax: *slots, unless: *replaced}
      - &instructions {path: instructions, syntax: *slots, fills-results: true, unless: *replaced}
      - &time
        # The second is its name in 1.x, as `add_history_to_messages` is below.
        when: [add_datetime_to_context, add_datetime_to_instructions]
        unless: *replaced
        text: "\n- The current time is "
        injects:
          rule: clock-in-prefix
          what: the time
          format: datetime_format
          advice: set `datetime_format="%Y-%m-%d"`, or turn the option off and put the time in the user message
      - &place
        when: [add_location_to_context]
        unless: *replaced
        built-in: true
      - &output {path: expected_output, unless: *replaced}
      - &context {path: additional_context, unless: *replaced}
      - &memories
        when: [add_memories_to_context, update_memory_on_run, enable_agentic_memory, memory_manager, learning]
        unless: *replaced
        built-in: true
        injects: {rule: user-data-in-prefix, what: the user's memory, changes: user}
      - &summary
        when: [add_session_summary_to_context, enable_session_summaries, session_summary_manager]
        unless: [system_message, {path: add_session_summary_to_context, one-of: ["false"]}]
        injects:
          rule: retrieval-in-prefix
          what: the session's summary
          advice: put the summary in the user message, or renew it only now and then
      - &state
        when: [add_session_state_to_context]
        unless: *replaced
        injects: {rule: user-data-in-prefix, what: the session's state, changes: conversation}
      - &mark {breakpoint: true, when: [model.cache_system_prompt]}
      - &blocks {path: model.system_prompt_blocks, inner: text}
    # Dependencies and knowledge are added to the user message.
    messages: &messages
      - additional_input
      - {history: true, unless: &windowed [add_history_to_context, add_history_to_messages]}
      - {history: true, when: &outlasting [{path: num_history_runs, at-least: 50}, {path: num_history_messages, at-least: 100}]}
      - history: true
        when: *windowed
        unless: *outlasting
        injects:
          rule: sliding-history
          what: the history
          advice: raise `num_history_runs` above the length of a usual conversation
      - run.input
    variables: &variables [session_state, dependencies, metadata, run.session_state, run.dependencies, run.metadata]
    adds-markers: &markers [model.cache_tools, model.system_prompt_blocks]
  - names: [agno.team.Team]
    positional: [members]
    runs: *runs
    tools: [tools]
    schema: [output_schema]
    system: [*whole, *description, *role, *instructions, {built-in: true, unless: *replaced}, *memories, *summary,
             *time, *place, *output, *context, *state, *mark, *blocks]
    messages: *messages
    variables: *variables
    adds-markers: *markers
  - {names: [agno.models.anthropic.claude.SystemPromptBlock], positional: [text]}
  - &model {names: [agno.models.anthropic.Claude], positional: [id], model: [id], platform: anthropic}
  - {<<: *model, names: [agno.models.openai.OpenAIChat, agno.models.openai.OpenAIResponses], platform: openai}
  - {<<: *model, names: [agno.models.openai.OpenAILike], platform: null}
  - {<<: *model, names: [agno.models.azure.AzureOpenAI], platform: azure}
  - {<<: *model, names: [agno.models.aws.Claude, agno.models.aws.AwsBedrock], platform: bedrock}
  - {<<: *model, names: [agno.models.google.Gemini], platform: gemini}
  - {<<: *model, names: [agno.models.groq.Groq], platform: groq}
  - {<<: *model, names: [agno.models.deepseek.DeepSeek], platform: deepseek}
  - {<<: *model, names: [agno.models.mistral.MistralChat], platform: mistral}
  - {<<: *model, names: [agno.models.ollama.Ollama], platform: ollama}
  - {<<: *model, names: [agno.models.openrouter.OpenRouter], platform: openrouter}
  - {<<: *model, names: [agno.models.xai.xAI], platform: xai}
