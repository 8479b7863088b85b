//! The linear system of one backward Euler step.
//!
//! A step solves `(M + t L) d = -t L u` for the increment `d`, with `t` the diffusivity times the time step.
//! Solving for the increment, with `L u` formed from differences, is far more accurate in `f32` than solving for `u`.

use anyhow::Result;

use crate::geometry::Laplacian;
use crate::model::Task;
use crate::numerics::chebyshev::relaxation_factors;
use crate::numerics::cholesky::Cholesky;
use crate::numerics::sliced::{SLICE_ROWS, Slice, SlicedMatrix};

/// Beyond this many iterations a step, a direct solver is faster even than the GPU.
pub const MOST_ITERATIONS: usize = 1000;
/// Smaller values are set to zero before they become denormal, which many CPUs handle very slowly.
pub const NEGLIGIBLE: f32 = 1e-25;

pub enum Solver {
    Chebyshev(Chebyshev),
    /// For meshes whose triangles differ so much in size that iterating is hopeless.
    Direct {
        laplacian: Laplacian,
        t: f64,
        cholesky: Cholesky,
    },
}

/// The system with each row divided by its diagonal `D`: `mass_share d - inflow(d) = inflow(u)`.
pub struct Chebyshev {
    /// `t w_ij / D_i`.
    pub matrix: SlicedMatrix,
    /// `M_i / D_i`.
    pub mass_share: Vec<Slice>,
    /// One for each iteration after the first.
    pub factors: Vec<f32>,
}

impl Solver {
    pub fn new(laplacian: Laplacian, t: f64, task: &Task) -> Result<Self> {
        task.begin("Planning the solver")?;
        let Some(factors) = relaxation_factors(&laplacian, t, MOST_ITERATIONS, &|| task.is_cancelled()) else {
            task.begin("Factorising")?;
            return Ok(Self::Direct { cholesky: Cholesky::new(&laplacian, t)?, laplacian, t });
        };
        let diagonal = |row: usize| laplacian.mass[row] + t * laplacian.diagonal(row);
        let matrix = SlicedMatrix::new(laplacian.rows(), |row| {
            let scale = t / diagonal(row);
            laplacian.row(row).iter().map(move |&(column, weight)| (column, (scale * weight) as f32))
        });
        let mass_share = sliced((0..laplacian.rows()).map(|row| (laplacian.mass[row] / diagonal(row)) as f32));
        Ok(Self::Chebyshev(Chebyshev { matrix, mass_share, factors }))
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Chebyshev(chebyshev) => {
                format!("Each step takes {} Chebyshev iterations.", chebyshev.factors.len() + 1)
            }
            Self::Direct { .. } => {
                "Each step is a Cholesky solve on one CPU thread, because this mesh would need too many iterations."
                    .to_owned()
            }
        }
    }
}

/// A value for each row, padded with zeros to whole slices.
pub fn sliced(values: impl ExactSizeIterator<Item = f32>) -> Vec<Slice> {
    let mut slices = vec![Slice::default(); values.len().div_ceil(SLICE_ROWS)];
    slices.as_flattened_mut().iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
    slices
}

#[inline(always)]
pub fn flushed(value: f32) -> f32 {
    if value.abs() < NEGLIGIBLE { 0.0 } else { value }
}
