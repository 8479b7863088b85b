//! Water's tests, with a file for each topic.

mod backends;
mod layout;
mod obstacles;
mod physics;
mod probes;
mod support;
