//! Timing runs from one state. A [`Benchmark`] times one backend on a copy of a run, and the rest is built on that:
//! a [`Comparison`] of the backends, the [`ParityCheck`] of their answers, a [`SizeSweep`] over a scene's sizes, and
//! an [`Explanation`] of where the time goes.

#[expect(clippy::module_inception, reason = "the folder is named after its main type")]
mod benchmark;
mod comparison;
mod explainer;
mod explanation;
mod hardware;
mod measurement;
mod overheads;
mod parity;
mod profile_key;
mod size_sweep;
mod sweep;

pub use benchmark::{Benchmark, Plan};
pub use comparison::{BackendResult, Comparison, ComparisonReport};
pub use explainer::Explainer;
#[cfg(test)]
pub use explanation::StepPart;
pub use explanation::{Explanation, PartKind, StepBreakdown, ThreadPoint};
pub use hardware::{Hardware, cpu_name};
pub use measurement::NOMINAL_BATCH_STEPS;
pub use parity::{ParityCheck, ParityResult};
pub use profile_key::ProfileKey;
pub use size_sweep::{SizeSweep, SweepPurpose};
pub use sweep::{Lead, MAX_AGREEING_DIFFERENCE, Point, Sweep};
