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
//! The default feature `app` adds the window and the command line, as `main`. `docs/architecture.md` is a map of the
//! modules.

// Much of the lower layers, such as exports and the renderer, has only the window and the commands for its users.
#![cfg_attr(not(feature = "app"), allow(dead_code, unused_imports))]

mod api;
#[cfg(feature = "app")]
mod app;
mod auto_tuner;
mod benchmark;
#[cfg(feature = "app")]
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
mod operations;
mod player;
mod race;
mod run;
mod select;
#[cfg(feature = "app")]
mod signals;
mod sims;
mod store;
#[cfg(feature = "app")]
mod sweep;
#[cfg(feature = "app")]
mod ui;
mod validation;
mod view;

pub use api::{Decision, Error, Legend, Machine, Parameter, Picture, Progress, Scene, Simulation, Spikes, View, ops};
pub use benchmark::{BackendResult, ComparisonReport};
#[cfg(feature = "app")]
pub use cli::main;
pub use error::ErrorKind;
pub use model::{Column, ColumnData, Goal};
pub use select::{Backend, Policy};

/// Has the manual's Rust compiled and run as a doc test.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryManual;
