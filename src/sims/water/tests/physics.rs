//! Water against experiments and theory, and under its sliders and tools.

use glam::{Vec3, vec3};

use crate::geometry::Ray;
use crate::gpu::testing::gpus;
use crate::model::{Action, Edit, Goal, ParamKind, Setup};
use crate::select::Backend;
use crate::sims::water::particle::Particle;
use crate::sims::water::validate::support::{built_in_harness, escaped_count};
use crate::sims::water::validate::{
    buoyancy, channel, dam_break, floating, impacts, kleefsman, slosh, still_tank, viscosity,
};
use crate::sims::water::{params, state};
use crate::validation::{Check, TestHarness, Validation};

#[test]
fn the_dam_break_follows_martin_and_moyce() {
    Validation { gpu: gpus().last(), ..Validation::CPU }.assert_passes(dam_break::run);
    if let Some(gpu) = gpus().last() {
        // As fine as the validation case but half as wide, for the sake of software adapters.
        Validation::on(gpu).assert_passes(|validation| {
            dam_break::check_front(validation, &built_in_harness("dam-break", 1728, &[("tank_width", "0.25")])?)
        });
    }
}

#[test]
fn an_impact_leaves_no_suction() {
    Validation::CPU.assert_passes(impacts::run);
}

#[test]
fn the_plotted_experiment_follows_the_gravity_slider() {
    let TestHarness { setup, mut params, .. } = built_in_harness("dam-break", 2000, &[]).unwrap();
    for gravity in [9.81, 1.62] {
        params.set("gravity", &gravity.to_string()).unwrap();
        // Martin and Moyce's first point is T = 0.832, Z = 1.217, and the column is 0.5 m long.
        let [time, front] = setup.analysis().reference_curve(&params).unwrap().points[0];
        assert!((time * f64::sqrt(2.0 * gravity / 0.5) - 0.832).abs() < 1e-6 && (front - 0.6085).abs() < 1e-6);
    }
    params.set("gravity", "0").unwrap();
    assert!(setup.analysis().reference_curve(&params).is_none());
}

#[test]
fn still_water_keeps_its_pressure_and_level() {
    Validation::CPU.assert_passes(still_tank::run);
    if let Some(gpu) = gpus().first() {
        // As deep as the validation case but narrower, for the sake of software adapters.
        let narrow = [("water_length", "0.1875"), ("tank_length", "0.1875"), ("tank_width", "0.1875")];
        let checks =
            still_tank::check_stillness(&Validation::on(gpu), &built_in_harness("still-tank", 576, &narrow).unwrap())
                .unwrap();
        assert!(checks.iter().all(Check::passed), "{checks:#?}");
    }
}

#[test]
fn the_starting_energy_is_that_of_the_raised_column() {
    let row = built_in_harness("dam-break", 2000, &[]).unwrap().first_row();
    // 250 kg with its centre 0.5 m up. Compression adds 1/600 of that.
    assert!((row[2] / (250.0 * 9.81 * 0.5) - 1.0 - 1.0 / 600.0).abs() < 2e-4, "{row:?}");
}

#[test]
fn the_slosh_has_the_period_of_linear_theory() {
    Validation::CPU.assert_passes(slosh::run);
}

#[test]
fn the_wave_hits_kleefsmans_box_on_time_and_with_the_measured_pressure() {
    Validation::CPU.assert_passes(kleefsman::run);
}

#[test]
fn viscous_flow_follows_the_exact_solutions() {
    Validation::CPU.assert_passes(viscosity::run);
}

#[test]
fn fixed_bodies_feel_the_buoyancy_of_archimedes() {
    Validation::CPU.assert_passes(buoyancy::run);
}

#[test]
fn floating_bodies_displace_their_weight() {
    Validation::CPU.assert_passes(floating::run);
}

#[test]
fn a_channel_holds_its_level() {
    Validation::CPU.assert_passes(channel::run);
}

#[test]
fn water_stays_in_its_tank_with_any_slider_at_either_end() {
    for spec in &params::ALL {
        let ParamKind::Real { min, max } = spec.kind else { continue };
        for value in [min, max] {
            let settings = [("tilt", "3"), ("obstacle", "torus"), (spec.key, &value.to_string())];
            let harness = match built_in_harness("slosh", 300, &settings) {
                Ok(harness) => harness,
                // A side of 1 cm or 500 m leaves too few particles across another side.
                Err(error) if spec.unit == "m" && format!("{error:#}").contains("a size of") => continue,
                Err(error) => panic!("{} = {value}: {error:#}", spec.key),
            };
            let (end, _) = harness.run(&Validation::CPU, Backend::Parallel, Goal::steps(300)).unwrap();
            assert_eq!(escaped_count(&harness, &end), 0.0, "{} = {value}", spec.key);
        }
    }
}

#[test]
fn a_push_takes_the_water_on_its_ray_along_and_a_stir_turns_it() {
    let harness = built_in_harness("still-tank", 2000, &[("jitter", "0")]).unwrap();
    let on_ray = state::particles(&harness.start)[555].position;
    let ray = Ray { origin: on_ray.with_z(5.0), direction: Vec3::NEG_Z };
    for tool in [0, 1] {
        for mut stepper in harness.steppers() {
            stepper.apply(&Edit::Action(Action {
                tool,
                ray,
                radius: 0.2,
                velocity: vec3(0.5, 0.0, 0.0),
                seconds: 10.0,
            }));
            let after = stepper.state().wait().unwrap();
            let offset = |particle: &Particle| (particle.position - on_ray).with_z(0.0);
            assert!(state::particles(&after)[555].velocity.distance(vec3(0.5, 0.0, 0.0)) < 1e-5);
            assert!(
                state::particles(&after).iter().all(|far| offset(far).length() < 0.201 || far.velocity == Vec3::ZERO)
            );
            let spin: f32 =
                state::particles(&after).iter().map(|particle| offset(particle).cross(particle.velocity).z).sum();
            assert_eq!(spin < -10.0, tool == 1, "{spin}");
        }
    }
}
