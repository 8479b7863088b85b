//! The [`Controller`] takes [`Command`]s from the window or the command line, and passes each to the part that it
//! concerns: the run, its player, its auto-tuner, the race, the benchmarks or the undo history. A [`RunView`] is what
//! they show.
//!
//! Only the methods named `wait` block, and the window calls none of those.

mod benchmarks;
mod command;
#[expect(clippy::module_inception, reason = "the folder is named after its main type")]
mod controller;
mod loading;
mod racing;
mod regret;
mod run_view;
mod summary;
#[cfg(test)]
mod tests;
mod time_slicing;
mod undo;

pub use command::{COMMAND_KEY, Command, Notice};
pub use controller::Controller;
pub use regret::{Score, score_policies};
pub use run_view::{RunView, Selection};
pub use summary::Summary;
