//! The worked example against the exact solution, in a run like any other simulation's.

use super::validate::{CASES, TOLERANCE, exact, scene};
use super::{GrowthState, RATE};
use crate::gpu::testing::gpus;
use crate::model::{Change, Goal, Task, Value, state_table};
use crate::run::tests::machine;
use crate::run::{Run, RunOptions, prepare};
use crate::select::Backend;
use crate::validation::Validation;

#[test]
fn the_validation_case_passes_on_the_cpu_and_on_each_adapter() {
    for validation in [Validation::CPU].into_iter().chain(gpus().iter().map(Validation::on)) {
        validation.assert_passes(CASES[0].run);
    }
}

#[test]
fn every_backend_follows_the_logistic_curve_through_a_switch_and_a_change_of_rate() {
    let machine = machine(gpus().first());
    let prepared = prepare(scene().unwrap(), &Task::default()).unwrap();
    let start = GrowthState::of(&prepared.start.state).u;

    for &backend in Backend::with_gpu_if(machine.has_gpu()) {
        let mut run = Run::new(&machine, prepared.clone(), Backend::Serial, RunOptions::default()).unwrap();
        run.advance(backend, Goal::time(1.0), drop).unwrap();
        run.change(Change::Param { key: RATE.key(), value: Value::Real(3.0) });
        run.advance(backend, Goal::time(2.0), drop).unwrap();

        let state = run.fetch_state().unwrap();
        let found = state_table(&**run.setup(), &state, &run.scene().params).column("u");
        for (colony, &start) in start.iter().enumerate() {
            let error = found.number(colony) - exact(start.into(), 2.0 + 3.0);
            assert!(error.abs() < TOLERANCE, "colony {colony} on {backend} is off by {error}");
        }
    }
}
