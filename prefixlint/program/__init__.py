"""The code under analysis: its files, names and definitions, lowered to a small form of our own."""
