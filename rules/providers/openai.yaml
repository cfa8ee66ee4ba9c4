title: OpenAI
# The newest model whose hits end every 128 tokens. Assuming a later one would fault layouts that most models cache.
reference-model: gpt-5.4
prefixes: [openai, openai-chat, openai-responses, gateway/chat, gateway/responses]
hosts: [api.openai.com, "*.api.openai.com"]
family: [gpt-*, chatgpt-*, codex-*, "o[1-9]", "o[1-9]-*", "ft:*", computer-use-*]
compatible-servers: true
closed-models: true
price-list: openai
sources:
  guide: {url: "https://developers.openai.com/api/docs/guides/prompt-caching", date: "2026-12-31"}
  prices: {url: "https://github.com/pydantic/genai-prices", date: "2026-12-31"}
  litellm: {url: "https://github.com/BerriAI/litellm", date: "2027-01-02"}
  tiktoken: {url: "https://github.com/openai/tiktoken", date: "2026-12-31"}
facts:
  - source: guide
    status: confirmed
    order: [tools, schema, system, messages]
    boundary: interval
    needs-marker: false
    honours-markers: false
    resets: {parallel_tool_calls: tools, output_format: tools, effort: tools, verbosity: tools, service_tier: tools,
             cache_key: tools}
    tool-restriction: "`allowed_tools` in `tool_choice`"
    # An entry in memory lasts for 5 to 10 idle minutes.
    ttl: 5m
    write: {5m: 1}
  - {source: guide, status: unconfirmed, rejected-markers: [prompt_cache_breakpoint]}
  # The guide says that both vary with the model and the request. These are the figures that Azure states.
  - {source: guide, status: unconfirmed, minimum: 1024, interval: 128}
  - {source: tiktoken, status: unconfirmed, ratio: {low: 1, typical: 1, high: 1}}
  - {models: [gpt-4o*, gpt-4.1*, gpt-5*, "o[134]*"], source: tiktoken, status: confirmed, ratio: {low: 1, typical: 1, high: 1}}
  - {models: [gpt-4o, gpt-4o-mini, o1, o1-mini, o1-preview, o3-mini], source: prices, status: unconfirmed, read: 0.5}
  - models: [gpt-4.1, gpt-4.1-mini, gpt-4.1-nano, o3, o3-deep-research, o4-mini, o4-mini-deep-research, codex-mini]
    source: prices
    status: unconfirmed
    read: 0.25
  - models: [gpt-5, gpt-5-mini, gpt-5-nano, gpt-5-chat, gpt-5-codex, gpt-5.1, gpt-5.1-chat, gpt-5.1-codex,
             gpt-5.1-codex-max, gpt-5.1-codex-mini, gpt-5.2, gpt-5.2-chat, gpt-5.2-codex, gpt-5.3, gpt-5.3-chat,
             gpt-5.3-codex, gpt-5.4, gpt-5.4-mini, gpt-5.4-nano, gpt-5.5, gpt-rosalind-research]
    source: prices
    status: unconfirmed
    read: 0.1
  - models: [gpt-3.5-turbo, gpt-3.5-turbo-16k, gpt-4, gpt-4-32k, gpt-4-turbo, chatgpt-4o-latest, o1-pro, o3-pro,
             gpt-4o-2024-05-13, gpt-5-pro, gpt-5.2-pro, gpt-5.4-pro, gpt-5.5-pro, gpt-4-vision-preview,
             computer-use-preview]
    source: prices
    status: unconfirmed
    read: 1
    note: No discount for cached input is listed.
  - models: [gpt-4.1, gpt-5, gpt-5-codex, gpt-5.1, gpt-5.1-chat, gpt-5.1-codex, gpt-5.1-codex-max, gpt-5.1-codex-mini,
             gpt-5.2, gpt-5.4, gpt-5.5, gpt-5.5-pro]
    source: guide
    status: unconfirmed
    ttl: 30m
    write: {5m: 1, 30m: 1}
    note: Extended retention keeps an entry for 24 hours at most, and typically for about 30 minutes.
  - {models: [gpt-5.5, gpt-5.5-pro], source: guide, status: confirmed, interval: 2048, write: {30m: 1}}
  - models: [gpt-5.6, gpt-5.6-sol, gpt-5.6-terra, gpt-5.6-luna, gpt-5.6-cyber, gpt-6-astra, gpt-6-sol, gpt-6-luna,
             gpt-6-cyber, gpt-6.1-sol, gpt-6.1-terra, gpt-6.2-astra, gpt-6.2-sol, gpt-6.2-cyber, gpt-6.3-astra,
             gpt-6-rosalind, gpt-6.2-astra-law, gpt-6.3-astra-law, gpt-6-astra-healthcare, gpt-6-luna-healthcare,
             gpt-6.1-sol-healthcare, gpt-6.1-terra-healthcare, gpt-6.2-astra-healthcare, gpt-6.2-sol-healthcare,
             gpt-6.3-astra-healthcare, gpt-daybreak-blue-latest, gpt-daybreak-red-latest,
             "gpt-5.[6-9]*", "gpt-[6-9]*"]
    source: guide
    status: confirmed
    boundary: message
    honours-markers: true
    marker-keys: [prompt_cache_breakpoint]
    rejected-markers: []
    marker-ttls: [30m, 12h]
    # The automatic entry's own place, and 20 before it.
    look-back: 21
    write-slots: 4
    minimum: 1024
    ttl: 30m
    write: {30m: 1.25, 12h: 2.5}
    read: 0.1
    note: Writes are charged with no marker too. Of more than four markers, only the latest are written.
  - {models: [gpt-6.1-sol, gpt-6.1-terra], source: guide, status: confirmed, read: 0.05}
  - {models: ["gpt-6.[23]-*", gpt-6.1-*-healthcare], source: prices, status: unconfirmed, read: 0.05}
  # These two name whichever model is current, and genai-prices has neither.
  - models: [gpt-daybreak-blue-latest]
    source: litellm
    status: unconfirmed
    prices: [{input: 5, output: 30}, {above: 272000, input: 10, output: 45}]
  - models: [gpt-daybreak-red-latest]
    source: litellm
    status: unconfirmed
    prices: [{input: 12.5, output: 75}, {above: 272000, input: 25, output: 112.5}]
aliases:
  gpt-3.5-turbo: [gpt-35-turbo]
  gpt-3.5-turbo-16k: [gpt-35-turbo-16k]
  gpt-4-turbo: [gpt-4-1106-preview, gpt-4-0125-preview]
