# Where each API and tool reports its token counts. The first dialect that fits a record reads it.
# Names are compared without case, dots, spaces or underscores, so one spelling covers camel and snake case,
# nested objects and CSV headers. Of several names for one count, the first that has a value is read.
dialects:
  # OpenAI's names and a queue time. A miss has no `prompt_tokens_details`.
  - name: groq
    source: groq 1.7.0
    checked: "2027-01-02"
    includes-cache: always
    input: [prompt_tokens]
    evidence: [queue_time]
    read: [prompt_tokens_details.cached_tokens]
    output: [completion_tokens]
    reasoning: [completion_tokens_details.reasoning_tokens]
    total: [total_tokens]
    omits-zero: true

  - name: openai-chat
    source: openai 3.76.1 and litellm 1.115.1. DeepSeek's and Qwen's names are as LiteLLM reads them.
    checked: "2026-12-31"
    includes-cache: always
    input: [prompt_tokens]
    evidence: [prompt_tokens_details.*, prompt_cache_hit_tokens]
    # LiteLLM repeats the counts under Anthropic's names. They are the same tokens.
    read: [prompt_tokens_details.cached_tokens, prompt_cache_hit_tokens, cache_read_input_tokens, cached_tokens]
    write:
      - prompt_tokens_details.cache_write_tokens
      - prompt_tokens_details.cache_creation_tokens
      - prompt_tokens_details.cache_creation_input_tokens
      - cache_creation_input_tokens
      - cache_write_tokens
    write-short:
      - prompt_tokens_details.cache_creation_token_details.ephemeral_5m_input_tokens
      - prompt_tokens_details.cache_creation_token_details.ephemeral_30m_input_tokens
    write-1h: [prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens]
    write-12h: [prompt_tokens_details.cache_creation_token_details.ephemeral_12h_input_tokens]
    output: [completion_tokens]
    reasoning: &reasoning [completion_tokens_details.reasoning_tokens, reasoning_tokens]
    total: [total_tokens]

  - name: helicone
    source: Unconfirmed. Its cached tokens can exceed its prompt tokens.
    includes-cache: never
    input: [prompt_tokens]
    evidence: [prompt_cache_read_tokens, prompt_cache_write_tokens]
    read: [prompt_cache_read_tokens]
    write: [prompt_cache_write_tokens]
    output: [completion_tokens]

  - name: flat
    source: The names of openai-chat with no nesting, as Kimi and people's own logs write them.
    checked: "2026-12-31"
    includes-cache: by-default
    input: [prompt_tokens]
    read: &flat-read
      - cached_tokens
      - cache_read_input_tokens
      - cache_read_tokens
      - cached_input_tokens
      - input_cached_tokens
      - cached_prompt_tokens
      - cached_prompt_text_tokens
      - cache_hit_tokens
      - cache_read
      - read_tokens
    write: &flat-write
      - cache_write_tokens
      - cache_creation_input_tokens
      - cache_creation_tokens
      - cache_write_input_tokens
      - cache_write
      - write_tokens
    output: [completion_tokens, output_tokens]
    reasoning: *reasoning
    total: [total_tokens]

  - name: litellm-spend
    source: litellm 1.115.1. The proxy's spend logs keep the details apart from the counts.
    checked: "2027-01-02"
    includes-cache: always
    input: [prompt_tokens]
    read:
      - metadata.additional_usage_values.prompt_tokens_details.cached_tokens
      - metadata.additional_usage_values.cache_read_input_tokens
    write:
      - metadata.additional_usage_values.prompt_tokens_details.cache_write_tokens
      - metadata.additional_usage_values.cache_creation_input_tokens
    write-1h:
      - metadata.additional_usage_values.prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens
    output: [completion_tokens]
    total: [total_tokens]

  - name: openrouter-generation
    source: OpenRouter's OpenAPI file. `tokens_cached`, of its CSV export, is unconfirmed.
    checked: "2027-01-02"
    includes-cache: always
    platform: openrouter
    input: [native_tokens_prompt, tokens_prompt]
    read: [native_tokens_cached, tokens_cached]
    output: [native_tokens_completion, tokens_completion]

  - name: openai-report
    source: openai 3.77.0, the organization's usage API. That the console's CSV has the same names is unconfirmed.
    checked: "2027-01-02"
    includes-cache: always
    input: [input_tokens]
    evidence: [num_model_requests, input_uncached_tokens]
    read: [input_cached_tokens]
    write: [input_cache_write_tokens]
    write-short: [input_cache_write_30m_tokens]
    write-12h: [input_cache_write_12h_tokens]
    output: [output_tokens]

  - name: anthropic-console
    source: The CSV of the Claude Console's usage page. Unconfirmed.
    includes-cache: never
    input: [usage_input_tokens_no_cache]
    read: [usage_input_tokens_cache_read]
    write: [usage_input_tokens_cache_write]
    write-short: [usage_input_tokens_cache_write_5m]
    write-1h: [usage_input_tokens_cache_write_1h]
    output: [usage_output_tokens]

  - name: claude-code-report
    source: Anthropic's reference for the Claude Code usage report.
    checked: "2027-01-02"
    includes-cache: never
    sums: true
    input: [tokens.input]
    evidence: [estimated_cost.amount]
    read: [tokens.cache_read]
    write: [tokens.cache_creation]
    output: [tokens.output]

  - name: codex-rollout
    source: The counts are those of the openai-codex SDK's types. Their place in a rollout file is unconfirmed.
    checked: "2027-01-02"
    includes-cache: always
    input: [info.last_token_usage.input_tokens]
    read: [info.last_token_usage.cached_input_tokens]
    write: [info.last_token_usage.cache_write_input_tokens]
    output: [info.last_token_usage.output_tokens]
    running-total: [info.total_token_usage.total_tokens]

  - name: codex
    source: The openai-codex SDK's types.
    checked: "2027-01-02"
    includes-cache: by-spec
    input: [input_tokens]
    evidence: [reasoning_output_tokens]
    read: [cached_input_tokens]
    write: [cache_write_input_tokens]
    output: [output_tokens]
    total: [total_tokens]

  - name: pydantic-ai
    source: pydantic-ai 2.85.0
    checked: "2027-01-02"
    includes-cache: by-spec
    input: [input_tokens]
    evidence: [cache_write_1h_tokens, cache_audio_read_tokens]
    read: [cache_read_tokens]
    write: [cache_write_tokens]
    write-1h: [cache_write_1h_tokens]
    output: [output_tokens]
    total: [total_tokens]

  - name: ollama
    source: ollama 0.6.5 and Ollama's API reference, neither of which confirms the cached count.
    checked: "2027-01-02"
    includes-cache: by-spec
    platform: ollama
    input: [prompt_eval_count]
    read: [prompt_eval_cached_count]
    output: [eval_count]

  - name: bedrock-log
    source: Bedrock's invocation logs and stream metrics. The cache counts are as litellm 1.115.1 reads them.
    checked: "2027-01-02"
    includes-cache: never
    platform: bedrock
    input: [input.input_token_count, input_token_count]
    evidence: [input.input_token_count, invocation_latency]
    read: [input.cache_read_input_token_count, cache_read_input_token_count]
    write: [input.cache_write_input_token_count, cache_write_input_token_count]
    output: [output.output_token_count, output_token_count]

  - name: openai-responses
    source: openai 3.76.1
    checked: "2026-12-31"
    includes-cache: always
    input: [input_tokens]
    evidence: [input_tokens_details.*]
    read: [input_tokens_details.cached_tokens]
    write: [input_tokens_details.cache_write_tokens]
    write-short: [input_tokens_details.cache_write_tokens_details.ttl_30m_tokens]
    write-12h: [input_tokens_details.cache_write_tokens_details.ttl_12h_tokens]
    output: [output_tokens]
    total: [total_tokens]

  - name: langchain
    source: langchain-core 1.9.8, langchain-anthropic 1.9.3, langchain-openai 1.8.11
    checked: "2026-12-31"
    includes-cache: always
    input: [input_tokens]
    evidence: [input_token_details.*]
    read:
      - input_token_details.cache_read
      - input_token_details.priority_cache_read
      - input_token_details.flex_cache_read
    write:
      - input_token_details.cache_creation
      - input_token_details.priority_cache_creation
      - input_token_details.flex_cache_creation
    write-short: [input_token_details.ephemeral_5m_input_tokens]
    write-1h: [input_token_details.ephemeral_1h_input_tokens]
    output: [output_tokens]
    total: [total_tokens]
    tiers:
      priority: input_token_details.priority_cache_read
      flex: input_token_details.flex_cache_read

  - name: anthropic
    source: anthropic 2.25.0, and botocore 1.45.11 for Bedrock Converse
    checked: "2026-12-31"
    includes-cache: never
    input: [input_tokens]
    evidence:
      [cache_read_input_tokens, cache_creation_input_tokens, cache_write_input_tokens, cache_read_input_token_count]
    read: [cache_read_input_tokens, cache_read_input_token_count]
    write: [cache_creation_input_tokens, cache_write_input_tokens, cache_write_input_token_count]
    write-short: [cache_creation.ephemeral_5m_input_tokens, cache_details.5m]
    write-1h: [cache_creation.ephemeral_1h_input_tokens, cache_details.1h]
    output: [output_tokens]
    total: [total_tokens]
    steps: [iterations]

  - name: gemini
    source: google-genai 3.12.0
    checked: "2026-12-31"
    includes-cache: always
    input: [prompt_token_count]
    more-input: [tool_use_prompt_token_count]
    read: [cached_content_token_count]
    output: [candidates_token_count]
    more-output: [thoughts_token_count]
    total: [total_token_count]
    omits-zero: true

  - name: gemini-interactions
    source: google-genai 3.12.0
    checked: "2026-12-31"
    includes-cache: always
    input: [total_input_tokens]
    evidence: [total_cached_tokens, total_thought_tokens, total_tool_use_tokens]
    more-input: [total_tool_use_tokens]
    read: [total_cached_tokens]
    output: [total_output_tokens]
    more-output: [total_thought_tokens]
    total: [total_tokens]

  - name: telemetry
    source: The OpenTelemetry GenAI conventions, and pydantic-ai 2.85.0 for `details`. The other spellings are unconfirmed.
    checked: "2026-12-31"
    includes-cache: by-spec
    input: [gen_ai.usage.input_tokens, gen_ai.usage.prompt_tokens, llm.token_count.prompt]
    read:
      - gen_ai.usage.cache_read.input_tokens
      - gen_ai.usage.input_tokens.cached
      - gen_ai.usage.details.cache_read_tokens
      - gen_ai.usage.details.cache_read_input_tokens
      - gen_ai.usage.details.cached_content_tokens
      - llm.token_count.prompt_details.cache_read
    write:
      - gen_ai.usage.cache_write.input_tokens
      - gen_ai.usage.cache_creation.input_tokens
      - gen_ai.usage.details.cache_write_tokens
      - gen_ai.usage.details.cache_creation_input_tokens
      - llm.token_count.prompt_details.cache_write
    write-1h: [gen_ai.usage.details.cache_write_1h_tokens]
    output: [gen_ai.usage.output_tokens, gen_ai.usage.completion_tokens, llm.token_count.completion]
    total: [gen_ai.usage.total_tokens, llm.token_count.total]

  - name: langfuse
    source: langfuse 5.4.0. Its buckets are disjoint, and their names are free-form.
    checked: "2026-12-31"
    includes-cache: never
    input: [usage_details.input]
    more-input: [usage_details.input_*]
    read:
      - usage_details.input_cached_tokens
      - usage_details.input_cache_read
      - usage_details.input_priority_cache_read
      - usage_details.input_flex_cache_read
      - usage_details.cache_read_input_tokens
      - usage_details.cached_tokens
      - usage_details.cache_read
    write:
      - usage_details.input_cache_write_tokens
      - usage_details.input_cache_creation
      - usage_details.input_priority_cache_creation
      - usage_details.input_flex_cache_creation
      - usage_details.cache_creation_input_tokens
      - usage_details.cache_write_tokens
      - usage_details.cache_creation
    write-short: [usage_details.input_ephemeral_5m_input_tokens, usage_details.input_cache_creation_5m]
    write-1h: [usage_details.input_ephemeral_1h_input_tokens, usage_details.input_cache_creation_1h]
    output: [usage_details.output]
    more-output: [usage_details.output_*]
    # LiteLLM's callback leaves the writes in `input`, which only the total shows.
    total: [usage_details.total]
    total-is-exact: true
    operation: [type]

  - name: stated
    source: A log that says its input is the uncached part, as Anthropic's usage report does.
    checked: "2026-12-31"
    includes-cache: never
    input: [uncached_input_tokens, input_uncached_tokens, prompt_cache_miss_tokens]
    read: [cache_read_input_tokens, prompt_cache_hit_tokens, cached_tokens, cached_input_tokens, input_cached_tokens]
    write: *flat-write
    write-short: [cache_creation.ephemeral_5m_input_tokens]
    write-1h: [cache_creation.ephemeral_1h_input_tokens]
    output: [output_tokens, completion_tokens]
    total: [total_tokens]

  - name: unstated
    source: "`input_tokens` leaves the cache out for Anthropic and includes it for OpenAI, and nothing here says which."
    checked: "2026-12-31"
    includes-cache: unknown
    input: [input_tokens, total_input_tokens]
    read: *flat-read
    write: *flat-write
    output: [output_tokens, completion_tokens, total_output_tokens]
    total: [total_tokens]
