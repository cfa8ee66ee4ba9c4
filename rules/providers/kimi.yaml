title: Moonshot (Kimi)
reference-model: kimi-k3
prefixes: [kimi, moonshot, moonshotai]
hosts: [api.moonshot.ai, api.moonshot.cn, api.kimi.com, api.kimi.ai]
family: [kimi-*, moonshot-*]
price-list: moonshotai
sources:
  notice: {url: "https://forum.moonshot.ai/t/context-caching-upgrade-5-min-1-hour-ttl-options/613", date: "2026-12-31"}
  probe: {url: "https://github.com/Leechael/pi-provider-kimi-code/blob/main/docs/caching.md", date: "2026-12-31"}
  prices: {url: "https://github.com/pydantic/genai-prices", date: "2026-12-31"}
facts:
  - {source: notice, status: confirmed, needs-marker: false}
  - {source: probe, status: unconfirmed, boundary: interval, interval: 256, honours-markers: false, ttl: 5m}
  - {models: [kimi-k3], source: notice, status: confirmed, ttl: 5m, read: 0.1}
  - {models: [kimi-k3, kimi-k3.1-pro, kimi-k3.1-pro-highspeed, kimi-k3.2-flash], source: prices, status: unconfirmed, write: {5m: 1, 1h: 2}}
  - models: [kimi-k2, kimi-k2-0711-preview, kimi-k2-0905-preview, kimi-k2-thinking, kimi-k2-turbo-preview, kimi-k2.5,
             kimi-k2.6, kimi-k2.7-code, kimi-k2.7-code-highspeed]
    source: prices
    status: unconfirmed
    read: 0.2
