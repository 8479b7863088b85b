//! Water's physics and its backends.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DVec3, dvec3};

use super::constants::Constants;
use super::cpu::CpuWater;
use super::setup::{Lattice, Tank};
use super::state::{self, Particle};
use super::validate::{self, prepare};
use crate::gpu::testing::gpus;
use crate::model::{Batch, Check, Goal, Lab, Scene, Setup, State, Stepper, Task};
use crate::numerics::Threads;
use crate::select::Backend;

/// A small dam break at the moment that it climbs the far wall, so that all kinds of image are in use.
fn splash() -> (Scene, Arc<dyn Setup>, State) {
    let (scene, setup, start) = prepare("dam-break", 686).unwrap();
    let (state, _) = Lab::CPU.run(&setup, &scene.params, &start, Backend::Serial, Goal::time(1.1)).unwrap();
    (scene, setup, state)
}

fn batch(from: &State, steps: u64) -> Batch {
    Batch { first_step: from.step, steps, stop_time: f64::INFINITY, all_events: false }
}

#[test]
fn the_dam_break_follows_martin_and_moyce() {
    Lab::CPU.assert_passes(validate::dam_break);
    if let Some(gpu) = gpus().last() {
        Lab::on(gpu).assert_passes(validate::dam_break);
    }
}

#[test]
fn still_water_keeps_its_pressure_and_level() {
    Lab::CPU.assert_passes(validate::still_tank);
    if let Some(gpu) = gpus().first() {
        // As deep as the validation case but narrower, for the sake of software adapters.
        let narrow = [("water_length", "0.1875"), ("tank_length", "0.1875"), ("tank_width", "0.1875")];
        let checks = validate::still_tank_of(&Lab::on(gpu), 576, &narrow).unwrap();
        assert!(checks.iter().all(Check::passed), "{checks:#?}");
    }
}

/// One step straight from the equations, in `f64`, over every particle and all its 26 mirror images.
/// Gives each particle's new velocity and compression.
fn brute_force_step(scene: &Scene, particles: &[Particle], dt: f64) -> Vec<(DVec3, f64)> {
    let lattice = Lattice::of(scene);
    let (h, volume, tank) = (1.3 * lattice.spacing, lattice.spacing.powi(3), lattice.tank_size().as_dvec3());
    let (g, c) = (dvec3(0.0, -9.81, 0.0), 10.0 * (2.0 * 9.81f64).sqrt());
    let gradient =
        |r: DVec3| -105.0 / (16.0 * PI * h.powi(5)) * volume * (1.0 - r.length() / (2.0 * h)).max(0.0).powi(3);

    // Source, position, compression, and the sign of each component of the velocity.
    let mut others = Vec::new();
    for (source, particle) in particles.iter().enumerate() {
        for image in 0..27 {
            let sides = dvec3(f64::from(image % 3), f64::from(image / 3 % 3), f64::from(image / 9)) - 1.0;
            let (x, sign) = (particle.position.as_dvec3(), 1.0 - 2.0 * sides.abs());
            let position = sign * x + 2.0 * tank * sides.max(DVec3::ZERO);
            others.push((source, position, f64::from(particle.compression) + g.dot(position - x) / (c * c), sign));
        }
    }
    let own = |i: usize| (particles[i].position.as_dvec3(), f64::from(particles[i].compression));

    let kick = |i: usize| {
        let ((x, e), v) = (own(i), particles[i].velocity.as_dvec3());
        let pushes = others.iter().map(|&(j, other_x, other_e, sign)| {
            let (r, relative) = (x - other_x, v - sign * particles[j].velocity.as_dvec3());
            let pressure = c * c * (e + other_e) / ((1.0 + e) * (1.0 + other_e));
            let pressure = if sign == DVec3::ONE { pressure } else { pressure.max(0.0) };
            gradient(r) * r * (pressure - 0.02 * c * h * relative.dot(r).min(0.0) / (r.length_squared() + 0.01 * h * h))
        });
        v + dt * (g - pushes.sum::<DVec3>())
    };
    let velocities: Vec<DVec3> = (0..particles.len()).map(kick).collect();
    let compress = |i: usize| {
        let (x, e) = own(i);
        let rates = others.iter().map(|&(j, other_x, other_e, sign)| {
            let r = x - other_x;
            let delta = if sign == DVec3::ONE { 0.1 } else { 0.0 };
            let excess = (other_e - e + g.dot(r) / (c * c)) * r.length_squared() / (r.length_squared() + 0.01 * h * h);
            gradient(r) * ((velocities[i] - sign * velocities[j]).dot(r) - 2.0 * delta * h * c * excess)
        });
        (velocities[i], e + dt * rates.sum::<f64>())
    };
    (0..particles.len()).map(compress).collect()
}

#[test]
fn a_step_on_every_backend_and_without_simd_equals_the_equations() {
    let (scene, setup, before) = splash();
    let tank = Arc::new(Tank::new(&scene).unwrap());
    let scalar = CpuWater::new(tank, Threads::One, &before, &scene.params).with_arch(pulp::Arch::Scalar);
    let mut steppers = vec![Arc::clone(&setup).cpu_stepper(Backend::Serial, &before, &scene.params), Box::new(scalar)];
    steppers.extend(gpus().iter().map(|gpu| Arc::clone(&setup).gpu_stepper(gpu, &before, &scene.params).unwrap()));

    let dt =
        state::seconds(Constants::new(&Lattice::of(&scene), &scene.params).step_ticks(state::peaks(&before)).into());
    let expected = brute_force_step(&scene, state::particles(&before), dt);
    for mut stepper in steppers {
        stepper.advance(&batch(&before, 1), &Task::default()).wait().unwrap();
        let after = stepper.state().wait().unwrap();
        assert!((after.time - before.time - dt).abs() < 2e-9);
        for (found, (velocity, compression)) in state::particles(&after).iter().zip(&expected) {
            let held_by_a_wall = found.velocity.cmpeq(glam::Vec3::ZERO).any();
            assert!(held_by_a_wall || found.velocity.as_dvec3().distance(*velocity) < 2e-5, "{found:?} {velocity}");
            assert!((f64::from(found.compression) - compression).abs() < 1e-6, "{found:?} {compression}");
        }
    }
}

#[test]
fn the_gpu_repeats_itself_and_measures_what_the_cpu_does() {
    let (scene, setup, start) = splash();
    let goal = Goal::time(start.time + 0.05);
    let (cpu_end, cpu) = Lab::CPU.run(&setup, &scene.params, &start, Backend::Serial, goal).unwrap();
    for gpu in gpus() {
        let run = || Lab::on(gpu).run(&setup, &scene.params, &start, Backend::Gpu, goal).unwrap();
        let (end, series) = run();
        assert_eq!(end, run().0);
        assert_eq!((end.step, series.rows().len()), (cpu_end.step, cpu.rows().len()));
        for (found, expected) in series.rows().concat().into_iter().zip(cpu.rows().concat()) {
            assert!((found / expected - 1.0).abs() < 1e-3, "{found} {expected}");
        }
    }
}

#[test]
fn the_starting_energy_is_that_of_the_raised_column() {
    let (scene, setup, start) = prepare("dam-break", 2000).unwrap();
    let row = setup.first_row(&start, &scene.params);
    // 250 kg with its centre 0.5 m up. Compression adds 1/600 of that.
    assert!((row[2] / (250.0 * 9.81 * 0.5) - 1.0 - 1.0 / 600.0).abs() < 2e-4, "{row:?}");
}

#[test]
fn nan_is_reported_as_a_fault_on_every_backend() {
    let (scene, setup, sound) = splash();
    let mut particles = state::particles(&sound).to_vec();
    particles[7].compression = f32::NAN;
    let broken = state::pack(sound.step, state::ticks(&sound), particles.into_iter(), state::peaks(&sound));
    let labs = gpus().iter().map(|gpu| (Lab::on(gpu), Backend::Gpu)).chain([(Lab::CPU, Backend::Parallel)]);
    for (lab, backend) in labs {
        let error = lab.run(&setup, &scene.params, &broken, backend, Goal::steps(sound.step + 20)).unwrap_err();
        assert!(error.to_string().contains("blew up"), "{error}");
    }
}

#[test]
fn a_step_cancelled_half_way_leaves_the_last_whole_step() {
    let (scene, setup, start) = prepare("dam-break", 30_000).unwrap();
    let mut stepper: Box<dyn Stepper> = Arc::clone(&setup).cpu_stepper(Backend::Serial, &start, &scene.params);
    let task = Task::default();
    let report = std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(40));
            task.cancel();
        });
        stepper.advance(&batch(&start, u64::MAX), &task).wait().unwrap()
    });
    let (unbroken, _) = Lab::CPU.run(&setup, &scene.params, &start, Backend::Serial, Goal::steps(report.step)).unwrap();
    assert_eq!(stepper.state().wait().unwrap(), unbroken);
}
