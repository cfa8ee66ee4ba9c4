source: zai-sdk 0.2.3, zhipuai 2.1.5.20250825
checked: "2026-12-31"
packages: [zai, zhipuai]
clients:
  - names: [zai.ZaiClient, zai.ZhipuAiClient, zhipuai.ZhipuAI]
    platform: glm
calls:
  - methods: [chat.completions.create]
    platform: glm
    tools: [tools]
    schema: [response_format]
    messages: [messages]
