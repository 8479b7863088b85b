//! The one engine of all networks. It uses integers throughout, so every backend fires the same spikes.
//!
//! No spike arrives sooner than the minimum delay, so neurons are stepped independently for a *window* of that many
//! steps. The window's spikes are then added to a ring buffer of future input. Integer sums commute, so the order in
//! which that happens does not matter.

pub mod adex;
pub mod brush;
pub mod constants;
pub mod cpu;
mod device_wiring;
mod drawn_links;
pub mod experiment;
pub mod fixed_point;
pub mod gpu;
pub mod network;
pub mod network_spec;
pub mod neuron;
pub mod plasticity;
pub mod protocol;
pub mod random_stream;
pub mod spike_stats;
pub mod state;
pub mod time_step;
pub mod wiring;
pub mod word_changes;
