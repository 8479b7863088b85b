//! Spherical nuclei, on a radial grid, with a matrix for each l and j. A step is one iteration of every nucleus that
//! has not finished: mean fields (`fields`), Hamiltonians and their eigenpairs (`orbitals`), `occupations`, new
//! densities, their energy, and the mixing.

mod analysis;
pub mod basis;
mod cloud;
mod cpu;
mod description;
pub mod fields;
mod gpu;
mod interaction;
mod kernels;
mod levels;
mod nuclide_set;
mod occupations;
mod orbitals;
mod results;
mod setup;
mod state;
#[cfg(test)]
mod tests;
pub mod truncation;
pub mod validate;

pub use nuclide_set::NuclideSet;
