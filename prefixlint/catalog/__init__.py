"""The facts in `rules/`, validated."""
