//! What must not matter to a field: offsets, units, position, the mesh's density and order, batches and pauses.

use std::f64::consts::PI;

use glam::{DVec3, dvec3};

use crate::geometry::Mesh;
use crate::gpu::testing::gpus;
use crate::model::{Batch, BrushDab, Edit, Goal, Scene, State, Task};
use crate::select::Backend;
use crate::sims::fields::field_arrays::field_values;
use crate::sims::fields::validation::{positions, solve};
use crate::sims::fields::{Geodesic, Heat, Hodge, Markov, Modes, Turing};
use crate::validation::{TestHarness, Validation, metric};

/// A mesh of the cells of a grid with these lines. It has the cells whose centres `is_kept` accepts.
fn grid(xs: &[f64], ys: &[f64], is_kept: impl Fn(f64, f64) -> bool) -> Mesh {
    let positions = xs.iter().flat_map(|&x| ys.iter().map(move |&y| dvec3(x, y, 0.0))).collect();
    let mut mesh = Mesh { positions, triangles: Vec::new() };
    for (column, [left, right]) in xs.array_windows().enumerate() {
        for (row, [low, high]) in ys.array_windows().enumerate() {
            let [a, b, c, d] = [0, 1, ys.len(), ys.len() + 1].map(|step| (column * ys.len() + row + step) as u32);
            if is_kept(left.midpoint(*right), low.midpoint(*high)) {
                mesh.triangles.extend([[a, c, d], [a, d, b]]);
            }
        }
    }
    mesh
}

/// A strip of 100 by 40, with this many `cells` along its length.
fn strip(cells: u32) -> Mesh {
    let lines =
        |length: f64, count: u32| Vec::from_iter((0..=count).map(|line| length * f64::from(line) / f64::from(count)));
    grid(&lines(100.0, cells), &lines(40.0, (2 * cells).div_ceil(5)), |_, _| true)
}

fn moved(mut mesh: Mesh, to: impl Fn(DVec3) -> DVec3) -> Mesh {
    mesh.map_positions(to);
    mesh
}

/// A copy of `mesh` with its vertices and its triangles in the opposite order.
fn reversed(mesh: &Mesh) -> Mesh {
    let last = mesh.positions.len() as u32 - 1;
    Mesh {
        positions: mesh.positions.iter().rev().copied().collect(),
        triangles: mesh.triangles.iter().rev().map(|triangle| triangle.map(|vertex| last - vertex)).collect(),
    }
}

/// Builds a scene whose input is `mesh`. `text` is the rest of the scene file.
fn on_mesh(mesh: &Mesh, text: &str) -> TestHarness {
    let folder = tempfile::tempdir().unwrap();
    let vertices = mesh.positions.iter().map(|DVec3 { x, y, z }| format!("v {x} {y} {z}\n"));
    let faces = mesh.triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    std::fs::write(folder.path().join("a.obj"), String::from_iter(vertices.chain(faces))).unwrap();
    let text = format!("input = 'a.obj'\n{text}");
    let simulations: [&dyn crate::model::Simulation; 6] = [&Heat, &Geodesic, &Modes, &Turing, &Hodge, &Markov];
    TestHarness::build(&Scene::from_toml(&text, &folder.path().join("a.toml"), &simulations).unwrap()).unwrap()
}

/// A rod of 100 mm at `ambient`, with its end at x = 0 held `rise` warmer. One `unit` is this many `millimetres`.
fn rod(mesh: &Mesh, (unit, millimetres): (&str, f64), origin: DVec3, ambient: f64, rise: f64) -> TestHarness {
    let in_file = |position: DVec3| origin + position / millimetres;
    let [min, max] = [DVec3::splat(-50.0), dvec3(0.0, 90.0, 50.0)].map(in_file);
    let text = format!(
        "simulation = 'heat'
        params = {{ unit = '{unit}', diffusivity = 1e-4, initial = 'cold' }}
        layout = {{ ambient = {ambient}, held = [{{ min = {min}, max = {max}, temperature = {} }}] }}",
        ambient + rise
    );
    on_mesh(&moved(mesh.clone(), in_file), &text)
}

const MM: (&str, f64) = ("mm", 1.0);

/// The fraction of the rise at `x` mm after `seconds`, by the rod's Fourier series.
fn exact_rod(x: f64, seconds: f64) -> f64 {
    let term = |n: i32| {
        let wave = f64::from(2 * n + 1) * PI / 200.0;
        4.0 / (200.0 * wave) * (wave * x).sin() * (-100.0 * wave * wave * seconds).exp()
    };
    1.0 - (0..2000).map(term).sum::<f64>()
}

/// The temperature at each of the file's vertices.
fn temperatures(harness: &TestHarness, state: &State) -> Vec<f64> {
    let count = harness.setup.description().mesh.file_elements.unwrap();
    let elements = harness.setup.results().elements(state, &harness.params, 0..count);
    (0..count).map(|index| elements.fields[0].number(index)).collect()
}

fn after(harness: &TestHarness, seconds: f64) -> State {
    harness.run(&Validation::CPU, Backend::Serial, Goal::time(seconds)).unwrap().0
}

fn max_difference(a: impl IntoIterator<Item = f64>, b: impl IntoIterator<Item = f64>) -> f64 {
    crate::validation::largest_error(a.into_iter().zip(b).map(|(a, b)| a - b))
}

#[test]
fn a_rod_follows_its_fourier_series_at_any_time_on_any_mesh_in_few_steps() {
    for cells in [1, 20, 100] {
        let mesh = strip(cells);
        let harness = rod(&mesh, MM, DVec3::ZERO, 0.0, 1.0);
        for seconds in [0.3, 12.0, 400.0, 1e7] {
            let end = after(&harness, seconds);
            let exact = mesh.positions.iter().map(|position| exact_rod(position.x, seconds));
            let error = max_difference(temperatures(&harness, &end), exact);
            assert!(error < 0.007, "{cells} cells, {seconds} s: {error}");
            assert!(end.time == seconds && end.step < 5000, "{} steps to {}", end.step, end.time);
        }
    }
}

#[test]
fn heat_is_the_same_in_kelvin_in_metres_and_far_from_the_origin() {
    let mesh = strip(3);
    let rise = 0.01;
    let fractions = |harness: TestHarness, ambient: f64| -> Vec<f64> {
        temperatures(&harness, &after(&harness, 12.0)).into_iter().map(|u| (u - ambient) / rise).collect()
    };
    let plain = fractions(rod(&mesh, MM, DVec3::ZERO, 0.0, rise), 0.0);
    for (unit, origin, ambient) in
        [(MM, DVec3::ZERO, 293.15), (("m", 1000.0), DVec3::ZERO, 0.0), (MM, dvec3(5e6, -3e5, 1e4), -1e4)]
    {
        let difference = max_difference(fractions(rod(&mesh, unit, origin, ambient, rise), ambient), plain.clone());
        assert!(difference < 1e-4, "{unit:?} at {origin}, from {ambient}: {difference}");
    }
}

#[test]
fn tiny_increments_add_up_in_kelvin_on_every_backend() {
    let text = "simulation = 'heat'
        params = { unit = 'mm', diffusivity = 1e-4, time_step = 0.01, initial = 'cold', refine = false }
        layout = { ambient = 293.15, held = [{ min = [-1, -1, -1], max = [0, 99, 1], temperature = 293.16 }] }";
    let mesh = strip(20);
    let harness = on_mesh(&mesh, text);
    let on_gpus = gpus().iter().map(|gpu| harness.run(&Validation::on(gpu), Backend::Gpu, Goal::time(5.005)));
    for run in on_gpus.chain([harness.run(&Validation::CPU, Backend::Serial, Goal::time(5.005))]) {
        let (end, series) = run.unwrap();
        let fractions = temperatures(&harness, &end).into_iter().map(|u| (u - 293.15) / 0.01);
        assert!(max_difference(fractions, mesh.positions.iter().map(|position| exact_rod(position.x, 5.005))) < 0.005);
        // The mean of a long rod is 2 sqrt(D t / pi) over its length.
        let mean = (series.rows().last().unwrap()[2] - 293.15) / 0.01;
        assert!((mean - 2.0 * (500.0 / PI).sqrt() / 100.0).abs() < 0.002, "{mean}");
    }
}

#[test]
fn pauses_batches_and_the_backend_do_not_change_growing_steps() {
    let harness = rod(&strip(2), MM, DVec3::ZERO, 293.15, 2.0);
    let whole = after(&harness, 0.050_01);
    let mut paused = harness.start.clone();
    for seconds in [1e-6, 2e-6, 0.013, 0.013_001, 0.050_01] {
        paused = harness.run_from(&Validation::CPU, &paused, Backend::Parallel, Goal::time(seconds)).unwrap().0;
        assert_eq!(paused.time, seconds);
    }
    assert!(paused == whole && whole.is_between_steps());

    if let Some(gpu) = gpus().first() {
        let (midway, _) = harness.run(&Validation::on(gpu), Backend::Gpu, Goal::time(0.013)).unwrap();
        let (end, _) = harness.run_from(&Validation::on(gpu), &midway, Backend::Gpu, Goal::time(0.050_01)).unwrap();
        assert_eq!((end.step, end.time), (whole.step, whole.time));
        assert!(max_difference(temperatures(&harness, &end), temperatures(&harness, &whole)) < 2e-5);
    }
}

#[test]
fn a_vertex_of_no_triangle_stays_at_the_ambient_temperature() {
    let mut mesh = strip(2);
    mesh.positions.push(dvec3(50.0, 20.0, 5.0));
    let end = after(&rod(&mesh, MM, DVec3::ZERO, 293.15, 2.0), 1.0);
    assert_eq!(field_values(&end, "u")[mesh.positions.len() - 1], 293.15);
}

#[test]
fn paint_starts_the_steps_short_again() {
    let harness = rod(&strip(2), MM, DVec3::ZERO, 0.0, 1.0);
    let late = after(&harness, 50.0);
    let mut stepper = harness.stepper(&Validation::CPU, &late, Backend::Serial).unwrap();
    stepper.apply(&Edit::Paint(BrushDab { tool: 0, centre: dvec3(80.0, 20.0, 0.0), radius: 5.0 }));
    let painted = stepper.state().wait().unwrap();
    let report = stepper.advance(&Batch::new(late.step, 1), &Task::default()).wait().unwrap();
    assert!(((report.time - painted.time) / harness.setup.description().time.step_time - 1.0).abs() < 1e-6);
}

#[test]
fn a_small_held_disc_and_a_listed_edge_hold_the_same_on_two_triangles_as_on_thousands() {
    let text = |listed: &str| {
        format!(
            "simulation = 'heat'
            params = {{ unit = 'mm', diffusivity = 1e-4, initial = 'cold' }}
            layout.held = [{{ centre = [61.3, 17.9, 0], radius = 1.5, temperature = 1 }}, {{ vertices = [{listed}], temperature = -1 }}]"
        )
    };
    let [coarse, fine] = [(1, 1), (150, 60)].map(|(cells, rows)| {
        let listed = Vec::from_iter((0..=rows).map(|vertex: u32| vertex.to_string())).join(", ");
        let harness = on_mesh(&strip(cells), &text(&listed));
        let end = after(&harness, 20.0);
        [*temperatures(&harness, &end).last().unwrap(), metric(&harness.metrics(&end), "mean")]
    });
    assert!(max_difference(coarse, fine) < 0.01, "{coarse:?} {fine:?}");
}

#[test]
fn a_rectangle_has_its_diagonal_and_its_eigenvalues_however_it_is_meshed_placed_and_numbered() {
    let far = dvec3(4e5, 5e6, 100.0);
    for (mesh, scale) in [
        (strip(1), 1.0),
        (reversed(&strip(1)), 1.0),
        (moved(strip(7), |position| far + position), 1.0),
        (moved(strip(40), |position| 1e-6 * position), 1e-6),
    ] {
        let (_, metrics) = solve(&on_mesh(&mesh, "simulation = 'geodesic'")).unwrap();
        assert!((metric(&metrics, "max_distance") / scale / 100f64.hypot(40.0) - 1.0).abs() < 0.01, "{metrics:?}");

        let harness = on_mesh(&mesh, "simulation = 'modes'\nparams.count = 6");
        let found: Vec<f64> = serde_json::from_value(harness.metrics(&harness.start)["eigenvalues"].clone()).unwrap();
        for (found, [along, across]) in
            found[1..].iter().zip([[1.0, 0.0], [2.0, 0.0], [0.0, 1.0], [1.0, 1.0], [3.0, 0.0]])
        {
            let exact = (along * PI / 100.0f64).powi(2) + (across * PI / 40.0f64).powi(2);
            assert!((found * scale * scale / exact - 1.0).abs() < 0.005, "{found} for {exact}");
        }
    }
}

/// Two unit squares, joined by a channel of length 0.1 and width w, have an eigenvalue near 2 / R. R is the channel's
/// 0.1 / w, and for each end (ln(2 / (pi w)) + 1 - ln 2) / pi + 1 / 3 from its mouth to the mean of the square.
#[test]
fn a_narrow_neck_between_coarse_plates_has_its_spreading_resistance() {
    let width = 0.004;
    let ys = [0.0, 0.5 - width / 2.0, 0.5 + width / 2.0, 1.0];
    let mesh = grid(&[0.0, 1.0, 1.1, 2.1], &ys, |x, y| (x - 1.05).abs() > 0.05 || (y - 0.5).abs() < width);
    let harness = on_mesh(&mesh, "simulation = 'modes'\nparams.count = 2");
    let resistance = 0.1 / width + 2.0 * (((1.0 / (PI * width)).ln() + 1.0 - 2f64.ln()) / PI + 1.0 / 3.0);
    let found = harness.metrics(&harness.start)["eigenvalues"][1].as_f64().unwrap();
    assert!((found * resistance / 2.0 - 1.0).abs() < 0.02, "{found} for {}", 2.0 / resistance);
}

#[test]
fn patterns_chains_and_splits_do_not_depend_on_units_or_position() {
    let mesh = moved(strip(12), |position| position + dvec3(0.0, 0.0, (0.07 * position.x + 0.11 * position.y).sin()));
    let elsewhere = moved(mesh.clone(), |position| dvec3(3.0, -8.0, 50.0) + position / 1000.0);
    for (text, field) in [
        ("simulation = 'turing'\nparams = { source = 30, wavelength = 0.2 }", "v"),
        ("simulation = 'markov'\nparams.source = 30", "u"),
        ("simulation = 'hodge'", "gradient"),
    ] {
        let [here, there] = [&mesh, &elsewhere].map(|mesh| {
            let harness = on_mesh(mesh, text);
            let (end, _) = harness
                .run(
                    &Validation::CPU,
                    Backend::Serial,
                    Goal::steps(20).with_max_steps(harness.setup.description().time.last_step),
                )
                .unwrap();
            Vec::from_iter(field_values(&end, field)[..mesh.positions.len()].iter().map(|&value| f64::from(value)))
        });
        assert!(here.iter().any(|value| *value > 0.01), "{text}");
        let difference = max_difference(here, there);
        assert!(difference < 1e-4, "{text}: {difference}");
    }
}

#[test]
fn a_scene_of_format_1_keeps_its_vertices_and_its_steps_and_says_that_they_are_too_few() {
    let harness = on_mesh(&strip(1), "format = 1\nsimulation = 'heat'\nparams.diffusivity = 4");
    assert_eq!(positions(&harness).len(), 4);
    assert!(harness.setup.description().input.warnings[0].contains("set refine=true"));
    let (end, _) = harness.run(&Validation::CPU, Backend::Serial, Goal::steps(1000)).unwrap();
    assert!((end.time / (1000.0 * 1e-5 * 4000.0 / 4.0) - 1.0).abs() < 1e-12);
}

#[test]
fn a_vertex_number_past_the_files_own_gets_a_warning_in_every_parameter() {
    let square = grid(&[0.0, 1.0], &[0.0, 1.0], |_, _| true);
    let warnings = |simulation: &str, param: &str| {
        let harness = on_mesh(&square, &format!("simulation = '{simulation}'\nparams.{param}"));
        harness.setup.description().input.warnings.join("; ")
    };
    assert_eq!(warnings("geodesic", "sources = [0, 3]"), "");
    for (simulation, param) in
        [("geodesic", "sources = [1, 4]"), ("geodesic", "target = 4"), ("heat", "source = 4"), ("modes", "source = 4")]
    {
        let found = warnings(simulation, param);
        assert!(found.contains("names vertex 4") && found.contains("own are 0 to 3"), "{simulation}: {found}");
    }
}
