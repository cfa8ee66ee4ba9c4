title: Mistral
reference-model: mistral-medium-latest
prefixes: [mistral, mistralai]
hosts: [api.mistral.ai, codestral.mistral.ai]
family: [mistral-*, ministral-*, magistral-*, codestral*, devstral*, pixtral-*, open-mistral-*]
price-list: mistral
sources:
  guide: {url: "https://docs.mistral.ai/studio-api/conversations/advanced/prompt-caching", date: "2026-12-31"}
  litellm: {url: "https://github.com/BerriAI/litellm", date: "2026-12-31"}
  prices: {url: "https://github.com/pydantic/genai-prices", date: "2026-12-31"}
facts:
  - source: guide
    status: confirmed
    boundary: interval
    interval: 64
    minimum: 64
    honours-markers: false
    read: 0.1
    note: Set one prompt_cache_key for the requests that share a prefix. Hits are not guaranteed.
  - {source: guide, status: unconfirmed, needs-marker: false, ttl: 5m}
  - models: [mistral-large-latest, mistral-large-4, mistral-medium-latest, mistral-medium-3-5, mistral-medium-3-1,
             mistral-small-latest, mistral-5-flash, mistral-5-nano, ministral-14b-latest, ministral-8b-latest,
             ministral-3b-latest, magistral-medium-latest, magistral-small-latest, codestral-latest,
             devstral-2512, pixtral-large-latest]
    source: guide
    status: confirmed
    minimum: 64
  # genai-prices still has this id at the price of an older model.
  - {models: [mistral-large-latest], source: litellm, status: unconfirmed, prices: [{input: 0.7, output: 2.1}]}
  # genai-prices matches only this model's dated id.
  - {models: [mistral-medium-3-1], source: prices, status: unconfirmed, prices: [{input: 0.4, output: 2}]}
