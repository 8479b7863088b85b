//! The 3D view: one renderer for the frames of every simulation.
//!
//! A [`Renderer`] draws a [`Shot`] of a frame into a texture. Each of the frame's objects goes to its own file in
//! `objects/`, which uploads its data and adds draws to the passes. `passes.rs` then records the passes in order.
//! To show several frames at once, make a renderer for each viewport from the same [`Pipelines`].

mod camera;
mod capture;
mod colour_map;
mod draw;
mod draw_timer;
mod liquid_pass;
mod look;
mod objects;
mod passes;
mod pipelines;
mod recorder;
mod renderer;
mod resolution;
mod shot;
mod targets;
#[cfg(test)]
mod tests;
mod thinning;
mod uniforms;
mod uploads;

pub use camera::Camera;
pub use capture::{Capture, Picture};
pub use colour_map::ColourMap;
pub use draw_timer::DrawTime;
pub use look::Look;
pub use pipelines::{MissingPipelines, Pipelines};
pub use recorder::cleared_attachment;
pub use renderer::{Drawing, Renderer};
pub use resolution::Resolution;
pub use shot::Shot;
pub use thinning::thinned;
