//! A sparse Cholesky solver for `(D + t L) x = b`, by `faer`. `L` is a Laplacian, and `D` any diagonal.
//!
//! The symbolic analysis depends only on the Laplacian, so one [`Pattern`] serves for every `t` and `D`. Each numeric
//! factorisation, a [`Cholesky`], then serves for every `b`.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::{LltRef, SymbolicCholesky, factorize_symbolic_cholesky};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{Conj, MatMut, Par, Side};

use crate::geometry::Laplacian;
use crate::memory::check_headroom;

/// The symbolic factorisation: the ordering and the fill-in, which all systems over one Laplacian share.
pub struct Pattern<'a> {
    laplacian: &'a Laplacian,
    lower: SymbolicSparseColMat<usize>,
    symbolic: Arc<SymbolicCholesky<usize>>,
}

/// The row and the weight of each entry of `column` that lies below the diagonal.
fn below_diagonal(laplacian: &Laplacian, column: usize) -> impl Iterator<Item = &(u32, f64)> {
    laplacian.row(column).iter().filter(move |(row, _)| *row as usize > column)
}

/// The sparsity pattern of the Laplacian's lower triangle, with the diagonal first in each column.
fn lower_triangle(laplacian: &Laplacian) -> SymbolicSparseColMat<usize> {
    let size = laplacian.rows();
    let mut starts = vec![0];
    let mut rows = Vec::new();
    for column in 0..size {
        rows.push(column);
        rows.extend(below_diagonal(laplacian, column).map(|(row, _)| *row as usize));
        starts.push(rows.len());
    }
    SymbolicSparseColMat::new_checked(size, size, starts, None, rows)
}

impl<'a> Pattern<'a> {
    pub fn of(laplacian: &'a Laplacian) -> Result<Self> {
        let lower = lower_triangle(laplacian);
        let symbolic = factorize_symbolic_cholesky(lower.as_ref(), Side::Lower, Default::default(), Default::default())
            .map_err(|error| anyhow!("cannot order the mesh's matrix: {error}"))?;
        Ok(Self { laplacian, lower, symbolic: Arc::new(symbolic) })
    }

    /// Takes the ordering from an `earlier` factorisation over the same Laplacian, instead of analysing it again.
    pub fn reusing(laplacian: &'a Laplacian, earlier: &Cholesky) -> Self {
        Self { laplacian, lower: lower_triangle(laplacian), symbolic: Arc::clone(&earlier.symbolic) }
    }

    /// Factorises `D + t L`, where `diagonal` gives the entry of `D` in each row.
    pub fn factorise(&self, t: f64, diagonal: impl Fn(usize) -> f64) -> Result<Cholesky> {
        let mut values = Vec::with_capacity(self.lower.row_idx().len());
        for column in 0..self.laplacian.rows() {
            values.push(diagonal(column) + t * self.laplacian.diagonal(column));
            values.extend(below_diagonal(self.laplacian, column).map(|(_, weight)| -t * weight));
        }

        // The fill depends on the shape. A cloud that is a volume has many times that of a surface.
        let scratch = self.symbolic.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default());
        let bytes = self.symbolic.len_val() * size_of::<f64>() + scratch.size_bytes();
        check_headroom("factorising the mesh's matrix", bytes as f64, "use fewer vertices")?;

        let mut factor = vec![0.0; self.symbolic.len_val()];
        self.symbolic
            .factorize_numeric_llt(
                &mut factor,
                SparseColMatRef::new(self.lower.as_ref(), &values),
                Side::Lower,
                Default::default(),
                Par::Seq,
                MemStack::new(&mut MemBuffer::new(scratch)),
                Default::default(),
            )
            .map_err(|error| anyhow!("cannot factorise the mesh's matrix: {error}"))?;
        Ok(Cholesky { symbolic: Arc::clone(&self.symbolic), factor })
    }

    /// Factorises for the singular system `L x = b`, where `b` sums to zero over each connected part, by pinning `x =
    /// 0` at the lowest row of each part. `parts` holds, for each row, the lowest row of its part.
    pub fn factorise_pinned(&self, parts: &[u32]) -> Result<Cholesky> {
        self.factorise(1.0, |row| if parts[row] as usize == row { 1.0 + self.laplacian.diagonal(row) } else { 0.0 })
    }
}

/// A numeric factorisation, ready to solve for any right-hand side.
pub struct Cholesky {
    symbolic: Arc<SymbolicCholesky<usize>>,
    factor: Vec<f64>,
}

impl Cholesky {
    /// Replaces the right-hand side `b` by the solution.
    pub fn solve(&self, b: &mut [f64]) {
        let rows = b.len();
        self.solve_columns(MatMut::from_column_major_slice_mut(b, rows, 1));
    }

    /// Replaces each column, a right-hand side, by its solution.
    pub fn solve_columns(&self, columns: MatMut<f64>) {
        let mut scratch = MemBuffer::new(self.symbolic.solve_in_place_scratch::<f64>(columns.ncols(), Par::Seq));
        let factor = LltRef::new(&self.symbolic, &self.factor);
        factor.solve_in_place_with_conj(Conj::No, columns, Par::Seq, MemStack::new(&mut scratch));
    }
}
