title: Gemini API
reference-model: gemini-3.5-flash
prefixes: [gemini, google, google-gla, google-interactions, google_genai, googleai]
hosts: [generativelanguage.googleapis.com]
family: [gemini-*]
closed-models: true
price-list: google
sources:
  guide: {url: "https://ai.google.dev/gemini-api/docs/caching", date: "2026-10-13"}
  pricing: {url: "https://ai.google.dev/gemini-api/docs/pricing", date: "2026-09-23"}
  cloud: {url: "https://documentation.s3ns.fr/gemini/platform/models/capabilities/context-caching", date: "2026-12-31"}
  litellm: {url: "https://github.com/BerriAI/litellm", date: "2026-12-31"}
  prices: {url: "https://github.com/pydantic/genai-prices", date: "2026-12-31"}
  counts: {url: "https://playcode.io/blog/real-price-of-frontier-models", date: "2026-07-13"}
facts:
  - source: guide
    status: confirmed
    needs-marker: false
    honours-markers: false
    note: Implicit hits are not guaranteed. Only an explicit cache object pays for storage.
  # Google documents neither where an implicit hit can end nor how long an entry lasts.
  - {source: guide, status: unconfirmed, boundary: interval, minimum: 4096, ttl: 5m}
  - {source: counts, status: unconfirmed, ratio: {low: 0.85, typical: 1.01, high: 1.2}}
  - {source: cloud, status: confirmed, read: 0.1}
  - {models: [gemini-4*], source: cloud, status: confirmed, read: 0.05}
  - {models: [gemini-2.0-flash], source: cloud, status: confirmed, read: 0.25}
  - models: [gemini-2.0-flash, gemini-2.0-flash-lite, gemini-1.5-flash, gemini-1.5-pro]
    source: guide
    status: confirmed
    caches: false
    note: Implicit caching began with 2.5, so this model caches only through an explicit cache object.
  - {models: [gemini-1.5*], source: litellm, status: unconfirmed, read: 0.25}
  - {models: [gemini-2.5-flash, gemini-2.5-pro], source: guide, status: confirmed, minimum: 2048}
  - models: [gemini-3.1-pro-preview, gemini-3.5-flash, gemini-3.6-flash, gemini-3.7-flash, gemini-3.8-flash, gemini-4-argon]
    source: guide
    status: confirmed
    minimum: 4096
  # The figure of May 2026. The guide has since dropped the model.
  - {models: [gemini-3-flash-preview], source: guide, status: unconfirmed, minimum: 1024}
  - {models: [gemini-4-carbon, gemini-4-neon, gemini-4-hydrogen], source: litellm, status: unconfirmed, minimum: 4096}
  # The guide does not list these. They take the minimum of their generation.
  - {models: [gemini-2.5-flash-lite], source: guide, status: unconfirmed, minimum: 2048}
  - {models: [gemini-3-pro-preview, gemini-3.1-flash-lite, gemini-3.5-flash-lite], source: guide, status: unconfirmed, minimum: 4096}
  - {models: [gemini-helium], source: prices, status: unconfirmed, minimum: 4096, read: 0.05}
  # These name whichever model is current.
  - {models: [gemini-flash-latest], source: litellm, status: unconfirmed, minimum: 4096}
  - {models: [gemini-flash-lite-latest], source: litellm, status: unconfirmed, prices: [{input: 0.3, output: 2.5}]}
  - models: [gemini-pro-latest]
    source: litellm
    status: unconfirmed
    prices: [{input: 2, output: 12}, {above: 200000, input: 4, output: 18}]
  - {models: [gemini-2.5-pro, gemini-3.1-pro-preview], source: pricing, status: confirmed, storage: 4.5}
  - {models: [gemini-2.5-flash, gemini-3.5-flash], source: pricing, status: confirmed, storage: 1}
  - {models: [gemini-3.8-flash], source: pricing, status: confirmed, storage: 0.5}
  - {models: [gemini-3.8-flash], source: pricing, status: confirmed, since: "2027-01-01", storage: 1}
aliases:
  gemini-3.1-pro-preview: [gemini-3.1-pro-preview-customtools]
