//! Choosing a backend: a pure function from a workload, thresholds and timings to a decision that carries its reason.
//!
//! Nothing here reads a clock, a file or the environment.

mod auto;
#[cfg(test)]
mod auto_tests;
mod backend;
mod decision;
mod profile;
mod rules;
#[cfg(test)]
mod rules_tests;
mod thresholds;
mod workload;

pub use auto::{Auto, Each, Estimate, Source};
pub use backend::{Backend, Policy};
pub use decision::{Decision, GpuOffer, Situation, decide};
pub use profile::{Profile, Sample};
pub use thresholds::{Rule, Scale, Thresholds, grouped};
pub use workload::{Spiking, Workload};
