title: Ollama
reference-model: self-hosted
prefixes: [ollama, ollama_chat]
hosts: [ollama*, "*:11434"]
self-hosted: true
sources:
  project: {url: "https://github.com/ollama/ollama", date: "2026-12-31"}
facts:
  # Assumed from how other local servers work: no statement by the project was checked.
  - source: project
    status: unconfirmed
    boundary: interval
    interval: 1
    needs-marker: false
    honours-markers: false
    ttl: 5m
    note: A prefix can be reused only while the model stays loaded.
