title: OpenRouter
reference-model: openai/gpt-5.4
prefixes: [openrouter]
hosts: [openrouter.ai, "*.openrouter.ai"]
serves: [anthropic, openai, gemini, deepseek, qwen, kimi, glm, xai, mistral]
price-list: openrouter
price-prefixes: [anthropic/, openai/, google/, deepseek/, qwen/, moonshotai/, z-ai/, x-ai/, mistralai/]
sources:
  guide: {url: "https://openrouter.ai/docs/guides/best-practices/prompt-caching", date: "2026-12-31"}
facts:
  - {source: guide, status: unconfirmed, boundary: interval, needs-marker: false, honours-markers: false, ttl: 5m}
  # It turns either marker into the one that the model's maker takes.
  - {models: [claude-*], source: guide, status: confirmed, marker-keys: [cache_control, prompt_cache_breakpoint]}
  - models: ["gpt-5.[6-9]*", "gpt-[6-9]*"]
    source: guide
    status: confirmed
    marker-keys: [prompt_cache_breakpoint, cache_control]
  # Markers count only on the ids that the guide lists, and on no dated snapshot.
  - {models: [qwen*], source: guide, status: unconfirmed, honours-markers: false}
  - models: [qwen3-max, qwen-plus, qwen3.6-plus, qwen3-coder-plus, qwen3-coder-flash]
    except: ["*-[0-9][0-9]-[0-9][0-9]*"]
    source: guide
    status: confirmed
    boundary: breakpoint
    needs-marker: true
    honours-markers: true
    marker-keys: [cache_control]
  # Alibaba is only one of the hosts of this model, and the others cache unasked.
  - {models: [deepseek-v3.2], source: guide, status: confirmed, honours-markers: true}
  - models: [gemini-*]
    source: guide
    status: confirmed
    honours-markers: true
    marker-keys: [cache_control, prompt_cache_breakpoint]
    write-slots: 1
    note: Only the last marker counts, and a marked system message cannot have a changing end.
  # Before 2.5 there is no implicit cache, and OpenRouter makes a cache object at the marker.
  - {models: [gemini-2.0-flash], source: guide, status: unconfirmed, caches: true, needs-marker: true, boundary: breakpoint}
