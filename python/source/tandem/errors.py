"""What Tandem raises, and warns with."""

import sys
import warnings
from collections.abc import Iterable


class Error(Exception):
    """The base of every failure. The message names the cause."""


class InputError(Error, ValueError):
    """A name, a value, an array or a file's contents are wrong."""


class InputTypeError(InputError, TypeError):
    """An argument is of a type that cannot stand for what is wanted."""


class BackendUnavailableError(Error, RuntimeError):
    """The backend cannot do this work on this machine, or failed while it did. Another may work."""


class TooLargeError(Error, MemoryError):
    """The work needs more memory than there is, or is past a stated limit."""


class BlownUpError(Error, ArithmeticError):
    """The simulation has diverged. It stands at its last good state, and can go on."""


class FileError(Error, OSError):
    """A file is missing, or could not be read or written."""


class TandemWarning(UserWarning):
    """Something to know about a result, such as a repair to its input."""


def warn_all(messages: Iterable[str]) -> None:
    """Warn with each message, at the nearest line that is outside this package."""
    for message in messages:
        frame = sys._getframe()
        level = 1
        while frame.f_back and frame.f_globals.get("__package__") == __package__:
            frame = frame.f_back
            level += 1
        warnings.warn(message, TandemWarning, stacklevel=level)
