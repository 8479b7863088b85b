"""The threads and the GPU that this process computes on, and closing them at exit."""

import atexit
import weakref
from typing import Protocol

from . import _convert, _native


class _Closable(Protocol):
    def close(self) -> None: ...


open_simulations: weakref.WeakSet[_Closable] = weakref.WeakSet()


def configure(*, threads: int | None = None, adapter: str | None = None) -> None:
    """Choose the machine for all operations, and for simulations that are built from now on.

    Args:
        threads: The threads of the parallel backend. By default there is one for each logical core.
        adapter: A part of the name of the GPU to use. By default it is the best.
    """
    _native.configure(
        None if threads is None else _convert.count("threads", threads),
        None if adapter is None else _convert.text("adapter", adapter),
    )


def threads() -> int:
    """The number of threads of the parallel backend."""
    return _native.threads()


def adapter() -> str | None:
    """The name of the GPU, which may be a software one, or None if there is none. This opens it."""
    return _native.adapter()


@atexit.register
def _shut_down() -> None:
    # A graphics driver may crash if it is unloaded while a thread still uses it.
    _native.stop_calls()
    for simulation in list(open_simulations):
        simulation.close()
    _native.shut_down()
