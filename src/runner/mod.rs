//! Driving a simulation: batching, switching backends, checkpoints and timing.
//!
//! The window and the command line drive the same [`Runner`] with the same [`Command`]s.
//! Its methods do not block, but for those named `wait`. The window calls none of those.

mod advisor;
mod batching;
mod choosing;
mod command;
mod comparison;
mod driver;
mod editing;
mod engine;
mod host;
mod job;
mod machine;
mod opening;
mod pacing;
mod parity;
mod prepare;
mod recovery;
mod regret;
mod replay;
mod run;
mod samples;
mod stopwatch;
mod studies;
mod summary;
mod survey;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod timeline_tests;
mod trial;
mod turns;
mod undo;
mod work;

pub use command::{Command, Mode, Notice};
pub use comparison::{Comparison, Outcome};
pub use driver::Runner;
pub use engine::Stepping;
pub use job::{Job, wait_for_release, wait_for_workers};
pub use machine::{Machine, gpu_refusal};
pub use pacing::{Playback, pace};
pub use parity::Parity;
pub use prepare::{Prepared, prepare, prepare_to_resume};
pub use regret::{Score, score_policies};
pub use replay::Replay;
pub use run::Run;
pub use summary::{Standing, Summary};
pub use survey::{Aim, Survey};
pub use trial::{PassCost, Plan, Trial};
