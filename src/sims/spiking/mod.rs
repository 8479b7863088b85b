//! Spiking networks. Each of `models` turns a scene into a network spec, and the one `engine` runs them all.
//!
//! `docs/networks.md` describes the models.

mod analysis;
mod built;
mod charts;
mod description;
mod engine;
mod experiment;
mod exports;
mod field_writer;
mod interaction;
mod layout;
mod metrics;
mod models;
mod params;
mod restore;
mod results;
mod setup;
mod spectrum;
#[cfg(test)]
mod tests;
pub(super) mod validate;

pub use models::{BRUNEL, BURST, COBA, CUBA, Connectome, Custom, IZHIKEVICH, MICROCIRCUIT, STDP};
