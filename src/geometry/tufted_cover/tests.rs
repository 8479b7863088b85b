use glam::{DVec3, dvec3};

use super::*;
use crate::geometry::{DEFAULT_NEIGHBOURS, Shape};

fn robust(positions: &[DVec3], triangles: &[[u32; 3]]) -> Laplacian {
    Laplacian::robust(
        &Mesh { positions: positions.to_vec(), triangles: triangles.to_vec() },
        DEFAULT_NEIGHBOURS,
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
    let grid: Vec<_> = (0..400).map(|index| dvec3(f64::from(index % 20), f64::from(index / 20), 0.0) / 32.0).collect();
    assert!((robust(&grid, &[]).area() / (19.0f64 / 32.0).powi(2) - 1.0).abs() < 1e-3);
    let line = robust(&grid[..20], &[]);
    assert!(line.component_labels().iter().all(|part| *part == 0) && line.mass.iter().all(|mass| *mass > 0.0));
}

#[test]
fn a_coordinate_on_the_unit_sphere_has_eigenvalue_two() {
    let sphere = Shape::Sphere.mesh(4000);
    let laplacian = Laplacian::robust(&sphere, DEFAULT_NEIGHBOURS, &|_| true).unwrap();
    let u: Vec<f64> = sphere.positions.iter().map(|position| position.z).collect();
    let energy: f64 = (0..u.len()).map(|row| u[row] * laplacian.apply_row(row, &u)).sum();
    let norm: f64 = u.iter().zip(&laplacian.mass).map(|(u, mass)| u * u * mass).sum();
    assert!((energy / norm - 2.0).abs() < 1e-3, "{}", energy / norm);
}
