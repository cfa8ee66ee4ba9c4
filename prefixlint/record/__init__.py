"""`prefixlint record`: running the user's command so that its model requests are logged.

`startup/` is put on the command's PYTHONPATH, and loads `recorder/` into each Python process that it starts.
The other modules run in prefixlint's own process.
"""
