"""`.prefixlint_cache/`: the folder, and results that depend on nothing but their key."""
