//! A run's simulated time, in words.

use crate::model::format_number;
use crate::run::Run;
use crate::select::format_count;

const MAX_CLOCK_DECIMALS: f64 = 3.0;
/// With a step shorter than this many seconds, the clock shows significant digits rather than fixed decimals.
const MIN_STEP_FOR_FIXED_DECIMALS: f64 = 1e-5;
/// Steps that grow take the time far past this, where the first step's decimals would overfill the clock.
const MAX_TIME_FOR_FIXED_DECIMALS: f64 = 1e4;

/// How far the run has come: a solver's iteration, the step of work that has no time, or else the simulated time.
pub fn time_text(run: &Run) -> String {
    let time = &run.description().time;
    let decimals = (-time.step_time.log10()).ceil().clamp(0.0, MAX_CLOCK_DECIMALS) as usize;
    if run.is_solved() {
        // An iteration can also end without converging.
        if time.converges { "finished" } else { "solved" }.to_owned()
    } else if time.converges {
        format!("iteration {}", run.step())
    } else if time.is_unitless && time.step_time == 1.0 {
        format!("step {}", format_count(run.step()))
    } else if time.is_unitless {
        format!("t = {:.decimals$}", run.time())
    } else if time.step_time < MIN_STEP_FOR_FIXED_DECIMALS || run.time() > MAX_TIME_FOR_FIXED_DECIMALS {
        format!("t = {} s", format_number(run.time()))
    } else {
        format!("t = {:.decimals$} s", run.time())
    }
}
