"""Prices, and what a prompt or a break costs."""
