//! Timing runs from one state. A [`Benchmark`] times one backend on a copy of a run, and the rest is built on that:
//! a [`Comparison`] of the backends, the [`ParityCheck`] of their answers, and a [`SizeSweep`] over a scene's sizes.

#[expect(clippy::module_inception, reason = "the folder is named after its main type")]
mod benchmark;
mod comparison;
mod hardware;
mod measurement;
mod parity;
mod profile_key;
mod size_sweep;
mod sweep;

pub use benchmark::{Benchmark, Plan};
pub use comparison::{BackendResult, Comparison};
pub use hardware::{Hardware, cpu_name};
pub use measurement::NOMINAL_BATCH_STEPS;
pub use parity::{ParityCheck, ParityResult};
pub use profile_key::ProfileKey;
pub use size_sweep::{SizeSweep, SweepPurpose};
pub use sweep::{Lead, Point, Sweep};
