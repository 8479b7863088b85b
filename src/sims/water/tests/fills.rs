//! Water that fills to a level or takes a mesh's shape, and meshes as containers and terrain.

use std::f64::consts::PI;

use glam::dvec3;

use super::support::{in_a_cube, in_a_cube_with_file, refusal, warnings};
use crate::geometry::{Mesh, Shape};
use crate::model::Goal;
use crate::select::Backend;
use crate::sims::water::state;
use crate::sims::water::tank::Tank;
use crate::sims::water::validate::support::escaped_count;
use crate::validation::{TestHarness, Validation, metric};

fn assert_volume(harness: &TestHarness<Tank>, expected: f64) {
    let volume = metric(&harness.metrics(&harness.start), "volume");
    assert!((volume / expected - 1.0).abs() < 0.05, "{volume} for {expected}");
}

fn assert_stays_still(harness: &TestHarness<Tank>) {
    let (end, _) = harness.run(&Validation::CPU, Backend::Parallel, Goal::time(0.5)).unwrap();
    assert_eq!(escaped_count(harness, &end), 0.0);
    let particles = state::particles(&end);
    let mean_speed = particles.iter().map(|particle| particle.velocity.length()).sum::<f32>() / particles.len() as f32;
    assert!(mean_speed < 0.1, "{mean_speed}");
}

#[test]
fn water_takes_the_shape_and_the_velocity_that_it_is_given() {
    let harness =
        in_a_cube("water = [{ shape = 'sphere', position = [0.5, 0.2, 0.5], size = 0.6, velocity = [1, 0, 0] }]")
            .unwrap();
    assert_volume(&harness, PI / 6.0 * 0.6f64.powi(3));
    assert!(state::particles(&harness.start).iter().all(|particle| particle.velocity.x == 1.0));
}

#[test]
fn a_level_fills_both_sides_of_a_dam_unless_it_starts_from_one() {
    let dam = "obstacles = [{ shape = 'box', position = [0.4, 0, 0.5], size = [0.2, 0.8, 1] }]";
    for (from, length) in [("", 0.8), (", from = [0.1, 0, 0.5]", 0.3), (", from = [0.9, 0.2, 0.5]", 0.5)] {
        assert_volume(&in_a_cube(&format!("water = [{{ level = 0.4{from} }}]\n{dam}")).unwrap(), 0.4 * length);
    }
    let message = refusal(&format!("water = [{{ level = 0.4, from = [0.4, 0.2, 0.5] }}]\n{dam}"));
    assert!(message.contains("water block 1 is filled from"), "{message}");
}

#[test]
fn a_container_holds_water_inside_it() {
    let harness = in_a_cube(
        "water = [{ level = 0.5 }]
        obstacles = [{ shape = 'sphere', position = [0.5, 0.05, 0.5], size = 0.9, body = 'container' }]",
    )
    .unwrap();
    assert_volume(&harness, PI / 12.0 * 0.9f64.powi(3));
    assert_stays_still(&harness);
}

#[test]
fn terrain_is_solid_all_the_way_down_in_any_unit() {
    for (unit, scale) in [("m", 1.0), ("mm", 1000.0)] {
        let corners = [dvec3(0.0, 0.1, 0.0), dvec3(1.0, 0.5, 0.0), dvec3(1.0, 0.5, 1.0), dvec3(0.0, 0.1, 1.0)];
        let slope =
            Mesh { positions: corners.map(|corner| scale * corner).into(), triangles: vec![[0, 1, 2], [0, 2, 3]] };
        let layout = format!(
            "water = [{{ level = 0.6 }}]\nobstacles = [{{ file = 'a.obj', unit = '{unit}', body = 'terrain' }}]"
        );
        let harness = in_a_cube_with_file(&slope, &layout).unwrap();
        assert_volume(&harness, 0.3);
        assert_stays_still(&harness);
    }
}

#[test]
fn a_mesh_in_the_wrong_unit_is_named_with_its_extent() {
    let mut far_box = Shape::Box.mesh(8);
    far_box.positions.iter_mut().for_each(|position| *position = 100.0 * *position + 500.0);
    let layout =
        |unit: &str| format!("water = [{{ level = 0.6 }}]\nobstacles = [{{ file = 'a.obj', unit = '{unit}' }}]");
    in_a_cube_with_file(&far_box, &layout("mm")).unwrap();
    let message = format!("{:#}", in_a_cube_with_file(&far_box, &layout("m")).err().unwrap());
    assert!(message.contains("obstacle 1 lies") && message.contains("check its place, unit"), "{message}");
}

#[test]
fn a_box_that_is_thick_enough_is_never_thickened() {
    for position in ["[0.5, 0, 0.5]", "[0.51, 0, 0.47]", "[0.6, 0.1, 0.3]"] {
        for size in ["[0.2, 1, 0.2]", "[0.15, 0.5, 0.6]", "[0.3, 2, 0.3]"] {
            let layout = format!("obstacles = [{{ shape = 'box', position = {position}, size = {size} }}]");
            let warnings = warnings(&in_a_cube(&format!("water = [{{ level = 0.1 }}]\n{layout}")).unwrap());
            assert!(!warnings.contains("thickened"), "{layout}: {warnings}");
        }
    }
}
