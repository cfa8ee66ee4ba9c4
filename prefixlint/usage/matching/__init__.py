"""`check --usage`: which rebuilt request sent each logged one, and which of its pieces changed."""
