source: crewai 1.15.56
checked: "2026-12-31"
packages: [crewai]
class-decorators:
  - name: CrewBase
    files: {agents_config: config/agents.yaml, tasks_config: config/tasks.yaml}
    lists: {agents: agent, tasks: task}
# It always marks the end of the system message and of the task, for the providers that take markers.
objects:
  - names: [crewai.Agent]
    inherits: [config]
    runs: [{methods: [kickoff, kickoff_async, akickoff], positional: [messages]}]
    model: [llm]
    tools: [tools]
    system: &persona
      - {text: "You are ", path: role, syntax: [braces]}
      - {text: ". ", path: backstory, syntax: [braces]}
      - {text: "\nYour personal goal is: ", path: goal, syntax: [braces]}
      - built-in: true
      - when: [inject_date]
        injects:
          rule: clock-in-prefix
          what: the date
          changes: day
          format: date_format
          advice: leave `date_format` at the date alone, and put a finer time in the task
    messages: [{history: steps}, run.messages]
    variables: [run.inputs, run.each.*]
    may-be-marked: true
  # The task opens the conversation, and the agent's steps follow it.
  - names: [crewai.Task]
    inherits: [config, agent]
    model: [llm]
    tools: [tools]
    schema: [response_model]
    system: *persona
    messages: [{path: description, syntax: [braces]}, {path: expected_output, syntax: [braces], continues: true}]
    variables: [run.inputs, run.each.*]
    may-be-marked: true
  - names: [crewai.Crew]
    members: [tasks, agents]
    runs:
      - {methods: [kickoff, kickoff_async, akickoff], positional: [inputs], anywhere: true}
      - {methods: [kickoff_for_each, kickoff_for_each_async, akickoff_for_each], positional: [each], anywhere: true}
  - names: [crewai.LLM]
    positional: [model]
    runs: [{methods: [call, acall], positional: [messages, tools]}]
    tools: [run.tools]
    schema: [run.response_model, response_format]
    messages: [run.messages]
    adds-markers: [{mentions: [mark_cache_breakpoint]}]
