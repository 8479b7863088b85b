//! A kernel's state, which is just its latest result, and its clock, on which each step takes one unit of time.

use crate::model::{Report, State};

pub const STEP_TIME: f64 = 1.0;

/// The state that holds `result` after `step` steps.
pub fn state_at(step: u64, result: &[f32]) -> State {
    State::new(step, step as f64).with("result", result)
}

pub fn result_of(state: &State) -> &[f32] {
    state.array("result")
}

/// The report of a batch that ended at `step`.
pub fn report_at(step: u64) -> Report {
    Report { step, time: step as f64, ..Report::default() }
}
