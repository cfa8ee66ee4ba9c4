title: Google Vertex AI
reference-model: gemini-3.5-flash
prefixes: [vertex, vertex_ai, vertex_ai_beta, vertexai, google-vertex, google-cloud, gateway/google, google_vertexai,
           google_anthropic_vertex]
hosts: ["*aiplatform.googleapis.com", "aiplatform.*.rep.googleapis.com"]
spellings: ['@(\d{8}|\d{3}|default|latest)$', '(^|/)publishers/[\w-]+/models/']
serves: [gemini, anthropic]
price-list: google
sources:
  guide:
    url: https://docs.cloud.google.com/gemini-enterprise-agent-platform/models/context-cache/context-cache-overview
    date: "2026-12-31"
  litellm: {url: "https://github.com/BerriAI/litellm", date: "2026-12-31"}
  prices: {url: "https://github.com/pydantic/genai-prices", date: "2026-12-31"}
facts:
  - {source: guide, status: unconfirmed, boundary: interval, needs-marker: false, honours-markers: false, minimum: 4096, ttl: 5m}
  - {models: [gemini-2.5-flash, gemini-2.5-pro], source: guide, status: confirmed, minimum: 2048}
  - {models: [gemini-3.5-flash, gemini-3.6-flash], source: guide, status: unconfirmed, minimum: 4096}
  - models: [gemini-3-flash-preview, gemini-3.1-pro-preview, gemini-3.7-flash, gemini-3.8-flash]
    source: guide
    status: unconfirmed
    minimum: 6144
  - {models: [gemini-4-argon], source: litellm, status: unconfirmed, minimum: 6144}
  - {models: [gemini-4-hydrogen, gemini-4-neon], source: prices, status: unconfirmed, since: "2027-01-12", write: {5m: 1.25}}
  # genai-prices has one card for both platforms, and only the Gemini API serves this id with a cheaper model.
  - models: [gemini-2.5-pro]
    source: litellm
    status: unconfirmed
    prices: [{input: 1.25, output: 10}, {above: 200000, input: 2.5, output: 15}]
