"""Errors whose message is written for the user."""


class UprightError(ValueError):
    """This one input cannot be oriented. The message gives the cause; the caller adds the name."""


class ModelFileError(ValueError):
    """The trained model cannot be used, so no input can be oriented with it."""
