//! Axially deformed nuclei, which are symmetric about one axis and under reflection. The method is Vautherin's, as in
//! HFBTHO (Stoitsov et al., Comput. Phys. Commun. 184, 1592, 2013): orbitals are expanded in a cylindrical oscillator,
//! with a matrix for each Omega and parity.
//!
//! A *solve* is one nucleus from one starting shape. Solves take turns in a fixed number of slots (`schedule`). A step
//! is one iteration in every slot: mean `fields`, Hamiltonians and their eigenpairs (`orbitals`), `pairing`, new
//! densities, their energy, and the mixing. A nucleus's result is the `lowest` of its solves.

mod analysis;
mod basis;
mod coulomb;
mod cpu;
mod deformed;
mod deformed_set;
mod description;
mod exports;
mod fields;
mod gpu;
mod grid;
mod interaction;
mod iteration;
mod kernels;
mod levels;
mod lowest;
mod orbitals;
mod oscillator;
mod pairing;
mod picture;
mod problem;
mod results;
mod schedule;
mod setup;
mod shape;
mod state;
mod strength;
mod tables;
#[cfg(test)]
mod tests;
pub mod validate;

pub use deformed_set::DeformedSet;
pub use results::SHARED_ITERATIONS;
pub use schedule::bytes_needed;
