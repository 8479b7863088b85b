//! Choosing a backend: a pure function from a workload and thresholds to a decision that carries its reason.
//!
//! Nothing here reads a clock, a file or the environment.

mod backend;
mod decision;
mod rules;
mod thresholds;
mod workload;

pub use backend::{Backend, Policy};
pub use decision::{Decision, GpuOffer, Situation, decide};
pub use thresholds::{Rule, Scale, Thresholds, grouped};
pub use workload::{Spiking, Workload};
