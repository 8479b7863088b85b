//! The worked example against the exact solution, in a run like any other simulation's.

use super::{Growth, GrowthState, RATE};
use crate::gpu::testing::gpus;
use crate::model::{Change, Goal, Scene, Task, Value, state_table};
use crate::run::tests::machine;
use crate::run::{Run, RunOptions, prepare};
use crate::select::Backend;

/// The solution of the logistic equation from `start`, once the rate times the time has reached `exponent`.
fn exact(start: f64, exponent: f64) -> f64 {
    1.0 / (1.0 + (1.0 / start - 1.0) * (-exponent).exp())
}

#[test]
fn every_backend_follows_the_logistic_curve_through_a_switch_and_a_change_of_rate() {
    let machine = machine(gpus().first());
    let scene = Scene::from_toml("simulation = 'growth'\nsize = 1000", "growth.toml".as_ref(), &[&Growth]).unwrap();
    let prepared = prepare(scene, &Task::default()).unwrap();
    let start = GrowthState::of(&prepared.start.state).u;

    for &backend in Backend::with_gpu_if(machine.gpu.is_ok()) {
        let mut run = Run::new(&machine, prepared.clone(), Backend::Serial, RunOptions::default()).unwrap();
        run.advance(backend, Goal::time(1.0), drop).unwrap();
        run.change(Change::Param { key: RATE.key(), value: Value::Real(3.0) });
        run.advance(backend, Goal::time(2.0), drop).unwrap();

        let state = run.fetch_state().unwrap();
        let found = state_table(&**run.setup(), &state, &run.scene().params).column("u");
        for (colony, &start) in start.iter().enumerate() {
            let error = found.number(colony) - exact(start.into(), 2.0 + 3.0);
            // Euler's error is of the order of the rate times the step.
            assert!(error.abs() < 3e-3, "colony {colony} on {backend} is off by {error}");
        }
    }
}
