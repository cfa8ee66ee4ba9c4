"""Measurements of `prefixlint record`. See docs/confirming.md."""
