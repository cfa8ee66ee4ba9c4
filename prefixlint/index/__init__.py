"""Facts about a whole project: its symbols, its calls, where values flow, and how often code runs."""
