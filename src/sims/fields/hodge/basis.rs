//! Orthogonal projection onto a space of tangent fields that are constant on each triangle.

use anyhow::Result;
use glam::DVec2;

use crate::geometry::{Facet, Laplacian};
use crate::numerics::cholesky::{Cholesky, Pattern};

/// One basis field on one facet.
#[derive(Clone, Copy)]
pub struct LocalField {
    /// The basis field's index. `None` is a field that the basis leaves out, at the boundary.
    pub index: Option<u32>,
    /// The field's vector in the facet's own plane.
    pub vector: DVec2,
}

/// Fields that are each confined to a few facets, and the solver that projects onto their span.
pub struct Basis {
    /// The three basis fields that reach into each facet. Their vectors there sum to zero.
    local_fields: Vec<[LocalField; 3]>,
    field_count: usize,
    /// The dimension of the span.
    pub rank: usize,
    /// The factors of the fields' Gram matrix.
    gram_solver: Cholesky,
}

impl Basis {
    pub fn new(facets: &[Facet], local_fields: Vec<[LocalField; 3]>, field_count: usize) -> Result<Self> {
        // In each facet the three vectors sum to zero, so the Gram matrix is a Laplacian. A weight towards a field that
        // is left out goes on the diagonal.
        let mut edges = Vec::new();
        let mut diagonal = vec![0.0; field_count];
        let mut touches_boundary = vec![false; field_count];
        for (facet, &[a, b, c]) in facets.iter().zip(&local_fields) {
            for (first, second) in [(a, b), (b, c), (c, a)] {
                let weight = -facet.area() * first.vector.dot(second.vector);
                match (first.index, second.index) {
                    (Some(first), Some(second)) => edges.push(([first, second], weight)),
                    (Some(only), None) | (None, Some(only)) => {
                        diagonal[only as usize] += weight;
                        touches_boundary[only as usize] = true;
                    }
                    (None, None) => {}
                }
            }
        }
        let laplacian = Laplacian::new(diagonal, &edges);

        // The fields of a component that touches no boundary sum to zero, so one of them is pinned.
        let components = laplacian.component_labels();
        let mut is_pinned: Vec<bool> = components.iter().zip(0..).map(|(&label, index)| label == index).collect();
        for (&label, touches_boundary) in components.iter().zip(touches_boundary) {
            if touches_boundary {
                is_pinned[label as usize] = false;
            }
        }

        let gram_solver =
            Pattern::of(&laplacian)?.factorise(1.0, |row| laplacian.mass[row] + f64::from(is_pinned[row]))?;
        let rank = is_pinned.iter().filter(|is_pinned| !**is_pinned).count();
        Ok(Self { local_fields, field_count, rank, gram_solver })
    }

    /// The part of `field` that lies in the span. Both have one vector for each facet.
    pub fn project(&self, facets: &[Facet], field: &[DVec2]) -> Vec<DVec2> {
        let mut coefficients = vec![0.0; self.field_count];
        for ((facet, local_fields), vector) in facets.iter().zip(&self.local_fields).zip(field) {
            for local in local_fields {
                if let Some(index) = local.index {
                    coefficients[index as usize] += facet.area() * local.vector.dot(*vector);
                }
            }
        }
        self.gram_solver.solve(&mut coefficients);

        let term = |local: &LocalField| Some(coefficients[local.index? as usize] * local.vector);
        self.local_fields.iter().map(|local_fields| local_fields.iter().filter_map(term).sum()).collect()
    }
}
