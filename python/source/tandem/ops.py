"""Single operations on your own arrays.

Each takes `backend`: "serial", "parallel", "gpu", or "auto". Auto counts the time to send the arrays and to fetch the
result, and learns from the calls so far. The CPU computes in 64 bits. A GPU's sums are in 32 bits, and good to about
1e-5 of their terms.
"""

import threading
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _convert, _native
from ._convert import Floats
from .errors import warn_all

if TYPE_CHECKING:
    from scipy.sparse import csr_array

__all__ = [
    "Eigenpairs",
    "distances",
    "eigh",
    "gravity",
    "knn",
    "laplacian",
    "last_backend",
    "modes",
    "sph_density",
    "sph_forces",
]

T = TypeVar("T")


class Eigenpairs(NamedTuple):
    """Eigenvalues in ascending order, and their eigenvectors in columns."""

    eigenvalues: Floats
    eigenvectors: Floats


class _Last(threading.local):
    backend: str | None = None


_last = _Last()


def last_backend() -> str | None:
    """The backend that this thread's latest operation ran on, which shows what Auto chose."""
    return _last.backend


def _value(outcome: tuple[T, str, list[str]]) -> T:
    value, _last.backend, warnings = outcome
    warn_all(warnings)
    return value


def _backend(name: str) -> str:
    return _convert.text("backend", name)


def _particles(positions: ArrayLike, masses: ArrayLike, h: ArrayLike) -> tuple[Floats, Floats, Floats]:
    points = _convert.points("positions", positions)
    return points, _convert.each("masses", masses, len(points)), _convert.each("h", h, len(points))


def knn(points: ArrayLike, k: int, backend: str = "auto") -> NDArray[np.intp]:
    """Find each point's nearest neighbours. The search is exact, and every backend gives the same indices.

    Args:
        points: Of shape (n, 3), (n, 2), (n, 1) or (n,).
        k: How many to find, counting the point itself. A GPU finds up to 128.
        backend: Where to compute.

    Returns:
        Indices of shape (n, k): the point itself, and then the others, nearest first.
    """
    array = _convert.floats("points", points)
    if array.ndim == 1:
        array = array[:, np.newaxis]
    _convert.check_shape("points", array, array.shape[1:] in ((1,), (2,), (3,)), "(n, 3), (n, 2) or (n, 1)")
    if array.shape[1] < 3:
        array = np.pad(array, ((0, 0), (0, 3 - array.shape[1])))
    return _value(_native.knn(array, _convert.count("k", k), _backend(backend))).reshape(len(array), -1)


def sph_density(positions: ArrayLike, masses: ArrayLike, h: ArrayLike, backend: str = "auto") -> Floats:
    """Sum each particle's density with Wendland's C2 kernel, which reaches to 2h. Its own mass is included.

    Args:
        positions: Of shape (n, 3).
        masses: One number, or one for each particle.
        h: The smoothing length: one number, or one for each particle, which its own sum then uses.
        backend: Where to compute.

    Returns:
        Densities of shape (n,).
    """
    return _value(_native.sph_density(_particles(positions, masses, h), _backend(backend)))


def sph_forces(
    positions: ArrayLike,
    velocities: ArrayLike,
    masses: ArrayLike,
    densities: ArrayLike,
    pressures: ArrayLike,
    h: ArrayLike,
    backend: str = "auto",
    *,
    viscosity: float = 1.0,
    sound_speeds: ArrayLike | None = None,
) -> Floats:
    """Sum each particle's acceleration by pressure and artificial viscosity, as the planets' solver does.

    The viscosity is Monaghan's by signal speed, with Balsara's switch. Momentum is conserved.

    Args:
        positions: Of shape (n, 3).
        velocities: Of shape (n, 3).
        masses: One number, or one for each particle.
        densities: One number, or one for each particle.
        pressures: One number, or one for each particle.
        h: The smoothing length: one number, or one for each particle.
        backend: Where to compute.
        viscosity: The viscosity's alpha. With 0 there is only pressure.
        sound_speeds: For the viscosity. By default they are an ideal gas's, `sqrt(5/3 * pressure / density)`.

    Returns:
        Accelerations of shape (n, 3).
    """
    particles = _particles(positions, masses, h)
    length = len(particles[0])
    fluid = (
        _convert.points("velocities", velocities),
        _convert.each("densities", densities, length),
        _convert.each("pressures", pressures, length),
        None if sound_speeds is None else _convert.each("sound_speeds", sound_speeds, length),
        _convert.number("viscosity", viscosity),
    )
    return _value(_native.sph_forces(particles, fluid, _backend(backend))).reshape(-1, 3)


def gravity(
    positions: ArrayLike,
    masses: ArrayLike,
    softening: float,
    backend: str = "auto",
    *,
    opening_angle: float | None = None,
) -> Floats:
    """Sum each particle's acceleration by gravity, with G = 1: `m r / (r**2 + softening**2) ** 1.5` for each other.

    Args:
        positions: Of shape (n, 3). Particles at one place do not pull each other.
        masses: One number, or one for each particle. A mass may be 0.
        softening: Plummer's length, which may be 0.
        backend: Where to compute.
        opening_angle: That of Barnes and Hut's tree, up to 1. With 0 every pair is summed. By default it is 0 up to
            20,000 particles, and 0.5 beyond.

    Returns:
        Accelerations of shape (n, 3).
    """
    points = _convert.points("positions", positions)
    outcome = _native.gravity(
        points,
        _convert.each("masses", masses, len(points)),
        _convert.number("softening", softening),
        None if opening_angle is None else _convert.number("opening_angle", opening_angle),
        _backend(backend),
    )
    return _value(outcome).reshape(-1, 3)


def eigh(matrices: ArrayLike, backend: str = "auto") -> Eigenpairs:
    """Find the eigenpairs of real symmetric matrices, as `numpy.linalg.eigh` does.

    Args:
        matrices: Of shape (..., m, m). A GPU takes m up to 96, and computes in 64 bits if it has them.
        backend: Where to compute.

    Returns:
        Eigenvalues of shape (..., m) in ascending order, and eigenvectors of shape (..., m, m) in columns.
    """
    array = _convert.floats("matrices", matrices)
    is_square = array.ndim >= 2 and array.shape[-1] == array.shape[-2] > 0
    _convert.check_shape("matrices", array, is_square, "(..., m, m)")
    values, vectors = _value(_native.eigh(array.reshape(-1), array.shape[-1], _backend(backend)))
    return Eigenpairs(values.reshape(array.shape[:-1]), vectors.reshape(array.shape))


def laplacian(
    vertices: ArrayLike, triangles: ArrayLike | None, backend: str = "auto"
) -> "tuple[csr_array[np.float64], csr_array[np.float64]]":
    """Build the robust Laplacian of Sharp and Crane, which on a Delaunay mesh is the cotangent one.

    Args:
        vertices: Of shape (n, 3). One that is unused, or repeats an earlier one, gets an empty row and no mass.
        triangles: Of shape (m, 3), or None for a point cloud.
        backend: Where to compute. It is built on the CPU, so "gpu" raises BackendUnavailableError.

    Returns:
        SciPy's sparse `L`, which is symmetric with a positive diagonal, and the diagonal mass matrix `M`.
    """
    # SciPy takes longer to import than all the rest.
    from scipy.sparse import csr_array

    (rows, columns), (values, mass) = _value(_native.laplacian(_convert.mesh(vertices, triangles), _backend(backend)))
    shape = (len(mass), len(mass))
    diagonal = np.arange(len(mass))
    return csr_array((values, (rows, columns)), shape), csr_array((mass, (diagonal, diagonal)), shape)


def distances(vertices: ArrayLike, triangles: ArrayLike | None, sources: ArrayLike, backend: str = "auto") -> Floats:
    """Find the distance along a surface from each vertex to the nearest source, by the heat method, to about 1%.

    Args:
        vertices: Of shape (n, 3). A coarse mesh is refined first.
        triangles: Of shape (m, 3), or None for a point cloud.
        sources: The index of one vertex, or of several.
        backend: Where to compute.

    Returns:
        Distances of shape (n,). They are NaN on a part that has no source.
    """
    mesh = _convert.mesh(vertices, triangles)
    listed = _convert.indices("sources", sources).reshape(-1)
    return _value(_native.distances(mesh, listed, _backend(backend))).astype(np.float64)


def modes(vertices: ArrayLike, triangles: ArrayLike | None, count: int, backend: str = "auto") -> Eigenpairs:
    """Find the lowest solutions of `L x = value * M x`, for the matrices that `laplacian` gives.

    Args:
        vertices: Of shape (n, 3).
        triangles: Of shape (m, 3), or None for a point cloud.
        count: How many to find, with a zero for each connected part.
        backend: Where to compute.

    Returns:
        Eigenvalues of shape (count,) in ascending order, and eigenvectors of shape (n, count) with `x @ M @ x == 1`.
    """
    mesh = _convert.mesh(vertices, triangles)
    values, vectors = _value(_native.modes(mesh, _convert.count("count", count), _backend(backend)))
    return Eigenpairs(values, vectors.reshape(-1, len(values)))
