//! Obstacles: shells, solids and gaps, and what must not matter to a mesh.

use std::f64::consts::TAU;
use std::path::Path;

use glam::{DVec3, Vec3, dvec3, vec3};

use super::support::warnings;
use crate::formats::mesh_writer::MeshFormat;
use crate::geometry::{Mesh, Shape};
use crate::gpu::testing::{gpus, test_data};
use crate::model::{Goal, Scene};
use crate::select::Backend;
use crate::sims::water::tank::Tank;
use crate::sims::water::validate::obstacle;
use crate::sims::water::validate::support::harness_of;
use crate::sims::water::{Water, state};
use crate::validation::{Check, TestHarness, Validation};

/// The radii and heights of a cup's profile.
const CUP: [[f64; 2]; 3] = [[0.0, 0.0], [0.3, 0.0], [0.3, 0.6]];

/// The surface that a line of radii and heights makes round the vertical, with so many sides.
fn surface_of_revolution(profile: &[[f64; 2]], sides: u32) -> Mesh {
    let ring = |&[radius, height]: &[f64; 2]| {
        let angles = (0..sides).map(move |side| TAU * (f64::from(side) + 0.5) / f64::from(sides));
        angles.map(move |angle| dvec3(radius * angle.cos(), height, radius * angle.sin()))
    };
    let quad = |index: u32| {
        let next = index - index % sides + (index + 1) % sides;
        [[index, next, next + sides], [index, next + sides, index + sides]]
    };
    Mesh {
        positions: profile.iter().flat_map(ring).collect(),
        triangles: (0..sides * (profile.len() as u32 - 1)).flat_map(quad).collect(),
    }
}

/// `mesh` with its longest side 0.6 m, lifted over the middle of a tank of 1 m that has particles 4 cm apart.
/// `extra_keys` is appended to the obstacle's table in the scene file.
fn in_a_tank(mesh: &Mesh, lift: f64, extra_keys: &str) -> TestHarness<Tank> {
    let folder = tempfile::tempdir().unwrap();
    MeshFormat::Obj.write(&mut std::fs::File::create(folder.path().join("a.obj")).unwrap(), mesh, "").unwrap();
    let text = format!(
        "simulation = 'water'
        size = 125
        params = {{ tank_length = 1, tank_height = 1.2, tank_width = 1 }}
        layout.water = [{{ min = [0.4, 0.8, 0.4], max = [0.6, 1, 0.6] }}]
        layout.obstacles = [{{ file = 'a.obj', position = [0.5, {lift}, 0.5], size = 0.6 {extra_keys} }}]"
    );
    harness_of(&Scene::from_toml(&text, &folder.path().join("a.toml"), &[&Water]).unwrap()).unwrap()
}

#[test]
fn no_water_enters_an_obstacle_and_none_stands_off_it() {
    let meshes = test_data()
        .into_iter()
        .flat_map(|data| ["stanford-bunny", "teapot", "beetle"].map(|name| data.join(format!("meshes/{name}.obj"))));
    for input in meshes.map(Some).chain([None]) {
        // Any coarser, and the built-in knot would be thickened.
        let size = if input.is_some() { 2500 } else { 6000 };
        let checks = obstacle::run_at_size(
            &Validation { input: input.as_deref(), gpu: gpus().first(), ..Validation::CPU },
            size,
        )
        .unwrap();
        assert!(checks.iter().all(Check::passed), "{input:?}: {checks:#?}");
    }
}

#[test]
fn a_single_surface_with_an_opening_is_hollow_and_one_that_lacks_faces_is_solid() {
    let mut holed_ball = Shape::Sphere.mesh(600);
    let positions = holed_ball.positions.clone();
    holed_ball.triangles.retain(|triangle| positions[triangle[0] as usize].y < 0.93);
    let mut holed_box = surface_of_revolution(&[[0.0, 0.0], [0.4, 0.0], [0.4, 0.6], [0.0, 0.6]], 4);
    holed_box.triangles.remove(8);
    for (name, mesh, lift, extra_keys, is_hollow) in [
        ("cup", surface_of_revolution(&CUP, 24), 0.0, "", true),
        ("open box", surface_of_revolution(&CUP, 4), 0.0, "", true),
        ("pipe", surface_of_revolution(&[[0.1, 0.0], [0.1, 0.6]], 16), 0.1, "", true),
        ("funnel", surface_of_revolution(&[[0.08, 0.0], [0.08, 0.1], [0.3, 0.5]], 16), 0.1, "", true),
        (
            "bottle",
            surface_of_revolution(&[[0.0, 0.0], [0.3, 0.0], [0.3, 0.45], [0.09, 0.5], [0.09, 0.6]], 16),
            0.0,
            "",
            true,
        ),
        ("filled cup", surface_of_revolution(&CUP, 24), 0.0, ", body = 'solid'", false),
        ("cup upside down on the floor", surface_of_revolution(&CUP, 24), 0.0, ", rotation = [180, 0, 0]", false),
        ("ball with a hole", holed_ball, 0.0, "", false),
        ("box without a triangle", holed_box, 0.0, "", false),
    ] {
        let harness = in_a_tank(&mesh, lift, extra_keys);
        assert_eq!(harness.setup.bodies().fixed_field.distance(vec3(0.5, 0.35, 0.5)) > 0.0, is_hollow, "{name}");
        assert_eq!(warnings(&harness).contains("hollow shell"), is_hollow, "{name}");
        assert!(!warnings(&harness).contains("sealed"), "{name}: {}", warnings(&harness));
    }
}

#[test]
fn a_cup_keeps_all_that_is_poured_in() {
    let harness = in_a_tank(&surface_of_revolution(&CUP, 24), 0.1, "");
    let (end, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::time(1.5)).unwrap();
    let is_within = |position: Vec3| (position - 0.5).with_y(0.0).length() < 0.3 && position.y > 0.1;
    let kept = state::particles(&end).iter().filter(|particle| is_within(particle.position)).count();
    assert!(kept >= 120, "{kept} of 125");
}

#[test]
fn an_obstacle_is_the_same_in_any_units_place_winding_and_density() {
    let plain = in_a_tank(&surface_of_revolution(&CUP, 24), 0.1, "");
    let mut other = surface_of_revolution(&[[0.3, 0.6], [0.3, 0.2], [0.3, 0.0], [0.1, 0.0], [0.0, 0.0]], 24);
    other.map_positions(|position| dvec3(5e5, -20.0, 4e6) + 1000.0 * position);
    let other = in_a_tank(&other, 0.1, "");
    let [plain, other] = [&plain, &other].map(|harness| harness.setup.bodies());
    assert!(plain.boundary.len() > 1000);
    // The field is a distance to within a fraction of a spacing, so a site at the very margin may go either way.
    let particles = plain.boundary.iter().chain(&other.boundary).filter(|particle| particle.weight() > 0.5);
    for position in particles.map(|particle| plain.list[0].start.point(particle.offset)) {
        let distances = [plain, other].map(|bodies| bodies.fixed_field.distance(position) / 0.04);
        assert!(distances.iter().all(|distance| *distance < 0.35), "{position}: {distances:?}");
    }
}

#[test]
fn a_sealed_gap_is_named_with_a_size_that_opens_it() {
    let scene = |size: &str, obstacles: &str| {
        let text = format!(
            "simulation = 'water'
            size = '{size}'
            params = {{ tank_length = 1, tank_height = 0.48, tank_width = 0.48, water_length = 0.2, water_height = 0.4 }}
            layout.obstacles = [{obstacles}]"
        );
        warnings(&harness_of(&Scene::from_toml(&text, Path::new("a.toml"), &[&Water]).unwrap()).unwrap())
    };
    let wall = |position: DVec3, width: f64| {
        format!("{{ shape = 'box', position = {position}, size = [0.16, 0.6, {width}] }},")
    };
    let slot = wall(dvec3(0.5, 0.0, 0.08), 0.3) + &wall(dvec3(0.5, 0.0, 0.4), 0.3);
    let gate = wall(dvec3(0.5, 0.02, 0.24), 0.6);
    for obstacles in [&slot, &gate] {
        let warning = scene("600", obstacles);
        let width: f64 = warning
            .split("a gap about ")
            .nth(1)
            .and_then(|rest| rest.split(' ').next())
            .expect(&warning)
            .parse()
            .unwrap();
        assert!((0.012..=0.022).contains(&width), "{warning}");
    }
    assert!(!scene("38400", &slot).contains("sealed"));
    let ball = "{ shape = 'sphere', position = [0.6, 0, 0.24], size = 0.32 }".to_owned();
    for open in [wall(dvec3(0.5, 0.0, 0.24), 0.6), wall(dvec3(0.5, 0.12, 0.24), 0.6), ball] {
        assert!(!scene("600", &open).contains("sealed"), "{open}");
    }

    let funnel = in_a_tank(&surface_of_revolution(&[[0.03, 0.0], [0.03, 0.1], [0.3, 0.5]], 16), 0.2, "");
    let bottle = in_a_tank(
        &surface_of_revolution(&[[0.0, 0.0], [0.3, 0.0], [0.3, 0.45], [0.03, 0.5], [0.03, 0.6]], 16),
        0.0,
        "",
    );
    for harness in [funnel, bottle] {
        assert!(warnings(&harness).contains("is sealed"), "{}", warnings(&harness));
    }
}
