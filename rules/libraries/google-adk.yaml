source: google-adk 2.17.1
checked: "2026-12-31"
packages: [google.adk]
calls:
  # In a `before_model_callback`.
  - methods: [LlmRequest.append_instructions]
    positional: [instructions]
    system: [{built-in: true}, instructions]
    messages: [{history: true}]
    may-be-marked: true
objects:
  # A runner is handed the root agent, and its slots are filled from the state of a session. So an agent is read
  # where it is made, and its slots are judged by their names.
  - names: [google.adk.agents.LlmAgent, google.adk.agents.Agent]
    context: {name: google.adk.agents.readonly_context.ReadonlyContext}
    tools: [tools]
    schema: [output_schema]
    system:
      - {path: global_instruction, syntax: [braces]}
      - static_instruction
      - {path: instruction, syntax: [braces], unless: [static_instruction]}
    # Beside a static instruction, `instruction` goes in the newest turn: unless that holds a file or an image.
    messages:
      - path: instruction
        syntax: [braces]
        when: &media [{path: static_instruction.parts, holds: [Part.from_uri, Part.from_bytes]}]
      - {history: true, unless: [{path: include_contents, one-of: [none]}]}
      - {path: instruction, syntax: [braces], when: [static_instruction], unless: *media}
  - names: [google.adk.plugins.global_instruction_plugin.GlobalInstructionPlugin]
    positional: [global_instruction]
    system: [{path: global_instruction, syntax: [braces]}, {built-in: true}]
    messages: [{history: true}]
  - {names: [google.adk.models.lite_llm.LiteLlm], positional: [model]}
  - {names: [google.adk.models.Gemini], platform: gemini}
