"""Measurements of `prefixlint record`. See docs/recording.md and docs/performance.md."""
