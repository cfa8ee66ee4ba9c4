"""The rules. Each reads requests and never sees syntax."""
