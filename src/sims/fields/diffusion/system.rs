//! The linear system of a diffusion step, and the choice between Chebyshev iteration and Cholesky factorisation.

use anyhow::Result;

use crate::geometry::Laplacian;
use crate::gpu::{DeviceCache, Gpu};
use crate::model::{CostInfo, Task, binding_shortfall};
use crate::numerics::chebyshev;
use crate::numerics::cholesky::{Cholesky, Pattern};
use crate::numerics::sliced::{SLICE_ROWS, Slice, SlicedMatrix};

/// On the GPU a step is one submission, which must end before the driver is reset. The limit on a step's iterations is
/// what this many row updates allow, kept between [`MIN_GPU_ITERATION_LIMIT`] and [`MAX_GPU_ITERATION_LIMIT`].
const MAX_GPU_ROW_UPDATES: usize = 1 << 28;
const MIN_GPU_ITERATION_LIMIT: usize = 1000;
const MAX_GPU_ITERATION_LIMIT: usize = 5000;
/// A direct solve, with its part of the factorisation at each level, costs as much as this many iterations times the
/// fourth root of the rows.
const DIRECT_SOLVE_COST: f64 = 6.0;

pub struct DiffusionOptions<'a> {
    /// For each species, the diffusivity times a time step of level 0, in mesh units squared.
    pub diffusion_times: &'a [f64],
    /// The level of the run's first step. Lower levels are for parts of a step.
    pub first_level: u32,
    /// The level of the longest step.
    pub max_level: u32,
    /// Whether the values are followed by a block of their rounding remainders.
    pub has_remainders: bool,
    /// The fraction of its initial error that a solve may leave. Zero asks for the direct solver.
    pub tolerance: f64,
}

/// The system and its solver, which all backends share.
pub struct Diffusion {
    pub laplacian: Laplacian,
    pub(super) diffusion_times: Vec<f64>,
    pub(super) has_remainders: bool,
    pub(super) first_level: u32,
    tolerance: f64,
    /// The CPU solves directly where a step would take more iterations than this.
    pub(super) max_cpu_iterations: usize,
    pub(super) max_gpu_iterations: usize,
    pub(super) solver: Solver,
}

pub(super) enum Solver {
    Chebyshev(ScaledSystem),
    /// A factorisation for each species, at level 0 and with nothing held. It is for meshes whose triangles differ so
    /// much in size that even the first step would take too many iterations.
    Direct(Vec<Cholesky>),
}

/// The system with each row divided by `t L_ii`: `mass_ratio d - inflow(d) = inflow(u)`, where `inflow(x)_i` is the sum
/// over `j` of `matrix_ij (x_j - x_i)`. Each species is a block on the diagonal.
pub(super) struct ScaledSystem {
    /// The edge weights over the diagonal: `w_ij / L_ii`.
    pub matrix: SlicedMatrix,
    /// `M_i / (t L_ii)` at level 0.
    pub mass_ratio: Vec<Slice>,
    /// A lower bound on the spectrum for each of the first levels.
    eigenvalue_bounds: Vec<f64>,
    /// The starts of the matrix's slices, its entries, and the mass ratios.
    pub on_device: DeviceCache<[wgpu::Buffer; 3]>,
}

/// The length of a step of `level` over that of the first step.
pub(super) fn step_scale(level: u32) -> f64 {
    2f64.powi(level as i32)
}

impl Diffusion {
    pub fn new(laplacian: Laplacian, options: DiffusionOptions, task: &Task) -> Result<Self> {
        task.begin("Planning the solver")?;
        let DiffusionOptions { diffusion_times, first_level, max_level, has_remainders, tolerance } = options;
        let max_cpu_iterations = (DIRECT_SOLVE_COST * (laplacian.rows() as f64).sqrt().sqrt()) as usize;
        let max_gpu_iterations = (MAX_GPU_ROW_UPDATES / (diffusion_times.len() * laplacian.rows()))
            .clamp(MIN_GPU_ITERATION_LIMIT, MAX_GPU_ITERATION_LIMIT);

        // The spectrum is bounded level by level, as far as the CPU iterates. Later levels extrapolate the last bound.
        let max_diffusion_time = diffusion_times.iter().copied().fold(0.0, f64::max);
        let mut eigenvalue_bounds = Vec::new();
        for level in 0..=max_level {
            let t = max_diffusion_time * step_scale(level);
            let bound = chebyshev::lowest_eigenvalue_bound(&laplacian, t, MIN_GPU_ITERATION_LIMIT, &task.progress());
            let Some(bound) = bound else { break };
            let iterations = chebyshev::iterations(bound, tolerance);
            if iterations > max_gpu_iterations {
                break;
            }
            eigenvalue_bounds.push(bound);
            if iterations > max_cpu_iterations {
                break;
            }
        }
        task.check()?;

        let solver = if eigenvalue_bounds.is_empty() {
            task.begin("Factorising")?;
            Solver::Direct(factorise(&Pattern::of(&laplacian)?, &laplacian, diffusion_times, 0, |_| true)?)
        } else {
            Solver::Chebyshev(ScaledSystem::new(&laplacian, diffusion_times, eigenvalue_bounds))
        };
        Ok(Self {
            laplacian,
            diffusion_times: diffusion_times.to_vec(),
            has_remainders,
            first_level,
            tolerance,
            max_cpu_iterations,
            max_gpu_iterations,
            solver,
        })
    }

    /// The iterations that a step of `level` takes. `None` where only the direct solver will do.
    fn iterations(&self, level: u32) -> Option<usize> {
        let Solver::Chebyshev(system) = &self.solver else { return None };
        Some(chebyshev::iterations(system.eigenvalue_bound(level), self.tolerance))
    }

    /// The iterations that the run's first step takes. `None` where only the direct solver will do.
    pub fn first_iterations(&self) -> Option<usize> {
        self.iterations(self.first_level)
    }

    /// The relaxation factor of each iteration after the first, if a step of `level` takes at most `max_iterations`.
    pub(super) fn relaxation_factors(&self, level: u32, max_iterations: usize) -> Option<Vec<f32>> {
        let Solver::Chebyshev(system) = &self.solver else { return None };
        let iterations = self.iterations(level)?;
        (iterations <= max_iterations)
            .then(|| chebyshev::relaxation_factors(system.eigenvalue_bound(level), iterations))
    }

    /// The cost of the first step, as rows times iterations. The direct solver has a cost of its own kind.
    pub fn cost(&self) -> CostInfo {
        let work = self.first_iterations().map(|iterations| (self.laplacian.rows() * iterations) as f64);
        CostInfo { work, variant: if work.is_some() { "" } else { "direct" }.to_owned(), ..CostInfo::default() }
    }

    /// Tells the user which solver runs, and where.
    pub fn notes(&self) -> Vec<String> {
        let step = match self.first_iterations() {
            Some(iterations) => format!(
                "The first step takes {iterations} Chebyshev iterations. Past {}, the CPU solves by Cholesky instead.",
                self.max_cpu_iterations
            ),
            None => {
                "Each step is a Cholesky solve on one CPU thread, because it would take too many iterations.".to_owned()
            }
        };
        vec![
            step,
            "The Laplacian is built on the CPU whatever the backend, because its edge flips follow one another."
                .to_owned(),
        ]
    }

    pub fn gpu_unavailable_reason(&self, gpu: &Gpu) -> Option<String> {
        match &self.solver {
            Solver::Chebyshev(system) if self.first_iterations() <= Some(self.max_gpu_iterations) => binding_shortfall(
                gpu,
                "the mesh's weights",
                size_of_val(system.matrix.entries.as_slice()),
                self.laplacian.rows(),
            ),
            _ => Some(format!(
                "this mesh would need over {} iterations a step, so it is solved by Cholesky on the CPU",
                self.max_gpu_iterations
            )),
        }
    }
}

/// Factorises `M + t L` for each species, for a step of `level`.
pub(super) fn factorise(
    pattern: &Pattern,
    laplacian: &Laplacian,
    diffusion_times: &[f64],
    level: u32,
    is_free: impl Fn(usize) -> bool,
) -> Result<Vec<Cholesky>> {
    /// A mass so large that its vertex's value does not change.
    const HELD_MASS: f64 = 1e40;
    let mass = |row: usize| if is_free(row) { laplacian.mass[row] } else { HELD_MASS };
    diffusion_times.iter().map(|&t| pattern.factorise(t * step_scale(level), mass)).collect()
}

impl ScaledSystem {
    fn new(laplacian: &Laplacian, diffusion_times: &[f64], eigenvalue_bounds: Vec<f64>) -> Self {
        /// Fits in `f32`, and is so large that a value does not change. Rows that only pad a slice have it too.
        const MAX_MASS_RATIO: f64 = 1e30;
        let vertices = laplacian.rows();
        let stride = vertices.next_multiple_of(SLICE_ROWS);
        let rows = diffusion_times.len() * stride;

        let matrix = SlicedMatrix::new(rows, |row| {
            let vertex = row % stride;
            let block_offset = (row - vertex) as u32;
            let entries = if vertex < vertices { laplacian.row(vertex) } else { &[] };
            let diagonal: f64 = entries.iter().map(|(_, weight)| weight).sum();
            entries.iter().map(move |&(column, weight)| (column + block_offset, (weight / diagonal) as f32))
        });

        let mut mass_ratio = vec![[MAX_MASS_RATIO as f32; SLICE_ROWS]; rows / SLICE_ROWS];
        for (block, t) in mass_ratio.as_flattened_mut().chunks_mut(stride).zip(diffusion_times) {
            for (vertex, ratio) in block[..vertices].iter_mut().enumerate() {
                *ratio = (laplacian.mass[vertex] / (t * laplacian.diagonal(vertex))).min(MAX_MASS_RATIO) as f32;
            }
        }
        Self { matrix, mass_ratio, eigenvalue_bounds, on_device: DeviceCache::default() }
    }

    /// A lower bound on the spectrum at `level`, extrapolated beyond the last level that has its own.
    fn eigenvalue_bound(&self, level: u32) -> f64 {
        let known_level = level.min(self.eigenvalue_bounds.len() as u32 - 1);
        chebyshev::bound_for_longer_step(self.eigenvalue_bounds[known_level as usize], step_scale(level - known_level))
    }
}
