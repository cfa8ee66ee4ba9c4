title: Amazon Bedrock
reference-model: global.anthropic.claude-sonnet-4-6
prefixes: [bedrock, bedrock_converse, aws]
hosts: ["bedrock*.amazonaws.com", "bedrock*.api.aws"]
spellings:
  - '^arn:aws[\w-]*:bedrock:(?:[^/]*/)?'
  - '(?:^|(?<=/))(?:[a-z-]{2,6}\.)?(?:anthropic|amazon|openai|meta|mistral|cohere|deepseek|qwen|ai21|moonshot|moonshotai|zai)\.(?=[a-z])'
serves: [anthropic, openai]
price-list: aws
price-prefixes: [us.amazon., us.anthropic.]
sources:
  guide: {url: "https://docs.aws.amazon.com/bedrock/latest/userguide/prompt-caching.html", date: "2026-12-31"}
  prices: {url: "https://github.com/pydantic/genai-prices", date: "2026-12-31"}
facts:
  - source: guide
    status: confirmed
    order: [tools, system, messages]
    boundary: breakpoint
    honours-markers: true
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
  - {models: [claude-3-7-sonnet, claude-3-5-sonnet], source: guide, status: confirmed, write: {5m: 1.25}}
  - {models: ["gpt-5.[6-9]*", "gpt-[6-9]*"], source: guide, status: confirmed, minimum: 1024, write: {30m: 1.25}}
  - models: [nova-micro, nova-lite, nova-pro, nova-2-lite]
    source: guide
    status: confirmed
    minimum: 1000
    note: The minimum is stated as 1K. At most 20K tokens are cached, and tools take no checkpoint.
  - {models: [nova-*], source: prices, status: unconfirmed, read: 0.25, write: {5m: 1}}
  - {models: [nova-*], source: guide, status: confirmed, marker-keys: [cachePoint], rejects-tool-markers: true}
  - {models: [claude-*], source: guide, status: confirmed, marker-keys: [cache_control, cachePoint]}
  - {models: ["claude-3*", "claude-*-4", "claude-*-4-[0-6]"], source: guide, status: confirmed, top-level-marker: rejected}
  - models: [claude-3-haiku, claude-3-opus, claude-3-sonnet, llama*, mistral-*, mixtral-*]
    source: guide
    status: confirmed
    caches: false
    rejected-markers: [cachePoint]
