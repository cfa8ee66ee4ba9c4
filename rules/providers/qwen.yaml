title: Alibaba Model Studio (Qwen)
reference-model: qwen-plus
prefixes: [qwen, dashscope, alibaba]
hosts: ["*dashscope*.aliyuncs.com", "*.maas.aliyuncs.com"]
family: [qwen*, qwq-*]
sources:
  guide: {url: "https://www.alibabacloud.com/help/en/model-studio/context-cache", date: "2026-10-11"}
  qwen4: {url: "https://www.alibabacloud.com/help/en/model-studio/explicit-cache-qwen4", date: "2026-11-16"}
  litellm: {url: "https://github.com/BerriAI/litellm", date: "2026-12-31"}
facts:
  - source: guide
    status: confirmed
    boundary: interval
    needs-marker: false
    honours-markers: true
    markers-only: true
    look-back: 21
    write-slots: 4
    minimum: 1024
    ttl: 5m
    read: 0.2
    marked: {write: 1.25, read: 0.1}
    note: A request with a marker (up to four) uses the explicit cache alone, where a hit ends only at a marker.
  - models: [qwen4*]
    source: qwen4
    status: confirmed
    marker-keys: [cache_control, prompt_cache_breakpoint]
    marker-ttls: [5m, 1h]
  - models: [qwen4-max]
    source: litellm
    status: unconfirmed
    read: 0.05
    write: {5m: 1, 1h: 2}
    marked: {write: 1.25, read: 0.05}
    prices: [{input: 1.5, output: 4.5}]
  - {models: [qwen3.8-max], source: litellm, status: unconfirmed, prices: [{input: 2, read: 0.25, output: 6}]}
  - {models: [qwen3.8-flash], source: litellm, status: unconfirmed, prices: [{input: 0.15, read: 0.016, output: 0.47}]}
  - {models: [qwen3.7-max], source: litellm, status: unconfirmed, prices: [{input: 2.5, output: 7.5}]}
  - {models: [qwen3.5-flash], source: litellm, status: unconfirmed, prices: [{input: 0.1, output: 0.4}]}
  - {models: [qwen-max], source: litellm, status: unconfirmed, prices: [{input: 1.6, output: 6.4}]}
  - {models: [qwen-turbo], source: litellm, status: unconfirmed, prices: [{input: 0.05, output: 0.2}]}
  - models: [qwen-plus]
    source: litellm
    status: unconfirmed
    prices:
      - {input: 0.4, output: 1.2}
      - {above: 256000, input: 1.2, output: 3.6}
  - models: [qwen-flash]
    source: litellm
    status: unconfirmed
    prices:
      - {input: 0.05, output: 0.4}
      - {above: 256000, input: 0.25, output: 2}
  - models: [qwen3.7-plus]
    source: litellm
    status: unconfirmed
    prices:
      - {input: 0.4, output: 1.6}
      - {above: 256000, input: 1.2, output: 4.8}
  - models: [qwen3.7-flash]
    source: litellm
    status: unconfirmed
    prices:
      - {input: 0.03, output: 0.13}
      - {above: 32000, input: 0.1, output: 0.4}
      - {above: 256000, input: 0.2, output: 0.8}
  - models: [qwen3.6-plus]
    source: litellm
    status: unconfirmed
    prices:
      - {input: 0.5, output: 3}
      - {above: 256000, input: 2, output: 6}
  - models: [qwen3.6-flash]
    source: litellm
    status: unconfirmed
    prices:
      - {input: 0.25, output: 1.5}
      - {above: 256000, input: 1, output: 4}
  - models: [qwen3.5-plus]
    source: litellm
    status: unconfirmed
    prices:
      - {input: 0.4, output: 2.4}
      - {above: 256000, input: 0.5, output: 3}
  - models: [qwen3-max]
    source: litellm
    status: unconfirmed
    prices:
      - {input: 1.2, output: 6}
      - {above: 32000, input: 2.4, output: 12}
      - {above: 128000, input: 3, output: 15}
  - models: [qwen3-coder-plus]
    source: litellm
    status: unconfirmed
    prices:
      - {input: 1, output: 5}
      - {above: 32000, input: 1.8, output: 9}
      - {above: 128000, input: 3, output: 15}
      - {above: 256000, input: 6, output: 60}
  - models: [qwen3-coder-flash]
    source: litellm
    status: unconfirmed
    prices:
      - {input: 0.3, output: 1.5}
      - {above: 32000, input: 0.5, output: 2.5}
      - {above: 128000, input: 0.8, output: 4}
      - {above: 256000, input: 1.6, output: 9.6}
  - models: [qwen3-vl-plus]
    source: litellm
    status: unconfirmed
    prices:
      - {input: 0.2, output: 1.6}
      - {above: 32000, input: 0.3, output: 2.4}
      - {above: 128000, input: 0.6, output: 4.8}
