title: Groq
reference-model: openai/gpt-oss-120b
prefixes: [groq]
hosts: [api.groq.com]
price-list: groq
price-prefixes: [openai/]
sources:
  guide: {url: "https://console.groq.com/docs/prompt-caching", date: "2026-10-17"}
facts:
  - {source: guide, status: confirmed, needs-marker: false, honours-markers: false}
  # The minimum is 128 to 1,024 by model, with no figure for any one model.
  - {source: guide, status: unconfirmed, boundary: interval, minimum: 128, ttl: 2h}
  - {models: [gpt-oss-120b, gpt-oss-20b, gpt-oss-safeguard-20b], source: guide, status: unconfirmed, read: 0.5}
  - models: [llama-3.3-70b-versatile, llama-3.1-8b-instant]
    source: guide
    status: unconfirmed
    read: 1
    note: Groq caches only for the GPT-OSS models.
