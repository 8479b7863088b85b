//! The [`AutoTuner`] says which backend a run should be on, under the user's policy.
//!
//! The choice itself is a pure function in `select/`. This folder gathers what that is shown: it times the running
//! backend, probes the idle ones on a copy of the run, checks the GPU's answer, and keeps the machine's profile.

mod probe;
mod tuner;

pub use tuner::{AutoTuner, BackendStatus, Batching, Opportunity};
