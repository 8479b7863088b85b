//! The 3D view: one renderer for the frames of every simulation.

mod camera;
mod capture;
mod liquid;
mod look;
mod pass;
mod renderer;
mod resolution;
mod targets;
#[cfg(test)]
mod tests;
mod thinning;
mod uniforms;
mod uploads;

pub use camera::Camera;
pub use capture::{Capture, Picture};
pub use look::{ColourMap, Look};
pub use pass::cleared;
pub use renderer::{Renderer, Shot};
pub use resolution::Resolution;
pub use thinning::thinned;
