"""From the values that the interpreter computes to `Request`s."""
