//! Triangles that are known by their edge lengths alone, as in an intrinsic triangulation.
//!
//! Lengths are mollified (Sharp and Crane 2020): one small constant is added to all, so that no triangle is degenerate.

use glam::{DVec2, DVec3};
use rayon::prelude::*;

use super::Mesh;
use super::halfedge::{next, previous};

/// Every triangle inequality is made to hold by this fraction of the mean edge length.
const MOLLIFICATION: f64 = 1e-5;

/// A triangle, known by its side lengths alone. Side `k` runs from vertex `k` to the next.
#[derive(Clone, Copy)]
pub struct Facet {
    pub vertices: [u32; 3],
    pub lengths: [f64; 3],
}

impl Facet {
    /// The triangles of `mesh` as they are, with mollified lengths.
    pub fn of(mesh: &Mesh) -> Vec<Self> {
        let lengths = mollified_lengths(mesh.triangles.as_flattened(), &mesh.positions);
        mesh.triangles
            .iter()
            .zip(lengths.as_chunks().0)
            .map(|(&vertices, &lengths)| Self { vertices, lengths })
            .collect()
    }

    /// The area, by Kahan's stable form of Heron's formula.
    #[inline]
    pub fn area(&self) -> f64 {
        let [x, y, z] = self.lengths;
        let descending = |x: f64, y: f64| if x < y { (y, x) } else { (x, y) };
        let (x, y) = descending(x, y);
        let (a, z) = descending(x, z);
        let (b, c) = descending(y, z);
        ((a + (b + c)) * (c - (a - b)) * (c + (a - b)) * (a + (b - c))).max(f64::MIN_POSITIVE).sqrt() / 4.0
    }

    /// The cotangent of the angle that faces `side`.
    #[inline]
    pub(super) fn cotangent(&self, side: usize) -> f64 {
        self.cosine_numerator(side) / (4.0 * self.area())
    }

    /// The numerator in the law of cosines for the angle that faces `side`. It is negative where that angle is obtuse.
    #[inline]
    pub(super) fn cosine_numerator(&self, side: usize) -> f64 {
        let [a, b, c] = self.lengths;
        a * a + b * b + c * c - 2.0 * self.lengths[side] * self.lengths[side]
    }

    /// The gradient of each vertex's hat function, with the triangle laid flat and its first side along x.
    pub fn hat_gradients(&self) -> [DVec2; 3] {
        let height = 2.0 * self.area() / self.lengths[0];
        let corners = [DVec2::ZERO, DVec2::new(self.lengths[0], 0.0), height * DVec2::new(self.cotangent(1), 1.0)];
        [0, 1, 2].map(|corner| (corners[previous(corner)] - corners[next(corner)]).perp() / (height * self.lengths[0]))
    }
}

/// The mollified length of each halfedge. `corners` lists the vertices of all triangles, three to a triangle.
pub(super) fn mollified_lengths(corners: &[u32], positions: &[DVec3]) -> Vec<f64> {
    let position = |halfedge: usize| positions[corners[halfedge] as usize];
    let mut lengths: Vec<f64> = (0..corners.len())
        .into_par_iter()
        .map(|halfedge| position(halfedge).distance(position(next(halfedge))))
        .collect();

    let mean = lengths.iter().sum::<f64>() / lengths.len() as f64;
    let inequality_slack = |&[a, b, c]: &[f64; 3]| (a + b - c).min(b + c - a).min(c + a - b);
    let min_slack = lengths.as_chunks().0.iter().map(inequality_slack).fold(f64::INFINITY, f64::min);
    let extra = (MOLLIFICATION * mean - min_slack).max(0.0);
    for length in &mut lengths {
        *length += extra;
    }
    lengths
}
