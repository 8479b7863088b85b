//! The user's own tank: gauges, shells, gaps and rounding, and what must not matter to an obstacle.

use std::f64::consts::TAU;
use std::path::Path;

use glam::{DVec3, Vec3, dvec3, vec3};

use super::Water;
use super::setup::Tank;
use super::state;
use super::tests::from_text;
use super::validate::rig_of;
use crate::formats::mesh_writer::MeshFormat;
use crate::geometry::{Mesh, Shape};
use crate::model::{Goal, Lab, Rig, Scene, Setup};
use crate::select::Backend;

/// The surface that a line of radii and heights makes round the vertical, with so many sides.
fn turned(profile: &[[f64; 2]], sides: u32) -> Mesh {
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
fn in_a_tank(mesh: &Mesh, lift: f64, more: &str) -> Rig<Tank> {
    let folder = tempfile::tempdir().unwrap();
    MeshFormat::Obj.write(&mut std::fs::File::create(folder.path().join("a.obj")).unwrap(), mesh, "").unwrap();
    let text = format!(
        "simulation = 'water'
        size = 125
        params = {{ tank_length = 1, tank_height = 1.2, tank_width = 1 }}
        layout.water = [{{ min = [0.4, 0.8, 0.4], max = [0.6, 1, 0.6] }}]
        layout.obstacles = [{{ file = 'a.obj', position = [0.5, {lift}, 0.5], size = 0.6 {more} }}]"
    );
    rig_of(&Scene::from_toml(&text, &folder.path().join("a.toml"), &[&Water]).unwrap()).unwrap()
}

fn warnings(rig: &Rig<Tank>) -> String {
    rig.setup.outline().warnings.join("\n")
}

const CUP: [[f64; 2]; 3] = [[0.0, 0.0], [0.3, 0.0], [0.3, 0.6]];

#[test]
fn a_single_surface_with_an_opening_is_hollow_and_one_that_lacks_faces_is_solid() {
    let mut holed_ball = Shape::Sphere.mesh(600);
    let positions = holed_ball.positions.clone();
    holed_ball.triangles.retain(|triangle| positions[triangle[0] as usize].y < 0.93);
    let mut holed_box = turned(&[[0.0, 0.0], [0.4, 0.0], [0.4, 0.6], [0.0, 0.6]], 4);
    holed_box.triangles.remove(8);
    for (name, mesh, lift, more, is_hollow) in [
        ("cup", turned(&CUP, 24), 0.0, "", true),
        ("open box", turned(&CUP, 4), 0.0, "", true),
        ("pipe", turned(&[[0.1, 0.0], [0.1, 0.6]], 16), 0.1, "", true),
        ("funnel", turned(&[[0.08, 0.0], [0.08, 0.1], [0.3, 0.5]], 16), 0.1, "", true),
        ("bottle", turned(&[[0.0, 0.0], [0.3, 0.0], [0.3, 0.45], [0.09, 0.5], [0.09, 0.6]], 16), 0.0, "", true),
        ("filled cup", turned(&CUP, 24), 0.0, ", body = 'solid'", false),
        ("cup upside down on the floor", turned(&CUP, 24), 0.0, ", rotation = [180, 0, 0]", false),
        ("ball with a hole", holed_ball, 0.0, "", false),
        ("box without a triangle", holed_box, 0.0, "", false),
    ] {
        let rig = in_a_tank(&mesh, lift, more);
        assert_eq!(rig.setup.obstacles.field.distance(vec3(0.5, 0.35, 0.5)) > 0.0, is_hollow, "{name}");
        assert_eq!(warnings(&rig).contains("hollow shell"), is_hollow, "{name}");
        assert!(!warnings(&rig).contains("sealed"), "{name}: {}", warnings(&rig));
    }
}

#[test]
fn a_cup_keeps_all_that_is_poured_in() {
    let rig = in_a_tank(&turned(&CUP, 24), 0.1, "");
    let (end, _) = rig.run(&Lab::CPU, Backend::Serial, Goal::time(1.5)).unwrap();
    let is_within = |position: Vec3| (position - 0.5).with_y(0.0).length() < 0.3 && position.y > 0.1;
    let kept = state::particles(&end).iter().filter(|particle| is_within(particle.position)).count();
    assert!(kept >= 120, "{kept} of 125");
}

#[test]
fn an_obstacle_is_the_same_in_any_units_place_winding_and_density() {
    let plain = in_a_tank(&turned(&CUP, 24), 0.1, "");
    let mut other = turned(&[[0.3, 0.6], [0.3, 0.2], [0.3, 0.0], [0.1, 0.0], [0.0, 0.0]], 24);
    other.map_positions(|position| dvec3(5e5, -20.0, 4e6) + 1000.0 * position);
    let other = in_a_tank(&other, 0.1, "");
    let [plain, other] = [&plain, &other].map(|rig| &rig.setup.obstacles);
    assert!(plain.fixed_particles().len() > 1000);
    // The field is a distance to within a fraction of a spacing, so a site at the very margin may go either way.
    for fixed in plain.fixed_particles().iter().chain(other.fixed_particles()) {
        let distances = [plain, other].map(|obstacles| obstacles.field.distance(fixed.position) / 0.04);
        assert!(distances.iter().all(|distance| *distance < 0.35), "{}: {distances:?}", fixed.position);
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
        warnings(&rig_of(&Scene::from_toml(&text, Path::new("a.toml"), &[&Water]).unwrap()).unwrap())
    };
    let wall = |position: DVec3, width: f64| {
        format!("{{ shape = 'box', position = {position}, size = [0.16, 0.6, {width}] }},")
    };
    let slot = wall(dvec3(0.5, 0.0, 0.08), 0.3) + &wall(dvec3(0.5, 0.0, 0.4), 0.3);
    let gate = wall(dvec3(0.5, 0.02, 0.24), 0.6);
    for obstacles in [&slot, &gate] {
        let said = scene("600", obstacles);
        let width: f64 =
            said.split("a gap about ").nth(1).and_then(|rest| rest.split(' ').next()).expect(&said).parse().unwrap();
        assert!((0.012..=0.022).contains(&width), "{said}");
    }
    assert!(!scene("38400", &slot).contains("sealed"));
    let ball = "{ shape = 'sphere', position = [0.6, 0, 0.24], size = 0.32 }".to_owned();
    for open in [wall(dvec3(0.5, 0.0, 0.24), 0.6), wall(dvec3(0.5, 0.12, 0.24), 0.6), ball] {
        assert!(!scene("600", &open).contains("sealed"), "{open}");
    }

    let funnel = in_a_tank(&turned(&[[0.03, 0.0], [0.03, 0.1], [0.3, 0.5]], 16), 0.2, "");
    let bottle = in_a_tank(&turned(&[[0.0, 0.0], [0.3, 0.0], [0.3, 0.45], [0.03, 0.5], [0.03, 0.6]], 16), 0.0, "");
    for rig in [funnel, bottle] {
        assert!(warnings(&rig).contains("is sealed"), "{}", warnings(&rig));
    }
}

#[test]
fn a_gauge_reads_the_depth_on_a_wall_in_a_corner_and_beside_or_over_an_obstacle() {
    let beside = [[0.31, 0.27, 0.5], [0.0, 0.25, 0.5], [1.0, 0.5, 0.5], [0.02, 0.03, 0.5], [0.6, 0.25, 0.5]];
    let places = [&beside[..], &[[0.75, 0.25, 0.3], [0.635, 0.25, 0.3]]].concat();
    let probe = |([x, z, _], name): (&[f64; 3], char)| {
        format!("{{ name = '{name}', kind = 'height', position = [{x}, 0, {z}] }},")
    };
    let rig = from_text(&format!(
        "params = {{ tank_length = 1, tank_width = 0.5, water_length = 1, water_height = 0.5 }}
        layout.obstacles = [{{ shape = 'box', position = [0.75, -0.1, 0.25], size = [0.3, 0.3, 0.3] }}]
        layout.probes = [{}]",
        places.iter().zip('a'..).map(probe).collect::<String>()
    ));
    let rig = rig.unwrap();
    let (_, series) = rig.run(&Lab::CPU, Backend::Serial, Goal::time(0.3)).unwrap();
    for row in [&rig.first_row(), series.rows().last().unwrap()] {
        for (found, [.., depth]) in row[4..].iter().zip(&places) {
            assert!((found - depth).abs() < 0.015, "{row:?}");
        }
    }
}

#[test]
fn rounding_is_said_and_a_layer_too_thin_is_refused_with_a_size_that_holds_it() {
    let scene = |size: &str, format: u32, depth: f64| {
        let text = format!(
            "format = {format}
            simulation = 'water'
            size = {size}
            params = {{ tank_length = 4, tank_width = 1 }}
            layout.water = [{{ min = [0, 0, 0], max = [1, 1, 1] }}, {{ min = [1, 0, 0], max = [4, {depth}, 1] }}]"
        );
        rig_of(&Scene::from_toml(&text, Path::new("a.toml"), &[&Water]).unwrap())
    };
    let error = scene("3000", 2, 0.02).err().unwrap().to_string();
    assert!(error.contains("the height of water block 2 is 0.0714 m rather than 0.02"), "{error}");
    let advised = error.split("a size of ").nth(1).unwrap().split(' ').next().unwrap();
    let rig = scene(advised, 2, 0.02).unwrap();
    assert!((rig.setup.outline().size as f64 * rig.setup.lattice.spacing.powi(3) / 1.06 - 1.0).abs() < 0.01);

    assert!(warnings(&scene("3000", 1, 0.02).unwrap()).contains("rather than 0.02"));
    assert!(warnings(&scene("3000", 2, 0.3).unwrap()).contains("rather than 0.3"));
    let lifted = from_text("layout.water = [{ min = [0, 0.01, 0], max = [0.5, 1.01, 0.5] }]").unwrap();
    assert!(warnings(&lifted).contains("a gap beside the water along its height is 0 m"), "{}", warnings(&lifted));
}

#[test]
fn a_dam_breaks_alike_from_either_end_and_from_blocks_in_any_order() {
    let kinetic_energy = |blocks: &[[f64; 2]]| {
        let blocks = blocks.iter().map(|[from, to]| format!("{{ min = [{from}, 0, 0], max = [{to}, 0.5, 0.5] }}"));
        let text = format!(
            "params = {{ tank_length = 2, tank_width = 0.5, jitter = 0 }}\nlayout.water = [{}]",
            Vec::from_iter(blocks).join(", ")
        );
        let (end, _) = from_text(&text).unwrap().run(&Lab::CPU, Backend::Parallel, Goal::time(0.2)).unwrap();
        state::particles(&end).iter().map(|particle| f64::from(particle.velocity.length_squared())).sum::<f64>()
    };
    let whole = kinetic_energy(&[[0.0, 0.5]]);
    assert!(whole > 100.0, "{whole}");
    for blocks in [&[[1.5, 2.0]][..], &[[0.2, 0.5], [0.0, 0.2]]] {
        let other = kinetic_energy(blocks);
        assert!((other / whole - 1.0).abs() < 0.01, "{blocks:?}: {other} for {whole}");
    }
}
