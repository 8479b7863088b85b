//! Every backend against the equations and against the others, and how a step fails or stops.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DVec3, Vec3, dvec3};

use super::support::backends;
use crate::gpu::testing::{gpu_with_limits, gpus};
use crate::model::{Batch, Goal, Task};
use crate::numerics::Threads;
use crate::select::Backend;
use crate::sims::water::clock::ticks_to_seconds;
use crate::sims::water::cpu::CpuWater;
use crate::sims::water::state::{self, WaterState};
use crate::sims::water::tank::Tank;
use crate::sims::water::validate::support::{built_in_harness, busy_scene, harness_of};
use crate::validation::{TestHarness, Validation};

/// A small dam break at the moment that it climbs the far wall, so that all kinds of image are in use.
/// Its particles have moved away from their anchors.
fn splash() -> TestHarness<Tank> {
    let harness = built_in_harness("dam-break", 686, &[]).unwrap();
    let (mut start, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::time(1.1)).unwrap();
    while state::clock(&start).list_age.steps < 6 {
        start = harness.run_from(&Validation::CPU, &start, Backend::Serial, Goal::steps(start.step + 1)).unwrap().0;
    }
    TestHarness { start, ..harness }
}

/// A particle, or one of its mirror images in the walls.
struct Image {
    /// The index of the particle that is mirrored.
    source: usize,
    position: DVec3,
    anchor: DVec3,
    compression: f64,
    /// The sign of each component of the velocity. All are positive for the particle itself.
    sign: DVec3,
}

/// One step straight from the equations, in `f64`, over every particle and all its 26 mirror images whose anchors
/// are within reach.
/// Gives each particle's new velocity and compression.
fn brute_force_step(harness: &TestHarness<Tank>, dt: f64) -> Vec<(DVec3, f64)> {
    let particles = state::particles(&harness.start);
    let anchors = WaterState::of(&harness.start).anchors;
    let lattice = &harness.setup.lattice;
    let tank_size = lattice.tank_size().as_dvec3();
    let volume = lattice.spacing.powi(3);
    let h = 1.3 * lattice.spacing;
    let g = dvec3(0.0, -9.81, 0.0);
    let c = 10.0 * (2.0 * 9.81f64).sqrt();
    let gradient =
        |r: DVec3| -105.0 / (16.0 * PI * h.powi(5)) * volume * (1.0 - r.length() / (2.0 * h)).max(0.0).powi(3);

    let mut images = Vec::new();
    for (source, particle) in particles.iter().enumerate() {
        let x = particle.position.as_dvec3();
        for image in 0..27 {
            let sides = dvec3(f64::from(image % 3), f64::from(image / 3 % 3), f64::from(image / 9)) - 1.0;
            let sign = 1.0 - 2.0 * sides.abs();
            let position = sign * x + 2.0 * tank_size * sides.max(DVec3::ZERO);
            let compression = f64::from(particle.compression) + g.dot(position - x) / (c * c);
            let anchor = position + sign * (anchors[source].as_dvec3() - x);
            images.push(Image { source, position, anchor, compression, sign });
        }
    }

    let reach = f64::from(harness.setup.geometry.grid.radius());
    let anchors = &*anchors;
    let neighbours = |i: usize| images.iter().filter(move |other| other.anchor.distance(anchors[i].as_dvec3()) < reach);

    let kick = |i: usize| {
        let x = particles[i].position.as_dvec3();
        let v = particles[i].velocity.as_dvec3();
        let e = f64::from(particles[i].compression);
        let terms = neighbours(i).map(|other| {
            let r = x - other.position;
            let relative_velocity = v - other.sign * particles[other.source].velocity.as_dvec3();
            let pressure = c * c * (e + other.compression) / ((1.0 + e) * (1.0 + other.compression));
            let pressure = if other.sign == DVec3::ONE { pressure } else { pressure.max(0.0) };
            let s = relative_velocity.dot(r).min(0.0);
            gradient(r) * r * (pressure + (3.0 * s - 0.02 * c * h) * s / (r.length_squared() + 0.01 * h * h))
        });
        v + dt * (g - terms.sum::<DVec3>())
    };
    let velocities: Vec<DVec3> = (0..particles.len()).map(kick).collect();

    let compress = |i: usize| {
        let x = particles[i].position.as_dvec3();
        let e = f64::from(particles[i].compression);
        let rates = neighbours(i).map(|other| {
            let r = x - other.position;
            let relative_velocity = velocities[i] - other.sign * velocities[other.source];
            let delta = if other.sign == DVec3::ONE { 0.1 } else { 0.0 };
            let excess =
                (other.compression - e + g.dot(r) / (c * c)) * r.length_squared() / (r.length_squared() + 0.01 * h * h);
            gradient(r) * (relative_velocity.dot(r) - 2.0 * delta * h * c * excess)
        });
        (e + dt * rates.sum::<f64>()).max(-0.3 * 9.81 / (c * c))
    };
    (0..particles.len()).map(|i| (velocities[i], compress(i))).collect()
}

#[test]
fn a_step_on_every_backend_and_without_simd_equals_the_equations() {
    let harness = splash();
    let before = &harness.start;
    let params = &harness.params;
    let mut steppers = harness.steppers();
    steppers.push(Box::new(
        CpuWater::new(Arc::clone(&harness.setup), Threads::One, before, params).with_arch(pulp::Arch::Scalar),
    ));
    let dt = ticks_to_seconds(harness.setup.constants(params).time_step_ticks(state::clock(before).maxima).into());
    let expected = brute_force_step(&harness, dt);
    for mut stepper in steppers {
        stepper.advance(&Batch::new(before.step, 1), &Task::default()).wait().unwrap();
        let after = stepper.state().wait().unwrap();
        assert!((after.time - before.time - dt).abs() < 2e-9);
        for (found, (velocity, compression)) in state::particles(&after).iter().zip(&expected) {
            let held_by_a_wall = found.velocity.cmpeq(Vec3::ZERO).any();
            assert!(held_by_a_wall || found.velocity.as_dvec3().distance(*velocity) < 2e-5, "{found:?} {velocity}");
            assert!((f64::from(found.compression) - compression).abs() < 1e-6, "{found:?} {compression}");
        }
    }
}

#[test]
fn the_gpu_repeats_itself_and_measures_what_the_cpu_does() {
    let settings = [("tilt", "4"), ("shake", "0.03"), ("obstacle", "box"), ("obstacle_scale", "0.6")];
    for name in ["still-tank", "slosh"] {
        let harness = built_in_harness(name, 1500, &settings).unwrap();
        let (cpu_end, cpu) = harness.run(&Validation::CPU, Backend::Serial, Goal::time(0.05)).unwrap();
        for gpu in gpus() {
            let run = || harness.run(&Validation::on(gpu), Backend::Gpu, Goal::time(0.05)).unwrap();
            let (end, series) = run();
            assert_eq!(end, run().0);
            assert_eq!((end.step, series.rows().len()), (cpu_end.step, cpu.rows().len()));
            for (found, expected) in series.rows().concat().into_iter().zip(cpu.rows().concat()) {
                assert!((found / expected - 1.0).abs() < 5e-3, "{name}: {found} {expected}");
            }
        }
    }
}

#[test]
fn with_bodies_and_openings_neither_threads_nor_stopping_and_resuming_change_a_bit() {
    let harness = harness_of(&busy_scene().unwrap()).unwrap();
    let (serial, check) = harness.cpus_agree(&harness.start, 300).unwrap();
    assert!(check.passed(), "{check:?}");
    assert_ne!(state::particles(&serial).len(), state::particles(&harness.start).len());

    for (validation, backend) in backends() {
        let (unbroken, series) = harness.run(&validation, backend, Goal::steps(300)).unwrap();
        let mut resumed = harness.start.clone();
        let mut rows = Vec::new();
        for stop in [1, 7, 120, 121, 203, 300] {
            let (end, series) = harness.run_from(&validation, &resumed, backend, Goal::steps(stop)).unwrap();
            resumed = end;
            rows.extend_from_slice(series.rows());
        }
        assert!(resumed == unbroken, "{backend}");
        assert_eq!(rows, series.rows(), "{backend}");
    }
}

#[test]
fn with_bodies_and_openings_the_gpu_takes_the_steps_that_the_cpu_does() {
    for walls in ["slip", "no-slip"] {
        let settings = [("walls", walls), ("kinematic_viscosity", "0.002")];
        let harness = harness_of(&busy_scene().unwrap().with(None, &settings).unwrap()).unwrap();
        let (start, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::steps(300)).unwrap();
        let run = |validation, backend| harness.run_from(&validation, &start, backend, Goal::steps(325)).unwrap();
        let (expected, expected_series) = run(Validation::CPU, Backend::Serial);
        for gpu in gpus() {
            let (found, series) = run(Validation::on(gpu), Backend::Gpu);
            assert_eq!(state::particles(&found).len(), state::particles(&expected).len());
            for (found, expected) in state::particles(&found).iter().zip(state::particles(&expected)) {
                assert!(found.velocity.distance(expected.velocity) < 2e-3, "{walls}: {found:?} {expected:?}");
            }
            for (found, expected) in series.rows().concat().into_iter().zip(expected_series.rows().concat()) {
                assert!((found - expected).abs() < 0.01 * (1.0 + expected.abs()), "{walls}: {found} {expected}");
            }
        }
    }
}

#[test]
fn particles_with_no_room_for_a_list_find_the_same_neighbours_by_searching() {
    let harness = built_in_harness("obstacle", 3000, &[("obstacle", "sphere")]).unwrap();
    // This holds the lists of about 900 particles.
    let limits = wgpu::Limits { max_storage_buffer_binding_size: 1 << 19, ..Default::default() };
    let Some(gpu) = gpu_with_limits(limits) else { return };
    let (start, _) = harness.run(&Validation::CPU, Backend::Parallel, Goal::time(0.8)).unwrap();
    let goal = Goal::steps(start.step + 25);
    let (expected, _) = harness.run_from(&Validation::CPU, &start, Backend::Serial, goal).unwrap();
    let (found, _) = harness.run_from(&Validation::on(&gpu), &start, Backend::Gpu, goal).unwrap();
    for (found, expected) in state::particles(&found).iter().zip(state::particles(&expected)) {
        assert!(found.velocity.distance(expected.velocity) < 2e-3, "{found:?} {expected:?}");
    }
}

#[test]
fn nan_is_reported_as_a_fault_on_every_backend() {
    let harness = splash();
    let mut particles = state::particles(&harness.start).to_vec();
    particles[7].compression = f32::NAN;
    let broken = harness.setup.pack_anchored(state::clock(&harness.start), &particles);
    for (validation, backend) in backends() {
        let error = harness.run_from(&validation, &broken, backend, Goal::steps(broken.step + 20)).unwrap_err();
        assert!(error.to_string().contains("blew up"), "{error}");
    }
}

#[test]
fn a_step_cancelled_half_way_leaves_the_last_whole_step() {
    let harness = built_in_harness("dam-break", 30_000, &[]).unwrap();
    let mut stepper = harness.serial();
    let task = Task::default();
    let report = std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(40));
            task.cancel();
        });
        stepper.advance(&Batch::new(harness.start.step, u64::MAX), &task).wait().unwrap()
    });
    let (unbroken, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::steps(report.step)).unwrap();
    assert_eq!(stepper.state().wait().unwrap(), unbroken);
}
