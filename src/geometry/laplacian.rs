//! A weighted graph's Laplacian. [`Laplacian::robust`] is Sharp and Crane's (2020), whose weights are never negative.

use super::sets::Sets;
use super::{Cover, Mesh, Progress};

/// Two rows, and the weight between them.
type Edge = ([u32; 2], f64);

/// The stiffness matrix `L` and lumped mass `M`, with `(L u)_i = sum_j w_ij (u_i - u_j)`.
pub struct Laplacian {
    /// The area that each vertex stands for.
    pub mass: Vec<f64>,
    row_starts: Vec<usize>,
    /// Each row's neighbours `j` in ascending order, with `w_ij`.
    entries: Vec<(u32, f64)>,
}

impl Laplacian {
    /// Of a mesh, or of a cloud whose points look at so many `neighbours`. `None` if `progress` says to stop.
    pub fn robust(mesh: &Mesh, neighbours: usize, progress: Progress) -> Option<Self> {
        Some(Cover::delaunay(mesh, neighbours, progress)?.laplacian(&mesh.positions))
    }

    /// Each edge counts in both of its rows, and repeated edges add up.
    pub fn new(mass: Vec<f64>, edges: &[Edge]) -> Self {
        let mut ends = vec![0; mass.len() + 1];
        edges.iter().flat_map(|(rows, _)| rows).for_each(|&row| ends[row as usize + 1] += 1);
        (0..mass.len()).for_each(|row| ends[row + 1] += ends[row]);
        let mut entries = vec![(0, 0.0); 2 * edges.len()];
        for (row, column, weight) in edges.iter().flat_map(|&([a, b], weight)| [(a, b, weight), (b, a, weight)]) {
            entries[ends[row as usize]] = (column, weight);
            ends[row as usize] += 1;
        }
        let (mut row_starts, mut start, mut kept) = (vec![0], 0, 0);
        for &end in &ends[..mass.len()] {
            entries[start..end].sort_by_key(|entry| entry.0);
            for index in start..end {
                if index > start && entries[index].0 == entries[kept - 1].0 {
                    entries[kept - 1].1 += entries[index].1;
                } else {
                    entries[kept] = entries[index];
                    kept += 1;
                }
            }
            row_starts.push(kept);
            start = end;
        }
        entries.truncate(kept);
        Self { mass, row_starts, entries }
    }

    /// `edges` with repeats added up.
    pub(super) fn merged(mut edges: Vec<Edge>) -> Vec<Edge> {
        edges.sort_unstable_by_key(|&([a, b], _)| u64::from(a) << 32 | u64::from(b));
        edges.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|edge| edge.1).sum())).collect()
    }

    /// For each row, the lowest row that it is connected to.
    pub fn parts(&self) -> Vec<u32> {
        let mut parts = Sets::new(self.rows());
        for row in 0..self.rows() {
            self.row(row)
                .iter()
                .take_while(|entry| (entry.0 as usize) < row)
                .for_each(|entry| parts.join(row, entry.0 as usize));
        }
        parts.labels()
    }

    /// The Laplacian of whole parts, given as their rows in rising order.
    pub fn restricted(&self, rows: &[u32]) -> Self {
        let mut part = Self {
            mass: rows.iter().map(|&row| self.mass[row as usize]).collect(),
            row_starts: vec![0],
            entries: Vec::new(),
        };
        for &row in rows {
            part.entries.extend(
                self.row(row as usize)
                    .iter()
                    .map(|&(column, weight)| (rows.partition_point(|row| *row < column) as u32, weight)),
            );
            part.row_starts.push(part.entries.len());
        }
        part
    }

    pub fn area(&self) -> f64 {
        self.mass.iter().sum()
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
        Laplacian::robust(
            &Mesh { positions: positions.to_vec(), triangles: triangles.to_vec() },
            crate::geometry::USUAL_NEIGHBOURS,
            &|_| true,
        )
        .unwrap()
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
    fn a_grid_of_points_has_its_area_and_points_in_a_line_are_still_connected() {
        let grid: Vec<_> =
            (0..400).map(|index| dvec3(f64::from(index % 20), f64::from(index / 20), 0.0) / 32.0).collect();
        assert!((robust(&grid, &[]).area() / (19.0f64 / 32.0).powi(2) - 1.0).abs() < 1e-3);
        let line = robust(&grid[..20], &[]);
        assert!(line.parts().iter().all(|part| *part == 0) && line.mass.iter().all(|mass| *mass > 0.0));
    }

    #[test]
    fn a_coordinate_on_the_unit_sphere_has_eigenvalue_two() {
        let sphere = Shape::Sphere.mesh(4000);
        let laplacian = Laplacian::robust(&sphere, crate::geometry::USUAL_NEIGHBOURS, &|_| true).unwrap();
        let u: Vec<f64> = sphere.positions.iter().map(|position| position.z).collect();
        let energy: f64 = (0..u.len()).map(|row| u[row] * laplacian.apply_row(row, &u)).sum();
        let norm: f64 = u.iter().zip(&laplacian.mass).map(|(u, mass)| u * u * mass).sum();
        assert!((energy / norm - 2.0).abs() < 1e-3, "{}", energy / norm);
    }
}
