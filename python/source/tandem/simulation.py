"""A built scene: stepping it, reading it and saving it."""

import json
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _convert, _machine, _native
from ._progress import ProgressOption, shown_as
from .errors import BackendUnavailableError, InputError, InputTypeError, warn_all
from .parameter import Parameter, parse_parameters
from .picture import Picture, view_as_json

T = TypeVar("T")


class Spikes(NamedTuple):
    """Every spike of a network, in order of time. The three arrays are equally long."""

    neurons: NDArray[np.int64]
    """Each spike's neuron, as an index into the fields and into `Simulation.ids()`."""
    times: NDArray[np.float64]
    """Each spike's time in seconds."""
    trials: NDArray[np.int64]
    """Each spike's trial, counted from 0."""


def _ids(texts: ArrayLike) -> NDArray[Any]:
    """Ids as 64-bit integers if every one prints as such, and otherwise as text."""
    ids = np.asarray(texts)
    try:
        integers = ids.astype(np.int64)
    except (ValueError, OverflowError):
        return ids
    return integers if np.array_equal(integers.astype(ids.dtype), ids) else ids


def _columns(columns: list[tuple[str, Any]]) -> dict[str, NDArray[Any]]:
    return {name: _ids(values) if name == "id" else np.asarray(values) for name, values in columns}


def _metric(value: Any) -> Any:
    is_numbers = isinstance(value, list) and all(isinstance(item, int | float) for item in value)
    return np.array(value) if is_numbers else value


def resume(path: _convert.PathLike, *, progress: ProgressOption = True) -> "Simulation":
    """Continue a checkpoint, or the folder of an export, from any machine and any backend."""
    with shown_as(progress):
        return Simulation(_native.Simulation.resume(_convert.path("path", path)))


class Simulation:
    """A scene with its state, from `Scene.build` or `resume`.

    Its methods release the GIL. Threads that share one take turns. A `with` block closes it.
    """

    def __init__(self, native: _native.Simulation) -> None:
        if not isinstance(native, _native.Simulation):
            raise InputTypeError("a Simulation comes from Scene(...).build() or from resume(...)")
        self._native = native
        _machine.open_simulations.add(self)
        warn_all(native.take_warnings())

    def _warn(self) -> None:
        warn_all(self._native.take_warnings())

    def _with_warnings(self, result: T) -> T:
        self._warn()
        return result

    def close(self) -> None:
        """Free the memory now, rather than when the simulation is collected."""
        self._native.close()

    def __enter__(self) -> "Simulation":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise InputTypeError("a simulation cannot be pickled; send its Scene, its arrays or a checkpoint instead")

    def __repr__(self) -> str:
        try:
            name, steps, time, backend, _ = self._native.status()
        except InputError as error:
            return f"<tandem.Simulation: {error}>"
        return f"<tandem.Simulation {name} at step {steps}, t = {time:g}, on {backend}>"

    def _repr_png_(self) -> bytes | None:
        try:
            return self.show().png
        except BackendUnavailableError:
            return None

    # Stepping.

    def step(self, steps: int = 1, backend: str | None = None, *, progress: ProgressOption = True) -> None:
        """Take so many steps more. The other arguments are those of `run`."""
        self.run(steps=_convert.count("steps", steps), backend=backend, progress=progress)

    def run(
        self,
        until: float | None = None,
        backend: str | None = None,
        *,
        steps: int | None = None,
        progress: ProgressOption = True,
    ) -> None:
        """Step to a simulated time, or else to the scene's own end. A solver also stops once it has converged.

        Ctrl-C raises KeyboardInterrupt, and the simulation keeps the steps that it has taken.

        Args:
            until: The simulated time to stop at, counted from the run's start.
            backend: "serial", "parallel" or "gpu"; or "auto" or "rules" to let Tandem choose. The state moves there
                first. By default it is the scene's own, which is "auto" unless the scene names another.
            steps: The most steps to take in this call.
            progress: Whether a call that lasts over two seconds shows its progress on stderr. A function is called
                with a `Progress` many times a second instead, and stops the call if it raises.

        Raises:
            BackendUnavailableError: The named backend cannot run this scene here.
            BlownUpError: The simulation has diverged, and has gone back to its last good state.
        """
        with shown_as(progress):
            self._native.run(
                None if backend is None else _convert.text("backend", backend),
                None if steps is None else _convert.count("steps", steps),
                None if until is None else _convert.number("until", until),
            )
        self._warn()

    def set(self, **params: Any) -> None:
        """Change live parameters from the next step on. If one fails, none is changed. Keys are as for `Scene`."""
        self._native.set(list(_convert.settings(params)))

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Each parameter with its present value, by key."""
        return parse_parameters(self._native.parameters())

    @property
    def steps(self) -> int:
        """The steps taken so far."""
        return self._native.status()[1]

    @property
    def time(self) -> float:
        """Simulated seconds so far, or the scene's own units where it has no seconds."""
        return self._native.status()[2]

    @property
    def backend(self) -> str:
        """The backend that holds the state: "serial", "parallel" or "gpu"."""
        return self._native.status()[3]

    @property
    def is_solved(self) -> bool:
        """Whether a solver has converged, or a one-shot problem such as `geodesic` has taken its step."""
        return self._native.status()[4]

    # Reading.

    @property
    def metrics(self) -> dict[str, Any]:
        """The figures that `tandem run` reports. A list of numbers is an array, and a figure with no value is None."""
        metrics = self._with_warnings(json.loads(self._native.metrics()))
        return {name: _metric(value) for name, value in metrics.items()}

    def summary(self) -> dict[str, Any]:
        """All that `tandem run --json` prints, such as `state_hash`, `wall_s` and the reason for the backend."""
        return dict(self._with_warnings(json.loads(self._native.summary())))

    @property
    def fields(self) -> list[str]:
        """The names that `field` takes."""
        fields, vectors = self._native.names()
        return list(dict.fromkeys(fields + vectors))

    def _is_vector(self, name: str) -> bool:
        fields, vectors = self._native.names()
        return _convert.text("name", name) in vectors and name not in fields

    def field(self, name: str) -> NDArray[np.floating[Any]]:
        """A copy of a field: shape (n,) with a value for each element, or (n, 3) for water's `velocity`.

        The elements are the rows of `state.csv`: particles, neurons, or the input's own vertices in its order.
        """
        return self.vectors(name) if self._is_vector(name) else self._with_warnings(self._native.field(name))

    def vectors(self, name: str) -> NDArray[np.float32]:
        """The vectors of a field, of shape (n, 3). For `hodge`, `field` gives only their lengths."""
        return self._with_warnings(self._native.vectors(_convert.text("name", name))).reshape(-1, 3)

    def set_field(self, name: str, values: ArrayLike) -> None:
        """Overwrite a field with an array of the shape that `field` gives, or with one number. The run goes on from it.

        A mesh's species, water's `velocity`, a network's `voltage` and the planets' `temperature` can be written.
        """
        array = _convert.floats(_convert.text("name", name), values)
        shape = self.field(name).shape
        _convert.check_shape(name, array, array.shape in (shape, ()), f"{shape} or be one number")
        self._native.set_field(name, np.ascontiguousarray(np.broadcast_to(array, shape)).ravel())
        self._warn()

    def positions(self) -> NDArray[np.float64]:
        """Each element's position, of shape (n, 3), in the units and axes of the scene or of its input."""
        return self._native.positions().reshape(-1, 3)

    def triangles(self) -> NDArray[np.int64]:
        """The triangles over the elements of a built-in shape or an unrefined mesh, of shape (m, 3)."""
        return self._native.triangles().astype(np.int64).reshape(-1, 3)

    def ids(self) -> NDArray[Any] | None:
        """What the input calls each element, such as a neuron's id: integers if all are, or else text, or None."""
        ids = self._native.ids()
        return None if ids is None else _ids(ids)

    def series(self) -> dict[str, NDArray[np.float64]]:
        """Every sample so far of each quantity that is sampled against time, and `time` itself."""
        return _columns(self._with_warnings(self._native.series()))

    def record_spikes(self) -> None:
        """Keep every spike from now on, which slows the steps a little. Call it before stepping to save a replay."""
        self._native.record_spikes()

    def spikes(self) -> Spikes:
        """Every spike since the network was built or resumed.

        Unless `record_spikes` came first, the first call takes the steps so far again, which gives the same spikes.
        """
        neurons, times, trials = self._with_warnings(self._native.spikes())
        return Spikes(neurons.astype(np.int64), times, trials.astype(np.int64))

    def table(self, name: str) -> dict[str, NDArray[Any]]:
        """The columns of a table that `export` writes, such as "state", "rates" or "modes"."""
        return _columns(self._with_warnings(self._native.table(_convert.text("name", name))))

    def compare(self, steps: int | None = None, *, progress: ProgressOption = True) -> dict[str, Any]:
        """Step a copy of the present state on every backend, and give what `tandem compare --json` prints."""
        with shown_as(progress):
            return dict(json.loads(self._native.compare(None if steps is None else _convert.count("steps", steps))))

    # Saving and drawing.

    def checkpoint(self, path: _convert.PathLike) -> None:
        """Save the state as a `.tandem` file, which `resume`, `tandem run` and the window continue."""
        self._native.save_checkpoint(_convert.path("path", path))

    def export(self, folder: _convert.PathLike, *, overwrite: bool = False) -> None:
        """Write all that `tandem run --out` does. Earlier results move to `earlier/N`, unless they are overwritten."""
        self._native.export(_convert.path("folder", folder), bool(overwrite))
        self._warn()

    def picture(
        self,
        width: int = 960,
        height: int = 540,
        *,
        field: str | None = None,
        range: tuple[float, float] | None = None,
        yaw: float | None = None,
        pitch: float | None = None,
        zoom: float | None = None,
        light: bool = False,
    ) -> NDArray[np.uint8]:
        """Draw the present step, as sRGB pixels of shape (height, width, 3). Whatever is None is the scene's own.

        Args:
            width: In pixels.
            height: In pixels.
            field: The field to colour by, or "natural" for the thing itself.
            range: The field's values at the ends of the colour map.
            yaw: The camera's angle about the vertical, in degrees.
            pitch: The camera's angle above the horizon, in degrees.
            zoom: How many times nearer the camera is than where the whole scene just fits.
            light: Whether the stage is light, for print.

        Raises:
            BackendUnavailableError: There is no adapter to draw with. A software one will do, and no display is needed.
        """
        view = view_as_json(width, height, field, range, yaw, pitch, zoom, light)
        return self._native.picture(view, False)[0].reshape(int(height), int(width), 3)

    def show(
        self,
        width: int = 960,
        height: int = 540,
        *,
        field: str | None = None,
        range: tuple[float, float] | None = None,
        yaw: float | None = None,
        pitch: float | None = None,
        zoom: float | None = None,
        light: bool = False,
    ) -> Picture:
        """Draw as `picture` does, for a notebook to show with a legend. The result's `png` is a file's contents."""
        _, png, legend = self._native.picture(view_as_json(width, height, field, range, yaw, pitch, zoom, light), True)
        return Picture(png, legend)
