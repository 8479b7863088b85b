//! Tandem: water, planets, fields on meshes, spiking networks and nuclei, on serial CPU, threaded CPU and GPU.
//!
//! As a library, it builds a [`Scene`] into a [`Simulation`], and steps that on a [`Backend`] chosen for each call:
//!
//! ```
//! use tandem::{Backend, Scene};
//!
//! let mut heat = Scene::open("heat")?.with_size(500)?.with("shape", "sphere")?.build()?;
//! heat.step(Backend::Serial, 10)?;
//! heat.step(heat.decide()?.backend, 10)?;
//! assert!(heat.field("u")?.iter().all(|u| (0.0..1.0).contains(u)));
//! # Ok::<(), tandem::Error>(())
//! ```
//!
//! `docs/architecture.md` describes the modules and who may import whom.

mod api;
mod app;
mod auto_tuner;
mod benchmark;
mod cli;
mod columns;
mod controller;
mod error;
mod formats;
mod geometry;
mod gpu;
mod memory;
mod model;
mod numerics;
mod player;
mod run;
mod select;
mod signals;
mod sims;
mod store;
mod ui;
mod validation;
mod view;

pub use api::{Decision, Error, Scene, Simulation};
pub use cli::main;
pub use error::ErrorKind;
pub use select::Backend;
