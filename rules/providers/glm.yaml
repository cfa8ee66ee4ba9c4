title: Z.ai (GLM)
reference-model: glm-5.3
prefixes: [glm, zai, z-ai, zhipu, zhipuai]
hosts: [api.z.ai, open.bigmodel.cn]
family: [glm-*]
price-list: zai
sources:
  guide: {url: "https://docs.z.ai/guides/capabilities/cache", date: "2026-12-31"}
  prices: {url: "https://github.com/pydantic/genai-prices", date: "2026-12-31"}
facts:
  - {source: guide, status: confirmed, needs-marker: false, honours-markers: false}
  # The guide gives no minimum, block size or TTL.
  - {source: guide, status: unconfirmed, boundary: interval, ttl: 5m}
  - models: [glm-4.5, glm-4.5-air, glm-4.6, glm-4.7, glm-5, glm-5.1, glm-5.2, glm-5.3, glm-5.3-flash, glm-5.4,
             glm-4.6v, glm-4.7-flash, glm-5-turbo, glm-5v-turbo, glm-5.3-flashx]
    source: prices
    status: unconfirmed
    read: 0.2
