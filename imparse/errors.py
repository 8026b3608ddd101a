"""Errors that a user can act on. Each message is one line that names the cause."""


class ImparseError(Exception):
    """The base of imparse's own errors."""

    exit_status = 1


class InputError(ImparseError):
    """One input cannot be parsed, or its result cannot be written. The rest of a batch goes on."""


class SettingsError(ImparseError):
    """An option or a preset is wrong, so nothing is run."""

    exit_status = 2
