"""Errors that a user can act on. Each message is one line that names the cause."""


class ImparseError(Exception):
    """The base of imparse's own errors."""

    exit_status = 1
    ends_run = False
    """Whether the rest of a batch would fail in the same way."""


class InputError(ImparseError):
    """One input cannot be parsed, or its result cannot be written. The rest of a batch goes on."""


class SettingsError(ImparseError):
    """An option or a preset is wrong, so nothing is run."""

    exit_status = 2


class ModelError(ImparseError):
    """A model that the settings call for cannot be had."""

    ends_run = True


class LibraryError(ImparseError):
    """A library that imparse needs is missing or broken."""

    ends_run = True


class NewerDocumentError(InputError):
    """A later release wrote the document, so this one must not replace it unasked."""
