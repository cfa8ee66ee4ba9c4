title: vLLM
reference-model: self-hosted
prefixes: [vllm, hosted_vllm]
hosts: [vllm*]
self-hosted: true
sources:
  config: {url: "https://github.com/vllm-project/vllm/blob/main/vllm/config/cache.py", date: "2026-12-31"}
  blocks: {url: "https://github.com/vllm-project/vllm/issues/40696", date: "2026-12-31"}
facts:
  - {source: config, status: confirmed, needs-marker: false, honours-markers: false}
  - source: blocks
    status: unconfirmed
    boundary: interval
    interval: 16
    minimum: 16
    ttl: 1h
    note: Hybrid models have blocks of 528 tokens or more. An entry lasts until its memory is needed.
