//! A direct solver for `(M + t L) x = b`, factorised once.

use anyhow::{Result, anyhow};
use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::Llt;
use faer::sparse::{SparseColMat, Triplet};

use crate::geometry::Laplacian;

pub struct Cholesky(Llt<usize, f64>);

impl Cholesky {
    pub fn new(laplacian: &Laplacian, t: f64) -> Result<Self> {
        let rows = laplacian.rows();
        let mut lower = Vec::new();
        for row in 0..rows {
            lower.push(Triplet::new(row, row, laplacian.mass[row] + t * laplacian.diagonal(row)));
            let before_diagonal = laplacian.row(row).iter().filter(|(column, _)| (*column as usize) < row);
            lower.extend(before_diagonal.map(|&(column, weight)| Triplet::new(row, column as usize, -t * weight)));
        }
        let matrix = SparseColMat::try_new_from_triplets(rows, rows, &lower)
            .map_err(|error| anyhow!("cannot assemble the mesh's matrix: {error}"))?;
        matrix
            .sp_cholesky(faer::Side::Lower)
            .map(Self)
            .map_err(|error| anyhow!("cannot factorise the mesh's matrix: {error}"))
    }

    /// Replaces `b` by `x`.
    pub fn solve(&self, b: &mut [f64]) {
        let rows = b.len();
        self.0.solve_in_place(faer::MatMut::from_column_major_slice_mut(b, rows, 1));
    }
}
