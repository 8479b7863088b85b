//! The 3D view: one renderer for the frames of every simulation.
//!
//! A [`Renderer`] draws a [`Shot`] of a frame into a texture. Each of the frame's objects goes to its own file in
//! `objects/`, which uploads its data and adds draws to the passes. `passes.rs` then records the passes in order.
//! To show several frames at once, make a renderer for each viewport from the same [`Pipelines`].

mod camera;
mod capture;
mod colour_map;
mod detail;
mod draw;
mod draw_timer;
mod effects;
mod liquid;
mod look;
mod matter;
mod objects;
mod passes;
mod pipelines;
mod recorder;
mod renderer;
mod shot;
mod stage;
mod targets;
#[cfg(test)]
mod tests;
mod thinning;
mod uniforms;
mod uploads;
mod volume;

pub use camera::Camera;
pub use capture::{Capture, Picture};
pub use colour_map::ColourMap;
pub use detail::{AdaptiveDetail, Detail};
pub use draw_timer::DrawTime;
pub use liquid::foam_lead_in;
pub use look::Look;
pub use pipelines::{MissingPipelines, Pipelines};
pub use recorder::cleared_attachment;
pub use renderer::{Drawing, Renderer};
pub use shot::Shot;
pub use thinning::thinned;
