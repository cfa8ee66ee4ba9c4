title: OpenRouter
reference-model: openai/gpt-4.1
prefixes: [openrouter]
hosts: [openrouter.ai, "*.openrouter.ai"]
serves: [anthropic, openai, gemini, deepseek, qwen, kimi, glm, xai, mistral]
price-list: openrouter
price-prefixes: [anthropic/, openai/, google/, deepseek/, qwen/, moonshotai/, z-ai/, x-ai/, mistralai/]
sources:
  guide: {url: "https://openrouter.ai/docs/guides/best-practices/prompt-caching", date: "2026-12-31"}
facts:
  - {source: guide, status: unconfirmed, boundary: interval, needs-marker: false, honours-markers: false, ttl: 5m}
  - {models: [qwen*], source: guide, status: confirmed, boundary: breakpoint, needs-marker: true, honours-markers: true}
  - models: [gemini-*]
    source: guide
    status: confirmed
    honours-markers: true
    note: Only the last marker counts, and a marked system message cannot have a changing end.
