//! Finds a surface's lowest modes on the GPU or on the CPU, and says which it was and why.

use std::time::Instant;

use anyhow::{Result, anyhow};
use serde_json::json;

use crate::geometry::Laplacian;
use crate::gpu::{AdapterClass, Gpu};
use crate::model::shared_params::AS_STORED;
use crate::model::{Metrics, Param, Params, Task, choice, format_number};
use crate::numerics::eigen::{Modes, by_lanczos, lowest_modes};
use crate::numerics::subspace::by_subspace_iteration;
use crate::select::Backend;

/// Under this many vertices the CPU is done before the GPU's shaders are ready.
const MIN_GPU_ROWS: usize = 4000;
/// The CPU's solve takes as long as about this many products on a discrete GPU.
const MAX_PRODUCTS: usize = 20_000;
/// The CPU's solve takes as long as about this many products on a GPU that shares its memory.
const MAX_INTEGRATED_PRODUCTS: usize = 3000;
/// A symmetry can repeat an eigenvalue five times. So many more modes are found, so that the last one's cluster is whole.
const EXTRA_MODES: usize = 4;

choice! {
    pub enum Eigensolver { Auto = "auto", Cpu = "cpu", Gpu = "gpu" }
}

pub const EIGENSOLVER: Param<Eigensolver> = Param::choice("eigensolver", "Find the modes on").help(
    "With auto it follows a backend that you name, and is otherwise a real GPU for all but small meshes. \
     A mesh that is too badly shaped for the GPU is solved on the CPU.",
);

/// Where the modes were found.
pub struct SolveReport {
    /// The device, if it found the modes of the largest part.
    pub gpu: Option<Gpu>,
    /// Why the CPU found them, unless that was asked for.
    cpu_reason: Option<String>,
    seconds: f64,
}

impl SolveReport {
    /// One short sentence with the place and the time.
    pub fn headline(&self) -> String {
        let place = if self.gpu.is_some() { "GPU" } else { "CPU" };
        format!("The {place} found the modes in {} s.", format_number((self.seconds * 1e3).round() / 1e3))
    }

    pub fn note(&self) -> String {
        let method = match (&self.gpu, &self.cpu_reason) {
            (Some(_), _) => "It used subspace iteration in 32 bits.".to_owned(),
            (None, None) => "It used Lanczos's method in 64 bits.".to_owned(),
            (None, Some(reason)) => format!("The GPU was not used, because {reason}."),
        };
        format!("{} {method}", self.headline())
    }

    pub fn metrics(&self) -> Metrics {
        Metrics::from_iter([("eigensolver".into(), json!(if self.gpu.is_some() { "gpu" } else { "cpu" }))])
    }
}

/// The device to try with its limit on products, or else the reason for the CPU, which is `None` if the user chose it.
fn choose_device(rows: usize, params: &Params, task: &Task) -> Result<Result<(Gpu, usize), Option<String>>> {
    if params.get(AS_STORED) && params.get(EIGENSOLVER) == Eigensolver::Auto {
        return Ok(Err(Some("a scene of format 1 keeps the CPU's own modes".to_owned())));
    }
    match (params.get(EIGENSOLVER), task.forced_backend()) {
        (Eigensolver::Gpu, _) | (Eigensolver::Auto, Some(Backend::Gpu)) => {
            let gpu = task.gpu().map_err(|reason| anyhow!("the modes cannot be found on the GPU: {reason}"))?;
            Ok(Ok((gpu, MAX_PRODUCTS)))
        }
        (Eigensolver::Cpu, _) | (Eigensolver::Auto, Some(_)) => Ok(Err(None)),
        (Eigensolver::Auto, None) => Ok(task.gpu().map_err(Some).and_then(|gpu| match gpu.class() {
            AdapterClass::Software => Err(Some("the adapter is software".to_owned())),
            _ if rows < MIN_GPU_ROWS => Err(Some("the mesh is too small for it to pay".to_owned())),
            AdapterClass::Integrated => Ok((gpu, MAX_INTEGRATED_PRODUCTS)),
            AdapterClass::Discrete => Ok((gpu, MAX_PRODUCTS)),
        })),
    }
}

/// The `count` lowest modes of `laplacian`. They are the same, to the solvers' tolerance, wherever they are found.
pub fn find_modes(laplacian: &Laplacian, count: usize, params: &Params, task: &Task) -> Result<(Modes, SolveReport)> {
    let started = Instant::now();
    let device = choose_device(laplacian.rows(), params, task)?;
    let progress = task.progress();
    // A checkpoint of format 1 refers to the vectors as Lanczos's method leaves them.
    let keeps_basis = params.get(AS_STORED);

    // The parts come largest first, so the first outcome is the one to report.
    let mut first_outcome = None;
    let modes = lowest_modes(laplacian, count, |part, count| {
        let wanted = if keeps_basis || count == 1 { count } else { count + EXTRA_MODES };
        let on_gpu = device.clone().and_then(|(gpu, max_products)| {
            let found = by_subspace_iteration(&gpu, part, wanted, max_products, &progress);
            found.map(|modes| (modes, gpu)).map_err(|reason| Some(format!("{reason:#}")))
        });
        task.check()?;
        let (modes, outcome) = match on_gpu {
            Ok((modes, gpu)) => (modes, Ok(gpu)),
            Err(reason) => (by_lanczos(part, wanted, &progress)?, Err(reason)),
        };
        first_outcome.get_or_insert(outcome);
        Ok(if keeps_basis { modes } else { modes.in_standard_basis(count) })
    })?;

    let outcome = first_outcome.unwrap_or(Err(None));
    let cpu_reason = outcome.clone().err().flatten();
    Ok((modes, SolveReport { gpu: outcome.ok(), cpu_reason, seconds: started.elapsed().as_secs_f64() }))
}
