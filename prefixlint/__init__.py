"""Finds code that silently breaks LLM prompt caching."""

__version__ = "0.1.0"
