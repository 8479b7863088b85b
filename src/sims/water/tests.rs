//! Water's physics and its backends.

use std::f64::consts::PI;
use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, Vec3, dvec3, vec3};

use super::cpu::CpuWater;
use super::setup::Tank;
use super::state::{self, Clockwork, Particle};
use super::validate::{self, escaped, rig_of, water_rig};
use super::{Water, kleefsman};
use crate::geometry::Ray;
use crate::gpu::testing::{gpus, test_data};
use crate::model::{Action, Batch, Check, Edit, Goal, Lab, ParamKind, Rig, Scene, Setup, State, Task};
use crate::numerics::Threads;
use crate::select::Backend;

/// A small dam break at the moment that it climbs the far wall, so that all kinds of image are in use.
fn splash() -> Rig<Tank> {
    let rig = water_rig("dam-break", 686, &[]).unwrap();
    Rig { start: rig.run(&Lab::CPU, Backend::Serial, Goal::time(1.1)).unwrap().0, ..rig }
}

pub(super) fn from_text(text: &str) -> anyhow::Result<Rig<Tank>> {
    rig_of(&Scene::from_toml(&format!("simulation = 'water'\nsize = 2000\n{text}"), Path::new("mine.toml"), &[&Water])?)
}

fn batch(from: &State, steps: u64) -> Batch {
    Batch::of(from.step, steps)
}

#[test]
fn the_dam_break_follows_martin_and_moyce() {
    Lab { gpu: gpus().last(), ..Lab::CPU }.assert_passes(validate::dam_break);
    if let Some(gpu) = gpus().last() {
        // As fine as the validation case but half as wide, for the sake of software adapters.
        Lab::on(gpu).assert_passes(|lab| {
            validate::follows_the_experiment(lab, &water_rig("dam-break", 1728, &[("tank_width", "0.25")])?)
        });
    }
}

#[test]
fn an_impact_leaves_no_suction() {
    Lab::CPU.assert_passes(validate::impacts);
}

#[test]
fn the_plotted_experiment_follows_the_gravity_slider() {
    let Rig { setup, mut params, .. } = water_rig("dam-break", 2000, &[]).unwrap();
    for gravity in [9.81, 1.62] {
        params.set("gravity", &gravity.to_string()).unwrap();
        // Their first point is T = 0.832, Z = 1.217, and the column is 0.5 m long.
        let [time, front] = setup.reference(&params).unwrap().points[0];
        assert!((time * f64::sqrt(2.0 * gravity / 0.5) - 0.832).abs() < 1e-6 && (front - 0.6085).abs() < 1e-6);
    }
    params.set("gravity", "0").unwrap();
    assert!(setup.reference(&params).is_none());
}

#[test]
fn still_water_keeps_its_pressure_and_level() {
    Lab::CPU.assert_passes(validate::still_tank);
    if let Some(gpu) = gpus().first() {
        // As deep as the validation case but narrower, for the sake of software adapters.
        let narrow = [("water_length", "0.1875"), ("tank_length", "0.1875"), ("tank_width", "0.1875")];
        let checks = validate::stays_still(&Lab::on(gpu), &water_rig("still-tank", 576, &narrow).unwrap()).unwrap();
        assert!(checks.iter().all(Check::passed), "{checks:#?}");
    }
}

/// One step straight from the equations, in `f64`, over every particle and all its 26 mirror images.
/// Gives each particle's new velocity and compression.
fn brute_force_step(rig: &Rig<Tank>, dt: f64) -> Vec<(DVec3, f64)> {
    let (lattice, particles) = (&rig.setup.lattice, state::particles(&rig.start));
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
            let s = relative.dot(r).min(0.0);
            gradient(r) * r * (pressure + (3.0 * s - 0.02 * c * h) * s / (r.length_squared() + 0.01 * h * h))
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
        (velocities[i], (e + dt * rates.sum::<f64>()).max(-0.3 * 9.81 / (c * c)))
    };
    (0..particles.len()).map(compress).collect()
}

#[test]
fn a_step_on_every_backend_and_without_simd_equals_the_equations() {
    let rig = splash();
    let (before, params) = (&rig.start, &rig.params);
    let mut steppers = rig.steppers();
    steppers.push(Box::new(
        CpuWater::new(Arc::clone(&rig.setup), Threads::One, before, params).with_arch(pulp::Arch::Scalar),
    ));
    let dt = state::seconds(rig.setup.constants(params).step_ticks(Clockwork::of(before).peaks).into());
    let expected = brute_force_step(&rig, dt);
    for mut stepper in steppers {
        stepper.advance(&batch(before, 1), &Task::default()).wait().unwrap();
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
    let settings = [("tilt", "4"), ("shake", "0.03"), ("obstacle", "box"), ("obstacle_scale", "0.6")];
    for name in ["still-tank", "slosh"] {
        let rig = water_rig(name, 1500, &settings).unwrap();
        let (cpu_end, cpu) = rig.run(&Lab::CPU, Backend::Serial, Goal::time(0.05)).unwrap();
        for gpu in gpus() {
            let run = || rig.run(&Lab::on(gpu), Backend::Gpu, Goal::time(0.05)).unwrap();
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
fn the_starting_energy_is_that_of_the_raised_column() {
    let row = water_rig("dam-break", 2000, &[]).unwrap().first_row();
    // 250 kg with its centre 0.5 m up. Compression adds 1/600 of that.
    assert!((row[2] / (250.0 * 9.81 * 0.5) - 1.0 - 1.0 / 600.0).abs() < 2e-4, "{row:?}");
}

#[test]
fn probes_read_the_depth_and_the_hydrostatic_pressure_and_nothing_in_the_air() {
    let rig = from_text(
        "params = { tank_length = 1, tank_width = 0.5, water_length = 1, water_height = 0.5 }
        [layout]
        probes = [
            { name = 'level', kind = 'height', position = [0.5, 0, 0.25] },
            { name = 'deep', kind = 'pressure', position = [0.5, 0.1, 0.25] },
            { name = 'dry', kind = 'pressure', position = [0.5, 0.9, 0.25] },
        ]",
    )
    .unwrap();
    let row = rig.first_row();
    assert!((row[4] / 0.5 - 1.0).abs() < 5e-3 && (row[5] / (9810.0 * 0.4) - 1.0).abs() < 1e-3, "{row:?}");
    assert_eq!(row[6], 0.0);
}

#[test]
fn a_pressure_probe_that_water_half_covers_bears_half_the_pressure() {
    let rig = from_text(
        "params = { tank_length = 1, tank_width = 0.5, water_length = 0.5, water_height = 0.5, jitter = 0 }
        [layout]
        probes = [
            { name = 'corner', kind = 'pressure', position = [0, 0, 0] },
            { name = 'floor', kind = 'pressure', position = [0.5, 0, 0.25] },
            { name = 'wall', kind = 'pressure', position = [0.5, 0.25, 0] },
        ]",
    )
    .unwrap();
    let row = rig.first_row();
    let at_the_bottom = 9810.0 * 0.5;
    for (reading, share) in row[4..].iter().zip([1.0, 0.5, 0.25]) {
        assert!((reading / (share * at_the_bottom) - 1.0).abs() < 1e-3, "{row:?}");
    }
}

#[test]
fn the_slosh_has_the_period_of_linear_theory() {
    Lab::CPU.assert_passes(validate::slosh);
}

#[test]
fn the_wave_hits_kleefsmans_box_on_time_and_with_the_measured_pressure() {
    Lab::CPU.assert_passes(kleefsman::validate);
}

#[test]
fn no_water_enters_an_obstacle_and_none_stands_off_it() {
    let meshes = test_data()
        .into_iter()
        .flat_map(|data| ["stanford-bunny", "teapot", "beetle"].map(|name| data.join(format!("meshes/{name}.obj"))));
    for input in meshes.map(Some).chain([None]) {
        // Any coarser, and the built-in knot would be thickened.
        let size = if input.is_some() { 2500 } else { 6000 };
        let checks =
            validate::obstacle_at_size(&Lab { input: input.as_deref(), gpu: gpus().first(), ..Lab::CPU }, size)
                .unwrap();
        assert!(checks.iter().all(Check::passed), "{input:?}: {checks:#?}");
    }
}

#[test]
fn water_stays_in_its_tank_with_any_slider_at_either_end() {
    for spec in &super::params::ALL {
        let ParamKind::Real { min, max } = spec.kind else { continue };
        for value in [min, max] {
            let settings = [("tilt", "3"), ("obstacle", "torus"), (spec.key, &value.to_string())];
            let rig = water_rig("slosh", 300, &settings).unwrap();
            let (end, _) = rig.run(&Lab::CPU, Backend::Parallel, Goal::steps(300)).unwrap();
            assert_eq!(escaped(&rig, &end), 0.0, "{} = {value}", spec.key);
        }
    }
}

#[test]
fn a_push_takes_the_water_on_its_ray_along_and_a_stir_turns_it() {
    let rig = water_rig("still-tank", 2000, &[("jitter", "0")]).unwrap();
    let on_ray = state::particles(&rig.start)[555].position;
    let ray = Ray { origin: on_ray.with_z(5.0), direction: Vec3::NEG_Z };
    for tool in [0, 1] {
        for mut stepper in rig.steppers() {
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

#[test]
fn a_layout_places_its_blocks_once_and_names_its_mistakes() {
    let overlapping = "params = { tank_length = 1, tank_width = 1 }
        layout.water = [{ min = [0, 0, 0], max = [1, 0.5, 1] }, { min = [0, 0, 0], max = [0.5, 1, 1] }]";
    let rig = from_text(overlapping).unwrap();
    let volume = rig.setup.outline().size as f64 * rig.setup.lattice.spacing.powi(3);
    assert!((volume - 0.75).abs() < 0.04, "{volume}");
    for (text, cause) in [
        ("water = [{ min = [1, 0, 0], max = [0.5, 1, 1] }]", "water block 1 needs"),
        ("water = [{ min = [0, 0, 0], max = [nan, 1, 1] }]", "water block 1 needs"),
        ("obstacles = [{ position = [1, 0, 0], size = 1 }]", "obstacle 1 needs either a shape or a file"),
        ("obstacles = [{ shape = 'nkot', position = [1, 0, 0], size = 1 }]", "Did you mean \"knot\""),
        ("obstacles = [{ file = 'gone.obj', position = [1, 0, 0], size = 1 }]", "gone.obj: file not found"),
        ("obstacles = [{ shape = 'box', position = [0, -1, 0], size = 9 }]", "no room for water"),
        ("probes = [{ name = '=1+1', kind = 'height', position = [1, 0, 0] }]", "the probe name"),
        ("probs = []", "unknown field `probs`"),
    ] {
        let error = format!("{:#}", from_text(&format!("[layout]\n{text}")).err().unwrap());
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn nan_is_reported_as_a_fault_on_every_backend() {
    let rig = splash();
    let mut particles = state::particles(&rig.start).to_vec();
    particles[7].compression = f32::NAN;
    let broken = rig.setup.pack(Clockwork::of(&rig.start), particles.into_iter());
    let labs = gpus().iter().map(|gpu| (Lab::on(gpu), Backend::Gpu)).chain([(Lab::CPU, Backend::Parallel)]);
    for (lab, backend) in labs {
        let error = rig.run_from(&lab, &broken, backend, Goal::steps(broken.step + 20)).unwrap_err();
        assert!(error.to_string().contains("blew up"), "{error}");
    }
}

#[test]
fn a_step_cancelled_half_way_leaves_the_last_whole_step() {
    let rig = water_rig("dam-break", 30_000, &[]).unwrap();
    let mut stepper = rig.serial();
    let task = Task::default();
    let report = std::thread::scope(|scope| {
        scope.spawn(|| {
            std::thread::sleep(std::time::Duration::from_millis(40));
            task.cancel();
        });
        stepper.advance(&batch(&rig.start, u64::MAX), &task).wait().unwrap()
    });
    let (unbroken, _) = rig.run(&Lab::CPU, Backend::Serial, Goal::steps(report.step)).unwrap();
    assert_eq!(stepper.state().wait().unwrap(), unbroken);
}
