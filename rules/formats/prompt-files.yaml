# How frameworks write prompts in YAML and JSON files.
source: crewai 1.15.56, langchain-core 1.9.8, semantic-kernel 1.45.0
checked: "2027-01-02"
# For each role, the keys of a crewAI agent or task in the order in which they are sent, with the text before each.
crew-layouts:
  system: {role: "You are ", backstory: ". ", goal: "\nYour personal goal is: "}
  user:
    description: "\nCurrent Task: "
    expected_output: "\n\nThis is the expected criteria for your final answer: "
# The dialect that each value of `template_format` selects.
template-formats: {jinja2: jinja, mustache: handlebars, handlebars: handlebars}
# The role of a serialised LangChain message, by the start of its class name.
langchain-roles: {System: system, Human: user, AI: assistant}
