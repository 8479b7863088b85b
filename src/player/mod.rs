//! The [`Player`] decides when a run steps, and how far: pause, pace, loop and the length of batches.
//! It knows nothing of backends.

mod pacer;
#[expect(clippy::module_inception, reason = "the folder is named after its main type")]
mod player;

pub use player::{Mode, Playback, Player};
