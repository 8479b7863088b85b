//! Holds the cut cells against exact volumes, areas and connections.

use glam::{DQuat, DVec3, dvec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{ClosedMesh, CutCells, Grid, Solid};
use crate::geometry::{Laplacian, Mesh, Shape, convex};

fn block(low: DVec3, high: DVec3) -> Mesh {
    let mut mesh = Shape::Box.mesh(8);
    mesh.map_positions(|corner| DVec3::select(corner.cmplt(DVec3::ZERO), low, high));
    mesh
}

/// The blocks as one mesh, turned and rounded as a binary STL would be.
fn assembly(blocks: &[[DVec3; 2]], turn: DQuat) -> Mesh {
    let mut mesh = Mesh::default();
    for &[low, high] in blocks {
        mesh.append(block(low, high));
    }
    mesh.map_positions(|position| (turn * position).as_vec3().as_dvec3());
    mesh
}

fn cut(mesh: &Mesh, spacing: f64) -> CutCells {
    let solid = Solid::new(ClosedMesh::new(mesh).unwrap(), &|_| true).unwrap();
    CutCells::new(&solid, Grid::graded(mesh.bounding_box(), |_, _| spacing), &|_| true).unwrap()
}

/// The volume, the exposed area and the number of connected bodies. It also checks that every node is closed.
fn measure(cells: &CutCells) -> (f64, f64, usize) {
    let mut openings = vec![DVec3::ZERO; cells.nodes.len()];
    for link in &cells.links {
        openings[link.nodes[0] as usize][link.axis] += link.area;
        openings[link.nodes[1] as usize][link.axis] -= link.area;
    }
    let mut area = 0.0;
    for (node, patch) in &cells.patches {
        openings[*node as usize] += convex::area_vector(&patch.corners);
        area += convex::area_vector(&patch.corners).length();
    }
    assert!(openings.iter().all(|opening| opening.length() < 1e-5), "a node's sides do not add up");

    let edges: Vec<_> = cells.links.iter().map(|link| (link.nodes, link.area)).collect();
    let labels = Laplacian::new(vec![1.0; cells.nodes.len()], &edges).component_labels();
    let is_body = |&(&label, node): &(&u32, u32)| label == node && edges.iter().any(|edge| edge.0.contains(&node));
    (cells.nodes.iter().map(|node| node.volume).sum(), area, labels.iter().zip(0..).filter(is_body).count())
}

fn assert_measures(mesh: &Mesh, spacing: f64, expected: (f64, f64, usize)) {
    let found = measure(&cut(mesh, spacing));
    let is_close = (found.0 - expected.0).abs() < 1e-5 && (found.1 - expected.1).abs() < 1e-4;
    assert!(is_close && found.2 == expected.2, "{found:?}, not {expected:?}");
}

const BASE: [DVec3; 2] = [dvec3(-0.5, -0.3, -0.4), dvec3(0.5, -0.1, 0.4)];

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn touching_sunk_hollow_and_slit_blocks_have_exact_measures_at_any_angle(
        turn in prop_oneof![Just([0.0; 3]), [-2.0..2.0, -2.0..2.0, -2.0..2.0]],
        spacing in 0.04..0.5,
    ) {
        let turn = DQuat::from_scaled_axis(DVec3::from_array(turn));
        let fin = |bottom: f64| [dvec3(0.1, bottom, -0.4), dvec3(0.11, 0.4, 0.4)];
        for bottom in [-0.1, -0.2, -0.3] {
            assert_measures(&assembly(&[BASE, fin(bottom)], turn), spacing, (0.16 + 0.004, 2.32 + 0.81, 1));
        }
        let across_a_slit = [dvec3(-0.5, -0.0999, -0.4), dvec3(0.5, 0.1001, 0.4)];
        assert_measures(&assembly(&[BASE, across_a_slit], turn), spacing, (0.32, 4.64, 2));
        let cavity = [dvec3(-0.05, -0.25, -0.3), dvec3(0.05, -0.15, 0.3)];
        assert_measures(&assembly(&[BASE, cavity], turn), spacing, (0.16 - 0.006, 2.32 + 0.26, 1));
    }
}

#[test]
fn the_winding_of_the_file_does_not_matter() {
    let mut mesh = block(BASE[0], BASE[1]);
    for triangle in 0..mesh.triangles.len() {
        mesh.triangles[triangle].reverse();
        assert_measures(&mesh, 0.13, (0.16, 2.32, 1));
    }
}

#[test]
fn a_seam_is_closed_but_a_hole_and_a_sheet_are_not() {
    let mut mesh = block(BASE[0], BASE[1]);
    let [a, b, c] = mesh.triangles.remove(0);
    assert_eq!(ClosedMesh::new(&mesh).err().unwrap(), "it is not closed, with 3 open edges");

    let middle = mesh.positions.len() as u32;
    mesh.positions.push(mesh.positions[a as usize].lerp(mesh.positions[b as usize], 0.3));
    mesh.triangles.extend([[a, middle, c], [middle, b, c]]);
    assert_measures(&mesh, 0.13, (0.16, 2.32, 1));

    mesh.triangles = vec![[a, b, c], [a, c, b]];
    assert_eq!(ClosedMesh::new(&mesh).err().unwrap(), "it encloses no volume");
}

#[test]
fn a_section_of_a_torus_has_the_area_of_its_ring() {
    let mut mesh = Shape::Torus.mesh(6000);
    mesh.map_positions(|position| position / 4.0);
    let cells = cut(&mesh, 0.05);
    let height = cells.grid.planes[1][3];
    let area: f64 = cells.section(1, 3).iter().map(|(_, corners)| convex::area_vector(corners).length()).sum();
    let exact = 2.0 * std::f64::consts::TAU * 0.5 * (0.2f64 * 0.2 - height * height).sqrt();
    assert!((area / exact - 1.0).abs() < 5e-3, "{area} {exact}");
}
