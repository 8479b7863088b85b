//! The robust Laplacian of Sharp and Crane (2020): cotangent weights that are never negative.

use super::Mesh;
use super::intrinsic::{Cover, next};

/// The cover has two sheets, so its weights and areas count the surface twice.
const SHEETS: f64 = 2.0;

/// The stiffness matrix `L` and lumped mass `M`, with `(L u)_i = sum_j w_ij (u_i - u_j)`.
pub struct Laplacian {
    /// The area that each vertex stands for.
    pub mass: Vec<f64>,
    row_starts: Vec<usize>,
    /// Each row's neighbours `j` in ascending order, with `w_ij > 0`.
    entries: Vec<(u32, f64)>,
}

impl Laplacian {
    /// `None` if `cancelled` says so first.
    pub fn robust(mesh: &Mesh, cancelled: &dyn Fn() -> bool) -> Option<Self> {
        let cover = Cover::delaunay(mesh, cancelled)?;
        let mut mass = vec![0.0; mesh.positions.len()];
        let mut entries = Vec::with_capacity(cover.start.len());
        for (halfedge, &from) in cover.start.iter().enumerate() {
            mass[from as usize] += cover.area(halfedge) / 3.0 / SHEETS;
            let (to, weight) = (cover.start[next(halfedge)], cover.cotangent_sum(halfedge) / 2.0 / SHEETS);
            if from != to && weight > 0.0 {
                entries.push((from, to, weight));
            }
        }
        entries.sort_unstable_by_key(|&(from, to, _)| (from, to));
        entries.dedup_by(|repeat, kept| {
            let is_same_pair = (repeat.0, repeat.1) == (kept.0, kept.1);
            if is_same_pair {
                kept.2 += repeat.2;
            }
            is_same_pair
        });
        let row_starts = (0..=mass.len() as u32).map(|row| entries.partition_point(|entry| entry.0 < row)).collect();
        Some(Self { mass, row_starts, entries: entries.iter().map(|&(_, to, weight)| (to, weight)).collect() })
    }

    pub fn rows(&self) -> usize {
        self.mass.len()
    }

    /// The neighbours of `row` with their weights.
    pub fn row(&self, row: usize) -> &[(u32, f64)] {
        &self.entries[self.row_starts[row]..self.row_starts[row + 1]]
    }

    /// `L_ii`.
    pub fn diagonal(&self, row: usize) -> f64 {
        self.row(row).iter().map(|(_, weight)| weight).sum()
    }

    /// `(L u)_i`, formed from differences so that a constant gives exactly zero.
    pub fn apply_row(&self, row: usize, u: &[f64]) -> f64 {
        self.row(row).iter().map(|&(column, weight)| weight * (u[row] - u[column as usize])).sum()
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec3, dvec3};

    use super::*;
    use crate::geometry::Shape;

    fn robust(positions: &[DVec3], triangles: &[[u32; 3]]) -> Laplacian {
        Laplacian::robust(&Mesh { positions: positions.to_vec(), triangles: triangles.to_vec() }, &|| false).unwrap()
    }

    fn weight(laplacian: &Laplacian, row: usize, column: u32) -> f64 {
        laplacian.row(row).iter().find(|entry| entry.0 == column).map_or(0.0, |entry| entry.1)
    }

    #[test]
    fn a_long_diagonal_is_flipped_to_the_short_one_whatever_the_winding() {
        let rhombus = [dvec3(-1.5, 0.0, 0.0), dvec3(1.5, 0.0, 0.0), dvec3(0.0, 1.0, 0.0), dvec3(0.0, -1.0, 0.0)];
        for second in [[1, 0, 3], [0, 1, 3]] {
            let laplacian = robust(&rhombus, &[[0, 1, 2], second]);
            // The short diagonal faces two angles of 2 atan(2/3), whose cotangent is 5/12.
            assert!((weight(&laplacian, 2, 3) - 5.0 / 12.0).abs() < 1e-12);
            assert!((weight(&laplacian, 0, 2) - 1.0 / 3.0).abs() < 1e-12);
            assert_eq!(weight(&laplacian, 0, 1), 0.0);
            assert!((laplacian.mass.iter().sum::<f64>() - 3.0).abs() < 1e-12);
        }
    }

    #[test]
    fn a_fin_and_a_flat_triangle_keep_the_area_and_the_symmetry() {
        let points = [DVec3::ZERO, DVec3::X, dvec3(0.5, 0.1, 0.0), dvec3(0.5, -2.0, 0.0), DVec3::Z, 2.0 * DVec3::X];
        let laplacian = robust(&points, &[[0, 1, 2], [1, 0, 3], [0, 1, 4], [0, 1, 5]]);
        assert!((laplacian.mass.iter().sum::<f64>() - 1.55).abs() < 1e-2);
        for row in 0..points.len() {
            assert!(!laplacian.row(row).is_empty());
            for &(column, value) in laplacian.row(row) {
                assert!((value / weight(&laplacian, column as usize, row as u32) - 1.0).abs() < 1e-12);
            }
        }
    }

    #[test]
    fn a_coordinate_on_the_unit_sphere_has_eigenvalue_two() {
        let sphere = Shape::Sphere.mesh(4000);
        let laplacian = Laplacian::robust(&sphere, &|| false).unwrap();
        let u: Vec<f64> = sphere.positions.iter().map(|position| position.z).collect();
        let energy: f64 = (0..u.len()).map(|row| u[row] * laplacian.apply_row(row, &u)).sum();
        let norm: f64 = u.iter().zip(&laplacian.mass).map(|(u, mass)| u * u * mass).sum();
        assert!((energy / norm - 2.0).abs() < 1e-3, "{}", energy / norm);
    }
}
