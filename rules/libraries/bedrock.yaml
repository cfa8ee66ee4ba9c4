source: botocore 1.45.11
checked: "2026-12-31"
# One constructor makes the client of every AWS service, so the calls name the platform.
packages: [boto3, botocore, aioboto3, aiobotocore]
calls:
  - methods: [converse, converse_stream]
    evidence: [modelId]
    platform: bedrock
    model: [modelId]
    tools: [toolConfig.tools]
    schema: [outputConfig.textFormat]
    system: [system]
    messages: [messages]
    settings:
      thinking: [additionalModelRequestFields.thinking]
      effort: [additionalModelRequestFields.output_config.effort]
      tool_choice: [toolConfig.toolChoice]
      citations: [messages.**.content.**.document.citations]
    # Each item of the three lists is a union with exactly one key, which botocore checks before it sends.
    marker-places: {cachePoint: [item]}
    rejects-other-keys: true
  # `body` is JSON text in the shape of the model's vendor: Anthropic's, OpenAI's or, for Nova, that of Converse.
  - methods: [invoke_model, invoke_model_with_response_stream]
    evidence: [modelId, body]
    platform: bedrock
    model: [modelId]
    tools: [body.tools, body.toolConfig.tools]
    schema: [body.output_config.format, body.response_format]
    system: [body.system]
    messages: [body.messages]
    settings: {thinking: [body.thinking], effort: [body.output_config.effort], tool_choice: [body.tool_choice]}
    marker-places: {cache_control: [block, tool, request], cachePoint: [block, item],
                    prompt_cache_breakpoint: [block]}
    rejects-other-keys: true
    marker: [body.cache_control]
