//! What the tests share: scenes from text, steppers on every backend, and the exported wiring.

use std::sync::Arc;

use anyhow::Result;
use glam::Vec3;

use crate::geometry::Ray;
use crate::gpu::testing::gpus;
use crate::model::{Action, Batch, Column, ColumnData, Edit, Report, Scene, State, Stepper, Task};
use crate::select::Backend;
use crate::sims::spiking::models::Connectome;
use crate::sims::spiking::models::circuit::Circuit;
use crate::sims::spiking::params::EXPORT_WIRING;
use crate::sims::spiking::setup::NetworkSetup;
pub use crate::sims::spiking::validate::harness::custom_scene;
use crate::validation::TestHarness;

/// A scene with this `[layout]`.
pub fn layout_scene(layout: &str) -> Result<Scene> {
    custom_scene(&format!("[layout]\n{layout}"))
}

/// Calls `work` with a scene of `connectome` that has this edge list and these further lines of TOML.
pub fn with_table<T>(table: &str, lines: &str, work: impl Fn(&Scene) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("e.csv"), table)?;
    let text = format!("simulation = 'connectome'\ninput = 'e.csv'\n{lines}");
    work(&Scene::from_toml(&text, &folder.path().join("mine.toml"), &[&Connectome])?)
}

/// One spike at 0.1 ms, through one synapse, onto a neuron that is watched. The arguments are TOML keys of each.
pub fn one_synapse(target: &str, synapse: &str) -> Result<TestHarness> {
    TestHarness::build(&custom_scene(&format!(
        "params.watch = 1
        layout.populations = [{{ name = 'a', neurons = 1, initial.uniform = [30, 30] }}, {{ name = 'b', neurons = 1, {target} }}]
        layout.projections = [{{ from = 'a', to = 'b', in_degree = 1, {synapse} }}]"
    ))?)
}

/// The table `wiring.csv` as text. It is read one row at a time.
pub fn wiring_csv(harness: &TestHarness) -> String {
    let mut params = harness.params.clone();
    params.set(EXPORT_WIRING.key(), "true").unwrap();
    let table = harness.setup.results().tables(&harness.start, &params).pop().unwrap();
    let line = |cells: Vec<String>| cells.join(",") + "\n";
    let first_cell = |column: Column| match column.data {
        ColumnData::Text(values) => values[0].clone(),
        ColumnData::Integer(values) => values[0].to_string(),
        ColumnData::F32(values) => format!("{:?}", values[0]),
        other => panic!("the wiring has a column of {other:?}"),
    };

    let mut text = line(table.read(0..0).into_iter().map(|column| column.name).collect());
    for row in 0..table.row_count {
        text += &line(table.read(row..row + 1).into_iter().map(first_cell).collect());
    }
    text
}

pub fn network_setup(circuit: Circuit, scene: &Scene) -> NetworkSetup {
    NetworkSetup::new(circuit.network_spec(scene, &|_, random| random(0), &Task::default()).unwrap(), scene)
}

/// A stepper at `state` for serial, parallel and each GPU.
pub fn steppers(TestHarness { setup, params, .. }: &TestHarness, state: &State) -> Vec<Box<dyn Stepper>> {
    let cpu = [Backend::Serial, Backend::Parallel].map(|backend| Arc::clone(setup).cpu_stepper(backend, state, params));
    cpu.into_iter().chain(gpus().iter().map(|gpu| Arc::clone(setup).gpu_stepper(gpu, state, params).unwrap())).collect()
}

pub fn advance(stepper: &mut Box<dyn Stepper>, steps: u64) -> Report {
    let batch = Batch { all_events: true, ..Batch::new(0, steps) };
    stepper.advance(&batch, &Task::default()).wait().unwrap()
}

pub fn in_pool<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

/// Every backend, in batches of its own length and with a touch of each brush, gives the same spikes, series and state.
pub fn assert_backends_agree(name: &str, harness: &TestHarness) {
    const STEPS_BETWEEN_TOUCHES: u64 = 140;
    let first_neuron = harness.setup.interaction().drawn_position(&harness.start, &harness.params, 0).unwrap();
    let ray = Ray { origin: first_neuron + Vec3::Y, direction: -Vec3::Y };
    let mut results = Vec::new();
    for (mut stepper, batch) in in_pool(5, || steppers(harness, &harness.start)).into_iter().zip([140, 1, 7, 20]) {
        let mut events = Vec::new();
        let mut rows = Vec::new();
        let mut last_stepped = State::default();
        for tool in [0, 1, 0] {
            for _ in 0..STEPS_BETWEEN_TOUCHES / batch {
                let report = advance(&mut stepper, batch);
                events.extend(report.events);
                rows.extend(report.rows);
            }
            last_stepped = stepper.state().wait().unwrap();
            let radius = 0.3 + 0.1 * tool as f32;
            stepper.apply(&Edit::Action(Action { tool, ray, radius, velocity: Vec3::ZERO, seconds: 0.0 }));
        }
        let state = stepper.state().wait().unwrap();
        assert_eq!(harness.metrics(&state)["spikes"], events.len());
        // A potential that is not being recorded is NaN.
        let bits = |row: &Vec<f64>| Vec::from_iter(row.iter().map(|value| value.to_bits()));
        let rows: Vec<_> = rows.iter().map(bits).collect();
        assert_eq!(rows.last(), Some(&bits(&harness.setup.results().series_row(&last_stepped, &harness.params))));
        results.push((state, events, rows));
    }

    let (_, serial_events, _) = &results[0];
    assert!(serial_events.len() > 150, "{name} has {} spikes", serial_events.len());
    assert!(results.iter().all(|result| *result == results[0]), "{name}");
}
