//! Heat's physics, its solvers and its brush.

use std::path::PathBuf;
use std::sync::Arc;

use glam::Vec3;

use super::setup::HeatedSurface;
use super::solver::Solver;
use super::{Heat, validate};
use crate::geometry::{Laplacian, Ray};
use crate::gpu::testing::{gpus, test_data};
use crate::model::{Action, Edit, Goal, Lab, Scene, Setup, Task, difference};
use crate::numerics::cholesky::Cholesky;
use crate::select::Backend;

fn prepare(settings: &[(&str, &str)]) -> anyhow::Result<(Scene, HeatedSurface)> {
    let mut scene = Scene::built_in("heat", &[&Heat])?;
    scene.resize(2000)?;
    settings.iter().try_for_each(|(key, value)| scene.set(key, value))?;
    let setup = HeatedSurface::new(&scene, &Task::default())?;
    Ok((scene, setup))
}

/// The folder of other people's meshes, which the project does not ship.
fn outside_meshes() -> Option<PathBuf> {
    test_data().map(|data| data.join("meshes"))
}

#[test]
fn heat_is_conserved_bounded_and_decays_at_the_exact_rate() {
    Lab::CPU.assert_passes(validate::heat);
    for gpu in gpus() {
        Lab::on(gpu).assert_passes(validate::heat);
    }
}

#[test]
fn the_bunny_and_spot_meet_the_same_marks() {
    let Some(folder) = outside_meshes() else { return };
    let [bunny, spot] = ["stanford-bunny.obj", "spot.obj"].map(|name| folder.join(name));
    let gpu = gpus().first();
    // A software adapter takes too long over 1,000 steps of the bunny; it is still compared with serial.
    Lab { input: Some(&bunny), gpu, ..Lab::CPU }.assert_passes(validate::on_any_mesh);
    let backends = if gpu.is_some() { &Backend::ALL[1..] } else { &[Backend::Parallel] };
    Lab { input: Some(&spot), gpu, backends, data: None }.assert_passes(validate::on_any_mesh);
}

#[test]
fn real_meshes_have_the_reference_counts_areas_and_lowest_eigenvalue() {
    let Some(folder) = outside_meshes() else { return };
    let mut table = csv::Reader::from_path(folder.join("reference.csv")).unwrap();
    let rows = table.records().map(Result::unwrap).filter(|row| row[0].ends_with(".obj") && &row[1] != "points");
    let mut eigenvalues_checked = 0;
    for row in rows {
        let mut scene = Scene::built_in("heat", &[&Heat]).unwrap();
        scene.set_input(&folder.join(&row[0])).unwrap();
        scene.set("weld", &(&row[1] == "welded").to_string()).unwrap();
        let setup = HeatedSurface::new(&scene, &Task::default()).unwrap();
        let number = |column: usize| row[column].parse::<f64>().unwrap();
        let outline = setup.outline();
        assert_eq!(
            [outline.elements, outline.size, outline.triangles.len()].map(|count| count as f64),
            [2, 3, 4].map(number),
            "{row:?}"
        );
        assert!((setup.area / number(11) - 1.0).abs() < 1e-3, "{row:?}: {}", setup.area);

        if ["spot.obj", "stanford-bunny.obj", "rocker-arm.obj"].contains(&&row[0]) {
            let expected: f64 = row[13].split(' ').nth(1).unwrap().parse().unwrap();
            let found = lowest_eigenvalue(&setup);
            assert!((found / expected - 1.0).abs() < 1e-3, "{}: {found} against {expected}", &row[0]);
            eigenvalues_checked += 1;
        }
    }
    assert_eq!(eigenvalues_checked, 3);
}

/// The lowest eigenvalue above zero of a connected mesh, in file units, by inverse iteration.
fn lowest_eigenvalue(setup: &HeatedSurface) -> f64 {
    let laplacian = Laplacian::robust(&setup.mended.mesh, &|| false).unwrap();
    let (cholesky, mass) = (Cholesky::new(&laplacian, 10.0).unwrap(), &laplacian.mass);
    let mut u: Vec<f64> = setup.mended.mesh.positions.iter().map(|position| position.element_sum()).collect();
    for _ in 0..20 {
        let mean = u.iter().zip(mass).map(|(u, mass)| u * mass).sum::<f64>() / mass.iter().sum::<f64>();
        u.iter_mut().zip(mass).for_each(|(u, mass)| *u = (*u - mean) * mass);
        cholesky.solve(&mut u);
    }
    let energy: f64 = (0..u.len()).map(|row| u[row] * laplacian.apply_row(row, &u)).sum();
    energy / u.iter().zip(mass).map(|(u, mass)| u * u * mass).sum::<f64>() / setup.mended.scale.powi(2)
}

#[test]
fn chebyshev_iterations_agree_with_the_direct_solver() {
    let settings = [("shape", "shell"), ("time_step", "0.5")];
    let ((scene, iterative), (_, mut direct)) = (prepare(&settings).unwrap(), prepare(&settings).unwrap());
    assert!(matches!(iterative.solver, Solver::Chebyshev(_)));
    let laplacian = Laplacian::robust(&direct.mended.mesh, &|| false).unwrap();
    let t = 0.5 * direct.diffusivity() / direct.mended.scale.powi(2);
    direct.solver = Solver::Direct { cholesky: Cholesky::new(&laplacian, t).unwrap(), laplacian, t };

    let start = iterative.initial_state(&scene.params);
    let setups: [Arc<dyn Setup>; 2] = [Arc::new(iterative), Arc::new(direct)];
    let ends = setups
        .each_ref()
        .map(|setup| Lab::CPU.run(setup, &scene.params, &start, Backend::Serial, Goal::steps(10)).unwrap().0);
    assert!(difference(&*setups[0], &scene.params, &start, &ends[0]) > 0.1);
    assert!(difference(&*setups[0], &scene.params, &ends[0], &ends[1]) < 1e-5);
}

#[test]
fn a_source_heats_its_own_vertex_and_must_exist() {
    let (scene, setup) = prepare(&[("source", "123"), ("spot_radius", "0")]).unwrap();
    let state = setup.initial_state(&scene.params);
    let hot =
        (0..setup.outline().elements).filter(|&index| setup.element(&state, &scene.params, index).values != [0.0]);
    assert_eq!(hot.collect::<Vec<_>>(), [123]);
    assert!(
        prepare(&[("source", "1M")]).is_err_and(|error| error.to_string().contains("source 1000000 is not a vertex"))
    );
}

#[test]
fn the_brush_heats_the_near_side_under_the_ray_on_every_backend() {
    let (scene, sphere) = prepare(&[("shape", "sphere")]).unwrap();
    let cold = sphere.pack(0, &vec![0.0; sphere.outline().size]);
    let setup: Arc<dyn Setup> = Arc::new(sphere);
    let mut steppers = vec![Arc::clone(&setup).cpu_stepper(Backend::Serial, &cold, &scene.params)];
    steppers.extend(gpus().iter().map(|gpu| Arc::clone(&setup).gpu_stepper(gpu, &cold, &scene.params).unwrap()));

    let (ray, radius) = (Ray { origin: Vec3::new(0.01, 0.02, 5.0), direction: Vec3::NEG_Z }, 0.2);
    let centre = setup.pick(&cold, ray).unwrap().point;
    assert!(centre.z > 0.0);
    for mut stepper in steppers {
        stepper.apply(&Edit::Action(Action { tool: 0, ray, radius, velocity: Vec3::ZERO, seconds: 0.01 }));
        let painted = stepper.state().wait().unwrap();
        for element in (0..setup.outline().elements).map(|index| setup.element(&painted, &scene.params, index)) {
            match element.drawn_at.distance(centre) / radius {
                ..0.49 => assert_eq!(element.values, [1.0]),
                1.01.. => assert_eq!(element.values, [0.0]),
                _ => assert!((0.0..=1.0).contains(&element.values[0])),
            }
        }
    }
}
