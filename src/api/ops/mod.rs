//! Single operations on the caller's own arrays, each on the backend that is named for that call.
//!
//! With a backend of `None`, Auto chooses, and counts the time to send the arrays and to fetch the result.
//!
//! ```
//! use tandem::{Backend, Machine, ops};
//!
//! let machine = Machine::new(None, None)?;
//! let points = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [3.0, 0.0, 0.0]];
//! assert_eq!(ops::knn(&machine, &points, 2, Some(Backend::Serial))?.value, [0, 1, 1, 0, 2, 1]);
//! # Ok::<(), tandem::Error>(())
//! ```

mod matrices;
mod mesh;
mod particles;
mod selector;

use std::time::Instant;

use anyhow::Result;

pub use self::matrices::eigh;
pub use self::mesh::{Laplacian, Mesh, Modes, distances, laplacian, modes};
pub use self::particles::{gravity, knn, sph_density, sph_forces};
pub(super) use self::selector::Selector;
use self::selector::{Call, GpuStatus};
use super::error::Error;
use super::machine::Machine;
use crate::error::ErrorKind;
use crate::gpu::Gpu;
use crate::memory::check_headroom;
use crate::model::Task;
pub use crate::operations::eigh::Eigenpairs;
pub use crate::operations::sph::{Fluid, Particles};
use crate::run::gpu_refusal;
use crate::select::Backend;

/// A call that moves fewer bytes is not worth a look at the free memory.
const MIN_CHECKED_BYTES: f64 = 1e8;
/// A call takes about this many times as much memory as it would move to and from a GPU.
const MEMORY_PER_MOVED_BYTE: f64 = 3.0;

/// The result of an operation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Computed<T> {
    pub value: T,
    /// Where it was computed.
    pub backend: Backend,
    /// What the user should know, such as repairs to a mesh.
    pub warnings: Vec<String>,
}

/// The backend that Auto gives `call`. The GPU is opened only once a call would repay that.
fn choose(machine: &Machine, call: &Call) -> Backend {
    let choose_with = |gpu| machine.with_selector(|selector| selector.choose(call, machine.threads(), gpu));
    if call.gpu_refusal.is_some() {
        return choose_with(GpuStatus::Unusable);
    }
    if !machine.has_looked_for_gpu() {
        let backend = choose_with(GpuStatus::Unopened);
        if backend != Backend::Gpu {
            return backend;
        }
    }
    let Ok(gpu) = machine.gpu() else { return choose_with(GpuStatus::Unusable) };
    match choose_with(GpuStatus::Open(gpu.class())) {
        Backend::Gpu if call.needs_f64 && !gpu.has_fast_f64() => choose_with(GpuStatus::Unusable),
        backend => backend,
    }
}

/// Does `work` on `backend`, or where Auto chooses. If a GPU of Auto's choice fails, the CPU does it instead.
fn compute<T: Send>(
    machine: &Machine,
    backend: Option<Backend>,
    call: &Call,
    work: impl Fn(Option<&Gpu>, &Task) -> Result<T> + Sync,
) -> Result<Computed<T>, Error> {
    if call.bytes > MIN_CHECKED_BYTES {
        check_headroom(call.name, MEMORY_PER_MOVED_BYTE * call.bytes, "give it less at a time")
            .map_err(Error::from_input)?;
    }
    let compute_on = |backend: Backend| {
        let gpu = match (backend, &call.gpu_refusal) {
            (Backend::Gpu, Some(reason)) => return Err(Error::from_backend(gpu_refusal(reason))),
            (Backend::Gpu, None) => Some(machine.gpu()?),
            (Backend::Serial | Backend::Parallel, _) => None,
        };
        let began = Instant::now();
        let value = machine.run_watched(backend, |task| work(gpu.as_ref(), task).map_err(Error::from_backend))?;

        let status = gpu.map_or(GpuStatus::Unusable, |gpu| GpuStatus::Open(gpu.class()));
        let seconds = began.elapsed().as_secs_f64();
        machine.with_selector(|selector| selector.record(call, backend, machine.threads(), status, seconds));
        Ok(Computed { value, backend, warnings: Vec::new() })
    };

    let chosen = backend.unwrap_or_else(|| choose(machine, call));
    match compute_on(chosen) {
        Err(error) if backend.is_none() && chosen == Backend::Gpu && error.kind() == ErrorKind::BackendUnavailable => {
            machine.with_selector(|selector| selector.rule_out_gpu(call));
            let warnings = vec![format!("the GPU failed, so {} ran on the CPU: {error}", call.name)];
            Ok(Computed { warnings, ..compute_on(Backend::Parallel)? })
        }
        computed => computed,
    }
}

/// Fails if `values`, the result of an operation on `gpu` or on the CPU, have overflowed.
fn check_result(values: &[f64], gpu: Option<&Gpu>) -> Result<()> {
    use rayon::prelude::*;

    match (values.par_iter().all(|value| value.is_finite()), gpu) {
        (true, _) => Ok(()),
        (false, Some(_)) => Err(gpu_refusal("these values span more than its 32-bit floats can hold; use the CPU")),
        (false, None) => Err(ErrorKind::BadInput.error("the result is beyond the range of 64-bit floats")),
    }
}
