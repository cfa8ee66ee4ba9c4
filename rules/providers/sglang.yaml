title: SGLang
reference-model: self-hosted
prefixes: [sglang]
hosts: [sglang*, "*:30000"]
self-hosted: true
sources:
  project: {url: "https://github.com/sgl-project/sglang", date: "2026-12-31"}
facts:
  - source: project
    status: unconfirmed
    boundary: interval
    interval: 1
    needs-marker: false
    honours-markers: false
    ttl: 1h
    note: An entry lasts until its memory is needed. Hits are reported only with --enable-cache-report.
