//! A [`Run`]: one set-up being stepped on one backend. The library, the commands, the window and the benchmarks all
//! build on it, and any number can exist at once.
//!
//! A run knows nothing of pace, policies or windows. Its owner says when to step and when to switch backend.
//! Only [`Run::advance`], [`Run::fetch_state`] and the methods named `wait` block, and the window calls none of those.

mod batch_sizer;
mod device_losses;
mod engine;
mod followed_range;
mod job;
mod machine;
mod prepare;
mod replay;
#[expect(clippy::module_inception, reason = "the folder is named after its main type")]
mod run;
mod samples;
mod step_error;
mod stepper_host;
mod stopwatch;
#[cfg(test)]
pub mod tests;
mod workers;

pub use device_losses::{DeviceLosses, PlannedLoss};
pub use engine::Stepping;
pub use job::Job;
pub use machine::{MAX_THREADS, Machine, gpu_refusal};
pub use prepare::{Prepared, prepare, prepare_to_resume};
pub use replay::{FramePoll, FrameReplay, Replay};
pub use run::{MAX_BATCH_TIME, Run, RunEvent, RunOptions, assumed_transfer_time};
pub use samples::Recording;
pub use step_error::StepError;
pub use workers::{sleep_briefly, sleep_until_woken, wait_for_release, wait_for_workers};
