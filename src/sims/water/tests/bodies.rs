//! Bodies that move: their flight, their contacts, prescribed motion and the pointer's grip.

use std::f32::consts::{PI, TAU};

use glam::{DVec3, Quat, Vec3, vec3};

use super::support::{in_a_cube, in_a_cube_with_file, refusal, runs};
use crate::geometry::Ray;
use crate::model::{Action, Batch, Edit, Goal, State, Task};
use crate::select::Backend;
use crate::sims::water::bodies::BodyState;
use crate::sims::water::shapes::cuboid;
use crate::sims::water::state;
use crate::sims::water::tank::Tank;
use crate::sims::water::tools::GRAB;
use crate::sims::water::validate::support::{escaped_count, mean_from};
use crate::validation::{TestHarness, Validation};

/// Too little water to matter to a body.
const PUDDLE: &str = "water = [{ min = [0, 0, 0], max = [0.1, 0.1, 0.1] }]";

fn dry_tank(obstacles: &str) -> TestHarness<Tank> {
    in_a_cube(&format!("{PUDDLE}\nobstacles = [{obstacles}]")).unwrap()
}

fn body(state: &State, index: usize) -> BodyState {
    state::bodies(state).states[index]
}

#[test]
fn a_thrown_body_follows_a_parabola_and_keeps_its_spin() {
    let harness = dry_tank(
        "{ shape = 'box', position = [0.3, 0.5, 0.5], size = 0.2, density = 500, velocity = [1, 1, 0], spin = [0, 0, 200] }",
    );
    for (end, _) in runs(&harness, 0.3) {
        let time = end.time as f32;
        let expected = vec3(0.3 + time, 0.6 + time - 9.81 * time * time / 2.0, 0.5);
        let found = body(&end, 0);
        assert!(found.centre.distance(expected) < 3e-3, "{found:?}");
        assert!(found.orientation.angle_between(Quat::from_rotation_z(200f32.to_radians() * time)) < 0.01, "{found:?}");
    }
}

#[test]
fn a_box_dropped_on_its_edge_tumbles_and_comes_to_rest_on_a_face() {
    let harness =
        dry_tank("{ shape = 'box', position = [0.6, 0.2, 0.6], size = 0.3, rotation = [0, 0, 30], density = 3000 }");
    for (end, _) in runs(&harness, 1.2) {
        let found = body(&end, 0);
        let side = found.orientation * Quat::from_rotation_z(30f32.to_radians()) * Vec3::X;
        assert!(side.abs().max_element() > 0.999 && found.velocity.length() < 0.01, "{found:?}");
        assert!((found.centre.y - 0.15).abs() < 0.005, "{found:?}");
    }
}

#[test]
fn two_bodies_that_collide_keep_their_momentum_and_do_not_pass_through_each_other() {
    let harness = dry_tank(
        "{ shape = 'sphere', position = [0.2, 0.5, 0.5], size = 0.25, mass = 3, free = ['x'], velocity = [1, 0, 0] },
        { shape = 'sphere', position = [0.5, 0.5, 0.5], size = 0.25, mass = 9, free = ['x'] }",
    );
    for (end, _) in runs(&harness, 0.3) {
        let [light, heavy] = [0, 1].map(|index| body(&end, index));
        assert!((3.0 * light.velocity.x + 9.0 * heavy.velocity.x - 3.0).abs() < 1e-3, "{light:?} {heavy:?}");
        assert!(heavy.velocity.x >= 0.249 && heavy.centre.x - light.centre.x > 0.24, "{light:?} {heavy:?}");
        assert_eq!(light.centre.y, body(&harness.start, 0).centre.y);
    }
}

#[test]
fn a_body_rests_on_a_fixed_obstacle() {
    let harness = dry_tank(
        "{ shape = 'box', position = [0.6, 0, 0.6], size = [0.5, 0.3, 0.5] },
        { shape = 'box', position = [0.6, 0.4, 0.6], size = 0.2, density = 2000 }",
    );
    for (end, _) in runs(&harness, 0.5) {
        assert!(body(&end, 1).centre.distance(vec3(0.6, 0.4, 0.6)) < 0.01, "{:?}", body(&end, 1));
    }
}

#[test]
fn prescribed_motion_follows_its_sine_or_its_table() {
    let harness = dry_tank(
        "{ shape = 'box', position = [0.5, 0.6, 0.25], size = 0.2, motion = { period = 0.8, amplitude = [0.1, 0, 0] } },
        { shape = 'box', position = [0.5, 0.6, 0.5], size = 0.2, motion = { period = 0.8, angle = 30, pivot = [0.5, 0.3, 0] } },
        { shape = 'box', position = [0.5, 0.6, 0.75], size = 0.2, motion = { table = [
            [0, 0, 0, 0], [0.1, 0, -0.1, 0], [0.5, 0.2, -0.1, 0],
        ] } },
        { shape = 'box', position = [0.8, 0.2, 0.5], size = 0.2, motion = { repeat = true, table = [
            [0, 0, 0, 0, 0], [0.25, 0, 0, 0, 360],
        ] } }",
    );
    for (end, _) in runs(&harness, 0.3) {
        let time = end.time as f32;
        let sine = (TAU * time / 0.8).sin();
        let angle = PI / 6.0 * sine;
        let expected = [
            vec3(0.5 + 0.1 * sine, 0.7, 0.25),
            vec3(0.5 - 0.4 * angle.sin(), 0.3 + 0.4 * angle.cos(), 0.5),
            vec3(0.5 + 0.5 * (time - 0.1), 0.6, 0.75),
        ];
        for (index, expected) in expected.into_iter().enumerate() {
            assert!(body(&end, index).centre.distance(expected) < 1e-3, "{index}: {:?}", body(&end, index));
        }
        assert!(body(&end, 3).orientation.angle_between(Quat::from_rotation_z(TAU * time / 0.25)) < 0.01);
    }
}

#[test]
fn a_gate_holds_water_back_until_it_lifts_and_may_close_on_it_again() {
    let harness = in_a_cube(
        "water = [{ level = 0.3, from = [0.1, 0.1, 0.5] }]
        [[layout.obstacles]]
        shape = 'box'
        position = [0.35, 0, 0.5]
        size = [0.1, 0.6, 1]
        motion.table = [[0.3, 0, 0, 0], [0.45, 0, 0.2, 0], [0.7, 0, 0, 0]]",
    )
    .unwrap();
    let passed = |state: &State| state::particles(state).iter().filter(|particle| particle.position.x > 0.35).count();
    for (closed, _) in runs(&harness, 0.3) {
        assert_eq!(passed(&closed), 0);
    }
    for (end, _) in runs(&harness, 1.0) {
        assert!(passed(&end) > 100, "{}", passed(&end));
        assert_eq!(escaped_count(&harness, &end), 0.0);
    }
}

#[test]
fn a_heavy_body_sinks_and_a_very_light_one_floats() {
    let harness = in_a_cube(
        "water = [{ level = 0.4 }]
        obstacles = [
            { name = 'stone', shape = 'sphere', position = [0.25, 0.2, 0.25], size = 0.25, density = 2500 },
            { name = 'foam', shape = 'box', position = [0.65, 0.4, 0.65], size = [0.4, 0.2, 0.4], density = 50 },
        ]",
    )
    .unwrap();
    let (end, series) = harness.run(&Validation::CPU, Backend::Parallel, Goal::time(1.5)).unwrap();
    let mean = |name: &str| mean_from(&harness.setup, &series, name, 1.0).unwrap();
    assert!((mean("stone_y") - 0.125).abs() < 0.01, "{}", mean("stone_y"));
    assert!((mean("foam_y") - 0.49).abs() < 0.025, "{}", mean("foam_y"));
    assert!(state::clock(&end).maxima.speed < 1.0);
}

#[test]
fn an_open_hull_starts_dry_and_floats_at_the_draft_of_its_mesh() {
    let mut hull = cuboid(DVec3::ZERO, DVec3::new(0.6, 0.3, 0.5));
    let positions = hull.positions.clone();
    hull.triangles.retain(|triangle| triangle.iter().any(|&vertex| positions[vertex as usize].y < 0.29));
    let harness = in_a_cube_with_file(
        &hull,
        "water = [{ level = 0.4 }]
        obstacles = [{ name = 'hull', file = 'a.obj', unit = 'm', position = [0.5, 0.25, 0.5], mass = 45 }]",
    )
    .unwrap();
    let (_, series) = harness.run(&Validation::CPU, Backend::Parallel, Goal::time(1.5)).unwrap();
    // It starts at its draft of 0.15 m.
    let rise = mean_from(&harness.setup, &series, "hull_y", 0.5).unwrap() - f64::from(body(&harness.start, 0).centre.y);
    assert!(rise.abs() < 0.0125, "{rise}");
}

#[test]
fn the_pointer_carries_the_body_that_it_grabs_and_no_other() {
    let harness = dry_tank(
        "{ shape = 'box', position = [0.4, 0, 0.5], size = 0.2, density = 500 },
        { shape = 'box', position = [0.8, 0, 0.5], size = 0.2, density = 500 }",
    );
    for mut stepper in harness.steppers() {
        let mut step = 0;
        for touch in 0..30 {
            let height = (0.1 + 0.03 * touch as f32).min(0.5);
            let ray = Ray { origin: vec3(0.4, height, 3.0), direction: Vec3::NEG_Z };
            stepper.apply(&Edit::Action(Action { tool: GRAB, ray, radius: 0.1, velocity: Vec3::ZERO, seconds: 0.03 }));
            step = stepper.advance(&Batch::new(step, 12), &Task::default()).wait().unwrap().step;
        }
        let end = stepper.state().wait().unwrap();
        assert!(body(&end, 0).centre.distance(vec3(0.4, 0.5, 0.5)) < 0.02, "{:?}", body(&end, 0));
        assert!(body(&end, 1).centre.distance(vec3(0.8, 0.1, 0.5)) < 0.01, "{:?}", body(&end, 1));
    }
}

#[test]
fn a_body_that_is_placed_or_described_wrongly_is_named() {
    let ball = "name = 'ball', shape = 'sphere', size = 0.3";
    let in_the_middle = "position = [0.5, 0.3, 0.5]";
    for (obstacles, cause) in [
        (format!("{{ {ball}, position = [0.02, 0.3, 0.5], density = 500 }}"), "the obstacle ball starts inside"),
        (format!("{{ {ball}, position = [0.5, -0.1, 0.5], density = 500 }}"), "the obstacle ball starts inside"),
        (format!("{{ {ball}, position = [5, 0.3, 0.5], density = 500 }}"), "outside the tank"),
        (
            format!("{{ {ball}, {in_the_middle}, density = 500 }}, {{ shape = 'box', {in_the_middle}, size = 0.3 }}"),
            "the obstacle ball starts inside",
        ),
        (
            format!(
                "{{ {ball}, {in_the_middle}, mass = 5 }}, {{ shape = 'box', {in_the_middle}, size = 0.3, mass = 5 }}"
            ),
            "starts inside",
        ),
        (format!("{{ {ball}, {in_the_middle}, density = 0.5 }}"), "the obstacle ball has a density of"),
        (format!("{{ {ball}, {in_the_middle}, density = 500, mass = 2 }}"), "only one of density, mass and motion"),
        (format!("{{ {ball}, {in_the_middle}, velocity = [1, 0, 0] }}"), "needs a density or a mass"),
        (format!("{{ {ball}, {in_the_middle}, mass = 5, free = ['y'], spin = [9, 0, 0] }}"), "moving in rx"),
        (format!("{{ {ball}, {in_the_middle}, motion = {{ period = 1 }} }}"), "the motion of the obstacle ball"),
        (format!("{{ {ball}, {in_the_middle}, motion.table = [[1, 0, 0, 0], [1, 1, 0, 0]] }}"), "row 2 of the motion"),
        (format!("{{ {ball}, {in_the_middle} }}, {{ {ball}, {in_the_middle} }}"), "the obstacle name \"ball\""),
    ] {
        let message = refusal(&format!("{PUDDLE}\nobstacles = [{obstacles}]"));
        assert!(message.contains(cause), "{obstacles}: {message}");
    }
}
