//! Tandem: water, fields on meshes and spiking networks in one window, on serial CPU, threaded CPU and GPU.
//!
//! `docs/architecture.md` describes the modules and who may import whom.

mod app;
mod cli;
mod formats;
mod geometry;
mod gpu;
mod model;
mod numerics;
mod runner;
mod select;
mod sims;
mod store;
mod ui;
mod view;

pub use cli::main;
