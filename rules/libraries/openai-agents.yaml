source: openai-agents 0.30.0
checked: "2026-12-31"
packages: [agents]
state: [agents.RunContextWrapper.usage]
objects:
  - names: [agents.Agent]
    context: {name: agents.RunContextWrapper, holds: context, path: run.context}
    positional: [name]
    copies: [{methods: [clone]}]
    runs:
      - functions: [agents.Runner.run, agents.Runner.run_sync, agents.Runner.run_streamed]
        positional: [starting_agent, input]
        target: starting_agent
    model: [run.run_config.model, model]
    default-model: gpt-5.6-luna
    tools: [tools, {when: [handoffs, mcp_servers], built-in: true}]
    schema: [output_type]
    system: [instructions]
    messages:
      # A run with no earlier turns and nothing to call is one request.
      - history: steps
        remembers: [run.session, run.previous_response_id, run.conversation_id]
        when: [{path: tools, if-unseen: true}, handoffs, mcp_servers, prompt,
               {path: run.session, if-unseen: true}, run.previous_response_id, run.conversation_id]
      - run.input
    cache-key:
      - model_settings.extra_args.prompt_cache_key
      - model_settings.extra_body.prompt_cache_key
      - run.run_config.model_settings.extra_args.prompt_cache_key
      - run.run_config.model_settings.extra_body.prompt_cache_key
      # The runner makes a key against OpenAI's own endpoint, and it is new each run if nothing groups the runs.
      - unless:
          - run.conversation_id
          - run.session
          - run.run_config.group_id
          - model_settings.extra_args.prompt_cache_key
          - model_settings.extra_body.prompt_cache_key
          - run.run_config.model_settings.extra_args.prompt_cache_key
          - run.run_config.model_settings.extra_body.prompt_cache_key
          - run.run_config.model_provider
          - model.model
          - mentions: [set_default_openai_client]
        injects:
          rule: unstable-cache-key
          what: an id that the runner draws
          platform: openai
          advice: pass a `session`, a `conversation_id` or a `RunConfig(group_id=...)`, or set `prompt_cache_key` in
            `ModelSettings.extra_args`
    settings:
      effort: [run.run_config.model_settings.reasoning.effort, model_settings.reasoning.effort]
      verbosity: [run.run_config.model_settings.verbosity, model_settings.verbosity]
      parallel_tool_calls: [run.run_config.model_settings.parallel_tool_calls, model_settings.parallel_tool_calls]
    adds-markers: [model_settings.extra_args, model_settings.extra_body, run.run_config.call_model_input_filter]
    needs-markers: [{path: model_settings.prompt_cache_options.mode, one-of: [explicit]}]
  - names: [agents.OpenAIChatCompletionsModel, agents.OpenAIResponsesModel,
            agents.extensions.models.litellm_model.LitellmModel]
    positional: [model]
