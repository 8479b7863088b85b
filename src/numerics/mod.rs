//! Numerical building blocks that simulations share: threading, SIMD, random numbers, root finding, neighbour search,
//! and sparse and dense linear algebra. Those with a GPU version have a file of the same name in `shaders/numerics/`.

pub mod cell_sort;
pub mod chebyshev;
pub mod cholesky;
pub mod eigen;
pub mod gram;
pub mod grid;
pub mod hilbert;
pub mod jacobi_batch;
mod median;
pub mod multigrid;
pub mod product;
pub mod random;
pub mod roots;
pub mod simd;
pub mod sliced;
pub mod small_eigen;
pub mod subspace;
mod threads;
pub mod wendland;

pub use median::median;
pub use threads::Threads;
