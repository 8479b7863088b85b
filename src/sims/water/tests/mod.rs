//! Water's tests, with a file for each topic.

mod backends;
mod bodies;
mod fills;
mod layout;
mod loads;
mod obstacles;
mod openings;
mod physics;
mod probes;
pub(super) mod support;
