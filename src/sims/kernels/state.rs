//! A kernel's state, which is just its latest result, and its clock, on which each step takes one unit of time.

use crate::model::{Report, State, state_struct};

pub const STEP_TIME: f64 = 1.0;

state_struct! {
    pub struct KernelState<'a> {
        /// The operation's result, with any padding. It is all zeros before the first step.
        pub result: &'a [f32] = "result",
    }
}

/// The state that holds `result` after `step` steps.
pub fn state_at(step: u64, result: &[f32]) -> State {
    KernelState { result }.add_to(State::new(step, step as f64))
}

/// The report of a batch that ended at `step`.
pub fn report_at(step: u64) -> Report {
    Report { step, time: step as f64, ..Report::default() }
}
