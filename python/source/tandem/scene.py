"""What to simulate."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _convert, _native
from ._progress import ProgressOption, shown_as
from .errors import InputError, InputTypeError
from .parameter import Parameter, parse_parameters
from .simulation import Simulation

MeshArrays = tuple[ArrayLike, ArrayLike | None]


def scenes() -> list[str]:
    """The names of the built-in scenes."""
    return _native.scene_names()


def _parts(name: str, value: object, lengths: range, form: str) -> Sequence[Any]:
    if not isinstance(value, tuple | list) or len(value) not in lengths:
        raise InputTypeError(f"{name} must be a tuple {form}; give a file as input=")
    return value


class Scene:
    """A built-in scene, a scene file or an input file, with its parameters. It never changes, and can be pickled.

    Args:
        source: A name from `scenes()`, or the path of a scene file, a mesh or an edge list.
        mesh: The input as `(vertices, triangles)`, of shapes (n, 3) and (m, 3). With None for the triangles, it is a
            point cloud.
        edges: The input as `(sources, targets, weights)`, and perhaps then the delays in seconds. Ids are integers or
            text. One number may stand for all weights or delays.
        layout: What a scene file has under `[layout]`. It replaces the scene's whole layout.
        **params: Any key that `--set` takes, and `size`, `seed`, `until`, `steps`, `backend` and `input`. A dict stands
            for keys with dots, so `constants={"r": 2}` sets `constants.r`.

    Raises:
        InputError: A name, a value or an array is wrong. Most of a layout is checked only by `build`.
    """

    def __init__(
        self,
        source: _convert.PathLike,
        /,
        *,
        mesh: MeshArrays | None = None,
        edges: Sequence[ArrayLike] | None = None,
        layout: Mapping[str, Any] | None = None,
        **params: Any,
    ) -> None:
        if sum(given is not None for given in (mesh, edges, params.get("input"))) > 1:
            raise InputError("a scene has one input, so give only one of mesh, edges and input")
        # These are copies, so that a pickled scene is the same whatever becomes of the arguments.
        self._mesh = None
        if mesh is not None:
            vertices, triangles = _convert.mesh(*_parts("mesh", mesh, range(2, 3), "(vertices, triangles)"))
            self._mesh = (vertices.copy(), triangles)
        self._edges = None
        if edges is not None:
            sources, targets, *values = _parts("edges", edges, range(3, 5), "(sources, targets, weights)")
            first, second = _convert.ends(sources, targets)
            named = zip(("weights", "delays"), values, strict=False)
            columns = [np.array(_convert.each(name, value, len(first))) for name, value in named]
            self._edges = ((first.copy(), second.copy()), columns[0], columns[1] if columns[1:] else None)

        source = _convert.path("source", source)
        self._source = os.path.abspath(source) if os.path.splitext(source)[1] else source
        self._layout = None if layout is None else _convert.layout(layout)
        self._settings = list(_convert.settings(params))
        self._open()

    def _open(self) -> None:
        scene = _native.Scene(self._source)
        if self._mesh is not None:
            scene = scene.with_mesh(*self._mesh)
        if self._edges is not None:
            scene = scene.with_edges(*self._edges)
        if self._layout is not None:
            scene = scene.with_layout(self._layout)
        self._native = scene.with_all(self._settings)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_native"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The scene is opened when it is first used, since a pool hangs if its task cannot be unpickled.
        vars(self).update(state)

    def _opened(self) -> _native.Scene:
        if "_native" not in vars(self):
            self._open()
        return self._native

    def __repr__(self) -> str:
        return f"<tandem.Scene {self._opened().name()}{''.join(f' {key}={text}' for key, text in self._settings)}>"

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Each parameter's value, unit, range and meaning, by key."""
        return parse_parameters(self._opened().parameters())

    @property
    def layout(self) -> dict[str, Any]:
        """A copy of the layout, to edit and give to another scene."""
        return dict(json.loads(self._opened().layout()))

    def build(self, *, progress: ProgressOption = True) -> Simulation:
        """Read the input, and make a simulation at step 0. Each call gives a new one.

        Args:
            progress: As for `Simulation.run`.
        """
        with shown_as(progress):
            return Simulation(self._opened().build())
