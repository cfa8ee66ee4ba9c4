"""The corpus of real applications and faults, and the command that scores prefixlint on it."""
