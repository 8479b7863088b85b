//! The physics of stars and planets, the tools, and the agreement of the backends.

use glam::{Vec3, vec3};

use super::clock::{self, Clock};
use super::constants::Constants;
use super::density::ForceInputs;
use super::kernels::Sample;
use super::material::{Material, PhaseTransition};
use super::measure::Sums;
use super::particle::Particle;
use super::state::{self, PlanetState};
use super::tools::{Brush, HEAT, MAX_THROWS, PUSH, THROW};
use super::tree::Node;
use super::validate::{self, evolve, planet_harness};
use super::{EVRARD, IMPACT, PLANET, POLYTROPE, density, force, kernels, material, measure, tree};
use crate::geometry::Ray;
use crate::gpu::testing::{assert_layout, constant, gpus};
use crate::model::{Action, Batch, Edit, Goal, Setup, State, Stepper, Task};
use crate::select::Backend;
use crate::validation::{Check, TestHarness, Validation};

fn assert_pass(checks: anyhow::Result<Vec<Check>>) {
    let checks = checks.unwrap();
    assert!(!checks.is_empty() && checks.iter().all(Check::passed), "{checks:#?}");
}

fn advanced(stepper: &mut dyn Stepper, steps: u64, task: &Task) -> State {
    assert_eq!(stepper.advance(&Batch::new(0, steps), task).wait().unwrap().fault, None);
    stepper.state().wait().unwrap()
}

/// One second's use of a tool along the z axis.
fn action(tool: usize) -> Edit {
    let ray = Ray { origin: 5.0 * Vec3::Z, direction: -Vec3::Z };
    Edit::Action(Action { tool, ray, radius: 0.5, velocity: vec3(1e-4, 0.0, 0.0), seconds: 1.0 })
}

#[test]
fn the_tree_gives_the_gravity_of_direct_summation() {
    assert_pass(validate::gravity_at_size(&Validation::CPU, 5000));
    for gpu in gpus() {
        assert_pass(validate::gravity_at_size(&Validation::on(gpu), 2000));
    }
}

#[test]
fn a_polytrope_holds_lane_and_emdens_profile() {
    assert_pass(validate::polytrope_at_size(&Validation::CPU, 4000, 3.0));
}

#[test]
fn evrards_cloud_bounces_on_time_and_keeps_its_energy() {
    assert_pass(validate::evrard_at_size(&Validation::CPU, 2000));
}

#[test]
fn a_relaxed_planet_stays_at_rest() {
    assert_pass(validate::planet_at_size(&Validation::CPU, 3000));
}

#[test]
fn heat_spreads_between_two_slabs_as_the_error_function() {
    Validation::CPU.assert_passes(validate::conduction);
    if let Some(gpu) = gpus().last() {
        Validation::on(gpu).assert_passes(validate::conduction);
    }
}

#[test]
fn an_impact_keeps_its_energy_and_angular_momentum() {
    assert_pass(validate::impact_at_size(&Validation { gpu: gpus().last(), ..Validation::CPU }, 1000, 20_000.0));
}

#[test]
fn an_impact_lasts_a_day_at_the_ends_of_its_sliders() {
    let corners: [&[(&str, &str)]; 4] = [
        &[("mass_ratio", "1"), ("angle", "0"), ("speed", "3"), ("mass", "3"), ("ocean", "0.4"), ("core", "0.6")],
        &[("mass_ratio", "0.02"), ("angle", "90"), ("mass", "0.1"), ("core", "0"), ("core_temperature", "300")],
        &[("mass_ratio", "1"), ("angle", "0"), ("ocean", "0.4"), ("shell", "ice"), ("core_temperature", "8000")],
        &[("conduction", "on"), ("conduction_speedup", "14"), ("radiation", "on"), ("radiation_speedup", "10")],
    ];
    for settings in corners {
        let harness = planet_harness(&IMPACT, 200, settings).unwrap();
        let (end, series) = evolve(&Validation::CPU, &harness, Backend::Serial, validate::DAY).unwrap();
        assert_eq!(harness.metrics(&end)["particles"], 200, "{settings:?}");
        assert!(series.rows().iter().flatten().all(|value| value.is_finite()), "{settings:?}");
    }
}

#[test]
fn only_the_surface_radiates_and_an_ocean_freezes_under_a_cold_sky() {
    const FROZEN: u32 = 0;
    let frozen_fraction = |sky: &str| {
        let settings = [("conduction", "off"), ("ocean", "0.4"), ("sky_temperature", sky), ("radiation_speedup", "10")];
        let harness = planet_harness(&PLANET, 2000, &settings).unwrap();
        let (end, _) = harness.run(&Validation::CPU, Backend::Parallel, Goal::time(3000.0)).unwrap();
        let particles = PlanetState::of(&end).particles();
        let constants = harness.setup.constants(&harness.params, 2000);
        let radius = particles.iter().map(|particle| particle.position.length()).fold(0.0, f32::max);
        let exposed: Vec<_> = particles.iter().filter(|particle| particle.exposure > 0.5).collect();
        assert!(exposed.len() > 200 && exposed.iter().all(|particle| particle.position.length() > 0.75 * radius));
        let frozen =
            exposed.iter().filter(|particle| constants.thermal_state(particle, particle.energy).phase == FROZEN);
        frozen.count() as f64 / exposed.len() as f64
    };
    let cold = frozen_fraction("100");
    let warm = frozen_fraction("320");
    assert!(cold > 0.9 && warm < 0.05, "{cold} and {warm}");
}

#[test]
fn with_gravity_off_nothing_is_bound_and_a_star_expands() {
    let harness = planet_harness(&POLYTROPE, 500, &[("self_gravity", "off")]).unwrap();
    for mut stepper in harness.steppers() {
        let end = advanced(&mut *stepper, 5, &Task::default());
        let radial_motion = |particle: &Particle| particle.position.dot(particle.velocity);
        assert!(PlanetState::of(&end).particles().iter().all(|particle| particle.potential == 0.0));
        assert!(
            PlanetState::of(&end).particles().iter().filter(|particle| radial_motion(particle) > 0.0).count() > 490
        );
    }
}

#[test]
fn the_brushes_touch_only_what_lies_under_them_and_alike_on_every_backend() {
    let harness = planet_harness(&PLANET, 1000, &[]).unwrap();
    let before = PlanetState::of(&harness.start).particles();
    let constants = harness.setup.constants(&harness.params, 1000);
    for mut stepper in harness.steppers() {
        stepper.apply(&action(HEAT));
        stepper.apply(&action(PUSH));
        for (before, after) in before.iter().zip(PlanetState::of(&stepper.state().wait().unwrap()).particles()) {
            let falloff = (1.0 - before.position.truncate().length_squared() / 0.25).max(0.0);
            let temperature_rise = (after.energy - before.energy) / constants.material(before).heat_capacity;
            assert!((temperature_rise - 2000.0 * falloff).abs() < 0.1, "{temperature_rise} K at {falloff}");
            let speed = falloff * (1.0 - (-4f32).exp()) * 1e-4 * harness.setup.units.time as f32;
            assert!(after.velocity.distance(speed * Vec3::X) < 1e-6);
        }
    }
}

#[test]
fn thrown_bodies_join_the_run_alike_on_every_backend_until_there_are_none_left() {
    let harness = planet_harness(&PLANET, 1000, &[]).unwrap();
    let mut ends = Vec::new();
    for mut stepper in harness.steppers() {
        for _ in 0..=MAX_THROWS {
            stepper.apply(&action(THROW));
        }
        ends.push(advanced(&mut *stepper, 3, &Task::default()));
    }
    for end in &ends {
        harness.setup.restore().check_state(end).unwrap();
        let particles = PlanetState::of(end).particles();
        assert_eq!(particles.len(), 1090);
        assert!(particles[1000..].iter().all(|thrown| thrown.position.z > 2.0 && thrown.velocity.z < -0.5));
        for (found, expected) in particles.iter().zip(PlanetState::of(&ends[0]).particles()) {
            assert!(found.position.distance(expected.position) < 1e-4, "{found:?} is not {expected:?}");
        }
    }
}

#[test]
fn a_cancelled_step_changes_nothing_and_a_resumed_run_equals_an_unbroken_one() {
    let harness = planet_harness(&EVRARD, 500, &[]).unwrap();
    let cancelled = Task::default();
    cancelled.cancel();
    assert_eq!(advanced(&mut *harness.serial(), 5, &cancelled).arrays, harness.start.arrays);

    let [whole, half] = [10, 5].map(|steps| advanced(&mut *harness.serial(), steps, &Task::default()));
    assert_eq!(
        advanced(&mut *TestHarness { start: half, ..harness }.serial(), 5, &Task::default()).arrays,
        whole.arrays
    );
}

#[test]
fn a_collapse_is_the_same_in_another_place_and_order_and_while_it_drifts() {
    let harness = planet_harness(&EVRARD, 500, &[]).unwrap();
    let mean_density = |start: &State| {
        let (end, _) =
            harness.run_from(&Validation::CPU, start, Backend::Serial, Goal::steps(start.step + 30)).unwrap();
        PlanetState::of(&end).particles().iter().map(|particle| particle.density).sum::<f32>() / 500.0
    };
    let particles = PlanetState::of(&harness.start).particles();
    let moved = particles.iter().rev().map(|particle| particle.shifted(vec3(3.0, -2.0, 1.0), vec3(0.2, 0.0, -0.1)));
    let capacity = PlanetState::of(&harness.start).slots.len() as u32;
    let elsewhere =
        state::pack(PlanetState::of(&harness.start).clock(), &Vec::from_iter(moved), capacity, harness.setup.units);
    let [here, there] = [&harness.start, &elsewhere].map(mean_density);
    assert!((there / here - 1.0).abs() < 0.01, "{here} {there}");
}

#[test]
fn every_backend_stops_at_the_stop_time_and_reports_a_blow_up() {
    let mut harness = planet_harness(&POLYTROPE, 300, &[]).unwrap();
    let batch = Batch { stop_time: 0.1, ..Batch::new(0, 30) };
    for mut stepper in harness.steppers() {
        let report = stepper.advance(&batch, &Task::default()).wait().unwrap();
        let [.., before, last] = &report.rows[..] else { panic!("{} rows", report.rows.len()) };
        assert!(before[0] < 0.1 && last[0] >= 0.1 && last[0] == report.time && report.step < 30);
    }
    let mut particles = PlanetState::of(&harness.start).particles().to_vec();
    particles[7].velocity.x = f32::NAN;
    harness.start = state::pack(PlanetState::of(&harness.start).clock(), &particles, 300, harness.setup.units);
    for mut stepper in harness.steppers() {
        let report = stepper.advance(&batch, &Task::default()).wait().unwrap();
        assert!(report.fault.is_some() && report.step == 1);
    }
}

#[test]
#[rustfmt::skip]
fn the_shaders_structs_are_laid_out_as_the_hosts() {
    assert_layout!("planets/types.wgsl", PhaseTransition { start, width, latent_heat, padding });
    assert_layout!("planets/types.wgsl", Material {
        melting, boiling, thermal_coefficients, moduli, decay_rates, vaporisation_energies, rest_density,
        reference_energy, heat_capacity, resistivity
    });
    assert_layout!("planets/types.wgsl", Constants {
        materials, cold_curves, field_units, cut_corner, follows_body, count, capacity, first_leaf, particle_mass,
        typical_support, max_support, softening, max_dt, gravity, viscosity_alpha, conduction_scale, radiation_scale,
        sky_temperature, max_brush_temperature, mobility, padding
    });
    assert_layout!("planets/types.wgsl", Clock { step, ticks, body_centre, dt, body_velocity, max_inverse_dt });
    assert_layout!("planets/types.wgsl", Particle {
        position, support_radius, velocity, energy, acceleration, energy_rate, density, potential, divergence,
        inverse_dt, exposure, layer, padding
    });
    assert_layout!("planets/types.wgsl", ForceInputs {
        inverse_support, gradient_scale, pressure_term, density, sound_speed, balsara, temperature, resistivity
    });
    assert_layout!("planets/node.wgsl", Node {
        centre, count, diagonal_moments, radius, off_diagonal_moments, padding, box_min, min_support, box_max,
        max_support
    });
    assert_layout!("planets/sample.wgsl", Sums {
        energies, max_inverse_dt, angular_momentum, exposure, weighted_offset, weight, weighted_velocity,
        exposed_temperature
    });
    assert_layout!("planets/sample.wgsl", Sample { sums, clock });
    assert_layout!("planets/brush.wgsl", Brush { origin, radius, direction, drag, velocity, temperature_rise });
}

#[test]
fn the_shaders_constants_are_the_hosts() {
    let shared = [
        ("density", "KERNEL_SCALE", density::KERNEL_SCALE),
        ("density", "MAX_SUPPORT_CORRECTION", density::MAX_SUPPORT_CORRECTION),
        ("density", "MIN_OMEGA", density::MIN_OMEGA),
        ("density", "BALSARA_FLOOR", density::BALSARA_FLOOR),
        ("density", "EPSILON", density::EPSILON),
        ("density", "SOUND_SPEED_COMPRESSION", material::SOUND_SPEED_COMPRESSION),
        ("direct", "TARGETS_PER_THREAD", kernels::TARGETS_PER_THREAD as f32),
        ("drift", "CELLS_PER_UNIT", tree::CELLS_PER_UNIT),
        ("force", "COURANT", force::COURANT),
        ("force", "FORCE_LIMIT", force::FORCE_LIMIT),
        ("force", "CONDUCTION_LIMIT", force::CONDUCTION_LIMIT),
        ("force", "RADIATION_LIMIT", force::RADIATION_LIMIT),
        ("force", "COVERED_DIVERGENCE", force::COVERED_DIVERGENCE),
        ("force", "EXPOSED_DIVERGENCE", force::EXPOSED_DIVERGENCE),
        ("gravity", "OPENING_ANGLE", tree::OPENING_ANGLE),
        ("gravity", "MAX_GROUP_WIDTH", tree::MAX_GROUP_WIDTH),
        ("gravity", "LEAF_SIZE", tree::LEAF_SIZE as f32),
        ("gravity", "WALK_GROUP_SIZE", tree::WALK_GROUP_SIZE as f32),
        ("gravity", "BRANCHING", tree::BRANCHING as f32),
        ("measure", "MAIN_BODY_RADIUS", measure::MAIN_BODY_RADIUS),
        ("sample", "SAMPLE_SLOTS", kernels::SAMPLE_SLOTS as f32),
        ("tick", "TICKS_PER_UNIT", clock::TICKS_PER_UNIT),
        ("tick", "BLOW_UP_INVERSE_DT", clock::BLOW_UP_INVERSE_DT),
    ];
    for (pass, name, expected) in shared {
        let found = constant(&format!("planets/{pass}.wgsl"), name);
        assert!((found / f64::from(expected) - 1.0).abs() < 1e-6, "{name} is {found}, not {expected}");
    }
}

#[test]
fn a_throw_goes_where_it_is_seen_to_go_whether_or_not_the_view_follows() {
    for (follow, expected_x) in [("on", 3.0), ("off", 0.0)] {
        let mut harness = planet_harness(&PLANET, 1000, &[("follow", follow)]).unwrap();
        let clock = Clock { body_centre: 3.0 * Vec3::X, ..PlanetState::of(&harness.start).clock() };
        let capacity = harness.setup.constants(&harness.params, 1000).capacity;
        harness.start = state::pack(clock, PlanetState::of(&harness.start).particles(), capacity, harness.setup.units);
        for mut stepper in harness.steppers() {
            stepper.apply(&action(THROW));
            let end = stepper.state().wait().unwrap();
            let thrown = &PlanetState::of(&end).particles()[1000..];
            assert!(thrown.len() == 30 && thrown.iter().all(|particle| (particle.position.x - expected_x).abs() < 0.6));
        }
    }
}

#[test]
fn a_difference_counts_a_nan_on_either_side() {
    let harness = planet_harness(&POLYTROPE, 300, &[]).unwrap();
    let mut particles = PlanetState::of(&harness.start).particles().to_vec();
    particles[7].velocity = Vec3::NAN;
    let broken = state::pack(PlanetState::of(&harness.start).clock(), &particles, 300, harness.setup.units);
    for [reference, other] in [[&harness.start, &broken], [&broken, &harness.start]] {
        assert_eq!(
            crate::model::max_relative_difference(&*harness.setup, &harness.params, reference, other),
            f64::INFINITY
        );
    }
}
