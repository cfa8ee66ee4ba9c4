source: semantic-kernel 1.45.0
checked: "2026-12-31"
packages: [semantic_kernel]
templates:
  - names: [semantic_kernel.functions.KernelFunctionFromPrompt]
    positional: [function_name, plugin_name, description, prompt, template_format]
    text: prompt
    syntax: semantic-kernel
    syntax-option: template_format
    syntaxes: {jinja2: jinja, handlebars: handlebars}
    # TimePlugin, under the name that its own examples register it with.
    plugins: &time
      - name: time
        members:
          now: &minute {rule: clock-in-prefix, what: the time, changes: minute}
          utcNow: *minute
          minute: *minute
          time: &second {rule: clock-in-prefix, what: the time}
          second: *second
          hour: &hour {rule: clock-in-prefix, what: the hour, changes: hour}
          hourNumber: *hour
          date: &day {rule: clock-in-prefix, what: the date, changes: day}
          today: *day
          iso_date: *day
          dayOfWeek: *day
          day: *day
          month: *day
          year: *day
objects:
  - names: [semantic_kernel.Kernel]
    runs: [{methods: [invoke_prompt, invoke_prompt_stream], positional: [prompt]}]
    messages:
      - {path: run.prompt, syntax: [semantic-kernel], unless: [{path: run.template_format, one-of: [jinja2, handlebars]}]}
      - {path: run.prompt, syntax: [jinja], when: [{path: run.template_format, one-of: [jinja2]}]}
      - {path: run.prompt, syntax: [handlebars], when: [{path: run.template_format, one-of: [handlebars]}]}
    variables: [run, run.arguments]
    plugins: *time
    may-be-marked: true
  - names: [semantic_kernel.agents.ChatCompletionAgent]
    runs: [{methods: [get_response, invoke, invoke_stream], positional: [messages]}]
    model: [service]
    tools: [{when: [plugins], built-in: true}]
    system: [{path: instructions, syntax: [semantic-kernel]}]
    messages: [{history: steps, remembers: [run.thread]}, run.messages]
    variables: [arguments, run.arguments]
    plugins: *time
    may-be-marked: true
  - names: [semantic_kernel.contents.ChatHistory]
    copies: [{methods: [add_system_message], positional: [system_message]}]
    system: [system_message]
    messages: [{history: true}]
  - names: [semantic_kernel.functions.KernelArguments]
  - {names: [semantic_kernel.connectors.ai.open_ai.OpenAIChatCompletion], model: [ai_model_id], platform: openai}
  - {names: [semantic_kernel.connectors.ai.anthropic.AnthropicChatCompletion], model: [ai_model_id],
     platform: anthropic}
