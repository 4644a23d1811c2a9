"""Failures that a user can act on. Their messages are shown as they are."""


class ModelError(Exception):
    """A model could not be trained, loaded or run."""


class TooLittleData(ModelError):
    """The history holds too few annotations or gold tasks for the method."""


class MissingExtra(ModelError):
    """An optional part of the package is not installed."""


class UnreadableModel(ModelError):
    """A stored model is damaged, or was written by a later release."""


class DeviceUnavailable(ModelError):
    """CUDA was demanded and cannot be used."""
