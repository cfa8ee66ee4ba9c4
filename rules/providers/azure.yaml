title: Azure OpenAI
reference-model: gpt-5.4
prefixes: [azure, azure_ai, azure_openai, azure-responses]
hosts: ["*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com", "*.openai.azure.us"]
serves: [openai, anthropic]
price-list: azure
sources:
  guide:
    url: https://github.com/MicrosoftDocs/azure-ai-docs/blob/main/articles/foundry/openai/includes/how-to-prompt-caching-content.md
    date: "2026-05-13"
  learn: {url: "https://learn.microsoft.com/en-us/azure/foundry/openai/how-to/prompt-caching", date: "2026-12-31"}
facts:
  - source: guide
    status: confirmed
    order: [tools, schema, system, messages]
    boundary: interval
    needs-marker: false
    honours-markers: false
    minimum: 1024
    interval: 128
    ttl: 5m
  - {models: [gpt-4*, "o[134]*", gpt-5*], except: ["gpt-5.[6-9]*"], source: guide, status: confirmed, minimum: 1024, interval: 128}
  - {models: [gpt-4*, "o[134]*", gpt-5*], except: ["gpt-5.[5-9]*"], source: guide, status: confirmed, ttl: 5m}
  - {models: ["gpt-5.[6-9]*", "gpt-[6-9]*"], source: learn, status: unconfirmed, honours-markers: true}
