# The options of a logged request body that bear on the cache, as dotted paths into its JSON.
source: openai 3.77.0, anthropic 2.25.0, and Bedrock's Converse API as in libraries/bedrock.yaml
checked: "2027-01-02"
# The providers' `resets` say which of these lose cached text when they change.
settings:
  effort: [reasoning_effort, reasoning.effort, output_config.effort, additionalModelRequestFields.output_config.effort]
  thinking: [thinking, additionalModelRequestFields.thinking]
  verbosity: [verbosity, text.verbosity]
  tool_choice: [tool_choice, toolConfig.toolChoice]
  parallel_tool_calls: [parallel_tool_calls]
  service_tier: [service_tier]
  speed: [speed]
  cache_key: [prompt_cache_key]
# Values that mean the same as leaving the setting out.
defaults:
  tool_choice: [auto, {type: auto}, {auto: {}}]
  thinking: [{type: disabled}]
  parallel_tool_calls: [true]
  service_tier: [auto, default]
  speed: [standard]
# A marker on the request itself.
marker: cache_control
# With the value `explicit`, only markers write to the cache.
mode: prompt_cache_options.mode
# The TTL of entries whose marker names none.
ttl: prompt_cache_options.ttl
