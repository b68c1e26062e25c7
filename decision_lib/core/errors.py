"""The failures that are not faults of the program."""


class InputError(ValueError):
    """The spec, a table or a stored file cannot be used. The message names the place, the value and the mend."""


class NewerFormat(InputError):
    """A stored file is sound, but was written by a later version."""


class TransientReadError(OSError):
    """A source could not be reached just now; trying again may work."""
