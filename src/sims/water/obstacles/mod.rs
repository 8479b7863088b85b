//! Obstacles: meshes that are placed in the tank, baked into one distance field and filled with boundary particles.

mod baked;
mod placement;

#[cfg(test)]
pub use baked::MIN_CLEARANCE;
pub use baked::{Boundary, Obstacles, WALL_MARGIN};
