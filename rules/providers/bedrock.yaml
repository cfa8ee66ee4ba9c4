title: Amazon Bedrock
reference-model: global.anthropic.claude-sonnet-4-6
prefixes: [bedrock, bedrock_converse, bedrock-mantle, bedrock_mantle, gateway/converse, aws]
hosts: ["bedrock*.amazonaws.com", "bedrock*.api.aws"]
spellings:
  - '^arn:aws[\w-]*:bedrock:(?:[^/]*/)?'
  - '(?:^|(?<=/))(?:[a-z-]{2,6}\.)?(?:anthropic|amazon|openai|meta|mistral|cohere|deepseek|qwen|ai21|moonshot|moonshotai|zai|xai|google|minimax|nvidia|writer)\.(?=[a-z])'
family: [nova-*, ergo-*]
serves: [anthropic, openai]
price-list: aws
price-prefixes: [us.amazon., us.anthropic., us.openai.]
sources:
  guide: {url: "https://docs.aws.amazon.com/bedrock/latest/userguide/prompt-caching.html", date: "2026-12-31"}
  prices: {url: "https://github.com/pydantic/genai-prices", date: "2026-12-31"}
  claude: {url: "https://platform.claude.com/docs/en/build-with-claude/prompt-caching", date: "2026-08-22"}
  litellm: {url: "https://github.com/BerriAI/litellm", date: "2027-01-02"}
  probes: {url: "https://github.com/pydantic/pydantic-ai/blob/main/pydantic_ai_slim/pydantic_ai/providers/bedrock.py", date: "2027-01-02"}
  recordings: {url: "https://github.com/pydantic/pydantic-ai/tree/main/tests/models/bedrock/cassettes/test_cache", date: "2026-08-22"}
facts:
  - source: guide
    status: confirmed
    order: [tools, system, messages]
    boundary: breakpoint
    honours-markers: true
    marker-keys: [cachePoint]
    max-markers: 4
    longer-ttl-first: true
    ttl: 5m
  - {source: guide, status: unconfirmed, needs-marker: true, minimum: 1024}
  - models: [claude-*]
    source: guide
    status: unconfirmed
    needs-marker: true
    note: AWS also describes best-effort caching with no marker, which Anthropic does not.
  - {models: [claude-opus-4-7], source: guide, status: confirmed, minimum: 4096}
  - {models: [claude-*], source: guide, status: confirmed, marker-keys: [cache_control, cachePoint]}
  - {models: [claude-3*, "claude-*-4", "claude-*-4-[0-6]"], source: claude, status: confirmed, top-level-marker: rejected}
  - {models: [claude-3-7-sonnet, claude-3-5-sonnet], source: guide, status: confirmed, write: {5m: 1.25}, marker-ttls: []}
  - models: [claude-3-5-haiku, claude-sonnet-4, claude-opus-4, claude-opus-4-1]
    source: probes
    status: unconfirmed
    write: {5m: 1.25}
    marker-ttls: []
  - {models: ["gpt-5.[6-9]*", "gpt-[6-9]*"], source: guide, status: confirmed, minimum: 1024, write: {30m: 1.25}, marker-ttls: [30m]}
  - models: [nova-micro, nova-lite, nova-pro, nova-2-lite]
    source: guide
    status: confirmed
    minimum: 1000
    maximum: 20000
    rejects-tool-markers: true
    note: The limits are stated as 1K and 20K. Tools take no checkpoint.
  # In a recorded exchange, a forced tool and then `auto` each wrote the whole system text.
  - {models: [nova-*], source: recordings, status: unconfirmed, resets: {tool_choice: system}}
  - {models: [nova-*], source: prices, status: unconfirmed, read: 0.25, write: {5m: 1}}
  - {models: [nova-premier], source: probes, status: unconfirmed, minimum: 1000, rejects-tool-markers: true}
  - models: [ergo-1.0]
    source: probes
    status: unconfirmed
    rejects-tool-markers: true
    marks-only-system: true
    ttl: 30m
    write: {30m: 1.25}
    read: 0.03
    note: A checkpoint is known to work only in the system text, and with no `ttl`.
  # They are sold with a price for cache reads, and no library sends them a checkpoint.
  - models: [kimi-k3, kimi-k3.1, glm-5.3, glm-5.4, grok-4.6, grok-4.7]
    source: litellm
    status: unconfirmed
    boundary: interval
    needs-marker: false
    honours-markers: false
  - {models: [kimi-k3, kimi-k3.1, glm-5.3, glm-5.4], source: prices, status: unconfirmed, ttl: 30m, write: {30m: 1.25}}
  - {models: [kimi-k3, kimi-k3.1, "gpt-5.[6-9]*", "gpt-[6-9]*"], source: litellm, status: unconfirmed, rejected-markers: [cachePoint]}
  # An id here has lost its vendor: `v3.2` and `r1` are DeepSeek's.
  - models: [claude-3-haiku, claude-3-sonnet, claude-3-opus, claude-3-5-sonnet-20240620, llama3-8b-instruct,
             llama3-70b-instruct, llama3-1-8b-instruct, llama3-1-70b-instruct, llama3-1-405b-instruct,
             llama3-2-1b-instruct, llama3-2-3b-instruct, llama3-2-11b-instruct, llama3-2-90b-instruct,
             llama3-3-70b-instruct, llama4-maverick-17b-instruct, llama4-scout-17b-instruct, mistral-large-2402,
             mistral-large-2407, mistral-small-2402, mistral-large-3-675b-instruct, pixtral-large-2502, devstral-2-123b,
             magistral-small-2509, ministral-3-14b-instruct, gpt-oss-120b, gpt-oss-120b-1, gpt-oss-20b, gpt-oss-20b-1,
             v3.2, r1, qwen3-coder-next, qwen3-next-80b-a3b, qwen3-vl-235b-a22b, gemma-3-27b-it, minimax-m2.5,
             kimi-k2.5, glm-4.7, nemotron-nano-3-30b, nemotron-super-3-120b, palmyra-x5,
             claude-v*, claude-instant*, "llama[2-4]*", mistral-*, mixtral-*, ministral-*, gpt-oss-*, qwen3-*, gemma-*,
             kimi-k2*, glm-4*, minimax-m2*, nemotron-*, palmyra-*, titan-*, jamba-*, command-*]
    source: litellm
    status: unconfirmed
    caches: false
    rejected-markers: [cachePoint]
    note: It has no prompt cache on Bedrock, and a `cachePoint` fails the request.
