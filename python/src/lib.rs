//! `tandem._native`: the library's calls, with NumPy arrays for slices and JSON text for nested values.
//!
//! It decides nothing. The Python files beside it have the signatures that users see, and convert their arguments.

mod call;
mod ops;
mod process;
mod scene;
mod simulation;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::ops::{distances, eigh, gravity, knn, laplacian, modes, sph_density, sph_forces};
    #[pymodule_export]
    use crate::process::{adapter, configure, shut_down, stop_calls, threads};
    #[pymodule_export]
    use crate::scene::{Scene, scene_names};
    #[pymodule_export]
    use crate::simulation::Simulation;
}
