"""The one error that users see."""


class UserError(Exception):
    """A wrong call, bad config or unusable input: printed as one line, with exit status 2."""
