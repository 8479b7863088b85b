//! Checks solids and sheets against exact solutions, and a heat sink against finite elements.

use std::f64::consts::PI;

use anyhow::Result;
use glam::{DQuat, DVec3, dvec3};

use super::Heat;
use crate::geometry::{Mesh, Shape};
use crate::model::{Goal, Metrics, Scene};
use crate::numerics::roots::bisect;
use crate::select::Backend;
use crate::sims::fields::validation::backends_agree;
use crate::validation::{Check, TestHarness, Validation, metric};

/// The properties of every case but the heat sink's, in SI units, and its unit.
pub const ALLOY: &str =
    "params.unit = 'mm'\nparams.conductivity = 200\nparams.density = 2700\nparams.specific_heat = 900\n";
const CONDUCTIVITY: f64 = 200.0;
const DIFFUSIVITY: f64 = CONDUCTIVITY / (2700.0 * 900.0);
/// A rotation that leaves no face of a box along the grid.
pub const TURN: DVec3 = dvec3(0.4, 0.7, -0.3);

/// A box from the origin to `size`.
pub fn block(size: DVec3) -> Mesh {
    let mut mesh = Shape::Box.mesh(8);
    mesh.map_positions(|corner| (corner + 1.0) / 2.0 * size);
    mesh
}

/// Builds a heat scene on `mesh`, as it would be read from a file. `text` is the rest of the scene file.
pub fn build_on(mesh: &Mesh, text: &str) -> Result<TestHarness> {
    let folder = tempfile::tempdir()?;
    let vertices = mesh.positions.iter().map(|DVec3 { x, y, z }| format!("v {x} {y} {z}\n"));
    let faces = mesh.triangles.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1));
    std::fs::write(folder.path().join("part.obj"), vertices.chain(faces).collect::<String>())?;
    let text = format!("simulation = 'heat'\ninput = 'part.obj'\n{text}");
    TestHarness::build(&Scene::from_toml(&text, &folder.path().join("part.toml"), &[&Heat])?)
}

fn metrics_at(harness: &TestHarness, validation: &Validation, backend: Backend, goal: Goal) -> Result<Metrics> {
    Ok(harness.metrics(&harness.run(validation, backend, goal)?.0))
}

pub fn solids(validation: &Validation) -> Result<Vec<Check>> {
    let mut checks = validation.on_each(|backend| {
        let cases = [
            slab(validation, backend)?,
            fins(validation, backend)?,
            sphere(validation, backend)?,
            sheet(validation, backend)?,
        ];
        Ok(cases.concat())
    })?;
    checks.extend(heat_sink(validation)?);
    Ok(checks)
}

/// One face of a slab is held at 100 from time 0, and the rest is insulated. The far face follows a Fourier series.
fn slab(validation: &Validation, backend: Backend) -> Result<Vec<Check>> {
    const THICKNESS: f64 = 0.01;
    const SECONDS: f64 = 0.5;
    let layout = "layout.held = [{ face = [30, 0, 20], temperature = 100 }]\nlayout.probes = [{ name = 'far', position = [5, 10, 5] }]";
    let harness = build_on(&block(dvec3(40.0, 10.0, 40.0)), &format!("{ALLOY}params.cells = 4000\n{layout}"))?;
    let term = |index: i32| {
        let wave = f64::from(2 * index + 1) * PI / 2.0;
        2.0 * (-1f64).powi(index) / wave * libm::exp(-wave * wave * DIFFUSIVITY * SECONDS / (THICKNESS * THICKNESS))
    };
    let exact = 100.0 * (1.0 - (0..20).map(term).sum::<f64>());
    let found = metric(&metrics_at(&harness, validation, backend, Goal::time(SECONDS))?, "far");
    Ok(vec![Check::error(
        "slab, error at the far face over the range",
        backend,
        (found - exact) / 100.0,
        0.01,
        "the Fourier series",
    )])
}

/// A fin of 100 by 20 mm is held at its root, and cooled by convection on every other face.
fn fins(validation: &Validation, backend: Backend) -> Result<Vec<Check>> {
    const CONVECTION: f64 = 25.0;
    let mut checks = Vec::new();
    for (name, thickness, turn) in [("fin", 2.0, DVec3::ZERO), ("fin thinner than a cell, turned", 0.2, TURN)] {
        let turn = DQuat::from_scaled_axis(turn);
        let mut mesh = block(dvec3(100.0, 20.0, thickness));
        mesh.map_positions(|position| turn * position);
        let [root, tip] = [0.0, 100.0].map(|x| turn * dvec3(x, 10.0, thickness / 2.0));
        let layout = format!(
            "layout.held = [{{ name = 'root', face = {root}, temperature = 80 }}]\nlayout.probes = [{{ name = 'tip', position = {tip} }}]"
        );
        let harness =
            build_on(&mesh, &format!("{ALLOY}params.convection = {CONVECTION}\nparams.steady = true\n{layout}"))?;
        let metrics = metrics_at(&harness, validation, backend, Goal::steps(1))?;

        let section = 0.02 * thickness * 1e-3;
        let perimeter = 2.0 * (0.02 + thickness * 1e-3);
        let decay = (CONVECTION * perimeter / (CONDUCTIVITY * section)).sqrt();
        let tip_loss = CONVECTION / (decay * CONDUCTIVITY);
        let [cosh, sinh] = [libm::cosh, libm::sinh].map(|function| function(decay * 0.1));
        let exact_tip = 80.0 / (cosh + tip_loss * sinh);
        let exact_watts = CONDUCTIVITY * section * decay * exact_tip * (sinh + tip_loss * cosh);
        for (what, error) in [
            ("its tip", metric(&metrics, "tip") / exact_tip),
            ("its watts", metric(&metrics, "root_watts") / exact_watts),
        ] {
            checks.push(Check::error(
                &format!("{name}, error in {what}"),
                backend,
                error - 1.0,
                0.01,
                "the fin equation",
            ));
        }
    }
    Ok(checks)
}

/// A sphere at 100 is cooled by convection, with a Biot number of 2.
fn sphere(validation: &Validation, backend: Backend) -> Result<Vec<Check>> {
    const RADIUS: f64 = 0.05;
    const BIOT: f64 = 2.0;
    const FOURIER: f64 = 0.2;
    let exact_at = |radius: f64| -> f64 {
        let term = |index: u32| {
            let from = f64::from(index) * PI;
            let [root, _] = bisect([from, from + PI], 50, f64::midpoint, |root| 1.0 - root / libm::tan(root) > BIOT);
            let amplitude = 4.0 * (libm::sin(root) - root * libm::cos(root)) / (2.0 * root - libm::sin(2.0 * root));
            amplitude * libm::exp(-root * root * FOURIER) * libm::sin(root * radius) / (root * radius)
        };
        100.0 * (0..10).map(term).sum::<f64>()
    };

    let mut checks = Vec::new();
    for (name, turn) in [("sphere", DVec3::ZERO), ("sphere, turned", TURN)] {
        let mut mesh = Shape::Sphere.mesh(4000);
        mesh.map_positions(|position| DQuat::from_scaled_axis(turn) * position * RADIUS * 1e3);
        let convection = BIOT * CONDUCTIVITY / RADIUS;
        let text =
            format!("{ALLOY}params.convection = {convection}\nparams.initial_temperature = 100\nparams.cells = 8000");
        let metrics = metrics_at(
            &build_on(&mesh, &text)?,
            validation,
            backend,
            Goal::time(FOURIER * RADIUS * RADIUS / DIFFUSIVITY),
        )?;
        for (what, found, exact) in [("its centre", "max", exact_at(1e-9)), ("its coldest point", "min", exact_at(1.0))]
        {
            let error = metric(&metrics, found) / exact - 1.0;
            checks.push(Check::error(&format!("{name}, error in {what}"), backend, error, 0.01, "the exact series"));
        }
    }
    Ok(checks)
}

/// A band across the middle of a long sheet is heated evenly, and both sides are cooled by convection.
fn sheet(validation: &Validation, backend: Backend) -> Result<Vec<Check>> {
    const CONVECTION: f64 = 50.0;
    const THICKNESS: f64 = 1e-4;
    let positions = [[-200.0, 0.0], [200.0, 0.0], [200.0, 50.0], [-200.0, 50.0]].map(|[x, y]| dvec3(x, y, 0.0));
    let mesh = Mesh { positions: positions.into(), triangles: vec![[0, 1, 2], [0, 2, 3]] };
    let layout = "layout.sources = [{ min = [-5, -1, -1], max = [5, 51, 1], watts = 3 }]";
    let text = format!(
        "{ALLOY}params.convection = {CONVECTION}\nparams.thickness = {THICKNESS}\nparams.steady = true\n{layout}"
    );
    let metrics = metrics_at(&build_on(&mesh, &text)?, validation, backend, Goal::steps(1))?;

    let decay = (2.0 * CONVECTION / (CONDUCTIVITY * THICKNESS)).sqrt();
    let exact = 3.0 / (0.01 * 0.05) / (2.0 * CONVECTION) * (1.0 - libm::exp(-decay * 0.005));
    Ok(vec![Check::error(
        "sheet, error in its hottest point",
        backend,
        metric(&metrics, "max") / exact - 1.0,
        0.01,
        "the fin equation",
    )])
}

fn heat_sink(validation: &Validation) -> Result<Vec<Check>> {
    /// The rise under the chip at a conductivity of 50 W/(m K), from trilinear elements on a fine mesh.
    const FINITE_ELEMENT_RISE: f64 = 54.2361 - 25.0;
    let scene = Scene::built_in("heat-sink", &[&Heat])?;
    let harness = TestHarness::build(&scene.clone().with(None, &[("conductivity", "50")])?)?;
    let mut checks = validation.on_each(|backend| {
        let metrics = metrics_at(&harness, validation, backend, Goal::steps(1))?;
        let rise_error = (metric(&metrics, "under_chip") - 25.0) / FINITE_ELEMENT_RISE - 1.0;
        let imbalance = metric(&metrics, "watts_out") / 5.0 - 1.0;
        Ok(vec![
            Check::error("heat sink, error in the rise under the chip", backend, rise_error, 0.02, "scikit-fem"),
            Check::error("heat sink, heat out over heat in, less 1", backend, imbalance, 1e-3, "conservation of heat"),
        ])
    })?;
    let warming = TestHarness::build(&scene.with(Some(3000), &[("steady", "false"), ("time_step", "1")])?)?;
    checks.extend(backends_agree(validation, &warming)?);
    Ok(checks)
}
