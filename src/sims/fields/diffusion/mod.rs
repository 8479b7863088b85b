//! One backward Euler step of diffusion, for one species or several.
//!
//! A step solves `(M + t L) d = -t L u` for the increment `d`, with `t` the diffusivity times the time step.
//! Solving for the increment, with `L u` formed from differences, is far more accurate in `f32` than solving for `u`.
//! A held value has no increment. That only narrows the system's spectrum, so the same iterations still suffice.

mod cpu;
mod gpu;

use anyhow::Result;
pub use cpu::CpuDiffusion;
pub use gpu::GpuDiffusion;

use crate::geometry::Laplacian;
use crate::gpu::{DeviceCache, Gpu};
use crate::model::{Task, binding_shortfall};
use crate::numerics::chebyshev::relaxation_factors;
use crate::numerics::cholesky::{Cholesky, Pattern};
use crate::numerics::sliced::{SLICE_ROWS, Slice, SlicedMatrix, sliced};

/// Beyond this many iterations a step, a direct solver is faster even than the GPU.
const MOST_ITERATIONS: usize = 1000;

pub struct Diffusion {
    pub laplacian: Laplacian,
    /// For each species.
    ts: Vec<f64>,
    solver: Solver,
}

enum Solver {
    Chebyshev(Chebyshev),
    /// For meshes whose triangles differ so much in size that iterating is hopeless. It assumes nothing held.
    Direct(Vec<Cholesky>),
}

/// The system with each row divided by its diagonal `D`: `mass_share d - inflow(d) = inflow(u)`.
/// The species are blocks of one matrix.
struct Chebyshev {
    /// `t w_ij / D_i`.
    matrix: SlicedMatrix,
    /// `M_i / D_i`.
    mass_share: Vec<Slice>,
    /// One for each iteration after the first.
    factors: Vec<f32>,
    on_device: DeviceCache<[wgpu::Buffer; 3]>,
}

impl Diffusion {
    /// A solve may leave the share `tolerance` of its error. A tolerance of zero asks for the direct solver.
    pub fn new(laplacian: Laplacian, ts: &[f64], tolerance: f64, task: &Task) -> Result<Self> {
        task.begin("Planning the solver")?;
        let longest = ts.iter().copied().fold(0.0, f64::max);
        let solver = match relaxation_factors(&laplacian, longest, tolerance, MOST_ITERATIONS, &task.progress()) {
            Some(factors) => Solver::Chebyshev(Chebyshev::new(&laplacian, ts, factors)),
            None => {
                task.begin("Factorising")?;
                Solver::Direct(factorise(&laplacian, ts, |_| true)?)
            }
        };
        Ok(Self { laplacian, ts: ts.to_vec(), solver })
    }

    /// Of a step. `None` for the direct solver.
    pub fn iterations(&self) -> Option<usize> {
        let Solver::Chebyshev(chebyshev) = &self.solver else { return None };
        Some(chebyshev.factors.len() + 1)
    }

    /// Rows times the passes over them, where that is what a step's cost grows with.
    pub fn work(&self) -> Option<f64> {
        let Solver::Chebyshev(chebyshev) = &self.solver else { return None };
        Some((self.laplacian.rows() * (chebyshev.factors.len() + 1)) as f64)
    }

    pub fn notes(&self) -> Vec<String> {
        let step = match self.iterations() {
            Some(iterations) => format!("Each step takes {iterations} Chebyshev iterations."),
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
                "this mesh would need over {MOST_ITERATIONS} iterations a step, so it is solved by Cholesky on the CPU"
            )),
        }
    }
}

fn factorise(laplacian: &Laplacian, ts: &[f64], is_free: impl Fn(usize) -> bool) -> Result<Vec<Cholesky>> {
    /// A mass so large that its vertex does not move.
    const HELD_MASS: f64 = 1e40;
    let pattern = Pattern::of(laplacian)?;
    ts.iter().map(|&t| pattern.factorise(t, |row| if is_free(row) { laplacian.mass[row] } else { HELD_MASS })).collect()
}

impl Chebyshev {
    fn new(laplacian: &Laplacian, ts: &[f64], factors: Vec<f32>) -> Self {
        let (vertices, stride) = (laplacian.rows(), laplacian.rows().next_multiple_of(SLICE_ROWS));
        let diagonal = |t: f64, vertex: usize| laplacian.mass[vertex] + t * laplacian.diagonal(vertex);
        let matrix = SlicedMatrix::new(ts.len() * stride, |row| {
            let (t, vertex) = (ts[row / stride], row % stride);
            let (entries, scale) =
                if vertex < vertices { (laplacian.row(vertex), t / diagonal(t, vertex)) } else { (&[][..], 0.0) };
            entries.iter().map(move |&(column, weight)| (column + (row - vertex) as u32, (scale * weight) as f32))
        });
        let mass_share =
            |&t: &f64| sliced((0..vertices).map(|vertex| (laplacian.mass[vertex] / diagonal(t, vertex)) as f32));
        Self {
            matrix,
            mass_share: ts.iter().flat_map(mass_share).collect(),
            factors,
            on_device: DeviceCache::default(),
        }
    }
}
