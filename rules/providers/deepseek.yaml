title: DeepSeek
reference-model: deepseek-flash
prefixes: [deepseek]
hosts: [api.deepseek.com]
family: [deepseek-*]
price-list: deepseek
sources:
  guide: {url: "https://api-docs.deepseek.com/guides/kv_cache", date: "2026-12-31"}
  prices: {url: "https://github.com/pydantic/genai-prices", date: "2026-12-31"}
facts:
  - source: guide
    status: confirmed
    boundary: interval
    needs-marker: false
    honours-markers: false
    warms-up: true
    note: A shared prefix is stored once two requests have shown it, so hits start with the third.
  # Entries are said to last from hours to days.
  - {source: guide, status: unconfirmed, ttl: 2h}
  - {source: prices, status: unconfirmed, peak-hours: true}
  # The price list gives the V4 models today's peak hours on every day, and says in a note that this is wrong.
  - {models: [deepseek-v4-*], source: prices, status: unconfirmed, peak-hours: false}
  - {models: [deepseek-v4-*], source: prices, status: unconfirmed, since: "2026-08-17", peak-hours: true}
  - {source: prices, status: unconfirmed, since: "2026-08-23", peak-calendar: CN}
  - {models: [deepseek-flash, deepseek-v4-flash, deepseek-chat, deepseek-reasoner], source: prices, status: unconfirmed, read: 0.02}
  - {models: [deepseek-v4-pro], source: prices, status: unconfirmed, read: 0.033}
