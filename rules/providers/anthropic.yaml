title: Anthropic
reference-model: claude-sonnet-4-6
prefixes: [anthropic]
hosts: [api.anthropic.com]
family: [claude-*]
compatible-servers: true
unmarked-endpoints: [/chat/completions]
closed-models: true
price-list: anthropic
sources:
  guide: {url: "https://platform.claude.com/docs/en/build-with-claude/prompt-caching", date: "2026-12-31"}
  bedrock: {url: "https://docs.aws.amazon.com/bedrock/latest/userguide/prompt-caching.html", date: "2026-12-31"}
  prices: {url: "https://github.com/pydantic/genai-prices", date: "2026-12-31"}
  litellm: {url: "https://github.com/BerriAI/litellm", date: "2027-01-02"}
  ctok: {url: "https://github.com/sanderland/ctok", date: "2026-12-31"}
facts:
  - source: guide
    status: confirmed
    order: [tools, system, messages]
    boundary: breakpoint
    needs-marker: true
    honours-markers: true
    max-markers: 4
    longer-ttl-first: true
    look-back: 20
    marker-keys: [cache_control]
    top-level-marker: honoured
    marker-ttls: [5m, 1h]
    # On some models, thinking and effort reset the tools and the system text as well.
    resets: {speed: system, citations: system, web_search: system, tool_choice: messages, parallel_tool_calls: messages,
             images: messages, thinking: messages, effort: messages, output_format: messages}
    tool-restriction: "`defer_loading` on the tools that only some requests need"
    ttl: 5m
    write: {5m: 1.25, 1h: 2}
    read: 0.1
    note: A prefix under the minimum is left uncached, with no error.
  # A model that is not listed is most likely newer than these.
  - {source: guide, status: unconfirmed, minimum: 512}
  - {source: ctok, status: unconfirmed, ratio: {low: 1.34, typical: 1.5, high: 1.79}}
  - models: ["claude-3*", "claude-*-4", "claude-*-4-[0-6]"]
    source: ctok
    status: unconfirmed
    ratio: {low: 1.05, typical: 1.11, high: 1.27}
  - models: [claude-opus-5-6, claude-sonnet-5-6, claude-fable-5-2, claude-mythos-5-2]
    source: guide
    status: unconfirmed
    minimum: 512
  - {models: [claude-opus-5-5, claude-sonnet-5-5, claude-haiku-5-5], source: bedrock, status: confirmed, minimum: 512}
  - models: [claude-fable-5, claude-fable-5-1, claude-mythos-5, claude-mythos-5-1, claude-opus-5]
    source: guide
    status: confirmed
    minimum: 512
  - models: [claude-opus-4-8, claude-opus-4-1, claude-opus-4, claude-sonnet-5, claude-sonnet-4-6, claude-sonnet-4-5,
             claude-sonnet-4]
    source: guide
    status: confirmed
    minimum: 1024
  - {models: [claude-3-7-sonnet, claude-3-5-sonnet], source: bedrock, status: confirmed, minimum: 1024}
  - {models: [claude-opus-4-7, claude-mythos-preview, claude-3-5-haiku], source: guide, status: confirmed, minimum: 2048}
  - {models: [claude-opus-4-6, claude-opus-4-5, claude-haiku-4-5], source: guide, status: confirmed, minimum: 4096}
  # The guide no longer lists these. They take the minimum of their successors.
  - {models: [claude-3-opus, claude-3-sonnet], source: guide, status: unconfirmed, minimum: 1024}
  - {models: [claude-3-haiku], source: guide, status: unconfirmed, minimum: 2048}
  - {models: [claude-fable-5-1, claude-mythos-5-1], source: guide, status: confirmed, read: 0.025}
  - {models: [claude-fable-5-2, claude-mythos-5-2], source: prices, status: unconfirmed, read: 0.025}
  - models: [claude-opus-5-5, claude-opus-5-6, claude-sonnet-5-5, claude-sonnet-5-6]
    source: prices
    status: unconfirmed
    read: 0.05
  # genai-prices lacks these.
  - models: [claude-mythos-5, claude-mythos-5-1, claude-mythos-preview]
    source: litellm
    status: unconfirmed
    prices: [{input: 10, output: 50}]
aliases:
  claude-opus-4: [claude-opus-4-0, claude-4-opus]
  claude-sonnet-4: [claude-sonnet-4-0, claude-4-sonnet]
  claude-opus-4-1: [claude-4.1-opus]
  claude-opus-4-5: [claude-4.5-opus]
  claude-opus-4-6: [claude-4.6-opus]
  claude-sonnet-4-5: [claude-4.5-sonnet]
  claude-sonnet-4-6: [claude-4.6-sonnet]
  claude-haiku-4-5: [claude-4.5-haiku]
