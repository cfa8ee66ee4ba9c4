source: claude-agent-sdk 0.2.205
checked: "2026-12-31"
packages: [claude_agent_sdk]
# The bundled CLI places the markers.
objects:
  - names: [claude_agent_sdk.ClaudeAgentOptions]
    platform: anthropic
    runs: [{functions: [claude_agent_sdk.query], target: options}]
    tools: [{built-in: true}]
    system:
      - {path: system_prompt, unless: [system_prompt.type]}
      - system_prompt.prompt
      # The preset holds the working directory and its git status. They last for a session, on one machine.
      - {when: [system_prompt.preset, system_prompt.path], built-in: true}
      - when: [system_prompt.preset]
        unless: [system_prompt.exclude_dynamic_sections]
        injects:
          rule: user-data-in-prefix
          what: the state of the working directory
          changes: conversation
          advice: set `exclude_dynamic_sections` in the preset, which moves it to the first user message
      - system_prompt.append
    messages: [{history: steps, remembers: [resume, continue_conversation]}, run.prompt]
    may-be-marked: true
  - names: [claude_agent_sdk.AgentDefinition]
    positional: [description, prompt]
    platform: anthropic
    model: []
    system: [prompt]
    messages: [{history: true}]
