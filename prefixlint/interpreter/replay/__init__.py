"""The history test: one function is replayed on a model conversation, turn after turn.

The rest of the interpreter is lazy and keeps every path, which suits one request and is far too slow for 150
messages on eight turns. Here the same IR is evaluated eagerly on one path, with plain lists and strings.
Names, methods and limits from outside the function still come from the lazy interpreter. Nothing is imported
or executed: the only operations are those of `operations` and `library`.
"""
