"""Water, planets, fields on meshes, spiking networks and nuclei, on serial CPU, threaded CPU and GPU.

Build a `Scene` into a `Simulation`, and step that on a backend chosen for each call::

    sim = tandem.Scene("heat", size=20_000, shape="sphere").build()
    sim.step(100, backend="gpu")
    sim.run(until=2.0)
    u = sim.field("u")

`tandem.ops` has single operations on your own arrays. Every failure is a `tandem.Error`.
"""

from importlib.metadata import version

from . import ops
from ._machine import adapter, configure, threads
from ._progress import Progress
from .errors import (
    BackendUnavailableError,
    BlownUpError,
    Error,
    FileError,
    InputError,
    InputTypeError,
    TandemWarning,
    TooLargeError,
)
from .parameter import Parameter
from .picture import Picture
from .scene import Scene, scenes
from .simulation import Simulation, Spikes, resume

__version__ = version("tandem")

__all__ = [
    "BackendUnavailableError",
    "BlownUpError",
    "Error",
    "FileError",
    "InputError",
    "InputTypeError",
    "Parameter",
    "Picture",
    "Progress",
    "Scene",
    "Simulation",
    "Spikes",
    "TandemWarning",
    "TooLargeError",
    "adapter",
    "configure",
    "ops",
    "resume",
    "scenes",
    "threads",
]
