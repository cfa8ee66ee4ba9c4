source: langsmith 0.18.4
checked: "2026-12-31"
packages: [langsmith]
wrappers: [langsmith.wrappers.wrap_anthropic, langsmith.wrappers.wrap_gemini, langsmith.wrappers.wrap_openai]
