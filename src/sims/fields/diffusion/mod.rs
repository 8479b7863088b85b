//! One backward Euler step of diffusion, for one species or several.
//!
//! A step solves `(M + t L) d = -t L u` for the increment `d`, with `t` the diffusivity times the time step.
//! Solving for the increment, with `L u` formed from differences, is far more accurate in `f32` than solving for `u`.
//! A held value has no increment. That only narrows the system's spectrum, so the same iterations still suffice.
//!
//! A step of level `k` is `2^k` times as long as the first. Iterations grow with the root of that, so from some level
//! on the CPU factorises the matrix instead.

mod cpu;
mod gpu;

use anyhow::Result;
pub use cpu::CpuDiffusion;
pub use gpu::GpuDiffusion;

use crate::geometry::Laplacian;
use crate::gpu::{DeviceCache, Gpu};
use crate::model::{Task, binding_shortfall};
use crate::numerics::chebyshev;
use crate::numerics::cholesky::{Cholesky, Pattern};
use crate::numerics::sliced::{SLICE_ROWS, Slice, SlicedMatrix};

/// On the GPU a step is one submission, which must end before a driver is reset. It may have so many iterations, and
/// more than the first number only within so many updates of a row.
const GPU_ITERATIONS: [usize; 2] = [1000, 5000];
const MAX_ROW_UPDATES: usize = 1 << 28;
/// A direct solve, with its share of factorising at each level, costs this many iterations for each fourth root of
/// the rows.
const DIRECT_COST: f64 = 6.0;

/// What is to be solved.
pub struct Problem<'a> {
    /// For each species, the diffusivity times the first time step.
    pub ts: &'a [f64],
    /// The level of the longest step.
    pub max_level: u32,
    /// Whether the sheet has a second block, with what rounding has left over of each value.
    pub has_remainders: bool,
    /// The share of its error that a solve may leave. Zero asks for the direct solver.
    pub tolerance: f64,
}

pub struct Diffusion {
    pub laplacian: Laplacian,
    ts: Vec<f64>,
    has_remainders: bool,
    tolerance: f64,
    /// The CPU solves directly where a step would take more iterations than this.
    max_cpu_iterations: usize,
    max_gpu_iterations: usize,
    solver: Solver,
}

enum Solver {
    Chebyshev(Chebyshev),
    /// For meshes whose triangles differ so much in size that iterating is hopeless. It is for level 0, with nothing
    /// held.
    Direct(Vec<Cholesky>),
}

/// The system with each row divided by `t L_ii`: `inertia d - inflow(d) = inflow(u)`. The species are blocks of it.
struct Chebyshev {
    /// `w_ij / L_ii`.
    matrix: SlicedMatrix,
    /// `M_i / (t L_ii)` at level 0.
    inertia: Vec<Slice>,
    /// A lower bound on the spectrum for each of the first levels.
    lowest_eigenvalues: Vec<f64>,
    on_device: DeviceCache<[wgpu::Buffer; 3]>,
}

/// How many times as long as the first a step of `level` is.
fn length_of(level: u32) -> f64 {
    2f64.powi(level as i32)
}

impl Diffusion {
    pub fn new(laplacian: Laplacian, problem: Problem, task: &Task) -> Result<Self> {
        task.begin("Planning the solver")?;
        let Problem { ts, max_level, has_remainders, tolerance } = problem;
        let longest = ts.iter().copied().fold(0.0, f64::max);
        let max_cpu_iterations = (DIRECT_COST * (laplacian.rows() as f64).sqrt().sqrt()) as usize;
        let max_gpu_iterations =
            (MAX_ROW_UPDATES / (ts.len() * laplacian.rows())).clamp(GPU_ITERATIONS[0], GPU_ITERATIONS[1]);
        let mut lowest_eigenvalues = Vec::new();
        for level in 0..=max_level {
            let t = longest * length_of(level);
            let bound = chebyshev::lowest_eigenvalue_bound(&laplacian, t, GPU_ITERATIONS[0], &task.progress());
            let Some(bound) = bound.filter(|bound| chebyshev::iterations(*bound, tolerance) <= max_gpu_iterations)
            else {
                break;
            };
            lowest_eigenvalues.push(bound);
            if chebyshev::iterations(bound, tolerance) > max_cpu_iterations {
                break;
            }
        }
        task.check()?;

        let solver = if lowest_eigenvalues.is_empty() {
            task.begin("Factorising")?;
            Solver::Direct(factorise(&Pattern::of(&laplacian)?, &laplacian, ts, 0, |_| true)?)
        } else {
            Solver::Chebyshev(Chebyshev::new(&laplacian, ts, lowest_eigenvalues))
        };
        Ok(Self {
            laplacian,
            ts: ts.to_vec(),
            has_remainders,
            tolerance,
            max_cpu_iterations,
            max_gpu_iterations,
            solver,
        })
    }

    /// The iterations that a step of `level` takes. `None` where only the direct solver will do.
    pub fn iterations(&self, level: u32) -> Option<usize> {
        let Solver::Chebyshev(system) = &self.solver else { return None };
        Some(chebyshev::iterations(system.lowest_eigenvalue(level), self.tolerance))
    }

    /// The factor of each iteration after the first, if a step of `level` takes at most `max_iterations`.
    fn relaxation_factors(&self, level: u32, max_iterations: usize) -> Option<Vec<f32>> {
        let Solver::Chebyshev(system) = &self.solver else { return None };
        let iterations = self.iterations(level).filter(|iterations| *iterations <= max_iterations)?;
        Some(chebyshev::relaxation_factors(system.lowest_eigenvalue(level), iterations))
    }

    /// Rows times the passes over them, where that is what a step's cost grows with.
    pub fn work(&self) -> Option<f64> {
        self.iterations(0).map(|iterations| (self.laplacian.rows() * iterations) as f64)
    }

    pub fn notes(&self) -> Vec<String> {
        let step = match self.iterations(0) {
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

    pub fn gpu_obstacle(&self, gpu: &Gpu) -> Option<String> {
        match &self.solver {
            Solver::Chebyshev(chebyshev) => binding_shortfall(
                gpu,
                "the mesh's weights",
                size_of_val(chebyshev.matrix.entries.as_slice()),
                self.laplacian.rows(),
            ),
            Solver::Direct(_) => Some(format!(
                "this mesh would need over {} iterations a step, so it is solved by Cholesky on the CPU",
                self.max_gpu_iterations
            )),
        }
    }
}

/// A solver for each species, for a step of `level`.
fn factorise(
    pattern: &Pattern,
    laplacian: &Laplacian,
    ts: &[f64],
    level: u32,
    is_free: impl Fn(usize) -> bool,
) -> Result<Vec<Cholesky>> {
    /// A mass so large that its vertex does not move.
    const HELD_MASS: f64 = 1e40;
    let mass = |row: usize| if is_free(row) { laplacian.mass[row] } else { HELD_MASS };
    ts.iter().map(|&t| pattern.factorise(t * length_of(level), mass)).collect()
}

impl Chebyshev {
    fn new(laplacian: &Laplacian, ts: &[f64], lowest_eigenvalues: Vec<f64>) -> Self {
        /// Within `f32`, and so large that nothing moves. Rows that only pad a slice have it too.
        const MAX_INERTIA: f64 = 1e30;
        let vertices = laplacian.rows();
        let stride = vertices.next_multiple_of(SLICE_ROWS);
        let matrix = SlicedMatrix::new(ts.len() * stride, |row| {
            let vertex = row % stride;
            let entries = if vertex < vertices { laplacian.row(vertex) } else { &[] };
            let diagonal: f64 = entries.iter().map(|(_, weight)| weight).sum();
            entries.iter().map(move |&(column, weight)| (column + (row - vertex) as u32, (weight / diagonal) as f32))
        });
        let mut inertia = vec![[MAX_INERTIA as f32; SLICE_ROWS]; ts.len() * stride / SLICE_ROWS];
        for (species, t) in inertia.as_flattened_mut().chunks_mut(stride).zip(ts) {
            for (vertex, slot) in species[..vertices].iter_mut().enumerate() {
                *slot = (laplacian.mass[vertex] / (t * laplacian.diagonal(vertex))).min(MAX_INERTIA) as f32;
            }
        }
        Self { matrix, inertia, lowest_eigenvalues, on_device: DeviceCache::default() }
    }

    fn lowest_eigenvalue(&self, level: u32) -> f64 {
        let measured = level.min(self.lowest_eigenvalues.len() as u32 - 1);
        chebyshev::bound_for_longer_step(self.lowest_eigenvalues[measured as usize], length_of(level - measured))
    }
}
