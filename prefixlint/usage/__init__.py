"""From usage logs to a bill, a hit rate and their causes. `summary` is the way in."""
