//! Driving a simulation: batching, switching backends, checkpoints and timing.
//!
//! The window and the command line drive the same [`Runner`] with the same [`Command`]s.
//! Only the methods named `wait` block, and the window never calls those.

mod batching;
mod comparison;
mod driver;
mod engine;
mod job;
mod machine;
mod pacing;
mod prepare;
mod run;
mod summary;
#[cfg(test)]
mod tests;
mod trial;

pub use comparison::{Comparison, Outcome};
pub use driver::{Command, Mode, Notice, Runner};
pub use job::{Job, wait_for_workers};
pub use machine::Machine;
pub use pacing::{Playback, pace};
pub use prepare::{Prepared, prepare};
pub use run::Run;
pub use summary::Summary;
pub use trial::{Plan, Trial};
