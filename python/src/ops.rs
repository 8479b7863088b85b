//! The operations. Each returns flat arrays, the name of the backend that it ran on, and its warnings.

use bytemuck::Pod;
use numpy::{Element, IntoPyArray, PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use tandem::ops::{self, Computed, Fluid, Mesh, Particles};
use tandem::{Backend, Machine};

use crate::call::{Failure, call};
use crate::process::machine;

type Array<'py, T> = Bound<'py, PyArray1<T>>;
type Floats<'py> = PyReadonlyArray1<'py, f64>;
type Points<'py> = PyReadonlyArray2<'py, f64>;
type Outcome<T> = PyResult<(T, String, Vec<String>)>;
/// Vertices and triangles.
type MeshArrays<'py> = (Points<'py>, PyReadonlyArray2<'py, u32>);
/// Positions, masses and smoothing lengths.
type ParticleArrays<'py> = (Points<'py>, Floats<'py>, Floats<'py>);

/// The rows of a contiguous array that has three columns.
pub fn rows<'a, T: Element + Pod>(array: &'a PyReadonlyArray2<T>) -> PyResult<&'a [[T; 3]]> {
    Ok(array.as_slice()?.as_chunks().0)
}

fn mesh<'a>((vertices, triangles): &'a MeshArrays) -> PyResult<Mesh<'a>> {
    Ok(Mesh { vertices: rows(vertices)?, triangles: rows(triangles)? })
}

fn particles<'a>((positions, masses, h): &'a ParticleArrays) -> PyResult<Particles<'a>> {
    Ok(Particles { positions: rows(positions)?, masses: masses.as_slice()?, h: h.as_slice()? })
}

/// Does `operation` on the backend of this name, and gives what `convert` makes of its value.
fn compute<T: Send, U>(
    py: Python,
    backend: &str,
    operation: impl FnOnce(&Machine, Option<Backend>) -> Result<Computed<T>, tandem::Error> + Send,
    convert: impl FnOnce(T) -> U,
) -> Outcome<U> {
    let unknown = |_| Failure::bad_input(format!("unknown backend \"{backend}\"; use serial, parallel, gpu or auto"));
    let backend = (!backend.eq_ignore_ascii_case("auto")).then(|| backend.parse().map_err(unknown)).transpose()?;
    let machine = machine(py)?;
    let computed = call(py, || Ok(operation(&machine, backend)?))?;
    Ok((convert(computed.value), computed.backend.to_string(), computed.warnings))
}

#[pyfunction]
pub fn knn<'py>(py: Python<'py>, points: Points, k: usize, backend: &str) -> Outcome<Array<'py, isize>> {
    let points = rows(&points)?;
    let convert = |indices| bytemuck::cast_vec::<usize, isize>(indices).into_pyarray(py);
    compute(py, backend, |machine, backend| ops::knn(machine, points, k, backend), convert)
}

#[pyfunction]
pub fn sph_density<'py>(py: Python<'py>, arrays: ParticleArrays, backend: &str) -> Outcome<Array<'py, f64>> {
    let particles = particles(&arrays)?;
    compute(py, backend, |machine, backend| ops::sph_density(machine, particles, backend), |all| all.into_pyarray(py))
}

/// `fluid` has the velocities, densities, pressures and speeds of sound, and then the viscosity.
#[pyfunction]
pub fn sph_forces<'py>(
    py: Python<'py>,
    arrays: ParticleArrays,
    fluid: (Points, Floats, Floats, Option<Floats>, f64),
    backend: &str,
) -> Outcome<Array<'py, f64>> {
    let particles = particles(&arrays)?;
    let (velocities, densities, pressures, sound_speeds, viscosity) = &fluid;
    let fluid = Fluid {
        velocities: rows(velocities)?,
        densities: densities.as_slice()?,
        pressures: pressures.as_slice()?,
        sound_speeds: sound_speeds.as_ref().map(Floats::as_slice).transpose()?,
        viscosity: *viscosity,
    };
    let operation = |machine: &Machine, backend| ops::sph_forces(machine, particles, fluid, backend);
    compute(py, backend, operation, |all| all.into_flattened().into_pyarray(py))
}

#[pyfunction]
pub fn gravity<'py>(
    py: Python<'py>,
    positions: Points,
    masses: Floats,
    softening: f64,
    opening_angle: Option<f64>,
    backend: &str,
) -> Outcome<Array<'py, f64>> {
    let (positions, masses) = (rows(&positions)?, masses.as_slice()?);
    let operation =
        |machine: &Machine, backend| ops::gravity(machine, positions, masses, softening, opening_angle, backend);
    compute(py, backend, operation, |all| all.into_flattened().into_pyarray(py))
}

#[pyfunction]
pub fn eigh<'py>(py: Python<'py>, matrices: Floats, side: usize, backend: &str) -> Outcome<[Array<'py, f64>; 2]> {
    let matrices = matrices.as_slice()?;
    let convert = |pairs: ops::Eigenpairs| [pairs.values.into_pyarray(py), pairs.vectors.into_pyarray(py)];
    compute(py, backend, |machine, backend| ops::eigh(machine, matrices, side, backend), convert)
}

/// The entries' rows and columns, and then their values and the masses.
type LaplacianArrays<'py> = ([Array<'py, u32>; 2], [Array<'py, f64>; 2]);

#[pyfunction]
pub fn laplacian<'py>(py: Python<'py>, arrays: MeshArrays, backend: &str) -> Outcome<LaplacianArrays<'py>> {
    let mesh = mesh(&arrays)?;
    let convert = |ops::Laplacian { rows, columns, values, mass, .. }| {
        ([rows, columns].map(|all| all.into_pyarray(py)), [values, mass].map(|all| all.into_pyarray(py)))
    };
    compute(py, backend, |machine, backend| ops::laplacian(machine, mesh, backend), convert)
}

#[pyfunction]
pub fn distances<'py>(
    py: Python<'py>,
    arrays: MeshArrays,
    sources: PyReadonlyArray1<u32>,
    backend: &str,
) -> Outcome<Array<'py, f32>> {
    let (mesh, sources) = (mesh(&arrays)?, sources.as_slice()?);
    compute(py, backend, |machine, backend| ops::distances(machine, mesh, sources, backend), |all| all.into_pyarray(py))
}

#[pyfunction]
pub fn modes<'py>(py: Python<'py>, arrays: MeshArrays, count: usize, backend: &str) -> Outcome<[Array<'py, f64>; 2]> {
    let mesh = mesh(&arrays)?;
    let convert = |modes: ops::Modes| [modes.values.into_pyarray(py), modes.vectors.into_pyarray(py)];
    compute(py, backend, |machine, backend| ops::modes(machine, mesh, count, backend), convert)
}
