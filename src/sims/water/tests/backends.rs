//! Every backend against the equations and against the others, and how a step fails or stops.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DVec3, Vec3, dvec3};

use crate::gpu::testing::gpus;
use crate::model::{Batch, Goal, Task};
use crate::numerics::Threads;
use crate::select::Backend;
use crate::sims::water::clock::ticks_to_seconds;
use crate::sims::water::cpu::CpuWater;
use crate::sims::water::state;
use crate::sims::water::tank::Tank;
use crate::sims::water::validate::support::built_in_harness;
use crate::validation::{TestHarness, Validation};

/// A small dam break at the moment that it climbs the far wall, so that all kinds of image are in use.
fn splash() -> TestHarness<Tank> {
    let harness = built_in_harness("dam-break", 686, &[]).unwrap();
    TestHarness { start: harness.run(&Validation::CPU, Backend::Serial, Goal::time(1.1)).unwrap().0, ..harness }
}

/// A particle, or one of its mirror images in the walls.
struct Image {
    /// The index of the particle that is mirrored.
    source: usize,
    position: DVec3,
    compression: f64,
    /// The sign of each component of the velocity. All are positive for the particle itself.
    sign: DVec3,
}

/// One step straight from the equations, in `f64`, over every particle and all its 26 mirror images.
/// Gives each particle's new velocity and compression.
fn brute_force_step(harness: &TestHarness<Tank>, dt: f64) -> Vec<(DVec3, f64)> {
    let particles = state::particles(&harness.start);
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
            images.push(Image { source, position, compression, sign });
        }
    }

    let kick = |i: usize| {
        let x = particles[i].position.as_dvec3();
        let v = particles[i].velocity.as_dvec3();
        let e = f64::from(particles[i].compression);
        let terms = images.iter().map(|other| {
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
        let rates = images.iter().map(|other| {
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
fn nan_is_reported_as_a_fault_on_every_backend() {
    let harness = splash();
    let mut particles = state::particles(&harness.start).to_vec();
    particles[7].compression = f32::NAN;
    let broken = harness.setup.pack(state::clock(&harness.start), particles.into_iter());
    let labs =
        gpus().iter().map(|gpu| (Validation::on(gpu), Backend::Gpu)).chain([(Validation::CPU, Backend::Parallel)]);
    for (validation, backend) in labs {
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
