# How SDKs and frameworks spell the parts of a tool: as keywords of a decorator or constructor, or as attributes.
# A project's own tool classes mostly borrow these words. They are read only on a value that was traced to a list of
# tools, and an attribute may also be a method, with or without `get_` in front.
source: anthropic 2.25.0, crewai 1.15.56, google-adk 2.17.1, langchain-core 1.9.8, llama-index-core 0.14.26,
  openai 3.77.0, openai-agents 0.30.0, pydantic-ai-slim 2.85.0, smolagents 1.26.0
checked: "2027-01-02"
name: [name, name_override, tool_name]
description: [description, description_override, tool_description]
parameters: [parameters, input_schema, args_schema, params_json_schema, json_schema, fn_schema, inputs, params]
function: [func, function, fn, coroutine, async_fn, on_invoke_tool, _run, _arun, forward]
# Parameters that the framework fills, and leaves out of the schema.
injected-types: [Context, InjectedState, InjectedStore, InjectedToolArg, InjectedToolCallId, RunContext,
                 RunContextWrapper, RunnableConfig, ToolContext, ToolRuntime]
injected-names: [callbacks, input_stream, run_manager, tool_context]
