//! Choosing a backend: a pure function from a workload, thresholds and timings to a decision that carries its reason.
//!
//! [`decide`] is the entry point. The Rules policy compares a [`Workload`] with the user's [`Thresholds`]. The [`Auto`]
//! policy compares timings, starting from those that a [`Profile`] has saved.
//!
//! Nothing here reads a clock, a file or the environment.

mod auto;
mod backend;
mod decision;
mod estimate;
mod profile;
mod rules;
mod situation;
mod thresholds;
mod workload;

pub use auto::Auto;
pub use backend::{Backend, PerBackend, Policy};
pub use decision::{Decision, TIE_FACTOR, decide};
pub use estimate::{Estimate, Source};
pub use profile::{Profile, Sample};
pub use situation::{GpuAvailability, Situation};
pub use thresholds::{Rule, Scale, Thresholds, format_count};
pub use workload::{Spiking, Workload};
