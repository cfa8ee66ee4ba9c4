"""Logged request bodies: grouping them by prompt, and finding where they differ."""
