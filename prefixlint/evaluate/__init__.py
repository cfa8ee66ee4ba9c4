"""Rebuilds requests from source, without running it."""
