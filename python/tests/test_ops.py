"""The operations, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.sparse.linalg
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import cKDTree

import tandem
from tandem import ops


def assert_close(found, expected, backend):
    tolerance = 2e-5 if backend == "gpu" else 1e-12
    assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


CLOUDS = {
    "uniform": lambda rng: rng.random((3001, 3)),
    "flat": lambda rng: rng.random((1000, 2)),
    "line": lambda rng: rng.random((100, 1)),
    "far from the origin": lambda rng: 6e6 + rng.random((1000, 3)),
    "tiny": lambda rng: 1e-200 * rng.random((500, 3)),
    "over twelve decades": lambda rng: rng.standard_normal((2000, 3)) * 10 ** rng.uniform(-6, 6, (2000, 1)),
    "with an outlier": lambda rng: np.vstack([rng.random((500, 3)), [[1e9, 0, 0]]]),
}


@pytest.mark.parametrize("cloud", CLOUDS)
@pytest.mark.parametrize("k", [1, 9, 100])
def test_knn_finds_what_scipy_finds(cloud, k, backend, rng):
    points = CLOUDS[cloud](rng)
    scaled = points * (2.0**600 if cloud == "tiny" else 1)
    assert_array_equal(ops.knn(points, k, backend), cKDTree(scaled).query(scaled, k)[1].reshape(-1, k))


def test_knn_puts_each_point_first_among_ties_and_is_the_same_everywhere(backend):
    grid = np.indices((9, 8, 7)).reshape(3, -1).T
    points = np.vstack([grid, grid[:50], np.zeros((40, 3), int)])
    found = ops.knn(points, 12, backend)
    assert_array_equal(found[:, 0], np.arange(len(points)))
    assert_allclose(np.linalg.norm(points[found] - points[:, None], axis=2), cKDTree(points).query(points, 12)[0])
    assert all(len(set(row)) == 12 for row in found)
    assert_array_equal(found, ops.knn(points, 12, "serial"))


@pytest.mark.parametrize("count", [1, 2, 16, 17, 33])
def test_knn_can_list_every_point(count, backend, rng):
    points = rng.random((count, 3))
    assert_array_equal(ops.knn(points, count, backend), np.linalg.norm(points - points[:, None], axis=2).argsort())


def kernel(distance, h):
    q = np.minimum(distance / (2 * h), 1)
    return 21 / (16 * np.pi * h**3) * (1 - q) ** 4 * (1 + 4 * q)


def kernel_slope_over_distance(distance, h):
    return -21 / (16 * np.pi * h**3) * 20 * (1 - np.minimum(distance / (2 * h), 1)) ** 3 / (2 * h) ** 2


@pytest.fixture(params=[(1, 1, 0), (1e7, 1e24, 0), (1e-3, 1e-9, 1e3)], ids=["unit", "a planet in SI", "far away"])
def particles(request, rng):
    length, mass, origin = request.param
    return origin + length * rng.random((700, 3)), mass * rng.uniform(0.5, 2, 700), length * rng.uniform(0.05, 0.2, 700)


def test_sph_density_is_the_sum_over_all_pairs(particles, backend):
    positions, masses, h = particles
    distance = np.linalg.norm(positions[:, None] - positions, axis=2)
    assert_close(ops.sph_density(positions, masses, h, backend), kernel(distance, h[:, None]) @ masses, backend)


def test_sph_density_of_a_lattice_is_its_mass_over_its_cell():
    lattice = 0.01 * np.indices((11, 11, 11)).reshape(3, -1).T
    assert ops.sph_density(lattice, 1e-3, 0.02)[len(lattice) // 2] == pytest.approx(1000, rel=2e-3)


@pytest.mark.parametrize("viscosity", [0, 1.5])
def test_sph_forces_are_the_sum_over_all_pairs_and_keep_momentum(particles, viscosity, backend, rng):
    positions, masses, h = particles
    velocities = 3e4 + 10 * rng.standard_normal(positions.shape)
    densities = ops.sph_density(positions, masses, h, "serial")
    pressures = densities * rng.uniform(-10, 100, len(h))

    offset = positions[:, None] - positions
    relative = velocities[:, None] - velocities
    distance = np.linalg.norm(offset, axis=2)
    own_slope = kernel_slope_over_distance(distance, h[:, None])
    sound = np.sqrt(5 / 3 * np.maximum(pressures, 0) / densities)
    divergence = np.abs((own_slope * (relative * offset).sum(2)) @ masses) / densities
    curl = np.linalg.norm(np.einsum("ij,ijk,j->ik", own_slope, np.cross(relative, offset), masses), axis=1) / densities
    balsara = divergence / (divergence + curl + 1e-4 * sound / h + 1e-300)
    approach = np.minimum((relative * offset).sum(2) / np.where(distance > 0, distance, 1), 0)
    signal = sound[:, None] + sound - 4 * approach
    viscous = -viscosity * signal * approach / (densities[:, None] + densities) * (balsara[:, None] + balsara) / 2
    own_term = (pressures / densities**2)[:, None] * own_slope
    terms = own_term + own_term.T + viscous * (own_slope + own_slope.T) / 2
    expected = -np.einsum("ij,ijk,j->ik", terms, offset, masses)

    found = ops.sph_forces(positions, velocities, masses, densities, pressures, h, backend, viscosity=viscosity)
    assert_close(found, expected, backend)
    assert np.abs(masses @ found).max() < 1e-6 * (masses @ np.abs(found)).max()


def test_sph_forces_are_minus_the_pressure_gradient_over_the_density():
    lattice = 0.1 * np.indices((13, 13, 13)).reshape(3, -1).T
    found = ops.sph_forces(lattice, 0 * lattice, 2e-3, 2, 100 + 6 * lattice[:, 1], 0.2)
    assert_allclose(found[len(lattice) // 2], [0, -3, 0], atol=0.01)


def direct_gravity(targets, positions, masses, softening):
    offset = positions - targets[:, None]
    softened = (offset**2).sum(2) + softening**2
    return np.einsum("ij,ijk->ik", masses / np.where(softened > 0, softened, np.inf) ** 1.5, offset)


@pytest.mark.parametrize("softening", [0, 0.5])
def test_gravity_is_the_sum_over_all_pairs(particles, softening, backend):
    positions, masses, h = particles
    masses[:100] = 0
    expected = direct_gravity(positions, positions, masses, softening * h[0])
    assert_close(ops.gravity(positions, masses, softening * h[0], backend), expected, backend)


def test_gravity_of_many_particles_is_good_to_a_part_in_a_thousand(backend, rng):
    directions = rng.standard_normal((25_000, 3))
    plummer_radii = (rng.random(len(directions)) ** (-2 / 3) - 1) ** -0.5
    positions = directions * (plummer_radii / np.linalg.norm(directions, axis=1))[:, None]
    masses = rng.uniform(0.5, 2, len(positions))
    expected = direct_gravity(positions[:200], positions, masses, 0.01)
    errors = np.linalg.norm(ops.gravity(positions, masses, 0.01, backend)[:200] - expected, axis=1)
    assert 0 < np.sqrt(np.mean((errors / np.linalg.norm(expected, axis=1)) ** 2)) < 1e-3


def assert_eigenpairs(matrices, backend):
    values, vectors = ops.eigh(matrices, backend)
    scale = np.abs(matrices).max(axis=(-1, -2), keepdims=True) * matrices.shape[-1] + 1e-300
    assert_allclose(values / scale[..., 0], np.linalg.eigvalsh(matrices) / scale[..., 0], rtol=0, atol=1e-13)
    assert np.abs((matrices @ vectors - vectors * values[..., None, :]) / scale).max() < 1e-13
    assert np.abs(vectors.swapaxes(-1, -2) @ vectors - np.eye(matrices.shape[-1])).max() < 1e-12


@pytest.mark.parametrize("side", [1, 2, 3, 8, 9, 17, 30, 31, 50, 64, 65, 96])
def test_eigh_agrees_with_numpy_on_plain_and_hard_matrices(side, backend, rng):
    random = rng.standard_normal((side, side))
    random += random.T.copy()
    grading = 0.1 ** np.arange(side)
    chain = np.eye(side, k=1) + np.eye(side, k=-1)
    hard = [np.ones((side, side)), np.eye(side), 0 * random, chain, random * np.outer(grading, grading)]
    assert_eigenpairs(np.array([random, 1e200 * random, 1e-200 * random, *hard]).reshape(2, 4, side, side), backend)


def test_eigh_takes_one_matrix_none_or_many_chunks(backend, rng):
    many = rng.standard_normal((2500, 3, 3))
    assert_eigenpairs(many + many.swapaxes(1, 2), backend)
    assert_eigenpairs(np.array([[2.0, 1], [1, 2]]), backend)
    assert ops.eigh(np.empty((0, 4, 4)), backend).eigenvectors.shape == (0, 4, 4)


def test_the_laplacian_is_the_cotangent_one(sphere):
    vertices, triangles = 30 * sphere[0] + 100, sphere[1]
    weights = np.zeros((len(vertices), len(vertices)))
    mass = np.zeros(len(vertices))
    for apex, first, second in (np.roll(triangles, turn, axis=1).T for turn in range(3)):
        sides = vertices[first] - vertices[apex], vertices[second] - vertices[apex]
        twice_area = np.linalg.norm(np.cross(*sides), axis=1)
        np.add.at(weights, (first, second), (sides[0] * sides[1]).sum(1) / twice_area / 2)
        np.add.at(mass, apex, twice_area / 6)
    weights += weights.T.copy()

    stiffness, lumped = ops.laplacian(vertices, triangles)
    assert_allclose(stiffness.toarray(), np.diag(weights.sum(1)) - weights, atol=1e-3)
    assert_allclose(lumped.diagonal().sum(), mass.sum(), rtol=1e-4)
    assert np.median(np.abs(lumped.diagonal() / mass - 1)) < 1e-4


def test_an_unused_vertex_has_an_empty_row_and_a_warning(sphere):
    with pytest.warns(tandem.TandemWarning):
        stiffness, mass = ops.laplacian(np.vstack([[0, 0, 0], sphere[0]]), sphere[1] + 1)
    assert stiffness[[0]].nnz == 0 == mass[0, 0]
    assert abs(stiffness[1:, 1:] - ops.laplacian(*sphere)[0]).max() < 1e-9


def test_modes_are_scipys_for_that_laplacian_and_near_the_spheres(sphere, backend):
    mesh = (2 * sphere[0], sphere[1])
    stiffness, mass = ops.laplacian(*mesh)
    values, vectors = ops.modes(*mesh, 9, backend)
    assert ops.last_backend() == backend
    assert_allclose(values, np.sort(scipy.sparse.linalg.eigsh(stiffness, 9, mass, sigma=-0.1)[0]), atol=1e-4)
    assert_allclose(values, np.repeat([0, 2, 6], [1, 3, 5]) / 4, rtol=5e-3)
    assert_allclose(vectors.T @ mass @ vectors, np.eye(9), atol=1e-4)


def test_distances_on_a_sphere_are_angles(sphere, backend):
    angles = np.arccos(np.clip(sphere[0] @ sphere[0][[5, 1500]].T, -1, 1))
    assert np.abs(ops.distances(*sphere, 5, backend) - angles[:, 0]).mean() < 0.03
    assert np.abs(ops.distances(*sphere, [5, 1500], backend) - angles.min(1)).mean() < 0.03
    assert ops.last_backend() == backend


def test_a_cloud_has_the_spheres_modes_too(sphere):
    assert_allclose(ops.modes(sphere[0], None, 4).eigenvalues, [0, 2, 2, 2], rtol=0.02)


def test_a_gpu_refuses_sums_that_could_stall_it(gpu, rng):
    with pytest.raises(tandem.BackendUnavailableError, match="raise opening_angle"):
        ops.gravity(rng.random((300_000, 3)), 1, 0, "gpu", opening_angle=0)


def test_auto_keeps_a_small_call_on_one_core(rng):
    ops.knn(rng.random((20, 3)), 3)
    assert ops.last_backend() == "serial"


def unaligned(array):
    copy = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@pytest.mark.parametrize(
    "form",
    [
        *(lambda array, dtype=dtype: array.astype(dtype) for dtype in ["f2", "f4", ">f8", "g", "i2", "u8", "O"]),
        np.asfortranarray,
        np.ndarray.tolist,
        np.ma.array,
        unaligned,
        lambda array: np.repeat(array, 2, axis=0)[::2],
        lambda array: array[::-1].copy()[::-1],
        lambda array: np.broadcast_to(array, array.shape),
    ],
)
def test_any_reasonable_form_of_an_array_gives_the_same(form, rng):
    positions, masses = rng.integers(0, 200, (60, 3)).astype(float), rng.integers(1, 9, 60).astype(float)
    assert_array_equal(ops.gravity(form(positions), form(masses), 1), ops.gravity(positions, masses, 1))


POINTS = np.arange(12.0).reshape(4, 3) ** 2
WITH_NAN = np.where(POINTS == 49, np.nan, POINTS)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.knn(POINTS.T, 2), r"points must have shape \(n, 3\).*\(3, 4\)"),
        (lambda: ops.knn(WITH_NAN, 2), r"points\[2, 1\] is NaN"),
        (lambda: ops.knn(POINTS, 5), "k is 5.*4 points"),
        (lambda: ops.knn(POINTS, 0), "k is 0"),
        (lambda: ops.knn(POINTS, -1), "k must be a whole number"),
        (lambda: ops.knn(POINTS, 2.5), "k must be a whole number"),
        (lambda: ops.knn(POINTS[:0], 1), "points is empty"),
        (lambda: ops.knn(POINTS * 1j, 2), "points must hold real numbers"),
        (lambda: ops.knn([[1, 2, 3], [4]], 1), "points is not an array"),
        (lambda: ops.knn(None, 1), "points is None"),
        (lambda: ops.knn(np.ma.masked_invalid(WITH_NAN), 1), "points has masked values"),
        (lambda: ops.knn(POINTS, 2, "cuda"), 'unknown backend "cuda"'),
        (lambda: ops.knn(np.zeros((2_000_000, 3)), 2_000_000), "memory"),
        (lambda: ops.sph_density(POINTS, [1, 2], 1), r"masses must have shape \(4,\)"),
        (lambda: ops.sph_density(POINTS, 1, 0), r"h\[0\] is 0"),
        (lambda: ops.sph_forces(POINTS, POINTS[:3], 1, 1, 1, 1), "velocities has length 3"),
        (lambda: ops.sph_forces(POINTS, POINTS, 1, [1, 1, 0, 1], 1, 1), r"densities\[2\] is 0"),
        (lambda: ops.sph_forces(POINTS, POINTS, 1, 1, np.inf, 1), r"pressures\[0\] is inf"),
        (lambda: ops.gravity(POINTS, -1, 0), r"masses\[0\] is -1"),
        (lambda: ops.gravity(POINTS, 1, np.nan), "softening is NaN"),
        (lambda: ops.gravity(1e-200 * POINTS, 1e200, 0), "beyond the range"),
        (lambda: ops.eigh(POINTS), r"matrices must have shape \(..., m, m\)"),
        (lambda: ops.eigh(WITH_NAN[:3]), r"matrices, \[2, 1\] is NaN"),
        (lambda: ops.eigh(POINTS[:3]), "not symmetric"),
        (lambda: ops.eigh(np.eye(97), "gpu"), "side up to 96"),
        (lambda: ops.laplacian(POINTS, [[1, 2, 4]]), r"triangles\[0, 2\] is 4"),
        (lambda: ops.laplacian(POINTS, [[1, -2, 3]]), r"triangles\[0, 1\] is -2"),
        (lambda: ops.laplacian(POINTS, [[0, 1, 2, 3]]), r"triangles must have shape \(m, 3\)"),
        (lambda: ops.laplacian(POINTS, [[0, 1, 2]], "gpu"), "on the CPU"),
        (lambda: ops.distances(POINTS, [[0, 1, 2]], 4), "sources has 4"),
        (lambda: ops.modes(POINTS, [[0, 1, 2], [1, 2, 3]], 5), "count is 5"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(tandem.Error, match=message):
        call()
