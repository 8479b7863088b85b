"""From what users pass to what the native module takes. Every error names the argument."""

import json
import math
import numbers
import os
import reprlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError, InputTypeError

Floats = NDArray[np.float64]
Indices = NDArray[np.uint32]
PathLike = str | os.PathLike[str]

MAX_COUNT = 2**53


def _plain(value: Any) -> Any:
    """A NumPy scalar as the Python value that prints the same."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.floating):
        return float(str(value))
    return value.item() if isinstance(value, np.generic) else value


def text(name: str, value: object) -> str:
    """Text."""
    if not isinstance(value, str):
        raise InputTypeError(f"{name} must be a string, but is {value!r}")
    return value


def path(name: str, value: object) -> str:
    """A path, with `~` expanded."""
    if not isinstance(value, str | os.PathLike):
        raise InputTypeError(f"{name} must be a string or a path, but is of type {type(value).__name__}")
    return os.path.expanduser(os.fsdecode(value))


def number(name: str, value: object) -> float:
    """One finite number."""
    value = _plain(value)
    if not isinstance(value, numbers.Real) or isinstance(value, bool):
        raise InputTypeError(f"{name} must be one number, but is {reprlib.repr(value)}")
    if not math.isfinite(value):
        raise InputError(f"{name} is {'NaN' if math.isnan(value) else value}, but must be finite")
    return float(value)


def count(name: str, value: object) -> int:
    """One whole number that is not negative."""
    real = number(name, value)
    if not (real.is_integer() and real >= 0):
        raise InputError(f"{name} must be a whole number that is not negative, but is {value}")
    if real > MAX_COUNT:
        raise InputError(f"{name} is {value}, but must be at most 2**53")
    return int(real)


def _array(name: str, value: ArrayLike) -> NDArray[Any]:
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked values; fill them or leave them out")
    try:
        return np.asarray(value)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array of one shape: {error}") from None


def floats(name: str, value: ArrayLike) -> Floats:
    """A contiguous array of 64-bit floats, of any shape."""
    array = _array(name, value)
    if hasattr(value, "toarray"):
        raise InputTypeError(f"{name} is a sparse matrix; its toarray() gives a dense one")
    if array.dtype.kind == "O":
        for place, item in np.ndenumerate(array):
            if not isinstance(item, numbers.Real):
                raise InputTypeError(f"{name}{list(place) or ''} is {reprlib.repr(item)}, but must be a real number")
    elif array.dtype.kind not in "biuf":
        raise InputTypeError(f"{name} must hold real numbers, but has dtype {array.dtype}")
    return np.require(array, np.float64, ["C", "A"])


def check_shape(name: str, array: NDArray[Any], is_right: bool, wanted: str) -> None:
    """Fail with the array's shape, unless that is right."""
    if not is_right:
        raise InputError(f"{name} must have shape {wanted}, but has shape {array.shape}")


def points(name: str, value: ArrayLike) -> Floats:
    """An array of shape (n, 3)."""
    array = floats(name, value)
    check_shape(name, array, array.shape[1:] == (3,), "(n, 3)")
    return array


def each(name: str, value: ArrayLike, length: int) -> Floats:
    """A value for each of so many items. One number stands for all."""
    array = floats(name, value)
    check_shape(name, array, array.shape in ((), (length,), (length, 1)), f"({length},) or be one number")
    return np.full(length, array) if array.ndim == 0 else array.reshape(length)


def indices(name: str, value: ArrayLike) -> Indices:
    """Whole numbers that count from 0, of any shape."""
    if _array(name, value).dtype.kind == "b":
        raise InputTypeError(f"{name} must hold indices, but has dtype bool; use numpy.flatnonzero on a mask")
    array = floats(name, value)
    is_wrong = ~((array >= 0) & (array < 2**32) & (array == np.floor(array)))
    if is_wrong.any():
        place = np.unravel_index(np.argmax(is_wrong), array.shape)
        where = f"{name}{[int(index) for index in place] or ''}"
        raise InputError(f"{where} is {array[place]:g}, but must be a whole number from 0")
    return array.astype(np.uint32)


def mesh(vertices: ArrayLike, triangles: ArrayLike | None) -> tuple[Floats, Indices]:
    """Vertices and triangles. A point cloud has no triangles."""
    corners = np.empty((0, 3), np.uint32) if triangles is None else indices("triangles", triangles)
    check_shape("triangles", corners, corners.shape[1:] == (3,), "(m, 3)")
    return points("vertices", vertices), corners


def _ids(name: str, value: ArrayLike) -> NDArray[np.int64] | list[str]:
    array = _array(name, value)
    check_shape(name, array, array.ndim == 1, "(n,)")
    if array.dtype.kind == "f":
        is_exact = (np.abs(array) < 2 ** (np.finfo(array.dtype).nmant + 1)) & (array == np.floor(array))
        if not is_exact.all():
            index = int(np.argmin(is_exact))
            problem = "NaN" if np.isnan(array[index]) else f"{array[index]}, which may have been rounded"
            raise InputError(f"{name}[{index}] is {problem}; ids must be integers or text")
    if array.dtype.kind == "f" or (array.dtype.kind in "iu" and array.max(initial=0) < 2**63):
        return np.require(array, np.int64, ["C", "A"])

    ids = [item.decode() if isinstance(item, bytes) else item for item in array.tolist()]
    for index, item in enumerate(ids):
        if not isinstance(item, str | numbers.Integral) or isinstance(item, bool):
            raise InputTypeError(f"{name}[{index}] is {item!r}; ids must be integers or text")
    return [str(item) for item in ids]


def ends(sources: ArrayLike, targets: ArrayLike) -> tuple[Any, Any]:
    """The ids at both ends of some edges: both as integers, or else both as text."""
    first, second = _ids("sources", sources), _ids("targets", targets)
    if isinstance(first, list) or isinstance(second, list):
        return [str(item) for item in first], [str(item) for item in second]
    return first, second


def _nested(name: str, value: Any) -> Any:
    """A value that a scene file can hold."""
    value = _plain(value)
    if isinstance(value, str | int):
        return value
    if isinstance(value, os.PathLike):
        return path(name, value)
    if isinstance(value, Mapping):
        return {text(f"a key of {name}", key): _nested(f"{name}.{key}", item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple | range) or hasattr(value, "__array__"):
        return [_nested(f"{name}[{index}]", item) for index, item in enumerate(value)]
    return number(name, value)


def layout(value: object) -> str:
    """A layout as JSON."""
    if not isinstance(value, Mapping):
        raise InputTypeError(f"layout must be a dict, but is of type {type(value).__name__}")
    return json.dumps(_nested("layout", value))


def settings(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each key with the text that `--set` takes. A dict's keys join its own with a dot, and None means auto."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from settings(value, f"{prefix}{key}.")
            continue
        plain = "auto" if value is None else _nested(f"{prefix}{key}", value)
        yield f"{prefix}{key}", plain if isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)
