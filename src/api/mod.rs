//! The library's interface. A [`Scene`] is built into a [`Simulation`], which is a thin cover over one run, and `ops`
//! computes on the caller's own arrays. Both work on a [`Machine`].
//!
//! Whatever may use rayon runs in one of the machine's pools and never in the global one, which a forked process lacks.

mod array_input;
mod error;
mod history;
mod machine;
pub mod ops;
mod picture;
mod reading;
mod saving;
mod scene;
mod simulation;
mod spikes;

pub use error::Error;
pub use machine::{Machine, Progress};
pub use picture::{Legend, Picture, View};
pub use scene::{Parameter, Scene};
pub use simulation::{Decision, Simulation};
pub use spikes::Spikes;
