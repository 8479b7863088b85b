//! A direct solver for `(D + t L) x = b`, factorised once. `L` is a Laplacian, and `D` any diagonal.

use anyhow::{Result, anyhow};
use faer::linalg::solvers::Solve;
use faer::sparse::linalg::solvers::{Llt, SymbolicLlt};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{MatMut, Side};

use crate::geometry::Laplacian;

/// The ordering and the fill, which all systems over one Laplacian share.
pub struct Pattern<'a> {
    laplacian: &'a Laplacian,
    lower: SymbolicSparseColMat<usize>,
    symbolic: SymbolicLlt<usize>,
}

fn below_diagonal(laplacian: &Laplacian, column: usize) -> impl Iterator<Item = &(u32, f64)> {
    laplacian.row(column).iter().filter(move |(row, _)| *row as usize > column)
}

impl<'a> Pattern<'a> {
    pub fn of(laplacian: &'a Laplacian) -> Result<Self> {
        let (size, mut starts, mut rows) = (laplacian.rows(), vec![0], Vec::new());
        for column in 0..size {
            rows.push(column);
            rows.extend(below_diagonal(laplacian, column).map(|(row, _)| *row as usize));
            starts.push(rows.len());
        }
        let lower = SymbolicSparseColMat::new_checked(size, size, starts, None, rows);
        let symbolic = SymbolicLlt::try_new(lower.as_ref(), Side::Lower)
            .map_err(|error| anyhow!("cannot order the mesh's matrix: {error}"))?;
        Ok(Self { laplacian, lower, symbolic })
    }

    pub fn factorise(&self, t: f64, diagonal: impl Fn(usize) -> f64) -> Result<Cholesky> {
        let mut values = Vec::with_capacity(self.lower.row_idx().len());
        for column in 0..self.laplacian.rows() {
            values.push(diagonal(column) + t * self.laplacian.diagonal(column));
            values.extend(below_diagonal(self.laplacian, column).map(|(_, weight)| -t * weight));
        }
        Llt::try_new_with_symbolic(
            self.symbolic.clone(),
            SparseColMatRef::new(self.lower.as_ref(), &values),
            Side::Lower,
        )
        .map(Cholesky)
        .map_err(|error| anyhow!("cannot factorise the mesh's matrix: {error}"))
    }

    /// For `L x = b`, where `b` sums to zero over each part. The lowest row of each of the `parts` gets `x = 0`.
    pub fn factorise_pinned(&self, parts: &[u32]) -> Result<Cholesky> {
        self.factorise(1.0, |row| if parts[row] as usize == row { 1.0 + self.laplacian.diagonal(row) } else { 0.0 })
    }
}

pub struct Cholesky(Llt<usize, f64>);

impl Cholesky {
    /// Replaces `b` by `x`.
    pub fn solve(&self, b: &mut [f64]) {
        let rows = b.len();
        self.solve_columns(MatMut::from_column_major_slice_mut(b, rows, 1));
    }

    pub fn solve_columns(&self, columns: MatMut<f64>) {
        self.0.solve_in_place(columns);
    }
}
