use std::f64::consts::{PI, TAU};

use glam::{DVec3, dvec3};

use super::edge::triangle_sides;
use super::*;
use crate::geometry::{Region, Shape, Topology};

fn resolution(max_edge: f64) -> Resolution {
    Resolution { max_edge, slack: 1.0, ..Resolution::default() }
}

fn refined(mut mesh: Mesh, resolution: &Resolution) -> Mesh {
    refine(&mut mesh, resolution, usize::MAX, &|_| true).unwrap();
    mesh
}

/// A closed cylinder as CAD tools mesh it: two rings, and a fan at each end.
fn cylinder(sides: u32) -> Mesh {
    let on_ring = |index: u32| {
        let angle = TAU * f64::from(index / 2) / f64::from(sides);
        dvec3(0.2 * angle.cos(), if index.is_multiple_of(2) { -0.8 } else { 0.8 }, 0.2 * angle.sin())
    };
    let around = |side: u32| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|corner| (2 * side + corner) % (2 * sides));
        [[a, b, c], [b, d, c], [2 * sides, a, c], [2 * sides + 1, d, b]]
    };
    Mesh {
        positions: (0..2 * sides).map(on_ring).chain([-0.8, 0.8].map(|y| y * DVec3::Y)).collect(),
        triangles: (0..sides).flat_map(around).collect(),
    }
}

#[test]
fn a_cylinder_keeps_its_shape_and_gains_vertices_only_along_its_creases() {
    for keeps_edges in [false, true] {
        let coarse = cylinder(104);
        let fine = refined(coarse.clone(), &Resolution { keeps_edges, ..resolution(0.03) });
        assert!((fine.area() / coarse.area() - 1.0).abs() < 1e-9);
        assert!(
            triangle_sides(&fine)
                .all(|[a, b]| fine.positions[a as usize].distance(fine.positions[b as usize]) < 0.0301)
        );
        let topology = Topology::of(&fine);
        assert_eq!((topology.genus(), topology.boundary_loops), (Some(0), 0));
        assert!(topology.flips.unwrap().iter().all(|flip| !flip), "the winding stays");
        // Each of the long lines needs 64 pieces.
        let lines = if keeps_edges { 208 } else { 104 };
        assert!(fine.positions.len() < lines * 64 * 5 / 4, "{}", fine.positions.len());
    }
}

#[test]
fn a_fine_mesh_is_left_alone_and_a_limit_is_kept() {
    let sphere = Shape::Sphere.mesh(2000);
    assert_eq!(refined(sphere.clone(), &resolution(0.12)).triangles, sphere.triangles);
    let error = refine(&mut cylinder(8), &resolution(0.01), 100, &|_| true).err().unwrap();
    assert!(error.to_string().contains("over 100 vertices"));
}

#[test]
fn fins_and_triangles_with_no_area_do_not_multiply() {
    let positions = vec![-DVec3::X, DVec3::X, DVec3::Y, -DVec3::Y, DVec3::Z, 0.3 * DVec3::X, dvec3(1.0, 1e-9, 0.0)];
    let coarse = Mesh { positions, triangles: vec![[0, 1, 2], [1, 0, 3], [0, 1, 4], [0, 5, 1], [2, 1, 6]] };
    let fine = refined(coarse.clone(), &resolution(0.1));
    assert!((fine.area() / coarse.area() - 1.0).abs() < 1e-6);
    assert!(fine.positions.len() < 1500, "{}", fine.positions.len());
}

#[test]
fn the_vertices_within_a_region_cover_its_part_of_a_face() {
    let positions = [[-0.7, -0.7], [0.7, -0.7], [0.7, 0.7], [-0.7, 0.7]].map(|[x, y]| dvec3(x, y, 0.0)).into();
    let square = Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3]] };
    for (region, area) in [
        (Region::Ball { centre: dvec3(0.31, -0.2, 0.0), radius: 0.01 }, PI * 1e-4),
        (Region::Box { min: dvec3(0.1, -9.0, -9.0), max: dvec3(0.23, 9.0, 9.0) }, 0.13 * 1.4),
    ] {
        let mut fine = refined(square.clone(), &Resolution { regions: vec![region], ..resolution(0.05) });
        let positions = fine.positions.clone();
        fine.triangles.retain(|triangle| triangle.iter().all(|&corner| region.contains(positions[corner as usize])));
        assert!((fine.area() / area - 1.0).abs() < 0.02, "{region:?}: {}", fine.area());
    }
}

#[test]
fn only_a_side_from_corner_to_corner_is_a_whole_side() {
    let positions = [[0.0, 0.0], [1.0, 0.0], [0.0, 0.5], [1.0, 0.5], [0.0, 1.0], [1.0, 1.0]];
    let positions = positions.map(|[x, y]| DVec3::new(x, y, 0.0)).into();
    let square = Mesh { positions, triangles: vec![[0, 1, 3], [0, 3, 2], [2, 3, 5], [2, 5, 4]] };
    let covers = |x, y| covers_whole_sides(&square, Region::Box { min: DVec3::NEG_ONE, max: DVec3::new(x, y, 1.0) });
    assert!(covers(1e-6, 2.0));
    for [x, y] in [[1e-6, 0.5], [1e-6, 0.7], [0.05, 2.0], [1e-6, 1e-6], [2.0, 2.0], [-0.5, 2.0]] {
        assert!(!covers(x, y), "{x} {y}");
    }
}
