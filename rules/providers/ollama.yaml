title: Ollama
reference-model: self-hosted
prefixes: [ollama, ollama_chat]
hosts: [ollama*, "*:11434"]
self-hosted: true
sources:
  project: {url: "https://github.com/ollama/ollama", date: "2026-12-31"}
facts:
  - source: project
    status: unconfirmed
    boundary: interval
    interval: 1
    needs-marker: false
    honours-markers: false
    ttl: 5m
    note: Assumed from how other local servers work, and not checked against Ollama's own docs.
