//! A [`Race`]: one state, run on several backends side by side. Each has a [`Lane`], and the lanes take turns on the
//! machine, so that they do not slow each other.
//!
//! The owner starts one [`Round`] after another. In a round each lane goes on until it has had the race's compute time,
//! or has reached the race's step. Whenever the lanes stand at one step, their [`Agreement`] is measured.

mod agreement;
mod idle_load;
mod lane;
mod ledger;
#[expect(clippy::module_inception, reason = "the folder is named after its main type")]
mod race;
mod starting_grid;
#[cfg(test)]
mod tests;
mod turn;
mod verdict;

pub use agreement::{Agreement, Likeness};
pub use idle_load::IdleLoad;
pub use lane::Lane;
pub use race::{Distance, Race, Round, Span};
pub use verdict::format_ratio;
