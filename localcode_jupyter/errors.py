"""Faults that a user can act on. Each message names the cause and the cure, and needs no traceback."""


class LocalCodeError(Exception):
    """The root of the tree."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, and still fails the cell.
        return [str(self)]


class SettingError(LocalCodeError):
    """A setting, flag or command was given a value that it cannot take."""


class StoreError(LocalCodeError):
    """A project's state could not be read or written."""


class ModelError(LocalCodeError):
    """A model could not be fetched, loaded or asked."""


class ContextOverflow(ModelError):
    """The request does not fit the model's window."""


class ToolError(LocalCodeError):
    """A tool call failed. The message goes back to the model, which may try another way."""


class NobodyToAsk(LocalCodeError):
    """Something needed a yes where no one can give it."""


class TurnFailed(LocalCodeError):
    """The agent gave up: it went in circles, or ran out of steps or room."""


class Stopped(LocalCodeError):
    """The user ended the turn. Its cell fails, so that the cells queued behind it do not run."""
