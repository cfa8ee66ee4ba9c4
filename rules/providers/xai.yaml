title: xAI
reference-model: grok-4.7
prefixes: [xai, x-ai, grok]
hosts: [api.x.ai, "*.api.x.ai"]
family: [grok-*]
price-list: x-ai
sources:
  guide: {url: "https://docs.x.ai/developers/advanced-api-usage/prompt-caching", date: "2026-12-31"}
  probe: {url: "https://docs.apiyi.com/en/api-capabilities/grok/prompt-caching", date: "2026-08-19"}
  prices: {url: "https://github.com/pydantic/genai-prices", date: "2026-12-31"}
facts:
  - source: guide
    status: confirmed
    needs-marker: false
    honours-markers: false
    note: Each server has its own cache, and may evict at any time. Send one routing id for each conversation.
  - {source: probe, status: unconfirmed, boundary: interval, interval: 128, ttl: 5m}
  - models: [grok-3, grok-3-mini, grok-4, grok-4-fast-reasoning, grok-4-fast-non-reasoning, grok-4-1-fast-reasoning,
             grok-4-1-fast-non-reasoning, grok-4.20, grok-4.3, grok-4.5, grok-4.6, grok-4.7, grok-code-fast-1,
             grok-4.20-multi-agent, grok-build-0.1]
    source: prices
    status: unconfirmed
    read: 0.25
aliases:
  grok-4-fast-reasoning: [grok-4-fast]
  grok-4-1-fast-reasoning: [grok-4-1-fast]
