"""From the sums to sentences: why the cache misses, and what the figures leave out."""
