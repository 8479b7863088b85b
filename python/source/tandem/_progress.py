"""Showing how far a long call has got. The native module calls `report` and `finish`."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .errors import InputTypeError

QUIET_SECONDS = 2.0
REDRAW_SECONDS = 0.25
MAX_LOG_SECONDS = 60.0
BAR_WIDTH = 24


class Progress(NamedTuple):
    """How far a long call has got."""

    stage: str
    """What is being done, such as "Stepping"."""
    fraction: float | None
    """The fraction of the stage that is done, where that is known."""
    elapsed: float
    """The wall seconds since the call began."""


ProgressOption = bool | Callable[[Progress], object]


class _Display(threading.local):
    option: ProgressOption = True
    next_seconds = QUIET_SECONDS
    drawn_width = 0


_display = _Display()


@contextmanager
def shown_as(option: ProgressOption) -> Iterator[None]:
    """Show this thread's progress on stderr, hide it, or pass it to a function."""
    if not (isinstance(option, bool) or callable(option)):
        raise InputTypeError(f"progress must be True, False or a function, but is {option!r}")
    previous, _display.option = _display.option, option
    try:
        yield
    finally:
        _display.option = previous


def _describe(progress: Progress) -> str:
    if progress.fraction is None:
        return f"tandem: {progress.stage}, {progress.elapsed:.0f} s"
    bar = "#" * round(BAR_WIDTH * progress.fraction)
    return f"tandem: {progress.stage} [{bar:<{BAR_WIDTH}}] {progress.fraction:.0%}, {progress.elapsed:.0f} s"


def report(stage: str, fraction: float | None, elapsed: float) -> None:
    """Redraw the line on a terminal or in a notebook, or else add a line to the log now and then."""
    progress = Progress(stage, fraction, elapsed)
    if callable(_display.option):
        _display.option(progress)
        return
    if not _display.option or elapsed < _display.next_seconds or sys.stderr is None:
        return

    line = _describe(progress)
    if sys.stderr.isatty() or "ipykernel" in sys.modules:
        print("\r" + line.ljust(_display.drawn_width), end="", file=sys.stderr, flush=True)
        _display.drawn_width = max(_display.drawn_width, len(line))
        _display.next_seconds = elapsed + REDRAW_SECONDS
    else:
        print(line, file=sys.stderr, flush=True)
        _display.next_seconds = elapsed + min(elapsed, MAX_LOG_SECONDS)


def finish() -> None:
    """Erase the line of a call that has ended."""
    if _display.drawn_width:
        print("\r" + " " * _display.drawn_width + "\r", end="", file=sys.stderr, flush=True)
    _display.drawn_width = 0
    _display.next_seconds = QUIET_SECONDS
