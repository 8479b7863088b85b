//! Spiking networks. Each of `models` draws up a blueprint, and `engine` runs them all. `docs/networks.md` has the models.

mod analysis;
mod blueprint;
mod engine;
mod exports;
#[cfg(test)]
mod input_tests;
mod models;
mod network;
mod outline;
mod params;
#[cfg(test)]
mod tests;
mod validate;

pub use models::{BRUNEL, BURST, CUBA, Connectome, Custom, IZHIKEVICH, MICROCIRCUIT, STDP};
